"""ROS: `support` for any node of ours, and `node` for the pilot's own."""

import sys

# To load a message's type support, ROS also imports its whole code generator if it can, and goes
# on if it cannot. That would cost each of our processes 2.3 MB (measured on Jazzy).
sys.modules.setdefault("rosidl_generator_py.generate_py_impl", None)  # type: ignore[arg-type]
