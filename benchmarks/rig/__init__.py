"""What the measures share: the processes under test, and the robot and model around them."""
