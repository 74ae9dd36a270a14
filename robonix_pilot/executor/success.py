"""An entry's `succeeded_if`: a condition over the whole reply, in place of the built-in reading."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from robonix_pilot.core.capability import JsonObject
from robonix_pilot.core.policy.file import read_condition
from robonix_pilot.core.state import cel_text
from robonix_pilot.core.state.conditions import Conditions
from robonix_pilot.executor.arguments import plain_arguments
from robonix_pilot.settings.errors import suggestion
from robonix_pilot.settings.yaml_file import Node

_COMPARISON = re.compile(r"(?<![\w.])result((?:\.\w+)+) ?[!=]= ?(''|true\b|false\b|-?\d)")
_LITERALS = {"''": "string", "true": "boolean", "false": "boolean"}


class SuccessCondition:
    def __init__(self, node: Node, schema: JsonObject | None) -> None:
        """`schema` is that of the arguments, if it is known yet. Raises ConfigError."""
        self.node = node
        self._condition = read_condition(node, Conditions(), ("result", "args"))
        known = schema["properties"] if schema else None
        for name, *_ in self.paths("args"):
            if known is not None and name not in known:
                raise node.error(f"there is no argument '{name}'{suggestion(name, known)}")

    def paths(self, variable: str) -> Iterator[tuple[str, ...]]:
        """The fields of `result` or `args` that it names."""
        for clause in self._condition.clauses:
            yield from (path[1:] for path in clause.paths if path[0] == variable and path[1:])

    def comparisons(self) -> Iterator[tuple[tuple[str, ...], str]]:
        """Each field of `result` that is compared with a literal, and that one's JSON type."""
        for path, literal in _COMPARISON.findall(cel_text.without_strings(self._condition.text)):
            yield tuple(path[1:].split(".")), _LITERALS.get(literal, "number")

    def why_false(self, reply: Any, arguments: JsonObject) -> str:
        """Empty if it holds. One that cannot be evaluated does not hold."""
        return self._condition.why_false({}, plain_arguments(arguments), result=reply)
