"""What a script can tell the server to do."""

from __future__ import annotations

import socket
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol


@dataclass(frozen=True)
class Call:
    """A tool call. Arguments given as a string are sent as they are, valid or not."""

    name: str
    arguments: Mapping[str, Any] | str = field(default_factory=dict)
    id: str = ""


class Interruption(Protocol):
    """Something that happens in the middle of a reply."""

    def interrupt(self, client: socket.socket) -> bool:
        """False drops the connection."""


class Say:
    """A reply in the OpenAI format. A token is one word, or four characters of arguments."""

    def __init__(
        self,
        *parts: str | Call | Interruption,
        tokens_per_s: float | None = None,
        first_token_s: float = 0.0,
        finish: str = "",
        reasoning: str = "",
        prompt_tokens: int | None = None,
    ) -> None:
        self.parts = parts
        self.tokens_per_s = tokens_per_s  # None is the server's pace, and 0 is no delay
        self.first_token_s = first_token_s
        self.finish = finish
        self.reasoning = reasoning
        self.prompt_tokens = prompt_tokens


class Raw:
    """A body of exactly these bytes. A float is a pause in seconds."""

    def __init__(
        self,
        *parts: bytes | float | Interruption,
        status: int = 200,
        content_type: str = "text/event-stream",
    ) -> None:
        self.parts = parts
        self.status = status
        self.content_type = content_type


@dataclass(frozen=True)
class Fail:
    """An HTTP error with OpenAI's error body."""

    status: int = 500
    message: str = "scripted failure"
    code: str = ""
    headers: Mapping[str, str] = field(default_factory=dict)


Scripted = str | Call | Say | Raw | Fail
