"""Separate what a model says from its thinking, and from calls that it wrote as text."""

from __future__ import annotations

import enum
import re
from collections.abc import Collection

_OPENERS = ("<think>", "<thinking>", "<thought>", "<seed:think>", "[THINK]", "◁think▷")
_CLOSERS = ("</think>", "</thinking>", "</thought>", "</seed:think>", "[/THINK]", "◁/think▷")
_CALL_MARKS = (
    "<tool_call",
    "<tool_use",
    "<function=",
    "<function_call",
    "[TOOL_CALLS]",
    "[TOOL_REQUEST]",
    "<|python_tag|>",
    "<|tool_call",
    "<|channel|>",
    "<｜tool▁call",
)
_MAYBE_CALL_MARKS = ("[{", "{", "```")
_THINKING_MARK = re.compile("|".join(map(re.escape, _OPENERS + _CLOSERS)))
_ANY_MARK = re.compile(
    "|".join(map(re.escape, _OPENERS + _CLOSERS + _CALL_MARKS + _MAYBE_CALL_MARKS))
)
_MARK_STARTS = frozenset(
    mark[:length]
    for mark in _OPENERS + _CLOSERS + _CALL_MARKS + _MAYBE_CALL_MARKS
    for length in range(1, len(mark))
)
_LAST_START = re.compile(r"(?:[<\[◁][^<\[◁]{0,15}|``?|[\ud800-\udbff])\Z")


def well_formed(text: str) -> str:
    """Join surrogate pairs that came in two chunks, and replace halves, which nothing can send."""
    if text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


class Start(enum.Enum):
    """How a reply begins. Some chat templates put the opening tag in the prompt."""

    SPEAKING = enum.auto()
    THINKING = enum.auto()
    UNSURE = enum.auto()  # hold the text until a closing tag or the reply's end


class TextFilter:
    def __init__(self, tools: Collection[str], start: Start = Start.SPEAKING) -> None:
        self.text = ""  # what has been let through
        self.unopened_thinking = False
        self._tools = tools
        self._marks = _ANY_MARK if tools else _THINKING_MARK
        self._thinking = start is Start.THINKING
        self._holding = start is Start.UNSURE
        self._held = ""
        self._undecided = ""  # may be the beginning of a mark

    def thinking_is_separate(self) -> None:
        """The server has a field for thinking, so the text does not start with it."""
        self._thinking = self._holding = False

    def feed(self, piece: str) -> str:
        """The text that can be shown now."""
        rest, shown = self._undecided + piece, ""
        position = 0
        for match in self._marks.finditer(rest):
            shown += self._pass(rest[position : match.start()])
            position, mark = match.end(), match[0]
            if mark in _OPENERS:
                self._thinking = True
            elif mark in _CLOSERS:
                if not self._thinking and not self.unopened_thinking:
                    self.unopened_thinking = True
                    self.text = self._held = shown = ""
                    self._holding = False
                elif not self._held:
                    self._holding = False
                self._thinking = False
            elif not self._thinking:
                self._holding = True
                self._held += mark
        start = _LAST_START.search(rest, max(position, len(rest) - 16))
        partial = start and (start[0] in _MARK_STARTS or start[0] >= "\ud800")
        end = start.start() if start and partial else len(rest)
        self._undecided = rest[end:]
        return shown + self._pass(rest[position:end])

    def finish(self) -> tuple[str, set[str]]:
        """The rest of the text, and the tools that were called in text ("" for an unknown one)."""
        held = self._held + ("" if self._thinking else self._undecided)
        self._thinking = self._holding = False
        if not self._tools:
            return self._pass(held), set()
        pattern = r'(?:"(?:name|tool|function)"\s*:\s*"|<function=|functions\.)([\w-]+)'
        named = {name for name in re.findall(pattern, held) if name in self._tools}
        if named or any(mark in held for mark in _CALL_MARKS):
            return "", named or {""}
        bare = (self.text + held).strip("[]` \r\n")
        pythonic = re.fullmatch(r"(?:\w+\n)?\[?([\w-]+)\(.*\)", bare, re.S)  # go(to="dock")
        if pythonic and pythonic[1] in self._tools:
            return "", {pythonic[1]}
        return self._pass(held), set()

    def _pass(self, text: str) -> str:
        if self._thinking:
            return ""
        if self._holding:
            self._held += text
            return ""
        text = well_formed(text if self.text else text.lstrip())
        self.text += text
        return text
