"""`robonix-pilot replay TASK`: what another model would have done. Nothing moves."""

from __future__ import annotations

import signal
import sys

from robonix_pilot.evaluation.dry_run import run_interruptibly
from robonix_pilot.evaluation.replay import load_recording, print_comparison, replay
from robonix_pilot.sim.stage.models import model_settings
from robonix_pilot.ui.terminal.finding import find_journal
from robonix_pilot.ui.terminal.options import Parser


def main(argv: list[str]) -> int:
    parser = Parser("replay", "Ask a model what it would have done in a past task.", remote=False)
    parser.add_argument("task", metavar="TASK", help="an id, its start, or `last`")
    parser.add_argument("--session", help="only this session's tasks")
    parser.add_argument(
        "--model", default="auto", help="as for eval [the configured one, else local]"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    options = parser.read(argv)
    recording = load_recording(find_journal(options), options.task, options.session)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with model_settings(options, lambda line: print(line, file=sys.stderr)) as (model, settings):
        ran = run_interruptibly(replay(settings, recording))
    print_comparison(
        recording, ran, model, by_goals=bool(settings.world_file), as_json=options.json
    )
    return 0
