"""Conditions over the robot's state, in CEL. Guards, `expect` and triggers all use these."""

from __future__ import annotations

import difflib
import json
import math
import operator
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from robonix_pilot.core.capability import JsonObject
from robonix_pilot.core.geometry import Point, Polygon, is_inside, points_in
from robonix_pilot.core.state import cel_text
from robonix_pilot.core.text import excerpt, rounded, shorten

MAX_CHARS = 2000
QUOTED_CHARS = 160  # of a condition, or of one value, in the cause of a failure
QUOTED_VALUES = 4
_ZONE = re.compile(r"""\binside\s*\([^()]*?,\s*(['"])([^'"]*)\1\s*\)""")
_PATH = re.compile(r"(?<![\w.])(?:state|args|result|goal)\b(?: ?\. ?\w+)*")
# A reading's fields have no types until it is read, so CEL's own check lets these through.
_ORDERS_TEXT = re.compile(r"(?:[<>]=?)\s*(?:''|true\b|false\b)|(?:''|\btrue|\bfalse)\s*[<>]")
_BELONGS_TO = {
    "args": "a call, and only a rule has one",
    "goal": "a call, and only a rule has one",
    "result": "a call that has ended, so only `ensure` can read it",
}
_ARITHMETIC = {
    "_+_": operator.add,
    "_-_": operator.sub,
    "_*_": operator.mul,
    "_/_": operator.truediv,
    "_%_": math.fmod,
}


class ConditionError(ValueError):
    """A condition is not valid. The message is one line."""


@dataclass(frozen=True)
class Reading:
    value: Any = None
    problem: str = ""  # why there is no value
    asked: float = 0.0  # time.monotonic(); the value is at least this new


Readings = Mapping[str, Reading]


@dataclass(frozen=True)
class Clause:
    """A part of a condition that must hold by itself: what `&&` joins."""

    text: str
    paths: tuple[tuple[str, ...], ...]  # the values that it names, as ("state", "battery", "volts")
    zones: Mapping[str, Polygon]
    message: str  # the operator's own words for why it is false
    _program: Any

    @cached_property
    def reads(self) -> frozenset[str]:
        """The names of the readings that it needs."""
        return self._fields_of("state")

    @property
    def arguments(self) -> frozenset[str]:
        return self._fields_of("args")

    @property
    def uses_goal(self) -> bool:
        return any(path[0] == "goal" for path in self.paths)

    @property
    def uses_result(self) -> bool:
        return any(path[0] == "result" for path in self.paths)

    def evaluate(
        self,
        readings: Readings,
        arguments: JsonObject | None = None,
        goal: Point | None = None,
        result: Any = None,
    ) -> bool | str:
        """True, false, or why it cannot be evaluated."""
        needed = {name: readings[name] for name in sorted(self.reads)}
        data = {f"state.{name}": one.value for name, one in needed.items() if not one.problem}
        data |= {"args": dict(arguments or {}), "result": result}
        if goal:
            data["goal"] = asdict(goal)
        try:
            value = self._program.eval(data=_with_doubles(data)).value()
        except (RuntimeError, ArithmeticError, TypeError, ValueError) as error:
            value = str(error)
        if isinstance(value, bool):
            return value
        causes = [f"state.{name} {one.problem}" for name, one in needed.items() if one.problem]
        if self.uses_goal and goal is None:
            causes.append("it is not known where this call drives to")
        return "; ".join(causes) or _cause(value)

    def why_false(
        self,
        readings: Readings,
        arguments: JsonObject | None = None,
        goal: Point | None = None,
        result: Any = None,
    ) -> str:
        """Empty if it holds. Otherwise one sentence, which begins with the cause."""
        value = self.evaluate(readings, arguments, goal, result)
        if value is True:
            return ""
        state = {name: one.value for name, one in readings.items() if not one.problem}
        values = {"state": state, "args": arguments or {}, "result": result}
        facts = [*self._goal_facts(goal), *dict.fromkeys(self._facts(values))]
        known = " and ".join(facts[:QUOTED_VALUES])
        quoted = f"`{shorten(self.text, QUOTED_CHARS)}`"
        if isinstance(value, str):
            return f"{value}, so {quoted} cannot be evaluated" + (f" ({known})" if known else "")
        if self.message:
            return self.message + (f" ({known})" if known else "")
        return f"{known}, so {quoted} is false" if known else f"{quoted} is false"

    def _fields_of(self, variable: str) -> frozenset[str]:
        return frozenset(path[1] for path in self.paths if path[0] == variable and path[1:])

    def _goal_facts(self, goal: Point | None) -> Iterator[str]:
        if goal and self.uses_goal:
            sides = [
                f"{'inside' if is_inside(goal, corners) else 'outside'} the zone '{name}'"
                for name, corners in self.zones.items()
            ]
            where = f"x {goal.x:g}, y {goal.y:g}"
            yield (
                f"the goal ({where}) is {' and '.join(sides)}" if sides else f"the goal is {where}"
            )

    def _facts(self, values: JsonObject) -> Iterator[str]:
        """Each value that it names, if that is short enough to help."""
        for path in self.paths:
            value: Any = values
            found = []
            for key in path:
                if not isinstance(value, Mapping) or key not in value:
                    break  # a method, such as `exists`, or a field that is missing
                value = value[key]
                found.append(key)
            if found not in ([], ["state"]):
                shown = json.dumps(rounded(value), ensure_ascii=False)
                if len(shown) <= QUOTED_CHARS:
                    yield f"{'.'.join(found)} is {shown}"


