"""Put tool calls together from their fragments."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from robonix_pilot.core.chat import Fault, ModelError
from robonix_pilot.core.messages import ToolCall
from robonix_pilot.model.protocols.chat import CALL_EXTRAS
from robonix_pilot.model.stream.text import LEAKED, TOKEN, well_formed

_STRUCTURE = re.compile(r'[{}"\\]')
_MAX_CALLS = 1000


class _Arguments:
    """A JSON object that arrives in pieces, and knows when it is whole."""

    def __init__(self) -> None:
        self.text = ""
        self.whole = False
        self.surplus = ""  # what came after the closing brace
        self._depth = 0
        self._in_string = False
        self._escaped_at = -1

    def add(self, piece: str) -> None:
        if self.whole:
            self.surplus += piece
            return
        start = len(self.text)
        self.text += piece if start else piece.lstrip()
        if not self.text.startswith("{"):
            return
        for match in _STRUCTURE.finditer(self.text, start):
            mark = match[0]
            if match.start() == self._escaped_at:
                continue
            if mark == '"':
                self._in_string = not self._in_string
            elif self._in_string:
                self._escaped_at = match.end() if mark == "\\" else -1
            elif mark != "\\":
                self._depth += 1 if mark == "{" else -1
                if not self._depth:
                    self.text, self.surplus = self.text[: match.end()], self.text[match.end() :]
                    self.whole = True
                    return


@dataclass(eq=False)
class _PartialCall:
    id: str
    index: object
    name: str = ""
    arguments: _Arguments = field(default_factory=_Arguments)
    extras: dict[str, Any] = field(default_factory=dict)
    echoes: _PartialCall | None = None  # the whole call that this may only be repeating
    snapshots: list[str] | None = field(default_factory=list)  # while each piece extends the last
    announced: bool = False

    def write(self, piece: str) -> None:
        if self.arguments.text == "{}" and piece.lstrip().startswith("{") and not self.announced:
            self.arguments = _Arguments()  # some gateways open every call with a placeholder
        self.arguments.add(piece)
        if self.snapshots is not None:
            grows = not self.snapshots or piece.startswith(self.snapshots[-1])
            self.snapshots = [*self.snapshots[-2:], piece] if grows else None

    @property
    def is_echo(self) -> bool:
        first, text = self.echoes, self.arguments.text
        if first is None or first.name != self.name:
            return False
        # Where a server gives no ids at all, the same call twice is two calls.
        return not text or (bool(first.id) and text == first.arguments.text)

    def call(self) -> ToolCall:
        text = "{}" if self.arguments.text.strip() in ("", "null") else self.arguments.text
        if TOKEN.search(self.name) or TOKEN.search(text):
            raise ModelError(LEAKED, Fault.PERMANENT)
        return ToolCall(self.id, well_formed(self.name), well_formed(text), dict(self.extras))


class CallCollector:
    def __init__(self, tools: Mapping[str, bool]) -> None:
        self._takes_arguments = tools
        self._calls: list[_PartialCall] = []
        self._next = 0  # the first call not yet announced

    def add(self, fragment: Mapping[str, Any]) -> int:
        """Returns the number of characters that the fragment brought."""
        function = fragment.get("function")
        function = function if isinstance(function, dict) else fragment
        call_id, name = _string(fragment.get("id")), _string(function.get("name")).strip()
        piece = function.get("arguments")
        if not isinstance(piece, str):
            piece = "" if piece is None else json.dumps(piece, ensure_ascii=False)
        extras = {key: fragment[key] for key in CALL_EXTRAS if fragment.get(key)}
        if not (call_id or name or piece or extras):
            return 0
        partial = self._call_for(call_id, fragment.get("index"), name)
        partial.id = partial.id or call_id
        if name:
            partial.name = name if name.startswith(partial.name) else partial.name + name
        if piece:
            partial.write(piece)
        partial.extras.update(extras)
        return len(name) + len(piece) + (len(json.dumps(extras)) if extras else 0)

    def closed(self) -> Iterator[ToolCall]:
        """The calls that have become certain, in order."""
        while self._next < len(self._calls):
            partial = self._calls[self._next]
            if not self._is_certain(partial, followed=partial is not self._calls[-1]):
                return
            self._next += 1
            partial.announced = True
            if not partial.is_echo:
                yield partial.call()

    def finish(self) -> tuple[ToolCall, ...]:
        """Every call of a reply that ended normally. Nothing is ever repaired."""
        for partial in self._calls:
            if not partial.arguments.whole and partial.snapshots and len(partial.snapshots) > 2:
                partial.arguments = _Arguments()  # each piece was the whole text so far
                partial.arguments.add(partial.snapshots[-1])
            arguments = partial.arguments
            if arguments.text.startswith("{") and not arguments.whole:
                raise ModelError("the reply ended inside a call's arguments", Fault.TRUNCATED)
            if arguments.surplus.replace(arguments.text, "").strip('}]" \t\r\n'):
                raise ModelError("a call's arguments went on after their end", Fault.TRANSIENT)
            if not partial.name:
                raise ModelError("the model server sent a call with no name", Fault.TRANSIENT)
            if partial.echoes and partial.is_echo:
                partial.echoes.extras.update(partial.extras)
        return tuple(partial.call() for partial in self._calls if not partial.is_echo)

    def _is_certain(self, partial: _PartialCall, followed: bool) -> bool:
        bare = self._takes_arguments.get(partial.name) is False
        if not partial.name or not partial.arguments.whole:
            if bare and followed and not partial.arguments.text and not partial.echoes:
                partial.arguments.add("{}")
                return True
            return False
        # `{}` is also what a server writes before the arguments, or for a call that was cut.
        return partial.arguments.text != "{}" or bare or followed

    def _call_for(self, call_id: str, index: object, name: str) -> _PartialCall:
        latest_first = self._calls[::-1]
        same_id = [d for d in latest_first if call_id and d.id == call_id]
        same_index = [d for d in same_id or latest_first if index is None or d.index == index]
        if not same_index:
            # Without a name, a fresh index may be a server that numbers every fragment.
            last = next(iter(same_id or latest_first), None)
            continues = last and not name and (same_id or not (call_id or last.arguments.whole))
            return last if last and continues else self._open(call_id, index)
        partial = same_index[0]
        if call_id and partial.id and not same_id:
            # Without a name, a fresh id may be a server that makes one for every fragment.
            return self._open(call_id, index) if name or partial.arguments.whole else partial
        if not name or not partial.name:
            return partial
        if name != partial.name:
            known = self._takes_arguments
            in_pieces = partial.name not in known or partial.name + name in known
            return (
                partial if in_pieces and not partial.arguments.text else self._open(call_id, index)
            )
        if partial.arguments.whole and (
            partial.arguments.text != "{}" or partial.announced or not same_id
        ):
            return self._open(call_id or partial.id, index, echoes=partial)
        return partial

    def _open(
        self, call_id: str, index: object, echoes: _PartialCall | None = None
    ) -> _PartialCall:
        if len(self._calls) >= _MAX_CALLS:
            raise ModelError(f"the reply has over {_MAX_CALLS} calls", Fault.TRUNCATED)
        self._calls.append(_PartialCall(call_id, index, echoes=echoes))
        return self._calls[-1]


def _string(value: object) -> str:
    return value if isinstance(value, str) else ""
