"""The limits of joints and axes: those of the file, narrowed by those of the URDF."""

from __future__ import annotations

import asyncio
import math
from collections.abc import Mapping
from dataclasses import dataclass
from xml.etree import ElementTree

from std_msgs.msg import String

from robonix_pilot.executor.drivers.vla.values import FaultError
from robonix_pilot.executor.errors import LookupFailedError
from robonix_pilot.executor.ros.link import RosLink, latest_of
from robonix_pilot.executor.vla_keys import BoundKeys, VlaKeys
from robonix_pilot.settings.errors import suggestion

MAX_URDF_BYTES = 2_000_000
ROUNDING = 1e-6  # policies compute in float32
RANGE, SPEED = ("min", "max"), ("max_speed",)

Stated = dict[str, float]  # by the keys of BoundKeys


@dataclass(frozen=True)
class Limit:
    name: str
    min: float = -math.inf
    max: float = math.inf
    max_speed: float = math.inf

    def nearest(self, position: float) -> float:
        return min(self.max, max(self.min, position))

    def checked(self, position: float) -> float:
        """It is changed only by an error of rounding. Raises FaultError."""
        if not abs(position - self.nearest(position)) <= ROUNDING:
            raise FaultError(f"an action would take {self.name} to {self.describe(position)}")
        return self.nearest(position)

    def check_speed(self, speed: float, rounding: float = ROUNDING) -> None:
        if not abs(speed) <= self.max_speed + rounding:
            cause = f"an action would move {self.name} at the speed {abs(speed):.6g}"
            raise FaultError(f"{cause}, over its limit of {self.max_speed:g}")

    def describe(self, position: float) -> str:
        return f"{position:.7g}, outside its limits of {self.min:g} to {self.max:g}"


class Limits:
    def __init__(self, options: VlaKeys, needed: Mapping[str, tuple[str, ...]], ros: RosLink):
        """`needed` has the keys that each joint or axis must have. Raises ConfigError."""
        self._needed = needed
        self._written = {name: _written(given) for name, given in options.limits.items()}
        self._urdf = options.urdf and ros.subscription(options.urdf, [String], latched=True)
        for name, given in options.limits.items():
            if name not in needed:
                advice = suggestion(name, needed) or f"; it has {', '.join(needed)}"
                raise given.node.error(f"the command has no '{name}'{advice}")
            if unused := [key for key in given if key not in needed[name]]:
                raise given[unused[0]].error(f"{unused[0]} cannot be kept for {name}")
        if not self._urdf and (lack := self._lack(self._written)):
            cause = f"no policy runs without limits: {lack}. Write limits, or set urdf"
            raise options.node.error(cause)

    async def read(self) -> dict[str, Limit]:
        """Raises FaultError."""
        stated = {name: dict(self._written.get(name, {})) for name in self._needed}
        for name, found in (await self._read_urdf()).items():
            for key in found.keys() & self._needed.get(name, ()):
                narrower = max if key == "min" else min
                stated[name][key] = narrower(found[key], stated[name].get(key, found[key]))
        if lack := self._lack(stated):
            raise FaultError(f"no policy runs without limits: {lack}, in the file or the URDF")
        limits = {name: Limit(name, **values) for name, values in stated.items()}
        if empty := [one.name for one in limits.values() if one.min > one.max]:
            raise FaultError(f"the file and the URDF allow no position of {empty[0]}")
        return limits

    async def _read_urdf(self) -> dict[str, Stated]:
        if not self._urdf:
            return {}
        try:
            received = await latest_of(self._urdf)
            if len(received.serialised) > MAX_URDF_BYTES:
                raise ValueError(f"it has over {MAX_URDF_BYTES:,} bytes")
            return await asyncio.to_thread(urdf_limits, received.message.data)
        except (LookupFailedError, ElementTree.ParseError, ValueError) as error:
            raise FaultError(f"the URDF cannot be read: {error}") from None

    def _lack(self, stated: Mapping[str, Stated]) -> str:
        lacks = (
            f"{name} has no {' or '.join(missing)}"
            for name, keys in self._needed.items()
            if (missing := [key for key in keys if key not in stated.get(name, {})])
        )
        return next(lacks, "")


def urdf_limits(text: str) -> dict[str, Stated]:
    """By joint. Raises ParseError or ValueError."""
    found = {}
    for joint in ElementTree.fromstring(text.strip()).findall("joint"):
        hard, soft = (
            {} if (tag := joint.find(name)) is None else tag.attrib
            for name in ("limit", "safety_controller")
        )
        stated: Stated = {}
        if joint.get("type") == "continuous":
            stated = {"min": -math.inf, "max": math.inf}
        elif "lower" in hard or "upper" in hard:  # the format's default for the other is zero
            low, high = _number(hard.get("lower", "0")), _number(hard.get("upper", "0"))
            stated["min"] = max(low, _number(soft.get("soft_lower_limit", low)))
            stated["max"] = min(high, _number(soft.get("soft_upper_limit", high)))
        if (speed := _number(hard.get("velocity", "0"))) > 0:  # exporters write 0 for "unknown"
            stated["max_speed"] = speed
        found[joint.get("name", "")] = stated
    return found


def _number(text: str | float) -> float:
    if not math.isfinite(value := float(text)):
        raise ValueError(f"a limit is {text}")
    return value


def _written(given: BoundKeys) -> Stated:
    if "max" in given:
        given["max"].number(minimum=given.min)
    return {key: getattr(given, key) for key in given}
