"""`ask`, `call`, `chat`, `stop` and `approve`, and what they share with `history`. No ROS."""
