"""English verbs that can stand for each other. A tiny model takes "drop" for "lift"."""

from __future__ import annotations

import re
from collections.abc import Iterator

# The plainest verb of a class comes first. Verbs with a second everyday sense are left out.
_CLASSES = tuple(
    tuple(verbs.split(", "))
    for verbs in (
        "go, drive, move, head, come, navigate, travel, walk, proceed, return, get back",
        "pick up, grab, take, lift, grasp, grip, get, get hold of, fetch, collect, retrieve",
        "put down, set down, lay down, place, drop, drop off, release, let go of, deposit",
        "bring, carry, take, move, deliver, transport, transfer",
        "gather, collect",
        "close, shut",
        "turn, rotate, spin",
        "turn on, switch on, activate, enable",
        "turn off, switch off, deactivate, disable",
        "start, begin",
    )
)
_LONGEST_FIRST = sorted({verb for verbs in _CLASSES for verb in verbs}, key=len, reverse=True)


def leading(clause: str) -> str:
    """The listed verb with which the clause starts, if any."""
    return next((verb for verb in _LONGEST_FIRST if clause.lower().startswith(f"{verb} ")), "")


def alike(verb: str) -> Iterator[str]:
    """The verbs of each class that it is in."""
    return (other for verbs in _CLASSES if verb in verbs for other in verbs)


def replaced(clause: str, verb: str) -> str:
    """The clause with another verb at its start. A pronoun goes before the verb's particle."""
    reworded = verb + clause[len(leading(clause)) :]
    return re.sub(r"^(\w+) (up|down|on|off) (it|them)\b", r"\1 \3 \2", reworded)
