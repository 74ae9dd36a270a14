"""A call's way to the robot and back."""
