"""`ask`, `chat`, `stop` and `approve`, and what they share with `history`. None needs ROS."""
