"""The executor's ROS node. It is imported only when a capability needs ROS."""
