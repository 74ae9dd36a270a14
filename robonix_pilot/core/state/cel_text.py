"""What can be read from the text of a CEL expression. The library gives no syntax tree."""

from __future__ import annotations

import re
from collections.abc import Iterator

_STRING = (
    r"""(?<!\w)[bB]?[rR](?:'''.*?'''|\"\"\".*?\"\"\"|'[^'\n]*'|"[^"\n]*")"""
    r"""|'''(?:\\.|[^\\])*?'''|\"\"\"(?:\\.|[^\\])*?\"\"\""""
    r"""|'(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\\n])*\""""
)
_STRING_OR_SPACE = re.compile(rf"({_STRING})|(?:\s|//[^\n]*)+", re.DOTALL)
_STRING_OR_COMMENT = re.compile(rf"{_STRING}|(//)", re.DOTALL)
_STRUCTURE = re.compile(rf"{_STRING}|&&|\|\||[?()\[\]{{}}]", re.DOTALL)


def on_one_line(text: str) -> str:
    """Without comments, and with single spaces. Text in quotes stays as it is."""
    return _STRING_OR_SPACE.sub(lambda found: found[1] or " ", text).strip()


def has_comment(text: str) -> bool:
    return any(found[1] for found in _STRING_OR_COMMENT.finditer(text))


def without_strings(text: str) -> str:
    """So that a search for names finds none inside quotes."""
    return re.sub(_STRING, "''", text, flags=re.DOTALL)


def clauses(text: str) -> list[str]:
    """The parts that `&&` joins at the top of a valid expression. Each of them must hold."""
    marks = list(_at_the_top(text))
    if [(mark.start(), mark[0]) for mark in marks] == [(0, "(")] and text.endswith(")"):
        return clauses(text[1:-1].strip())
    joins = [mark for mark in marks if mark[0] == "&&"]
    if not joins or any(mark[0] in ("||", "?") for mark in marks):
        return [text]
    starts = [0, *(join.end() for join in joins)]
    ends = [*(join.start() for join in joins), len(text)]
    parts = (text[start:end].strip() for start, end in zip(starts, ends, strict=True))
    return [clause for part in parts for clause in clauses(part)]


def _at_the_top(text: str) -> Iterator[re.Match[str]]:
    """The operators and opening brackets that are inside no bracket."""
    depth = 0
    for mark in _STRUCTURE.finditer(text):
        if mark[0] in (")", "]", "}"):
            depth -= 1
        elif depth == 0:
            yield mark
        if mark[0] in ("(", "[", "{"):
            depth += 1
