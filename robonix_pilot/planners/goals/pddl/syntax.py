"""PDDL's brackets and words, each with its line.

The package `pddl` reads no durative actions, and gives no line for a wrong name or type.
"""

from __future__ import annotations

import json
import re
from dataclasses import dataclass

MAX_DEPTH = 40
_TOKEN = re.compile(r'\n|;[^\n]*|[()]|"(?:\\.|[^"\\\n])*"|[^\s();]+')
_PLAIN_NAME = re.compile(r'[^\s();"?]+')


class PddlError(ValueError):
    def __init__(self, line: int, cause: str) -> None:
        super().__init__(cause)
        self.line = line


@dataclass(frozen=True)
class Expression:
    """A word, or a list in brackets."""

    line: int
    word: str = ""
    items: tuple[Expression, ...] = ()

    @property
    def head(self) -> str:
        """A list's first word."""
        return self.items[0].word.casefold() if self.items else ""

    def error(self, cause: str) -> PddlError:
        return PddlError(self.line, cause)

    def symbol(self) -> str:
        """PDDL does not tell capitals from small letters."""
        if not self.word:
            raise self.error("a name must stand here, and not a list in brackets")
        return self.word.casefold()

    def list(self) -> tuple[Expression, ...]:
        if self.word:
            raise self.error(f"a list in brackets must stand here, and not {self.word!r:.60}")
        return self.items

    def operands(self, count: int) -> tuple[Expression, ...]:
        if len(self.list()) != count + 1:
            raise self.error(f"`{self.head}` takes {count}, and here has {len(self.items) - 1}")
        return self.items[1:]


def parse(text: str) -> Expression:
    """The one list that the text holds. Raises PddlError."""
    line = 1
    open_lists: list[tuple[int, list[Expression]]] = [(1, [])]
    for token in _TOKEN.findall(text):
        if token == "\n":
            line += 1
        elif token == "(":
            if len(open_lists) > MAX_DEPTH:
                raise PddlError(line, f"brackets may be nested at most {MAX_DEPTH} deep")
            open_lists.append((line, []))
        elif token == ")":
            if len(open_lists) == 1:
                raise PddlError(line, "this ')' closes nothing")
            began, items = open_lists.pop()
            open_lists[-1][1].append(Expression(began, items=tuple(items)))
        elif not token.startswith(";"):
            open_lists[-1][1].append(Expression(line, _unquoted(token, line)))
    began, items = open_lists.pop()
    if open_lists:
        raise PddlError(began, "a '(' is never closed")
    if not items:
        raise PddlError(line, "it is empty; it must be one list in brackets")
    for stray in (one for one in items if one.word):
        raise PddlError(
            stray.line, f"it must be one list in brackets, and {stray.word!r:.60} is outside"
        )
    if len(items) > 1:
        raise PddlError(
            items[1].line, "it must be one list in brackets; join several with (and ...)"
        )
    return items[0]


def written(name: str) -> str:
    """A robot's name as one word of a goal."""
    joined = name.replace(" ", "_")
    return joined if _PLAIN_NAME.fullmatch(joined) else json.dumps(name, ensure_ascii=False)


def _unquoted(token: str, line: int) -> str:
    if not token.startswith('"'):
        return token
    try:
        name: str = json.loads(token)
    except ValueError:
        name = ""
    if not name:
        raise PddlError(line, f"{token!r:.60} is no name in quotes")
    return name
