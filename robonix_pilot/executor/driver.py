"""The contract between the executor and whatever carries out a capability."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from robonix_pilot.core.calls import CallResult
from robonix_pilot.core.capability import JsonObject
from robonix_pilot.settings.yaml_file import Node

if TYPE_CHECKING:
    from robonix_pilot.executor.arguments import Arguments
    from robonix_pilot.executor.host import Host


class Report(Protocol):
    """What a running operation can tell the executor."""

    def progress(self, text: str) -> None:
        """Show how it is going. The executor drops what comes too fast."""

    def save_state(self, note: JsonObject) -> None:
        """Store what `Driver.recover` needs after a crash. Call it before the side effect."""

    def outcome_unknown(self, cause: str) -> None:
        """Say that the end cannot be seen for now. The outcome is `unknown`, and `halt` follows."""


class Operation(ABC):
    """One call of a capability. Both methods run on the executor's asyncio loop."""

    # True promises no side effect before `report.save_state`: an earlier crash leaves nothing open.
    notes_first = False

    @abstractmethod
    async def run(self, report: Report) -> CallResult:
        """Do the work, and return when it has been seen to end, however long that takes.

        Returning confirms a stop, unless the outcome is UNKNOWN, which gives up for good.
        """

    @abstractmethod
    def halt(self) -> None:
        """Ask the work to stop, without waiting. Called at most once, after `run` has begun."""


@dataclass(frozen=True)
class DriverConfig:
    """What a driver gets from its entry in the capabilities file."""

    options: Node  # the value of the driver's key
    arguments: Arguments | None  # the entry's own narrow arguments, if it has any
    read_only: bool = False  # the entry says that it changes nothing
    succeeded_if: Node | None = None
    part: Node | None = None  # what `moves` names, for a driver that `reads_its_part`
    needs_approval: bool = False  # the entry says that a person sees each call first


class Driver(ABC):
    """Makes the operations of one capability. The constructor raises ConfigError for bad input."""

    read_only = False  # the default of the trait
    has_reply = False  # it judges a reply, and heeds `succeeded_if`
    reads_its_part = False
    then = ""  # see Capability.then
    then_takes: tuple[str, ...] = ()  # the arguments that it gives to that capability
    sets_pose = False  # its coordinates tell localisation where the robot is, and are no goal
    endpoint = ""  # the full name of the ROS topic, service or action that a call is sent to

    def __init__(self, entry: DriverConfig, host: Host) -> None:
        self.entry = entry
        self.host = host

    def schema(self) -> JsonObject | None:
        """The arguments' JSON Schema, unless the entry has its own. None: not available yet."""
        return {"type": "object", "properties": {}, "additionalProperties": False}

    @abstractmethod
    def prepare(self, arguments: JsonObject) -> Operation:
        """Make an operation, with no side effect yet. A ValueError rejects the call."""

    def prepare_polled(self, arguments: JsonObject) -> Operation:
        """For a reading that is taken again and again, and must not wait for a newer value."""
        return self.prepare(arguments)

    async def check_ready(self) -> str:
        """Why a call could not reach its server, or nothing. It has no side effect."""
        return ""

    def recover(self, note: JsonObject) -> Operation | None:
        """An operation that stops what a crashed executor left behind, if that can be done."""
        return None