@dataclass(frozen=True)
class Condition:
    text: str
    clauses: tuple[Clause, ...]

    @property
    def reads(self) -> frozenset[str]:
        return frozenset(name for clause in self.clauses for name in clause.reads)

    def evaluate(self, readings: Readings) -> bool | str:
        """True, false, or why it cannot be evaluated. One false clause decides, as in CEL."""
        values = [clause.evaluate(readings) for clause in self.clauses]
        return False not in values and next((v for v in values if v is not True), True)

    def why_false(
        self, readings: Readings, arguments: JsonObject | None = None, *, result: Any = None
    ) -> str:
        causes = (clause.why_false(readings, arguments, None, result) for clause in self.clauses)
        return next(filter(None, causes), "")


@dataclass(frozen=True)
class Query:
    """An expression of any type over the readings."""

    reads: frozenset[str]
    _program: Any

    def value(self, readings: Readings) -> Any:
        """As JSON has it. Raises ConditionError."""
        for name in sorted(self.reads):
            if readings[name].problem:
                raise ConditionError(f"state.{name} {readings[name].problem}")
        data = {f"state.{name}": readings[name].value for name in self.reads}
        try:
            result = self._program.eval(data=_with_doubles(data))
            if result.type().name().lower() == "error":
                raise ValueError(result.value())
            return result.plain_value()
        except (RuntimeError, ArithmeticError, TypeError, ValueError) as error:
            raise ConditionError(_cause(error)) from None


class Conditions:
    """Compiles conditions over these readings and zones."""

    def __init__(
        self,
        readings: Collection[str] = (),
        zones: Mapping[str, Polygon] | None = None,
        frame: str = "map",
    ) -> None:
        self._readings = readings
        self._zones = zones or {}
        self._frame = frame

    def compile(
        self, text: str, *, variables: Collection[str] = (), message: str = ""
    ) -> Condition:
        """`variables` are those of args, goal and result that it has. Raises ConditionError."""
        text = cel_text.on_one_line(text)
        if len(text) > MAX_CHARS:
            raise ConditionError(f"a condition may have at most {MAX_CHARS} characters")
        whole = self._clause(text, variables, message)
        if (parts := cel_text.clauses(text)) == [text]:
            return Condition(text, (whole,))
        return Condition(text, tuple(self._clause(part, variables, message) for part in parts))

    def query(self, text: str) -> Query:
        """Raises ConditionError."""
        clause = self._expression(cel_text.on_one_line(text), (), "", "world")
        return Query(clause.reads, clause._program)

    def _clause(self, text: str, variables: Collection[str], message: str) -> Clause:
        clause = self._expression(text, variables, message, "policy")
        if (kind := clause._program.return_type().name().lower()) not in ("bool", "dyn"):
            raise ConditionError(f"a condition must be true or false, and this is of type {kind}")
        return clause

    def _expression(self, text: str, variables: Collection[str], message: str, file: str) -> Clause:
        bare = cel_text.without_strings(text)
        paths = tuple(tuple(found.replace(" ", "").split(".")) for found in _PATH.findall(bare))
        zones = [name for _, name in _ZONE.findall(text)]
        read = [path[1] for path in paths if path[0] == "state" and path[1:]]
        _check_known(f"the {file} file has no state", read, self._readings)
        _check_known("the policy file has no zone", zones, self._zones)
        for name, *_ in paths:
            if name != "state" and name not in variables:
                raise ConditionError(f"`{name}` belongs to {_BELONGS_TO[name]}")
        try:
            program = self._environment.compile(text)
        except RuntimeError as error:
            cause = re.sub(r"^.*?<input>:-?\d+:\d+: | \(in container ''\)", "", str(error))
            raise ConditionError(cause.partition("\n")[0]) from None
        if len(zones) != len(re.findall(r"\binside\s*\(", bare)):
            raise ConditionError("inside takes a position and a zone's name in quotes")
        if _ORDERS_TEXT.search(bare):
            raise ConditionError("< and > compare numbers; write the number without quotes")
        return Clause(text, paths, {name: self._zones[name] for name in zones}, message, program)

    @cached_property
    def _environment(self) -> Any:
        try:
            from cel_expr_python import cel
        except ImportError:
            raise ConditionError("conditions need CEL: pip install cel-expr-python") from None
        kind, on_map = cel.Type, _MapFunctions(self._zones, self._frame)
        point = kind.Map(kind.STRING, kind.DYN)
        # `distance` is not declared as a double, or it could not be compared with a whole number.
        overloads = {
            "inside": (kind.BOOL, [point, kind.STRING]),
            "distance": (kind.DYN, [point] * 2),
            "json": (kind.DYN, [kind.STRING]),
        }
        return cel.NewEnv(
            variables={f"state.{name}": kind.DYN for name in self._readings}
            | {"args": point, "goal": point, "result": kind.DYN},
            functions=[
                cel.FunctionDecl(name, [cel.Overload(name, *types)])
                for name, types in overloads.items()
            ],
            function_impls={
                "inside": on_map.inside,
                "distance": on_map.distance,
                "json": _from_json,
            },
            extensions=[_mixed_arithmetic(cel)],
        )


