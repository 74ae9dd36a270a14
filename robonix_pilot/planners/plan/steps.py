"""A planned call, and the words in which the user hears of it."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from robonix_pilot.core.language import _


class DeclinedError(Exception):
    """The request cannot be served. The message is the reply to the user."""


IF, UNLESS, ELSE = CONDITIONS = "if", "unless", "else"  # steps that are no calls
CLAIM = "condition"  # the argument of the first two
_DISTANCE = "Metres from goal"  # all that is worth saying of where a motion ended


@dataclass(frozen=True)
class PlannedStep:
    tool: str
    arguments: dict[str, Any]
    clause: str = ""  # the command that it serves
    read_only: bool = False
    at_once: bool = False  # it does not wait for running jobs
    may_repair: bool = True
    call_id: str = ""  # once it has been proposed
    words: str = ""  # for a goal: what shall be true
    drives: bool = False
    unknown: Sequence[str] = ()  # the arguments that earlier steps have to find out
    is_check: bool = False  # it is only there for the condition after it

    @property
    def is_condition(self) -> bool:
        return self.tool in (IF, UNLESS)

    @property
    def claim(self) -> str:
        return str(self.arguments[CLAIM])

    @property
    def reads(self) -> bool:
        return self.read_only and self.tool not in CONDITIONS

    @property
    def needs_findings(self) -> bool:
        return self.tool in CONDITIONS or bool(self.unknown)

    def report(self, result: str) -> str:
        """What to say of its success."""
        prose = as_prose(result)
        if not prose or prose.startswith(_DISTANCE):
            return f"{_('Done: {step}.').format(step=self)} {prose}".strip()
        return prose

    def __str__(self) -> str:
        if self.words:
            return self.words
        if self.tool in CONDITIONS:
            forms = {IF: _("if {condition}"), UNLESS: _("unless {condition}"), ELSE: _("otherwise")}
            return forms[self.tool].format(**self.arguments)
        shown = [
            value if isinstance(value, str) else f"{name} {json.dumps(value)}"
            for name, value in self.arguments.items()
        ]
        shown += [_("what I find out")] * len(self.unknown)
        return (f"{self.tool} ({', '.join(shown)})" if shown else self.tool).replace("_", " ")


@dataclass(frozen=True)
class Finding:
    step: str  # in words
    result: str


def in_order(steps: Iterable[PlannedStep]) -> str:
    return _(", then ").join(map(str, steps))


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
