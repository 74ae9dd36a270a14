"""`robonix-pilot eval [--suite FILE] [--json]`. Progress goes to standard error."""

from __future__ import annotations

import argparse
import json
import math
import signal
import sys

from robonix_pilot.evaluation import sentences
from robonix_pilot.evaluation.dry_run import run_interruptibly
from robonix_pilot.evaluation.suite import load_suite
from robonix_pilot.settings.errors import ConfigError
from robonix_pilot.settings.flags import add_flags, flag_layer, parse_flags
from robonix_pilot.sim.stage.models import (
    HOW_TO_GET_A_MODEL,
    chosen_model,
    model_settings,
)
from robonix_pilot.ui.wording import printable

NOT_MEASURED = 1


def main(argv: list[str]) -> int:
    options = parse_flags(_parser(), argv)
    if not 0 < options.timeout_s < math.inf:
        raise ConfigError("--timeout-s must be a number above 0")
    if "capabilities_file" in flag_layer(options).values:
        return _measure_sentences(options)
    cases = load_suite(options.suite)
    try:
        from robonix_pilot.evaluation import report, simulated
    except ImportError as error:
        raise ConfigError(f"the simulated robot needs ROS 2 ({error})") from None
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with chosen_model(options.model, options, _progress) as model:
            if model.scripted and options.model != "scripted":
                raise ConfigError(f"there is no model to measure. {HOW_TO_GET_A_MODEL}")
            scores = simulated.measure(cases, model, options, _progress)
    except (simulated.StageError, TimeoutError) as error:
        _progress(f"robonix-pilot eval: {error}")
        return NOT_MEASURED
    if options.json:
        print(json.dumps(report.as_json(model.description, scores), indent=2))
    else:
        print(*map(printable, report.as_text(model.description, scores)), sep="\n")
    return 0


def _measure_sentences(options: argparse.Namespace) -> int:
    listed = sentences.load_sentences(options.suite)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with model_settings(options, _progress) as (description, settings):
        measured = run_interruptibly(sentences.measure(settings, listed, _progress))
    totals = "right {right}, nothing {nothing}, wrong motion {wrong_motion}, of {total}"
    text = f"model: {printable(description)}\n{totals.format(**measured)}"
    print(json.dumps({"model": description, **measured}, indent=2) if options.json else text)
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="robonix-pilot eval",
        description="Run tasks on the simulated robot, and score the world's final state. "
        "With --capabilities-file, plan your own sentences for your own robot. That moves nothing.",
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
    add_flags(
        parser,
        shown=(
            "vlm.upstream",
            "vlm.model",
            "vlm.mode",
            "vlm.images",
            "state_dir",
            "capabilities_file",
        ),
    )
    return parser


def _progress(line: str) -> None:
    print(printable(line), file=sys.stderr, flush=True)