@dataclass(frozen=True)
class _MapFunctions:
    """Apart from `Conditions`: Python cannot free a circle that leads through CEL's library."""

    _zones: Mapping[str, Polygon]
    _frame: str

    def inside(self, where: JsonObject, zone: str) -> bool:
        return is_inside(self._point(where), self._zones[zone])

    def distance(self, one: JsonObject, other: JsonObject) -> float:
        return self._point(one).distance_to(self._point(other))

    def _point(self, value: JsonObject) -> Point:
        point = next(points_in(value, {}), None)
        if point is None or not math.isfinite(point.x + point.y):
            raise ValueError("a position needs the numbers x and y")
        if point.frame not in ("", self._frame):
            raise ValueError(f"a position is in the frame '{point.frame}', not '{self._frame}'")
        return point


def describe_readings(readings: Readings, limit: int) -> list[str]:
    """Each reading by its name, in at most about `limit` characters."""
    return [f"{name} {one.problem or _shown(one.value, limit)}" for name, one in readings.items()]


def _cause(error: object) -> str:
    return re.sub(r"^[A-Z_]+: ", "", f"{error!s:.300}".partition("\n")[0])


def _shown(value: object, limit: int) -> str:
    return excerpt(json.dumps(rounded(value), ensure_ascii=False), limit)


def describe_state(readings: list[str]) -> str:
    return f"The robot's state: {'; '.join(readings)}" if readings else ""


def _mixed_arithmetic(cel: Any) -> Any:
    """CEL's own operators take two numbers of one kind, so `percent - 5` would be an error."""
    double, whole = cel.Type.DOUBLE, cel.Type.INT
    functions = []
    for name, function in _ARITHMETIC.items():
        pairs = [[double, whole], [whole, double], *([[double, double]] if name == "_%_" else [])]
        overloads = [
            cel.Overload(f"{name}{number}", cel.Type.DYN, pair, impl=function)
            for number, pair in enumerate(pairs)
        ]
        functions.append(cel.FunctionDecl(name, overloads))
    return cel.CelExtension("mixed_arithmetic", functions)


def _from_json(text: str) -> Any:
    return _with_doubles(json.loads(text))


def _with_doubles(value: Any) -> Any:
    """JSON has one kind of number. CEL has two, and a condition must not depend on which came."""
    if isinstance(value, dict):
        return {key: _with_doubles(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_with_doubles, value))
    return float(value) if type(value) is int else value


def _check_known(lack: str, names: Collection[str], known: Collection[str]) -> None:
    for name in sorted(set(names) - set(known)):
        close = difflib.get_close_matches(name, list(known))
        advice = (
            f"did you mean '{close[0]}'?" if close else f"there are: {', '.join(known) or 'none'}"
        )
        raise ConditionError(f"{lack} '{name:.60}'; {advice}")
