"""Calls that move a part of the robot. They have ended only when that part stands still."""
