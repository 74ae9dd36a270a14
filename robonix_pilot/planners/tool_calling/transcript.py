"""A session's history: appended to as things happen, and rewritten only seldom."""

from __future__ import annotations

import re
import secrets
from collections.abc import Sequence
from dataclasses import replace

from robonix_pilot.core.images import Image
from robonix_pilot.core.messages import (
    AssistantMessage,
    Message,
    Origin,
    ToolCall,
    ToolMessage,
    UserMessage,
)
from robonix_pilot.core.storage import Journal
from robonix_pilot.core.text import PILOT, sanitize

BYTES_PER_TOKEN = 3.5


def estimate_tokens(message: Message) -> int:
    size = len(message.text.encode()) + 20
    if isinstance(message, AssistantMessage):
        size += sum(len(c.name) + len(c.arguments.encode()) + 40 for c in message.calls)
    return round(size / BYTES_PER_TOKEN) + sum(map(_image_tokens, _images(message)))


def _image_tokens(image: Image) -> int:
    return max(85, image.width * image.height // 750)


def _images(message: Message) -> tuple[Image, ...]:
    return message.images if isinstance(message, UserMessage) else ()


class Transcript:
    def __init__(self, session_id: str, journal: Journal) -> None:
        self._session_id = session_id
        self._journal = journal
        self._first, self.messages = journal.history(session_id)
        self.task_start = len(self.messages)  # the index of the running turn's first message
        self.scale = 1.0  # the server's count over our estimate
        self._recount()

    def append(self, message: Message) -> None:
        if (text := sanitize(message.text)) != message.text:
            message = replace(message, text=text)
        self._journal.store(self._session_id, {self._first + len(self.messages): message})
        self.messages.append(message)
        self._count(message)

    def start_task(self, resumed: str) -> None:
        """A task that outlasts a restart began where its words are."""
        said = (
            i
            for i, m in enumerate(self.messages)
            if isinstance(m, UserMessage) and m.text.startswith(resumed)
        )
        self.task_start = max(said, default=0) if resumed else len(self.messages)

    def note(self, text: str) -> None:
        self.append(UserMessage(PILOT + text, Origin.NOTE))

    def claim_id(self, wanted: str) -> str:
        """Keep a call id that every server accepts. Nine letters and digits suit the strictest."""
        usable = re.fullmatch(r"[A-Za-z0-9_-]{1,40}", wanted) and wanted not in self._call_ids
        claimed = wanted if usable else "c" + secrets.token_hex(4)
        self._call_ids.add(claimed)
        return claimed

    def unanswered(self) -> list[ToolCall]:
        """The calls of the last reply that have no result yet."""
        answered = set()
        for message in reversed(self.messages):
            if not isinstance(message, ToolMessage):
                calls = message.calls if isinstance(message, AssistantMessage) else ()
                return [call for call in calls if call.id not in answered]
            answered.add(message.tool_call_id)
        return []

    def unseen_from(self) -> int:
        """Where what the model has yet to read begins, with the calls that it answers."""
        for index in reversed(range(len(self.messages))):
            if isinstance(message := self.messages[index], AssistantMessage):
                return index if message.calls else index + 1
        return 0

    def replace_start(self, count: int, head: Sequence[Message], task_start: int) -> None:
        """Put `head` in place of the first `count` messages."""
        cut = self._first + count
        self._first = cut - len(head)
        self._journal.store(self._session_id, dict(enumerate(head, self._first)), retire_below=cut)
        self.messages[:count] = head
        self.task_start = task_start
        self._recount()

    def prune_images(self, limit: int) -> bool:
        """Once past the limit, drop most pictures at once: pruning empties the server's cache."""
        if self._image_count <= limit:
            return False
        holders = [
            (i, m) for i, m in enumerate(self.messages) if isinstance(m, UserMessage) and m.images
        ]
        unseen = self.unseen_from()
        room, changed = limit, {}
        for index, message in reversed(holders):
            attached = message.origin is Origin.USER and index >= self.task_start
            kept = message.images[:room] if index >= unseen or attached else ()
            room -= len(kept)
            if kept != message.images:
                text = f"{message.text} (Old pictures were removed from this message.)"
                self.messages[index] = replace(message, text=text, images=kept)
                changed[self._first + index] = self.messages[index]
        self._journal.store(self._session_id, changed)
        self._recount()
        return True

    def _recount(self) -> None:
        self.tokens = self._image_count = 0
        self._call_ids: set[str] = set()
        for message in self.messages:
            self._count(message)

    def _count(self, message: Message) -> None:
        self.tokens += estimate_tokens(message)
        self._image_count += len(_images(message))
        if isinstance(message, AssistantMessage):
            self._call_ids.update(call.id for call in message.calls)
