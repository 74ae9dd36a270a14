"""`robonix-pilot eval [--suite FILE] [--json]`."""

from __future__ import annotations

import argparse
import math

from robonix_pilot.evaluation.runs import measure_sentences, measure_suite
from robonix_pilot.settings.errors import ConfigError
from robonix_pilot.settings.flags import add_flags, flag_layer, parse_flags


def main(argv: list[str]) -> int:
    options = parse_flags(_parser(), argv)
    if not 0 < options.timeout_s < math.inf:
        raise ConfigError("--timeout-s must be a number above 0")
    if "capabilities_file" in flag_layer(options).values:
        return measure_sentences(options)
    return measure_suite(options)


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
