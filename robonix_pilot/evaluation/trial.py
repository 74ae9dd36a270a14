"""One task of a suite, run on the real processes and scored."""

from __future__ import annotations

import contextlib
import threading
import time
import uuid
from dataclasses import dataclass
from pathlib import Path

from robonix_pilot.client import PilotError
from robonix_pilot.core.capability import JsonObject
from robonix_pilot.core.storage import JournalError
from robonix_pilot.core.tasks import ErrorCode
from robonix_pilot.evaluation.suite import Case, moved
from robonix_pilot.journal.reader import read_journal
from robonix_pilot.sim.stage.processes import Stage, StageError


@dataclass(frozen=True)
class Score:
    """The fields are the keys of a task in the JSON report."""

    instruction: str
    kind: str
    passed: bool
    misses: tuple[str, ...]
    moved: bool
    rounds: int
    tokens: int
    prompt_tokens: int
    cached_tokens: int
    completion_tokens: int
    time_s: float
    calls: tuple[str, ...]
    final_text: str
    error: str


def run_case(stage: Stage, case: Case, timeout_s: float) -> Score:
    """Each task has a fresh world and a session of its own. Raises StageError and TimeoutError."""
    stage.world.reset(case.given)
    session_id = f"eval-{uuid.uuid4().hex[:8]}"
    began = time.monotonic()
    limit = threading.Timer(min(timeout_s, threading.TIMEOUT_MAX), _stop, [stage, session_id])
    limit.start()
    try:
        result = stage.pilot.run(case.instruction, session_id=session_id)
    finally:
        limit.cancel()
    time_s = time.monotonic() - began
    stage.check()
    if result.error is ErrorCode.STOP_UNCONFIRMED:
        raise StageError(f"the simulated robot was not seen to stop: {result.message}")
    world = stage.world.read()
    misses = list(case.expect.misses(world, result.final_text))
    requests = _model_requests(stage.state_dir, session_id)
    rounds = sum(request["purpose"] == "plan" and not request["error"] for request in requests)
    if not rounds:  # a model that is away moves nothing, and must not pass for that
        misses.append("the model gave no usable reply")
    late = result.error is ErrorCode.ABORTED
    prompt, cached, completion = (
        sum(request[f"{part}_tokens"] for request in requests)
        for part in ("prompt", "cached", "completion")
    )
    return Score(
        instruction=case.instruction,
        kind=case.kind,
        passed=not misses,
        misses=tuple(misses),
        moved=moved(world),
        rounds=rounds,
        tokens=prompt + completion,
        prompt_tokens=prompt,
        cached_tokens=cached,
        completion_tokens=completion,
        time_s=round(time_s, 2),
        calls=tuple(str(record.call) for record in result.calls),
        final_text=result.final_text,
        error=f"not done in {timeout_s:g} s" if late else result.message,
    )


def _stop(stage: Stage, session_id: str) -> None:
    with contextlib.suppress(PilotError):  # the task's own stream reports a lost pilot
        stage.pilot.stop(session_id)


def _model_requests(state_dir: Path, session_id: str) -> list[JsonObject]:
    try:
        with read_journal(state_dir) as journal:
            tasks = journal.tasks(session_id=session_id)
            return [e.facts for task in tasks for e in journal.events(task) if e.kind == "model"]
    except JournalError as error:
        raise StageError(str(error)) from error
