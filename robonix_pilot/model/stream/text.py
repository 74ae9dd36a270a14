"""Separate what a model says from its thinking, and from calls that it wrote as text."""

from __future__ import annotations

import enum
import re
from collections.abc import Collection

LEAKED = (
    "the model wrote a tool call as text: set the server's tool-call parser or chat template for "
    "this model, or set vlm.mode to plan"
)
TOKEN = re.compile(r"</?[|｜][^<>\s]{1,40}>|<[^<>\s]{1,40}[|｜]>|<(?:start|end)_of_\w+>")
"""A chat template's own token, which a server should never pass on."""

# Each family of models spells these in its own way, so they are matched by their shape.
_THINK = r"(?:\w+:)?(?:think|thinking|thought|reasoning|analysis)"
_OPENER = (
    rf"<{_THINK}>|\[THINK\]|◁think▷|<\|channel>(?:thought)?|<\|channel\|>analysis"
    r"|<\|(?:start_thinking|begin_of_thought|inner_prefix|think)\|>"
)
_CLOSER = (
    rf"</{_THINK}>|\[/THINK\]|◁/think▷|<channel\|>|<\|channel\|>final"
    r"|<\|(?:end_thinking|end_of_thought|inner_suffix|/think)\|>"
)
_CALL_MARK = (
    r"<[|｜]?[\w:|｜]{0,16}(?:tools?[_▁]?(?:call|use)|function[_▁]?call|function=|invoke|python_tag)"
    r"|\[TOOL_(?:CALLS|REQUEST)\]|<\|channel\|>commentary|<\|(?:start_action|action_start)"
)
_MARKS = rf"(?P<opener>{_OPENER})|(?P<closer>{_CLOSER})"
_TOKENS = rf"(?P<token>{TOKEN.pattern}|(?<=<\|start\|>)assistant)"
_THINKING_MARK = re.compile(f"{_MARKS}|{_TOKENS}", re.I)
_ANY_MARK = re.compile(rf"{_MARKS}|{_CALL_MARK}|\[?\{{|```|{_TOKENS}", re.I)
# The end of a piece that may be the beginning of a mark.
_LAST_START = re.compile(
    r"(?:(?:<\|(?:channel\|?|start\|)>\w{0,10})|<[^<>\s]{0,42}|\[/?[A-Z_]{0,14}|◁[/a-z]{0,6}"
    r"|(?<!`)``?|[\ud800-\udbff])\Z"
)
_LONGEST_START = 44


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
        """The text that can be shown now. An empty piece is the end."""
        rest, shown = self._undecided + piece, ""
        start = _LAST_START.search(rest, max(0, len(rest) - _LONGEST_START)) if piece else None
        end, position = start.start() if start else len(rest), 0
        for match in self._marks.finditer(rest, 0, end):
            shown += self._pass(rest[position : match.start()])
            position, mark = match.end(), match[0]
            if match["opener"]:
                self._thinking = True
            elif match["closer"]:
                if not self._thinking and "channel" not in mark and not self.unopened_thinking:
                    self.unopened_thinking = True
                    self.text = self._held = shown = ""
                    self._holding = False
                elif not self._held:
                    self._holding = False
                self._thinking = False
            elif not self._thinking and not match["token"]:
                self._holding = True
                self._held += mark
        self._undecided = rest[end:]
        return shown + self._pass(rest[position:end])

    def finish(self) -> tuple[str, set[str]]:
        """The rest of the text, and the tools that were called in text ("" for an unknown one)."""
        last = self.feed("")
        rest, written = self._release(self._held)
        return last + rest, written

    def _release(self, held: str) -> tuple[str, set[str]]:
        self._thinking = self._holding = False
        if not self._tools:
            return self._pass(held), set()
        pattern = r'(?:"(?:name|tool|function)"\s*:\s*"|name="|<function=|functions\.)([\w-]+)'
        named = {name for name in re.findall(pattern, held) if name in self._tools}
        if named or re.search(_CALL_MARK, held, re.I):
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
