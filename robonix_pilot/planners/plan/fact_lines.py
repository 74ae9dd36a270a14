"""How a fact is written: `thing_at: cup, red book -> shelf`.

A name has no quotes, so it is the same tokens as in the person's sentence. A model copies those
more surely, and a CPU writes about half as many.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

AND, TO = ", ", " -> "
_BARE = r'(?:(?!->)[^,+"\n])+'
_NAME = re.compile(rf'\s*("(?:\\.|[^"\\])*"|{_BARE}(?<!\s))\s*(,|->|)')


@dataclass(frozen=True)
class WrittenName:
    text: str
    span: tuple[int, int]


def spelt(name: str) -> str:
    """In quotes only if it could be taken for something else."""
    is_bare = re.fullmatch(_BARE, name) and name == name.strip()
    return name if is_bare else json.dumps(name, ensure_ascii=False)


def write_fact(tool: str, values: Sequence[Sequence[str]]) -> str:
    """Each parameter has a list of names."""
    if not values:
        return f"{tool}()"
    return f"{tool}: " + TO.join(AND.join(map(spelt, names)) for names in values)


def read_names(text: str, at: int) -> tuple[list[list[WrittenName]], int]:
    """Those that follow a fact's colon, by parameter, and where they end. Raises ValueError."""
    values: list[list[WrittenName]] = [[]]
    while found := _NAME.match(text, at):
        name = json.loads(found[1]) if found[1].startswith('"') else found[1]
        values[-1].append(WrittenName(name, found.span(1)))
        at = found.end()
        if not found[2]:
            return values, at
        if found[2] != ",":
            values.append([])
    raise ValueError("a name is missing")


def fact_rule(tool: str, choices: Sequence[Iterable[str] | None]) -> str:
    """In GBNF. None stands for any words that were said. The first of several takes a list."""
    if not choices:
        return _literal(f"{tool}()")
    rules = [
        "words" if names is None else f"({' | '.join(_literal(spelt(one)) for one in names)})"
        for names in choices
    ]
    if len(rules) > 1:
        rules[0] = f"{rules[0]} ({_literal(AND)} {rules[0]})*"
    return f"{_literal(f'{tool}: ')} " + f" {_literal(TO)} ".join(rules)


def _literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
