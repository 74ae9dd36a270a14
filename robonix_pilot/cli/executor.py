"""`robonix-pilot executor`: run the embedded atlas and executor."""

from __future__ import annotations

import argparse
import asyncio
import contextlib
import gc
import logging
import os
import signal
import sys
from pathlib import Path

from robonix_pilot.executor.store import StoreError
from robonix_pilot.rpc.access import Access
from robonix_pilot.settings.errors import ConfigError
from robonix_pilot.settings.flags import add_flags, flag_layer, parse_flags, split_ros_args
from robonix_pilot.settings.load import load
from robonix_pilot.settings.namespace import defaults_for
from robonix_pilot.settings.schema import Settings
from robonix_pilot.stdio import at_end_of_stdin, can_take_a_line

PROGRAM = "robonix-pilot executor"
DEFAULT_LISTEN = "127.0.0.1:50051"

_SHOWN = ("capabilities_file", "places_file", "state_dir")
_SHOWN_GRPC = ("grpc.cert_file", "grpc.key_file", "grpc.insecure")


def main(argv: list[str]) -> int:
    own, ros_arguments = split_ros_args(argv)
    _start_logging()
    try:
        args = parse_flags(_parser(), own)
        settings = load(args, defaults=defaults_for(ros_arguments)).settings
        # In a file or the environment, `listen` is the pilot's own address.
        listen = str(flag_layer(args).values.get("listen", DEFAULT_LISTEN))
        asyncio.run(_serve(settings, listen, ros_arguments, watch_stdin=args.exit_with_stdin))
    except (ConfigError, StoreError) as error:
        print(f"{PROGRAM}: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:  # before the signal handlers are installed, nothing is running
        return 130
    return 0


def _start_logging() -> None:
    handler = logging.StreamHandler()
    handler.addFilter(lambda _: can_take_a_line(sys.stderr))
    layout = "[%(levelname)s] [executor]: %(message).3000s"
    logging.basicConfig(level=logging.INFO, format=layout, handlers=[handler])


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        PROGRAM,
        usage="%(prog)s [--listen HOST:PORT] [options] [--ros-args ...]",
        description=f"Serve the embedded atlas and executor at --listen [{DEFAULT_LISTEN}].",
    )
    parser.add_argument(
        "--exit-with-stdin", action="store_true", help="Stop when standard input is closed."
    )
    add_flags(parser, (*_SHOWN, *_SHOWN_GRPC))
    return parser


async def _serve(
    settings: Settings, listen: str, ros_arguments: list[str], *, watch_stdin: bool
) -> None:
    from robonix_pilot.executor.process import running_executor  # not needed for --help

    access = Access.load(settings.grpc)
    access.check_listen(listen)
    if access.exposes(listen):
        logging.getLogger(__name__).warning("Anyone who reaches %s can drive the robot", listen)
    # Fast DDS logs to stdout, where the parent expects the ready line and nothing else.
    to_parent = os.dup(1)
    os.dup2(2, 1)
    stop = asyncio.Event()
    loop = asyncio.get_running_loop()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        loop.add_signal_handler(number, stop.set)
    if watch_stdin:
        at_end_of_stdin(lambda: loop.call_soon_threadsafe(stop.set))
    async with running_executor(
        listen,
        access,
        Path(settings.state_dir),
        Path(settings.capabilities_file) if settings.capabilities_file else None,
        Path(settings.places_file) if settings.places_file else None,
        ros_arguments,
    ) as address:
        gc.freeze()  # or each full collection walks every imported module, and stalls a cancel
        with contextlib.suppress(BrokenPipeError):  # the parent has gone, as stdin will tell
            os.write(to_parent, f"ready {address}\n".encode())
        await stop.wait()
