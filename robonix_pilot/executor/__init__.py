"""The embedded atlas and executor, which drive a plain ROS 2 robot from a process of their own."""
