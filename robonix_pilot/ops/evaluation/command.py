"""`robonix-pilot eval [--suite FILE] [--json]`. Progress goes to standard error."""

from __future__ import annotations

import argparse
import json
import math
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from robonix_pilot.ops.evaluation import report
from robonix_pilot.ops.evaluation.suite import Case, load_suite
from robonix_pilot.ops.evaluation.trial import Score, run_case
from robonix_pilot.ops.stage.models import HOW_TO_GET_A_MODEL, ChosenModel, chosen_model
from robonix_pilot.ops.stage.processes import Stage, StageError
from robonix_pilot.ops.words import printable
from robonix_pilot.settings.errors import ConfigError
from robonix_pilot.settings.flags import add_flags, flag_layer, parse_flags

NOT_MEASURED = 1

_SPEED = 20.0  # of the simulator, so that a task's time is mostly the model's
_SILENT_TASKS = 3  # so many at the start with no reply mean that there is nothing to measure
_UNATTENDED = ("--turn-input-timeout-s", "0.1")  # nobody is there to answer or approve


def main(argv: list[str]) -> int:
    options = parse_flags(_parser(), argv)
    if not 0 < options.timeout_s < math.inf:
        raise ConfigError("--timeout-s must be a number above 0")
    cases = load_suite(options.suite)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with chosen_model(options.model, options, _progress) as model:
            if model.scripted and options.model != "scripted":
                raise ConfigError(f"there is no model to measure. {HOW_TO_GET_A_MODEL}")
            scores = _measure(cases, model, options)
    except (StageError, TimeoutError) as error:
        _progress(f"robonix-pilot eval: {error}")
        return NOT_MEASURED
    if options.json:
        print(json.dumps(report.as_json(model.description, scores), indent=2))
    else:
        print(*map(printable, report.as_text(model.description, scores)), sep="\n")
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="robonix-pilot eval",
        description="Run tasks on the simulated robot, and score the world's final state.",
    )
    parser.add_argument(
        "--suite",
        default="reporting",
        metavar="FILE",
        help="a YAML list of tasks, or the shipped reporting or tuning [reporting]",
    )
    parser.add_argument("--json", action="store_true", help="report as one JSON object")
    parser.add_argument(
        "--model",
        default="auto",
        help="local, a folder of weights, a .gguf file, or a model's name at the endpoint "
        "[auto: the configured endpoint, else local]",
    )
    parser.add_argument(
        "--timeout-s", type=float, default=300.0, help="a task is aborted after this [300]"
    )
    add_flags(parser, shown=("vlm.upstream", "vlm.model", "vlm.mode", "vlm.images", "state_dir"))
    return parser


def _measure(cases: Sequence[Case], model: ChosenModel, options: argparse.Namespace) -> list[Score]:
    _progress(f"Measuring {model.description} on {len(cases)} tasks")
    kept = flag_layer(options).values.get("state_dir")
    folder = Path(str(kept)).expanduser() if kept else None
    scores: list[Score] = []
    with Stage(
        [*model.pilot_args, *_UNATTENDED], speed=_SPEED, env=model.env, folder=folder
    ) as stage:
        for number, case in enumerate(cases, 1):
            scores.append(score := run_case(stage, case, options.timeout_s))
            _progress(f"[{number}/{len(cases)}] {report.task_line(score)}")
            if number == min(_SILENT_TASKS, len(cases)) and not any(s.rounds for s in scores):
                raise StageError(f"the model gave no usable reply: {score.error}")
    return scores


def _progress(line: str) -> None:
    print(printable(line), file=sys.stderr, flush=True)
