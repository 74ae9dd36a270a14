"""Between the JSON that a model reads and writes, and ROS messages."""
