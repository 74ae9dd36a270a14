"""The policy's limits on the arguments of a call."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from robonix_pilot.core.capability import JsonObject
from robonix_pilot.core.hooks import RefusedError
from robonix_pilot.core.schemas import item_schema, properties_of


@dataclass(frozen=True)
class Limit:
    min: float | None = None
    max: float | None = None
    enum: tuple[Any, ...] | None = None

    def updated(self, later: Limit) -> Limit:
        """A later rule replaces only the bounds that it names."""
        return Limit(
            self.min if later.min is None else later.min,
            self.max if later.max is None else later.max,
            self.enum if later.enum is None else later.enum,
        )

    def narrowed(self, other: Limit) -> Limit:
        """What both allow."""
        lows, highs = (
            [bound for bound in pair if bound is not None]
            for pair in ((self.min, other.min), (self.max, other.max))
        )
        enum = other.enum if self.enum is None else self.enum
        if enum is not None and other.enum is not None:
            enum = tuple(one for one in enum if any(_same(one, theirs) for theirs in other.enum))
        return Limit(max(lows, default=None), min(highs, default=None), enum)

    def violation(self, value: Any) -> str | None:
        if self.enum is not None and not any(_same(value, choice) for choice in self.enum):
            return f"must be one of {list(self.enum)}"
        if self.min is None and self.max is None:
            return None
        if type(value) is not int and not (type(value) is float and math.isfinite(value)):
            return "must be a finite number"
        if self.min is not None and value < self.min:
            return f"must be at least {self.min:g}"
        if self.max is not None and value > self.max:
            return f"must be at most {self.max:g}"
        return None

    def __str__(self) -> str:
        parts = [] if self.enum is None else [f"one of {json.dumps(self.enum, ensure_ascii=False)}"]
        parts += [] if self.min is None else [f"at least {self.min:g}"]
        parts += [] if self.max is None else [f"at most {self.max:g}"]
        return " and ".join(parts)


def check_limits(limits: Mapping[str, Limit], arguments: JsonObject, schema: JsonObject) -> None:
    """Raises RefusedError. The arguments already have their defaults."""
    for path, limit in limits.items():
        steps = path.split(".")
        for value in _values_at(arguments, steps):
            if value is _LEFT_OUT:
                if declares(schema, steps):  # the provider would choose a value that nobody checks
                    raise RefusedError(f"policy: {path} must be given, and must be {limit}")
            elif violation := limit.violation(value):
                raise RefusedError(f"policy: {path} {violation}, not {value!r:.60}")


def declares(schema: JsonObject, path: Sequence[str]) -> bool | None:
    """Whether the schema has this argument. None if it does not list its arguments."""
    inner: Any = schema
    for key in path:
        while (item := item_schema(inner, schema)) is not None and item is not inner:
            inner = item
        if (properties := properties_of(inner, schema)) is None:
            return None
        if key not in properties:
            return False
        inner = properties[key]
    return True


_LEFT_OUT = object()


def _same(value: Any, choice: Any) -> bool:
    return bool(value == choice) and isinstance(value, bool) == isinstance(choice, bool)


def _values_at(value: Any, path: Sequence[str]) -> Iterator[Any]:
    """Every value under the path; a list stands for each of its items."""
    if isinstance(value, list):
        for item in value:
            yield from _values_at(item, path)
    elif not path:
        yield value
    elif isinstance(value, Mapping) and path[0] in value:
        yield from _values_at(value[path[0]], path[1:])
    elif isinstance(value, Mapping) or value is None:
        yield _LEFT_OUT
    else:
        # A provider may unpack JSON text itself, and so receive a value that was never checked.
        raise RefusedError(f"policy: '{path[0]}' must be given inside an object")
