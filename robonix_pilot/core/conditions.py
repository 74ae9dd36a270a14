"""Conditions over the robot's state, in CEL. Guards, `expect` and triggers all use these."""

from __future__ import annotations

import difflib
import json
import math
import re
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from robonix_pilot.core.capability import JsonObject
from robonix_pilot.core.geometry import Point, Polygon, is_inside, points_in

MAX_CHARS = 2000
_ZONE = re.compile(r"""\binside\s*\([^()]*?,\s*(['"])([^'"]*)\1\s*\)""")
_TEXT = re.compile(r"""'[^']*'|"[^"]*\"""")
# A reading's fields have no types until it is read, so CEL's own check lets these through.
_ORDERS_TEXT = re.compile(r"(?:[<>]=?)\s*(?:''|true\b|false\b)|(?:''|\btrue|\bfalse)\s*[<>]")


class ConditionError(ValueError):
    """A condition is not valid. The message is one line."""


@dataclass(frozen=True)
class Reading:
    value: Any = None
    problem: str = ""  # why there is no value
    asked: float = 0.0  # time.monotonic(); the value is at least this new


Readings = Mapping[str, Reading]


@dataclass(frozen=True)
class Condition:
    text: str
    reads: frozenset[str]  # the names of the readings that it needs
    arguments: frozenset[str]
    zones: frozenset[str]
    uses_goal: bool
    _program: Any

    def why_false(
        self,
        readings: Readings,
        arguments: JsonObject | None = None,
        goal: Point | None = None,
        via: Point | None = None,
    ) -> str:
        """Empty if it holds. With `via`, the zones are asked about that point and not the goal."""
        needed = {name: readings[name] for name in sorted(self.reads)}
        data = {f"state.{name}": one.value for name, one in needed.items() if not one.problem}
        data["args"] = dict(arguments or {})
        if goal:
            data["goal"] = asdict(goal) | ({"via": asdict(via)} if via else {})
        try:
            value = self._program.eval(data=_with_doubles(data)).value()
        except (RuntimeError, OverflowError, RecursionError) as error:
            value = str(error)
        if value is True:
            return ""
        causes = [f"state.{name} {one.problem}" for name, one in needed.items() if one.problem]
        if self.uses_goal and goal is None:
            causes.append("it is not known where this call drives to")
        known = [f"state.{n} is {show(one.value)}" for n, one in needed.items() if not one.problem]
        if goal and self.uses_goal:
            known.append(f"goal is x {goal.x:g}, y {goal.y:g}")
        if value is False:
            return f"`{self.text}` is false" + (f" ({'; '.join(known)})" if known else "")
        causes = causes or [re.sub(r"^[A-Z_]+: ", "", str(value).partition("\n")[0]), *known]
        return f"`{self.text}` cannot be evaluated: {'; '.join(causes)}"


class Conditions:
    """Compiles conditions over these readings and zones."""

    def __init__(self, readings: Collection[str], zones: Mapping[str, Polygon], frame: str) -> None:
        self._readings = readings
        self._zones = zones
        self._frame = frame

    def compile(self, text: str, *, of_call: bool = False) -> Condition:
        """Only a condition `of_call` has `args` and `goal`. Raises ConditionError."""
        text = " ".join(text.split())
        if len(text) > MAX_CHARS:
            raise ConditionError(f"a condition may have at most {MAX_CHARS} characters")
        bare = _TEXT.sub("''", text)
        reads = frozenset(re.findall(r"\bstate\s*\.\s*(\w+)", bare))
        zones = [name for _, name in _ZONE.findall(text)]
        _check_known("state", reads, self._readings)
        _check_known("zone", zones, self._zones)
        if not of_call and (name := re.search(r"(?<![\w.])(args|goal)\b", bare)):
            raise ConditionError(f"`{name[1]}` belongs to a call, and only a rule has one")
        try:
            program = self._environment.compile(text)
        except RuntimeError as error:
            cause = re.sub(r"^.*?<input>:\d+:\d+: | \(in container ''\)", "", str(error))
            raise ConditionError(cause.partition("\n")[0]) from None
        if len(zones) != len(re.findall(r"\binside\s*\(", bare)):
            raise ConditionError("inside takes a position and a zone's name in quotes")
        if (kind := program.return_type().name().lower()) not in ("bool", "dyn"):
            raise ConditionError(f"a condition must be true or false, and this is of type {kind}")
        if _ORDERS_TEXT.search(bare):
            raise ConditionError("< and > compare numbers; write the number without quotes")
        arguments = frozenset(re.findall(r"(?<![\w.])args\.(\w+)", bare))
        uses_goal = bool(re.search(r"(?<![\w.])goal\b", bare))
        return Condition(text, reads, arguments, frozenset(zones), uses_goal, program)

    @cached_property
    def _environment(self) -> Any:
        try:
            from cel_expr_python import cel
        except ImportError:
            raise ConditionError("conditions need CEL: pip install cel-expr-python") from None
        kind = cel.Type
        point = kind.Map(kind.STRING, kind.DYN)
        # `distance` is not declared as a double, or it could not be compared with a whole number.
        overloads = {
            "inside": (kind.BOOL, [point, kind.STRING]),
            "distance": (kind.DYN, [point] * 2),
        }
        return cel.NewEnv(
            variables={f"state.{name}": kind.DYN for name in self._readings}
            | {"args": point, "goal": point},
            functions=[
                cel.FunctionDecl(name, [cel.Overload(name, *types)])
                for name, types in overloads.items()
            ],
            function_impls={"inside": self._inside, "distance": self._distance},
        )

    def _inside(self, where: JsonObject, zone: str) -> bool:
        return is_inside(self._point(where.get("via", where)), self._zones[zone])

    def _distance(self, one: JsonObject, other: JsonObject) -> float:
        first, second = self._point(one), self._point(other)
        return math.hypot(first.x - second.x, first.y - second.y)

    def _point(self, value: JsonObject) -> Point:
        point = next(points_in(value, {}), None)
        if point is None or not math.isfinite(point.x + point.y):
            raise ValueError("a position needs the numbers x and y")
        if point.frame not in ("", self._frame):
            raise ValueError(f"a position is in the frame '{point.frame}', not '{self._frame}'")
        return point


def show(value: Any) -> str:
    """A reading, short and without noise in its last digits."""
    rounded = json.loads(json.dumps(value), parse_float=lambda text: round(float(text), 2))
    return f"{json.dumps(rounded, ensure_ascii=False):.300}"


def _with_doubles(value: Any) -> Any:
    """JSON has one kind of number. CEL has two, and a condition must not depend on which came."""
    if isinstance(value, dict):
        return {key: _with_doubles(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_with_doubles, value))
    return float(value) if type(value) is int else value


def _check_known(kind: str, names: Collection[str], known: Collection[str]) -> None:
    for name in sorted(set(names) - set(known)):
        close = difflib.get_close_matches(name, list(known))
        advice = (
            f"did you mean '{close[0]}'?" if close else f"there are: {', '.join(known) or 'none'}"
        )
        raise ConditionError(f"the policy file has no {kind} '{name:.60}'; {advice}")
