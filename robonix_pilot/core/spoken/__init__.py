"""What people say to stop a robot, and what recognisers write that nobody said."""
