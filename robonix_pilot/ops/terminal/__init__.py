"""What `ask`, `chat`, `stop`, `approve` and `history` share. None of it needs ROS."""
