"""The pilot's ROS 2 node: topics, services, action, cameras, markers and diagnostics."""
