"""What only tests need of the scripted server: its records, more protocols, and faults."""

from support.scripted.interruptions import Cut, Gate
from support.scripted.server import RecordingServer

__all__ = ["Cut", "Gate", "RecordingServer"]
