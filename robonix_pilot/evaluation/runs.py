"""Measures a model, and prints the result. Progress goes to standard error."""

from __future__ import annotations

import argparse
import json
import signal
import sys

from robonix_pilot.evaluation import sentences
from robonix_pilot.evaluation.dry_run import run_interruptibly
from robonix_pilot.evaluation.suite import load_suite
from robonix_pilot.settings.errors import ConfigError
from robonix_pilot.sim.stage.models import (
    HOW_TO_GET_A_MODEL,
    chosen_model,
    model_settings,
)
from robonix_pilot.ui.wording import printable

NOT_MEASURED = 1


def measure_suite(options: argparse.Namespace) -> int:
    """On the simulated robot. `options` hold the pilot's settings too."""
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


def measure_sentences(options: argparse.Namespace) -> int:
    listed = sentences.load_sentences(options.suite)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with model_settings(options, _progress) as (description, settings):
        measured = run_interruptibly(sentences.measure(settings, listed, _progress))
    totals = "right {right}, nothing {nothing}, wrong motion {wrong_motion}, of {total}"
    text = f"model: {printable(description)}\n{totals.format(**measured)}"
    print(json.dumps({"model": description, **measured}, indent=2) if options.json else text)
    return 0


def _progress(line: str) -> None:
    print(printable(line), file=sys.stderr, flush=True)
