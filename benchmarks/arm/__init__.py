"""The pilot against real MoveIt and ros2_control, with the Panda on mock hardware."""
