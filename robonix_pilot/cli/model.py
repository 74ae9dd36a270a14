"""`robonix-pilot model serve`: run the local model by itself."""

from __future__ import annotations

import argparse
import contextlib
import signal
import sys

from robonix_pilot.model.local import LocalModelError, serve
from robonix_pilot.model.local.weights import LOOKER, PLANNER, PUBLISHED
from robonix_pilot.settings.errors import ConfigError
from robonix_pilot.settings.schema import DECLARATIONS


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        "robonix-pilot model", description="Serve a model on this machine, until Ctrl-C."
    )
    parser.add_argument("action", choices=["serve"])
    parser.add_argument(
        "--model",
        metavar="NAME_OR_PATH",
        help=f"{', '.join(PUBLISHED)}, a folder of weights, a .gguf file, or "
        "hf:OWNER/REPOSITORY/FILE.gguf "
        f"[{PLANNER.name} to plan, with {LOOKER.name} to look]",
    )
    parser.add_argument("--port", type=int, default=0, help="on loopback [a free one]")
    options = parser.parse_args(argv)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with serve(_progress, options.model, port=options.port) as local:
            flags = (f"{DECLARATIONS[name].flags[0]} {v}" for name, v in local.settings.items())
            _progress(f"Start the pilot with: {' '.join(flags)}")
            with contextlib.suppress(KeyboardInterrupt):
                print(f"ready {local.url}", flush=True)
                signal.pause()
    except LocalModelError as error:
        raise ConfigError(str(error)) from None
    return 0


def _progress(line: str) -> None:
    print(line, file=sys.stderr, flush=True)
