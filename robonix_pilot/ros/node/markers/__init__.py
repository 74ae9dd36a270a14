"""What RViz shows of a pilot, and the topic that carries it."""

from robonix_pilot.ros.node.markers.topic import Markers

__all__ = ["Markers"]
