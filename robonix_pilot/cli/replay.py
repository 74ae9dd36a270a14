"""`robonix-pilot replay TASK`: what another model would have done. Nothing moves."""

from __future__ import annotations

import argparse
import difflib
import signal
import sys
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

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
    run_interruptibly,
)
from robonix_pilot.journal.reader import read_journal
from robonix_pilot.settings.errors import ConfigError
from robonix_pilot.settings.schema import Settings
from robonix_pilot.sim.stage.models import model_settings
from robonix_pilot.ui.records import json_line, result_json
from robonix_pilot.ui.terminal.finding import find_journal
from robonix_pilot.ui.terminal.options import Parser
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


def main(argv: list[str]) -> int:
    parser = Parser("replay", "Ask a model what it would have done in a past task.", remote=False)
    parser.add_argument("task", metavar="TASK", help="an id, its start, or `last`")
    parser.add_argument("--session", help="only this session's tasks")
    parser.add_argument(
        "--model", default="auto", help="as for eval [the configured one, else local]"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    options = parser.read(argv)
    recording = _load(options)
    before = [signature(record.call) for record in recording.records]
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with model_settings(options, lambda line: print(line, file=sys.stderr)) as (model, settings):
        ran = run_interruptibly(_replay(settings, recording))
    if ran.result.error is ErrorCode.MODEL_FAILED:
        raise ConfigError(ran.result.message)
    after, console = list(map(signature, ran.calls)), make_console()
    if options.json:
        compared = {"model": model, "same": before == after, "before": before, "after": after}
        console.out(json_line({**compared, "result": result_json(ran.result)}))
        return 0
    console.print(printable(f"task: {brief(recording.task.text)}\n- as it ran\n+ {model}\n"))
    for line in difflib.ndiff(before, after):
        if line[0] != "?":
            console.print(line, style=_STYLES.get(line[0]))
    console.print(f"- said: {brief(recording.task.final_text)}", style="red")
    console.print(f"+ said: {brief(ran.question or ran.result.final_text)}", style="green")
    guessed = f"; {recording.guessed} new, and taken to succeed" if recording.guessed else ""
    verdict = "the same calls" if before == after else "other calls"
    console.print(f"\n{verdict}{guessed}; {tokens(ran.result.usage)}")
    return 0


def _load(options: argparse.Namespace) -> Recording:
    try:
        with read_journal(find_journal(options)) as journal:
            task = journal.whole(journal.find(options.task, session_id=options.session))
            shown = map(journal.image, task.events_of("image"))
            sent = [r for r in task.calls if r.started and "/" in r.call.contract_id]
            if not task.finished:
                raise ConfigError("that task has not ended")
            return Recording(task, journal.tools(task), sent, deque(filter(None, shown)))
    except JournalError as error:
        raise ConfigError(str(error)) from error


async def _replay(settings: Settings, recording: Recording) -> DryResult:
    if recording.tools is None and not settings.capabilities_file:
        raise ConfigError("the journal does not have that task's tools: give --capabilities-file")
    robot = await read_robot(settings) if recording.tools is None else from_tools(recording.tools)
    cameras = recording if recording.images else None
    async with dry_run(settings, robot, recording.answer, cameras) as run:
        return await run.run(recording.task.text)
