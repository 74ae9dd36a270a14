"""A suite on the simulated robot."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path

from robonix_pilot.evaluation import report
from robonix_pilot.evaluation.suite import Case
from robonix_pilot.evaluation.trial import Score, run_case
from robonix_pilot.settings.flags import flag_layer
from robonix_pilot.sim.stage.models import ChosenModel
from robonix_pilot.sim.stage.processes import Stage
from robonix_pilot.sim.stage.processes import StageError as StageError

_SPEED = 20.0  # of the simulator, so that a task's time is mostly the model's
_SILENT_TASKS = 3  # so many at the start with no reply mean that there is nothing to measure
_UNATTENDED = ("--turn-input-timeout-s", "0.1")  # nobody is there to answer or approve


def measure(
    cases: Sequence[Case],
    model: ChosenModel,
    options: argparse.Namespace,
    progress: Callable[[str], None],
) -> list[Score]:
    progress(f"Measuring {model.description} on {len(cases)} tasks")
    kept = flag_layer(options).values.get("state_dir")
    folder = Path(str(kept)).expanduser() if kept else None
    scores: list[Score] = []
    with Stage(
        [*model.pilot_args, *_UNATTENDED], speed=_SPEED, env=model.env, folder=folder
    ) as stage:
        for number, case in enumerate(cases, 1):
            scores.append(score := run_case(stage, case, options.timeout_s))
            progress(f"[{number}/{len(cases)}] {report.task_line(score)}")
            if number == min(_SILENT_TASKS, len(cases)) and not any(s.rounds for s in scores):
                raise StageError(f"the model gave no usable reply: {score.error}")
    return scores
