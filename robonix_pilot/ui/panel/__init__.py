"""The operator's panel. It knows the pilot only by its ROS interface."""
