"""A Python client of a running pilot. It needs no ROS. See docs/control-api.md."""

from robonix_pilot.client.asynchronous import AsyncClient, Result
from robonix_pilot.client.blocking import Client
from robonix_pilot.client.connection import PilotError, PilotUnreachableError
from robonix_pilot.control.messages import Capability, Decision, Pictures, Routines
from robonix_pilot.core.task_record import TaskRecord

__all__ = [
    "AsyncClient",
    "Capability",
    "Client",
    "Decision",
    "Pictures",
    "PilotError",
    "PilotUnreachableError",
    "Result",
    "Routines",
    "TaskRecord",
]
