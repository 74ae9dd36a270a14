"""ROS: `support` for any node of ours, and `node` for the pilot's own."""
