"""A planned call, and the words in which the user hears of it."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any


class DeclinedError(Exception):
    """The request cannot be served. The message is the reply to the user."""


_DISTANCE = "Metres from goal"  # all that is worth saying of where a motion ended


@dataclass(frozen=True)
class Step:
    tool: str
    arguments: dict[str, Any]
    clause: str = ""
    read_only: bool = False
    sure: bool = True  # if not, the user is asked before anything moves
    at_once: bool = False  # it does not wait for running jobs
    may_repair: bool = True
    about: str = ""  # the value that a question names

    def report(self, result: str) -> str:
        """What to say of its success. Of a long answer, only what was asked about."""
        prose = as_prose(result)
        if not prose or prose.startswith(_DISTANCE):
            return f"Done: {self}. {prose}".strip()
        sentences = re.split(r"(?<=\.) ", prose)
        return " ".join([s for s in sentences if self.about.replace("_", " ") in s] or sentences)

    def __str__(self) -> str:
        shown = [
            value if isinstance(value, str) else f"{name} {json.dumps(value)}"
            for name, value in self.arguments.items()
        ]
        return (f"{self.tool} ({', '.join(shown)})" if shown else self.tool).replace("_", " ")


def in_order(steps: Iterable[Step]) -> str:
    return ", then ".join(map(str, steps))


def as_prose(result: str) -> str:
    """A result as a sentence. Many are a JSON object."""
    try:
        fields = json.loads(result)
    except (ValueError, RecursionError):
        fields = None
    if isinstance(fields, dict):
        result = ", ".join(
            str(value) if name == "message" else f"{name}: {_rounded(value)}"
            for name, value in fields.items()
            if value != "" and name != "ended_at" and (name, value) != ("success", True)
        )
    result = result.strip().replace("_", " ")
    return result[:1].upper() + result[1:] + ("" if result[-1:] in ("", *".!?") else ".")


def _rounded(value: Any) -> Any:
    return f"{round(value, 2):.15g}" if isinstance(value, float) and abs(value) >= 1 else value
