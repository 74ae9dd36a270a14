"""A request as the scripted server saw it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


def _parts(message: Mapping[str, Any]) -> list[dict[str, Any]]:
    content = message.get("content") or ""
    return content if isinstance(content, list) else [{"type": "text", "text": content}]


def text_of(message: Mapping[str, Any]) -> str:
    return "\n".join(part["text"] for part in _parts(message) if part["type"] == "text")


@dataclass(frozen=True)
class Received:
    body: dict[str, Any] = field(repr=False)  # as Chat Completions, whatever the protocol
    raw: bytes = field(repr=False)
    headers: Mapping[str, str] = field(repr=False)  # names in lower case
    time: float  # time.monotonic() when the body had arrived
    connection: int  # the client's port

    @property
    def messages(self) -> list[dict[str, Any]]:
        return list(self.body["messages"])

    @property
    def tools(self) -> list[str]:
        return [tool["function"]["name"] for tool in self.body.get("tools", ())]

    @property
    def user_texts(self) -> list[str]:
        """The pilot's notes are among them, joined to an instruction that they follow."""
        return [text_of(message) for message in self.messages if message["role"] == "user"]

    @property
    def instruction(self) -> str:
        """The first user message since the model last answered without a call."""
        found = ""
        for message in reversed(self.messages):
            if message["role"] == "user":
                found = text_of(message)
            elif found and message["role"] == "assistant" and not message.get("tool_calls"):
                break
        return found

    @property
    def results(self) -> list[str]:
        """What the calls of the model's latest reply returned."""
        found: list[str] = []
        for message in reversed(self.messages):
            if message["role"] == "assistant":
                break
            if message["role"] == "tool":
                found.insert(0, text_of(message))
        return found

    @property
    def images(self) -> list[str]:
        """The data URL of every picture."""
        parts = (part for message in self.messages for part in _parts(message))
        return [part["image_url"]["url"] for part in parts if part["type"] == "image_url"]

    @property
    def tokens(self) -> int:
        """Four bytes a token, and a flat price for a picture."""
        pictures = self.images if b'"image_url"' in self.raw else []
        return (len(self.raw) - sum(map(len, pictures))) // 4 + 256 * len(pictures)
