"""The `vla` driver: a learned policy on a server moves an arm, under supervision."""

from robonix_pilot.executor.drivers.vla.driver import VlaDriver

__all__ = ["VlaDriver"]
