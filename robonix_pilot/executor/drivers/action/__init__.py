"""ROS actions: the driver, the protocol's client side, and one goal."""

from robonix_pilot.executor.drivers.action.driver import ActionDriver

__all__ = ["ActionDriver"]
