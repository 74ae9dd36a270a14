"""Finds a part of a goal that no plan can reach, or two that exclude each other.

A solver finds the second kind only by trying every state. This is the h² analysis of Haslum and
Geffner (2000): it can miss a conflict, but one that it finds is real.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence

from robonix_pilot.planners.goals.grounding import Operator, State
from robonix_pilot.planners.goals.pddl.formulas import FALSE, TRUE, Formula, Literal, conjuncts

_MAX_WORK = 2_000_000  # operators times literals; with more, the solver is left to find out


def conflict_in(goal: Formula, start: State, operators: Sequence[Operator]) -> list[Literal]:
    """One literal of the goal, two, or none."""
    atoms = dict.fromkeys(atom for one in operators for atom in one.changes)
    number = {
        Literal(atom, holds): index
        for index, (atom, holds) in enumerate(itertools.product(atoms, (True, False)))
    }
    if len(number) * len(operators) > _MAX_WORK:
        return []
    wanted = [one for one in conjuncts(goal) if isinstance(one, Literal) and one in number]
    beside = _pairs(number, start, operators)
    for size in (1, 2):
        for group in itertools.combinations(wanted, size):
            if not beside[number[group[0]]] >> number[group[-1]] & 1:
                return list(group)
    return []


def _pairs(number: dict[Literal, int], start: State, operators: Sequence[Operator]) -> list[int]:
    """For each literal, a bit for each that can hold together with it."""
    reached = _bits(index for one, index in number.items() if (one.atom in start) == one.holds)
    beside = [reached if reached >> index & 1 else 0 for index in number.values()]
    steps = [_summary(operator, number) for operator in operators]
    before: list[int] = []
    while before != beside:
        before = list(beside)
        for needs, gives, ends in steps:
            possible = reached
            for index in needs:
                possible &= beside[index]
            if _bits(needs) & ~possible:
                continue
            reached |= _bits(gives)
            afterwards = possible & ~ends | _bits(gives)
            for index in gives:
                new, beside[index] = afterwards & ~beside[index], beside[index] | afterwards
                while new:
                    beside[other := new.bit_length() - 1] |= 1 << index
                    new ^= 1 << other
    return beside


def _summary(operator: Operator, number: dict[Literal, int]) -> tuple[list[int], list[int], int]:
    """What it surely needs, what it may make true, and what it surely makes false."""
    parts = conjuncts(operator.condition)
    needs = [number[one] for one in parts if isinstance(one, Literal) and one in number]
    gives: list[int] = []
    ends: list[int] = []
    for atom, value in operator.changes.items():
        (ends if value == FALSE else gives).append(number[Literal(atom)])
        (ends if value == TRUE else gives).append(number[Literal(atom, holds=False)])
    return needs, gives, _bits(ends)


def _bits(indices: Iterable[int]) -> int:
    return sum(1 << index for index in set(indices))
