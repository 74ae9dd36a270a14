"""`robonix-pilot executor`: run the embedded atlas and executor."""

from __future__ import annotations

import argparse
import asyncio
import sys

from robonix_pilot.executor.serving import serve, start_logging
from robonix_pilot.executor.store import StoreError
from robonix_pilot.settings.errors import ConfigError
from robonix_pilot.settings.flags import add_flags, flag_layer, parse_flags, split_ros_args
from robonix_pilot.settings.load import load
from robonix_pilot.settings.namespace import defaults_for

PROGRAM = "robonix-pilot executor"
DEFAULT_LISTEN = "127.0.0.1:50051"

_SHOWN = ("capabilities_file", "places_file", "state_dir")
_SHOWN_GRPC = ("grpc.cert_file", "grpc.key_file", "grpc.insecure")


def main(argv: list[str]) -> int:
    own, ros_arguments = split_ros_args(argv)
    start_logging()
    try:
        args = parse_flags(_parser(), own)
        settings = load(args, defaults=defaults_for(ros_arguments)).settings
        # In a file or the environment, `listen` is the pilot's own address.
        listen = str(flag_layer(args).values.get("listen", DEFAULT_LISTEN))
        modes = {"watch_stdin": args.exit_with_stdin, "restarted": args.files_in_force}
        asyncio.run(serve(settings, listen, ros_arguments, **modes))
    except (ConfigError, StoreError) as error:
        print(f"{PROGRAM}: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:  # before the signal handlers are installed, nothing is running
        return 130
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        PROGRAM,
        usage="%(prog)s [--listen HOST:PORT] [options] [--ros-args ...]",
        description=f"Serve the embedded atlas and executor at --listen [{DEFAULT_LISTEN}].",
    )
    parser.add_argument(
        "--exit-with-stdin", action="store_true", help="Stop when standard input is closed."
    )
    # For the pilot, when it restarts its executor: the files as the last one had accepted them.
    parser.add_argument("--files-in-force", action="store_true", help=argparse.SUPPRESS)
    add_flags(parser, (*_SHOWN, *_SHOWN_GRPC))
    return parser
