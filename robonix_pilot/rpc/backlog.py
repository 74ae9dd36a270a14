"""The events that one gRPC caller has yet to read. A slow reader never holds up the pilot."""

from __future__ import annotations

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from dataclasses import dataclass, replace
from typing import Any

from grpc import StatusCode

from robonix_pilot.core.events import Body, CallChanged, Event, Finished, TextChunk

MERGE_FROM = 64  # unread events; a reader that keeps up gets each chunk by itself
MAX_EVENTS = 4096
MAX_CHUNK_CHARS = 100_000


@dataclass
class _Entry:
    event: Event


class Backlog:
    """While the reader is behind, text chunks are joined, and so is a call's progress.

    If it fills up even so, one task's stream loses its oldest events, and thus never its final
    status. A stream of many tasks would lose one, so it ends with an error instead.
    """

    def __init__(self, *, one_task: bool = True) -> None:
        self._one_task = one_task
        self._entries: deque[_Entry] = deque()
        self._newest: dict[str, _Entry] = {}  # each session's newest unread event
        self._changed = asyncio.Event()
        self._open = True
        self._error: tuple[StatusCode, str] | None = None

    def __enter__(self) -> Backlog:
        return self

    def __exit__(self, *_exception: object) -> None:
        """The reader has gone."""
        self.end()

    def put(self, event: Event) -> None:
        if not self._open:
            return
        newest = self._newest.get(event.session_id) if len(self._entries) >= MERGE_FROM else None
        if newest and (body := _merged(newest.event.body, event.body)):
            newest.event = replace(event, body=body)
            return
        if len(self._entries) >= MAX_EVENTS:
            if not self._one_task:
                self.end((StatusCode.RESOURCE_EXHAUSTED, "the reader fell behind the events"))
                return
            self._take()
        self._entries.append(entry := _Entry(event))
        self._newest[event.session_id] = entry
        self._open = not (self._one_task and isinstance(event.body, Finished))
        self._changed.set()

    def end(self, error: tuple[StatusCode, str] | None = None) -> None:
        """Take no more events. The reader gets the error after those that it has yet to read."""
        if self._open:
            self._open, self._error = False, error
            self._changed.set()

    def task_ended(self, _result: object) -> None:
        """For the task's future, which ends with no Finished only when the pilot closes."""
        self.end((StatusCode.UNAVAILABLE, "the pilot shut down while the task waited"))

    async def read(self, context: Any) -> AsyncIterator[Event]:
        while self._open or self._entries:
            if self._entries:
                yield self._take()
            else:
                self._changed.clear()
                await self._changed.wait()
        if self._error:
            await context.abort(*self._error)

    def _take(self) -> Event:
        entry = self._entries.popleft()
        if self._newest[entry.event.session_id] is entry:
            del self._newest[entry.event.session_id]
        return entry.event


def _merged(old: Body, new: Body) -> Body | None:
    if isinstance(old, TextChunk) and isinstance(new, TextChunk):
        if old.round == new.round and len(old.text) < MAX_CHUNK_CHARS:
            return TextChunk(new.round, old.text + new.text)
    elif isinstance(old, CallChanged) and isinstance(new, CallChanged):
        same = (old.record.call, old.record.state) == (new.record.call, new.record.state)
        return new if same else None
    return None
