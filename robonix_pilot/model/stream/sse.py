"""Read server-sent events, and the near misses that model servers send in their place."""

from __future__ import annotations

import codecs
import json
import re
from collections.abc import Iterator
from typing import Any

from robonix_pilot.core.chat import Fault, ModelError

_LINE_END = re.compile(r"\r\n|\r|\n")  # str.splitlines would also split inside JSON strings
_MAX_DATA_LINES = 1000


class EventReader:
    """Yields each event's JSON value, up to `[DONE]`."""

    def __init__(self, max_chars: int) -> None:
        self.done = False
        self.events = 0
        self._max_chars = max_chars
        self._decoder = codecs.getincrementaldecoder("utf-8-sig")("replace")
        self._parse = json.JSONDecoder(strict=False).decode
        self._line = ""
        self._after_return = False
        self._data: list[str] = []
        self._is_error = False
        self._other = ""  # a server that ignores `stream` sends one JSON document

    @property
    def foreign(self) -> bool:
        """Whether the body held something, but nothing that could be read."""
        return not self.events and not self.done and bool(self._other.strip())

    def feed(self, data: bytes) -> Iterator[Any]:
        text = self._decoder.decode(data)
        if text:
            skip = self._after_return and text[0] == "\n"
            self._after_return = text[-1] == "\r"
            text = text[skip:]
        lines = _LINE_END.split(text) if "\r" in text else text.split("\n")
        lines[0] = self._line + lines[0]
        self._line = lines.pop()
        for line in lines:
            if not self.done:
                yield from self._read(line)
        if len(self._line) + len(self._other) + sum(map(len, self._data)) > self._max_chars:
            raise ModelError("the model server sent an event that is too large", Fault.TRUNCATED)

    def end(self) -> Iterator[Any]:
        yield from self.feed(b"\n\n")
        if self.foreign:
            self._data = [self._other]
            yield from self._complete()

    def _read(self, line: str) -> Iterator[Any]:
        name, _, value = line.partition(":")
        if name in ("data", "error"):  # llama.cpp once sent errors in a field of that name
            self._is_error |= name == "error"
            if value.strip() == "[DONE]" and not self._data:
                self.done = True
            elif value.strip():
                self._data.append(value)
                # Not waiting for the blank line, which some servers leave out.
                yield from self._complete()
        elif name == "event":
            self._is_error = value.strip() == "error"
        elif line and name not in ("", "id", "retry"):
            self._other += line + "\n"
        if self._data and (not line or len(self._data) > _MAX_DATA_LINES):
            if not self._is_error:
                # Skipping it could drop a digit from a call's arguments.
                raise ModelError("the model server sent a broken event", Fault.TRANSIENT)
            yield {"error": " ".join(self._data)}

    def _complete(self) -> Iterator[Any]:
        try:
            value = self._parse("\n".join(self._data))
        except (ValueError, RecursionError):
            return
        self._data.clear()
        self.events += 1
        if self._is_error and not (isinstance(value, dict) and value.get("error")):
            value = {"error": value or "unknown"}
        # Gemini wraps an error in a list.
        yield from value if isinstance(value, list) else [value]
