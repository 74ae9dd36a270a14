"""Finds the tools that some words speak of, among too many to show them all."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Sequence

from robonix_pilot.core.chat import Tool

MAX_CHARS = 1000  # of one text that count
NAME_WEIGHT = 2.0


class ToolSearch:
    """By parts of words, so that plurals, compounds and scripts without spaces match too."""

    def __init__(self, tools: Sequence[Tool]) -> None:
        self._tools = tools
        self._holders: defaultdict[str, dict[int, float]] = defaultdict(dict)  # with a weight
        for index, tool in enumerate(tools):
            for text, weight in ((tool.description, 1.0), (tool.name, NAME_WEIGHT)):
                for part in _parts(text):
                    self._holders[part][index] = weight

    def best(self, words: str, count: int) -> list[Tool]:
        """The best first. A part that few tools have counts most."""
        scores: defaultdict[int, float] = defaultdict(float)
        for part in _parts(words) & self._holders.keys():
            holders = self._holders[part]
            rarity = math.log(1 + len(self._tools) / len(holders))
            for index, weight in holders.items():
                scores[index] += rarity * weight
        ranked = sorted(scores, key=lambda index: (-round(scores[index], 6), index))
        return [self._tools[index] for index in ranked[:count]]


def _parts(text: str) -> set[str]:
    text = text[:MAX_CHARS].casefold()
    parts = {f"={word}" for word in re.findall(r"\w+", text)}
    for word in re.findall(r"[^\W_]+", text):
        padded, size = f" {word} ", 3 if word.isascii() else 2
        parts |= {f"={word}", *(padded[i : i + size] for i in range(len(padded) - size + 1))}
    return parts
