"""Camera topics, each read on a thread of its own and only when a picture is wanted."""

from robonix_pilot.ros.node.cameras.cameras import Cameras

__all__ = ["Cameras"]
