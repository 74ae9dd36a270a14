"""Making room in the context window."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from robonix_pilot.core.calls import CallState
from robonix_pilot.core.chat import ModelError, Purpose, Request
from robonix_pilot.core.events import Notice, StatusChanged
from robonix_pilot.core.messages import AssistantMessage, Message, Origin, ToolMessage, UserMessage
from robonix_pilot.core.planner import TurnAccess
from robonix_pilot.core.ports import Model
from robonix_pilot.core.tasks import State, Wait
from robonix_pilot.core.text import PILOT, sanitize, shorten
from robonix_pilot.core.waits import within
from robonix_pilot.planners.tool_calling import prompts
from robonix_pilot.planners.tool_calling.transcript import (
    BYTES_PER_TOKEN,
    Transcript,
    estimate_tokens,
)

# Shares of the window.
RECENT = 0.25
SUMMARY = 0.08
LEDGER = 0.08
SUMMARY_INPUT = 0.5
WORTHWHILE = 0.2

SUMMARY_DEADLINE_S = 3600.0


async def compact(
    transcript: Transcript,
    turn: TurnAccess,
    model: Model,
    reads: Collection[str],
    window: int,
    *,
    forced: bool,
) -> bool:
    """Replace the older part of the history by a summary. False if there is nothing to gain."""
    window = round(window / transcript.scale)  # from here on, in our own estimate's tokens
    keep = min(RECENT * window, transcript.tokens / 3) if forced else RECENT * window
    cut = _cut(transcript.messages, keep)
    if not forced:
        cut = min(cut, transcript.unseen_from())
    older = transcript.messages[:cut]
    task = [m for m in older[transcript.task_start :] if _is(m, Origin.USER)]
    freed = sum(map(estimate_tokens, older)) - sum(map(estimate_tokens, task))
    if freed <= (0 if forced else WORTHWHILE * window):
        return False

    chars = window * BYTES_PER_TOKEN
    turn.emit(StatusChanged(State.ACTIVE, Wait.MODEL, "compacting the history"))
    summary = await _summarise(turn, model, older, round(SUMMARY_INPUT * chars))
    head: list[Message] = [
        UserMessage(f"{PILOT}Earlier: {shorten(summary, round(SUMMARY * chars))}", Origin.SUMMARY)
    ]
    if lines := _newest(list(_outcomes(older, reads)), round(LEDGER * chars)):
        title = f"{PILOT}The real outcomes of the latest earlier calls, oldest first:"
        head.append(UserMessage("\n".join([title, *lines]), Origin.LEDGER))
    task_start = len(head) + max(0, transcript.task_start - cut)
    transcript.replace_start(cut, head + task, task_start)
    turn.emit(Notice(f"compacted {cut - len(task)} older messages"))
    return True


def _is(message: Message, origin: Origin) -> bool:
    return isinstance(message, UserMessage) and message.origin is origin


def _cut(messages: Sequence[Message], keep_tokens: float) -> int:
    """Where the recent part starts: never between a call and its result."""
    cut, kept = len(messages), 0
    for index in reversed(range(len(messages))):
        kept += estimate_tokens(messages[index])
        if kept > keep_tokens and not (cut == len(messages) and _is(messages[index], Origin.FRAME)):
            break
        if not isinstance(messages[index], ToolMessage):
            cut = index
    return cut


async def _summarise(turn: TurnAccess, model: Model, older: Sequence[Message], limit: int) -> str:
    first, *rest = map(_as_line, older)  # the first is often the previous summary
    text = "\n".join([shorten(first, limit // 4), *_newest(rest, limit * 3 // 4)])
    request = Request(prompts.SUMMARISE, (UserMessage(text),), purpose=Purpose.SUMMARISE)
    try:
        # In a task of its own, so that a model that ignores a cancel cannot change the history.
        reply = await within(SUMMARY_DEADLINE_S, turn.ask_model(model.stream, request))
        cause = "it came back empty"
        if summary := sanitize(reply.message.text).strip():
            return summary
    except (ModelError, TimeoutError) as error:
        cause = str(error)
    turn.emit(Notice(f"the history was trimmed without a summary: {cause}"))
    known = [m.text for m in older if _is(m, Origin.SUMMARY) or _is(m, Origin.USER)]
    return "(No summary could be made. What is kept of the conversation:) " + " / ".join(known)


def _as_line(message: Message) -> str:
    if isinstance(message, ToolMessage):
        return f"Result of {message.name}: {shorten(message.content, 400)}"
    if isinstance(message, AssistantMessage):
        calls = [f"{call.name} {call.arguments}" for call in message.calls]
        return shorten("Robot: " + " ".join([message.text, *calls]), 600)
    return f"User: {shorten(message.text, 600)}" if message.origin is Origin.USER else message.text


def _outcomes(older: Sequence[Message], reads: Collection[str]) -> Iterator[str]:
    """One line for each call that matters, written by code and not by the model."""
    arguments: dict[str, str] = {}
    for message in older:
        if isinstance(message, AssistantMessage):
            arguments = {call.id: call.arguments for call in message.calls}
        elif isinstance(message, ToolMessage):
            if message.name not in reads or message.outcome is not CallState.SUCCEEDED:
                given = arguments[message.tool_call_id]
                yield " ".join(f"- {message.name} {given:.120}: {message.content:.120}".split())
        elif message.origin is Origin.OUTCOME:
            yield " ".join(f"- {message.text.removeprefix(PILOT):.300}".split())
        elif message.origin is Origin.LEDGER:
            yield from message.text.splitlines()[1:]


def _newest(lines: Sequence[str], limit: int) -> list[str]:
    kept: list[str] = []
    for line in reversed(lines):
        limit -= len(line.encode())
        if limit < 0 and kept:
            break
        kept.append(line)
    return kept[::-1]
