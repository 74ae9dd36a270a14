"""Timing rounds: from a reply with one call, to the next request, which has its result."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from benchmarks.rig.model import Model
from benchmarks.rig.tools import began_at
from robonix_pilot.model.scripted import Call, Say

ROUNDS_A_TASK = 40


@dataclass(frozen=True)
class Series:
    run: Callable[[str], None]
    tool: str
    seconds: list[float] = field(default_factory=list)


def time_task(model: Model, series: Series, rounds: int) -> list[float]:
    model.play(*(Say(Call(series.tool, {"target": f"part {n}"})) for n in range(rounds)))
    series.run("Go through the parts.")
    if len(model.exchanges) != rounds + 1:
        raise RuntimeError(f"{len(model.exchanges)} requests were made for {rounds} rounds")
    for exchange in model.exchanges[1:]:
        began_at(exchange.results[0])  # a refused call would be quick too
    return [then.asked - now.answered for now, then in itertools.pairwise(model.exchanges)]


def take_turns(model: Model, every: Sequence[Series], tasks: int, rounds: int) -> None:
    """A task for each in turn, so that a change in the machine's speed reaches all alike."""
    for series in every:
        time_task(model, series, 2)
    for _, series in itertools.product(range(tasks), every):
        series.seconds.extend(time_task(model, series, rounds))
