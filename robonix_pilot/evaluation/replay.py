"""What another model would have done in a past task. Nothing moves."""

from __future__ import annotations

import difflib
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from robonix_pilot.core.builtin_tools import ACHIEVE
from robonix_pilot.core.calls import Call, CallRecord, CallResult
from robonix_pilot.core.capability import JsonObject
from robonix_pilot.core.images import Image
from robonix_pilot.core.storage import JournalError
from robonix_pilot.core.task_record import TaskRecord
from robonix_pilot.core.tasks import ErrorCode
from robonix_pilot.evaluation.dry_run import (
    DONE,
    DryResult,
    dry_run,
    from_tools,
    read_robot,
)
from robonix_pilot.journal.reader import read_journal
from robonix_pilot.settings.errors import ConfigError
from robonix_pilot.settings.schema import Settings
from robonix_pilot.ui.records import json_line, result_json
from robonix_pilot.ui.terminal.output import make_console
from robonix_pilot.ui.wording import brief, printable, signature, tokens

_STYLES = {"-": "red", "+": "green"}


@dataclass
class Recording:
    """It answers calls and gives pictures as the robot did."""

    task: TaskRecord
    tools: Sequence[JsonObject] | None
    records: list[CallRecord]
    images: deque[Image]
    guessed: int = 0  # calls that were not made then, and are taken to succeed

    def answer(self, call: Call) -> CallResult:
        for record in self.records:
            if (record.call.name, record.call.arguments) == (call.name, call.arguments):
                self.records.remove(record)
                return CallResult(record.state, record.detail)
        self.guessed += 1
        return DONE

    async def capture(self, newer_than: float) -> Sequence[Image]:
        return [self.images.popleft() if len(self.images) > 1 else self.images[0]]


def load_recording(state_dir: Path, name: str, session_id: str | None) -> Recording:
    """Raises ConfigError."""
    try:
        with read_journal(state_dir) as journal:
            task = journal.whole(journal.find(name, session_id=session_id))
            shown = map(journal.image, task.events_of("image"))
            if not task.finished:
                raise ConfigError("that task has not ended")
            return Recording(task, journal.tools(task), _sent(task), deque(filter(None, shown)))
    except JournalError as error:
        raise ConfigError(str(error)) from error


async def replay(settings: Settings, recording: Recording) -> DryResult:
    """Raises ConfigError."""
    if recording.tools is None and not settings.capabilities_file:
        raise ConfigError("the journal does not have that task's tools: give --capabilities-file")
    robot = await read_robot(settings) if recording.tools is None else from_tools(recording.tools)
    cameras = recording if recording.images else None
    async with dry_run(settings, robot, recording.answer, cameras) as run:
        ran = await run.run(recording.task.text)
    if ran.result.error is ErrorCode.MODEL_FAILED:
        raise ConfigError(ran.result.message)
    return ran


def print_comparison(
    recording: Recording, ran: DryResult, model: str, *, by_goals: bool, as_json: bool
) -> None:
    """With `by_goals`, a goal stands for its steps, which the solver has chosen and no model."""
    before = [signature(one.call) for one in (_chosen if by_goals else _sent)(recording.task)]
    after, console = list(map(signature, ran.calls)), make_console()
    if as_json:
        compared = {"model": model, "same": before == after, "before": before, "after": after}
        console.out(json_line({**compared, "result": result_json(ran.result)}))
        return
    console.print(printable(f"task: {brief(recording.task.text)}\n- as it ran\n+ {model}\n"))
    for line in difflib.ndiff(before, after):
        if line[0] != "?":
            console.print(line, style=_STYLES.get(line[0]))
    console.print(f"- said: {brief(recording.task.final_text)}", style="red")
    console.print(f"+ said: {brief(ran.question or ran.result.final_text)}", style="green")
    guessed = f"; {recording.guessed} new, and taken to succeed" if recording.guessed else ""
    verdict = "the same calls" if before == after else "other calls"
    console.print(f"\n{verdict}{guessed}; {tokens(ran.result.usage)}")


def _chosen(task: TaskRecord) -> list[CallRecord]:
    goals = [one for one in task.calls if one.started and one.call.name == ACHIEVE.contract_id]
    others = [
        one
        for one in _sent(task)
        if not any(goal.started <= one.started <= (goal.finished or task.end) for goal in goals)
    ]
    return sorted([*goals, *others], key=lambda one: one.started)


def _sent(task: TaskRecord) -> list[CallRecord]:
    """The calls that reached the robot."""
    return [record for record in task.calls if record.started and "/" in record.call.contract_id]
