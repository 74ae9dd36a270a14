"""The executor as a process: its log, its signals and its ready line."""

from __future__ import annotations

import asyncio
import contextlib
import gc
import logging
import os
import signal
import sys
from pathlib import Path

from robonix_pilot.rpc.access import Access
from robonix_pilot.settings.schema import Settings
from robonix_pilot.stdio import at_end_of_stdin, can_take_a_line


def start_logging() -> None:
    handler = logging.StreamHandler()
    handler.addFilter(lambda _: can_take_a_line(sys.stderr))
    layout = "[%(levelname)s] [executor]: %(message).3000s"
    logging.basicConfig(level=logging.INFO, format=layout, handlers=[handler])


async def serve(
    settings: Settings, listen: str, ros_arguments: list[str], *, watch_stdin: bool, restarted: bool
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
        restarted=restarted,
    ) as address:
        gc.freeze()  # or each full collection walks every imported module, and stalls a cancel
        with contextlib.suppress(BrokenPipeError):  # the parent has gone, as stdin will tell
            os.write(to_parent, f"ready {address}\n".encode())
        await stop.wait()
