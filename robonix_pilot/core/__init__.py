"""The turn engine. It imports no sibling package, and no ROS, gRPC, OpenAI or OpenCV."""
