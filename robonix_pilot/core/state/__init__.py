"""The robot's state: fresh readings, and conditions over them."""
