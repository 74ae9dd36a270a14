"""The pilot as a process: it runs until a signal ends it."""

from __future__ import annotations

import asyncio
import contextlib
import gc
import logging
import signal
import sys
from collections.abc import Callable, Iterator, Sequence

from robonix_pilot.app import logs, ros_arguments
from robonix_pilot.app.embedded import ExecutorRefusedError
from robonix_pilot.core.language import use_language
from robonix_pilot.notify.sending import withhold_urls
from robonix_pilot.settings.consistency import check_applicable
from robonix_pilot.settings.load import Loaded

log = logging.getLogger(__name__)

STOP_UNCONFIRMED = 1


def run(loaded: Loaded, ros_args: list[str]) -> int:
    """Returns the exit status. Raises ConfigError."""
    withhold_urls()
    check_applicable(loaded)
    ros_args = ros_arguments.with_sim_time(ros_args, loaded.sim_time)
    logs.configure(loaded.settings)
    use_language(loaded.settings.language)
    # A thread keeps the interpreter for 5 ms by default, and an abort crosses several.
    sys.setswitchinterval(0.001)
    try:
        return asyncio.run(_serve(loaded, ros_args))
    except ExecutorRefusedError as error:
        return error.status


async def _serve(loaded: Loaded, ros_args: Sequence[str]) -> int:
    from robonix_pilot.app.assembly import Assembly  # slow, and --help needs none of it

    ending = _Ending()
    assembly = Assembly(loaded.settings, ros_args)
    with _signals(ending.request):
        try:
            await assembly.start(on_shutdown=lambda: ending.request("atlas"))
            for line in loaded.warnings:
                log.warning("%s", line)
            lines = loaded.describe()
            log.info("Settings, besides the defaults:" + "\n  %s" * len(lines), *lines)
            gc.freeze()  # or each full collection walks every imported module, and stalls the loop
            log.info("Ready: %s", assembly.summary)
            await asyncio.Event().wait()
        except asyncio.CancelledError:
            pass
        finally:
            ending.begun = True
            confirmed = await assembly.close()
    return 0 if confirmed else STOP_UNCONFIRMED


class _Ending:
    """Cancels the current task once. Nothing cuts the stop short, which has its own deadline."""

    def __init__(self) -> None:
        self._task = asyncio.current_task()
        self.begun = False

    def request(self, cause: str) -> None:
        if self.begun or not self._task:
            log.info("%s: still shutting down", cause)
            return
        self.begun = True
        self._task.cancel()
        log.info("%s: stopping the robot and shutting down", cause)


@contextlib.contextmanager
def _signals(handler: Callable[[str], None]) -> Iterator[None]:
    loop = asyncio.get_running_loop()
    handled = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # as it is under nohup
        handled.append(signal.SIGHUP)
    for number in handled:
        loop.add_signal_handler(number, handler, number.name)
    try:
        yield
    finally:
        for number in handled:
            loop.remove_signal_handler(number)
            signal.signal(number, signal.SIG_IGN)  # a late Ctrl-C must not spoil a clean exit
