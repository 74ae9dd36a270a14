"""The split into what is tuned on and what is held back. It was fixed before any tuning."""

import hashlib

PARTS = ("tuning", "held-back")


def part_of(name):
    return PARTS[hashlib.sha256(str(name).encode()).digest()[0] % 2]
