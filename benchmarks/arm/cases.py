"""When an abort comes, and what is measured of it."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Case:
    name: str
    latest_s: float  # after the arm has begun to move; if `early`, after the goal was listed
    moveit: bool = True
    early: bool = False
    frozen: bool = False  # move_group is frozen just before the abort


CASES = (
    Case("The controller alone", 0.5, moveit=False),
    Case("MoveIt, while it plans", 0.1, early=True),
    Case("MoveIt, in motion", 0.5),
    Case("MoveIt, frozen", 0.5, frozen=True),
)


@dataclass(frozen=True)
class Abort:
    stopped_s: float | None  # until the pilot said so, or the bare client got its goal's result
    radians_after: float  # in the second after that
    ran_on: bool  # the arm still moved a second after the abort
    rest_s: float | None  # until the last change of a joint; None if it did not move, or ran on
