"""A session's history: appended to as things happen, and rewritten only seldom."""

from __future__ import annotations

import re
import secrets
from collections.abc import Mapping, Sequence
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
from robonix_pilot.core.text import PILOT, excerpt, sanitize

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


def _with_images(message: UserMessage, kept: tuple[Image, ...]) -> UserMessage:
    if kept == message.images:
        return message
    text = f"{message.text} (Old pictures were removed from this message.)"
    return replace(message, text=text, images=kept)


def _without_words(message: Message, notice: str) -> Message:
    if isinstance(message, ToolMessage):
        return replace(message, text=notice)
    if isinstance(message, AssistantMessage):
        calls = tuple(replace(call, arguments="{}", extras={}) for call in message.calls)
        return AssistantMessage("" if calls else notice, calls)
    if message.origin is Origin.OUTCOME and message.outcome:
        text = f"{PILOT}Job {message.call_id} ended. {message.outcome.value}: {notice}"
        return replace(message, text=text, images=(), result=notice)
    is_compacted = message.origin in (Origin.SUMMARY, Origin.LEDGER)
    return message if is_compacted else UserMessage(PILOT + notice, Origin.NOTE)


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

    def unseen_from(self, end: int | None = None) -> int:
        """Where what the model has yet to read begins, with the calls that it answers."""
        for index in reversed(range(len(self.messages) if end is None else end)):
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
        return self._image_count > limit and self.drop_seen_images(limit)

    def drop_seen_images(self, limit: int | None = None) -> bool:
        """The task's attachments and what the model has yet to see stay, up to the limit."""
        unseen, changed = self.unseen_from(), {}
        room = self._image_count if limit is None else limit
        for index, message in reversed(list(enumerate(self.messages))):
            if isinstance(message, UserMessage) and message.images:
                attached = message.origin is Origin.USER and index >= self.task_start
                kept = message.images[:room] if index >= unseen or attached else ()
                room -= len(kept)
                changed[index] = _with_images(message, kept)
        return self._rewrite(changed)

    def drop_images_at(self, index: int) -> None:
        if isinstance(message := self.messages[index], UserMessage):
            self._rewrite({index: _with_images(message, ())})

    def shorten_results(self, chars: int) -> bool:
        return self._rewrite(
            {
                index: replace(message, text=excerpt(message.text, chars))
                for index, message in enumerate(self.messages)
                if isinstance(message, ToolMessage)
            }
        )

    def drop_reasoning(self) -> bool:
        return self._rewrite(
            {
                index: replace(message, extras={})
                for index, message in enumerate(self.messages)
                if isinstance(message, AssistantMessage)
            }
        )

    def withdraw_task(self, notice: str) -> None:
        """Remove the words of this task, and earlier ones that the model has never answered.

        Which tools were called, and how each call ended, stays.
        """
        start = self.unseen_from(self.task_start)
        later = enumerate(self.messages[start:], start)
        self._rewrite({index: _without_words(message, notice) for index, message in later})

    def _rewrite(self, messages: Mapping[int, Message]) -> bool:
        """False if that changes nothing."""
        changed = {i: message for i, message in messages.items() if message != self.messages[i]}
        if changed:
            for index, message in changed.items():
                self.messages[index] = message
            self._journal.store(self._session_id, {self._first + i: m for i, m in changed.items()})
            self._recount()
        return bool(changed)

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
