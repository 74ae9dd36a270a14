"""The tools that every agent is given. The peers import this too, so it needs no package."""

from __future__ import annotations

import re
import time
from dataclasses import dataclass

READ_S = 0.3
SLOW_READS = ("look", "read_battery", "find_pose")
INSTANT_READ = "read_sensor"
INSTANT_WRITE = "set_lamp"
DRIVE = "drive"


@dataclass(frozen=True)
class Tool:
    """Takes a `target` and an optional `speed`."""

    name: str
    read_only: bool = False
    seconds: float = 0.0

    @property
    def description(self) -> str:
        return f"Use the robot's {self.name} on a named target, and report how it went."


def tools(count: int) -> list[Tool]:
    used = [Tool(DRIVE), Tool(INSTANT_WRITE), Tool(INSTANT_READ, read_only=True)]
    used += [Tool(name, read_only=True, seconds=READ_S) for name in SLOW_READS]
    return used + [Tool(f"skill_{number:03}") for number in range(count - len(used))]


def result(began: float) -> str:
    """A tool says when it began, by the monotonic clock that all processes share."""
    return f"began at {began:.6f}, took {time.monotonic() - began:.3f} s"


def began_at(text: str) -> float:
    found = re.search(r"began at ([\d.]+),", text)
    if not found:
        raise RuntimeError(f"a tool did not run: {text}")
    return float(found[1])
