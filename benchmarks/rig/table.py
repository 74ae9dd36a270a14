"""A measure's result, as Markdown."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Target:
    claim: str
    met: bool


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    targets: Sequence[Target] = field(default_factory=tuple)

    def __str__(self) -> str:
        rows = [self.header, ["---"] * len(self.header), *self.rows]
        lines = [f"### {self.title}", "", *(f"| {' | '.join(row)} |" for row in rows), ""]
        lines += [f"- {'Met' if t.met else 'MISSED'}: {t.claim}." for t in self.targets]
        return "\n".join(lines).rstrip() + "\n"


def at_most(what: str, ratio: float, limit: float) -> Target:
    return Target(f"{what} is {ratio:.2f}x, for a target of {limit:.3g}x or less", ratio <= limit)


def percentile(samples: Sequence[float], share: float) -> float:
    """By nearest rank, so it is always one of the samples."""
    return sorted(samples)[math.ceil(share * len(samples)) - 1]


def ms(seconds: float) -> str:
    return f"{seconds * 1000:.{2 if seconds < 0.01 else 1 if seconds < 0.1 else 0}f} ms"


def times(ratio: float) -> str:
    return f"{ratio:.2f}x"
