"""The messages of a session's history."""

from __future__ import annotations

import enum
from dataclasses import dataclass, field

from robonix_pilot.core.calls import CallState
from robonix_pilot.core.capability import JsonObject
from robonix_pilot.core.images import Image


class Origin(enum.Enum):
    """Who wrote a message that the model receives in the user's role."""

    USER = "user"  # an instruction; every other origin is the pilot's own words
    FRAME = "frame"  # pictures, or why there are none
    OUTCOME = "outcome"  # the real outcome of a call that was pending or unknown
    NOTE = "note"  # changing context, and corrections
    SUMMARY = "summary"  # the model's summary of compacted history
    LEDGER = "ledger"  # the real outcomes of compacted history


@dataclass(frozen=True)
class UserMessage:
    text: str
    origin: Origin = Origin.USER
    images: tuple[Image, ...] = ()
    # Of an OUTCOME, what its text says in words:
    call_id: str = ""
    outcome: CallState | None = None
    result: str = ""


@dataclass(frozen=True)
class ToolCall:
    """A call as the model wrote it. In the history, id, name and arguments are always valid."""

    id: str
    name: str
    arguments: str
    extras: JsonObject = field(default_factory=dict)  # server fields that must go back unchanged
    call_id: str = ""  # the pilot's own id


@dataclass(frozen=True)
class AssistantMessage:
    text: str
    calls: tuple[ToolCall, ...] = ()
    extras: JsonObject = field(default_factory=dict)  # reasoning fields, never shown or spoken


@dataclass(frozen=True)
class ToolMessage:
    tool_call_id: str
    call_id: str
    name: str
    outcome: CallState
    text: str

    @property
    def content(self) -> str:
        """What the model reads."""
        return f"{self.outcome.value}: {self.text}" if self.text else self.outcome.value


Message = UserMessage | AssistantMessage | ToolMessage
