"""Put tool calls together from their fragments."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from robonix_pilot.core.chat import Fault, ModelError
from robonix_pilot.core.messages import ToolCall
from robonix_pilot.model.stream.text import well_formed

CALL_EXTRAS = ("extra_content", "thought_signature", "provider_specific_fields")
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
class _Draft:
    id: str
    index: object
    name: str = ""
    arguments: _Arguments = field(default_factory=_Arguments)
    extras: dict[str, Any] = field(default_factory=dict)
    echoes: _Draft | None = None  # the whole call that this may only be repeating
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
        return ToolCall(self.id, well_formed(self.name), well_formed(text), dict(self.extras))


class CallCollector:
    def __init__(self, tools: Mapping[str, bool]) -> None:
        self._takes_arguments = tools
        self._drafts: list[_Draft] = []
        self._next = 0  # the first draft not yet announced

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
        draft = self._draft_for(call_id, fragment.get("index"), name)
        draft.id = draft.id or call_id
        if name:
            draft.name = name if name.startswith(draft.name) else draft.name + name
        if piece:
            draft.write(piece)
        draft.extras.update(extras)
        return len(name) + len(piece) + (len(json.dumps(extras)) if extras else 0)

    def closed(self) -> Iterator[ToolCall]:
        """The calls that have become certain, in order."""
        while self._next < len(self._drafts):
            draft = self._drafts[self._next]
            if not self._is_certain(draft, followed=draft is not self._drafts[-1]):
                return
            self._next += 1
            draft.announced = True
            if not draft.is_echo:
                yield draft.call()

    def finish(self) -> tuple[ToolCall, ...]:
        """Every call of a reply that ended normally. Nothing is ever repaired."""
        for draft in self._drafts:
            if not draft.arguments.whole and draft.snapshots and len(draft.snapshots) > 2:
                draft.arguments = _Arguments()  # each piece was the whole text so far
                draft.arguments.add(draft.snapshots[-1])
            arguments = draft.arguments
            if arguments.text.startswith("{") and not arguments.whole:
                raise ModelError("the reply ended inside a call's arguments", Fault.TRUNCATED)
            if arguments.surplus.replace(arguments.text, "").strip('}]" \t\r\n'):
                raise ModelError("a call's arguments went on after their end", Fault.TRANSIENT)
            if not draft.name:
                raise ModelError("the model server sent a call with no name", Fault.TRANSIENT)
            if draft.echoes and draft.is_echo:
                draft.echoes.extras.update(draft.extras)
        return tuple(draft.call() for draft in self._drafts if not draft.is_echo)

    def _is_certain(self, draft: _Draft, followed: bool) -> bool:
        bare = self._takes_arguments.get(draft.name) is False
        if not draft.name or not draft.arguments.whole:
            if bare and followed and not draft.arguments.text and not draft.echoes:
                draft.arguments.add("{}")
                return True
            return False
        # `{}` is also what a server writes before the arguments, or for a call that was cut.
        return draft.arguments.text != "{}" or bare or followed

    def _draft_for(self, call_id: str, index: object, name: str) -> _Draft:
        latest_first = self._drafts[::-1]
        same_id = [d for d in latest_first if call_id and d.id == call_id]
        same_index = [d for d in same_id or latest_first if index is None or d.index == index]
        if not same_index:
            # Without a name, a fresh index may be a server that numbers every fragment.
            last = next(iter(same_id or latest_first), None)
            continues = last and not name and (same_id or not (call_id or last.arguments.whole))
            return last if last and continues else self._open(call_id, index)
        draft = same_index[0]
        if call_id and draft.id and not same_id:
            # Without a name, a fresh id may be a server that makes one for every fragment.
            return self._open(call_id, index) if name or draft.arguments.whole else draft
        if not name or not draft.name:
            return draft
        if name != draft.name:
            known = self._takes_arguments
            in_pieces = draft.name not in known or draft.name + name in known
            return draft if in_pieces and not draft.arguments.text else self._open(call_id, index)
        if draft.arguments.whole and (
            draft.arguments.text != "{}" or draft.announced or not same_id
        ):
            return self._open(call_id or draft.id, index, echoes=draft)
        return draft

    def _open(self, call_id: str, index: object, echoes: _Draft | None = None) -> _Draft:
        if len(self._drafts) >= _MAX_CALLS:
            raise ModelError(f"the reply has over {_MAX_CALLS} calls", Fault.TRUNCATED)
        self._drafts.append(_Draft(call_id, index, echoes=echoes))
        return self._drafts[-1]


def _string(value: object) -> str:
    return value if isinstance(value, str) else ""
