"""Keeps the embedded atlas and executor running, as a child process."""

from __future__ import annotations

import asyncio
import logging
import os
import sys
from collections.abc import Sequence
from subprocess import PIPE
from typing import TYPE_CHECKING

from robonix_pilot.app import ros_arguments
from robonix_pilot.children import Child
from robonix_pilot.core.waits import within
from robonix_pilot.settings.errors import ConfigError
from robonix_pilot.settings.schema import DECLARATIONS, Settings

if TYPE_CHECKING:
    from robonix_pilot.rpc.access import Access

log = logging.getLogger(__name__)

START_TIMEOUT_S = 120.0
EXIT_TIMEOUT_S = 10.0  # longer than it waits for the robot
RESTART_DELAYS_S = (0.0, 0.5, 1.0, 2.0, 5.0)
STEADY_S = 10.0  # one that ran this long is restarted at once
CHECK_S = 3.0
HUNG_AFTER_MISSES = 3
_REFUSED = 2


class ExecutorRefusedError(Exception):
    """The executor will not start, and has said why on stderr."""

    status = _REFUSED


class EmbeddedExecutor:
    """The child stops the robot and exits when its stdin closes, however the pilot has ended."""

    def __init__(self, settings: Settings, ros_args: Sequence[str]) -> None:
        self.address = "127.0.0.1:0"
        self._settings = settings
        self._ros_args = ros_arguments.for_executor(ros_args)
        self._keeper: asyncio.Task[None] | None = None
        self._child = self._spawn()  # it loads while the pilot does

    async def ready(self, access: Access) -> None:
        """Wait until it serves at `address`, and from then on restart it if it dies or hangs."""
        await self._read_address()
        self._keeper = asyncio.create_task(self._keep(access))

    async def close(self) -> None:
        if self._keeper:
            self._keeper.cancel()
            await asyncio.wait([self._keeper])
        await self._end()

    def _spawn(self, *more_flags: str) -> Child:
        settings = self._settings
        flags = ["--exit-with-stdin", "--listen", self.address, "--state-dir", settings.state_dir]
        flags += [f"--capabilities-file={settings.capabilities_file}"]
        flags += [f"--places-file={settings.places_file}", *more_flags]
        return Child(
            [sys.executable, "-m", "robonix_pilot.executor", *flags, *self._ros_args],
            grace_s=EXIT_TIMEOUT_S,
            stdin=PIPE,
            stdout=PIPE,
            env=_environment(settings),
        )

    async def _read_address(self) -> None:
        try:
            line = await within(START_TIMEOUT_S, self._child.ask())
        except TimeoutError:
            line = b""
        word, _, address = line.decode(errors="replace").strip().partition(" ")
        if word != "ready":
            await self._end()
            if self._child.status == _REFUSED:
                raise ExecutorRefusedError("see its own message")
            raise ConfigError(f"the embedded executor did not start ({self._child.fate})")
        self.address = address

    async def _keep(self, access: Access) -> None:
        loop = asyncio.get_running_loop()
        attempt = 0
        while True:
            started = loop.time()
            watchdog = asyncio.create_task(self._kill_if_hung(access))
            try:
                await self._child.wait()
            finally:
                watchdog.cancel()
            await self._end()
            attempt = 0 if loop.time() - started > STEADY_S else attempt
            log.error("The embedded executor ended (%s); starting it again", self._child.fate)
            await asyncio.sleep(RESTART_DELAYS_S[min(attempt, len(RESTART_DELAYS_S) - 1)])
            attempt += 1
            try:
                self._child = self._spawn("--files-in-force")  # an edit waits for a reload
                await self._read_address()
                log.info("The embedded executor is back (process %d)", self._child.pid)
            except (ConfigError, ExecutorRefusedError, OSError) as error:
                log.error("Cannot restart the embedded executor: %s", error)

    async def _kill_if_hung(self, access: Access) -> None:
        """Its goal would drive on, and only a new executor can cancel that."""
        from robonix_pilot.rpc.channel import Channel  # --help needs no gRPC

        channel = Channel(self.address, access)
        try:
            misses = 0  # counted, not timed: it may be the pilot that was suspended
            while misses < HUNG_AFTER_MISSES:
                problem, _ = await asyncio.gather(channel.check(CHECK_S), asyncio.sleep(CHECK_S))
                misses = misses + 1 if problem else 0
        finally:
            await channel.close()
        log.error("The embedded executor does not answer, and is killed: check the robot")
        self._child.kill()

    async def _end(self) -> None:
        if not await asyncio.to_thread(self._child.end):
            log.error("The embedded executor does not exit, and is killed: check the robot")


def _environment(settings: Settings) -> dict[str, str]:
    """The child gets no model key. Its link is plain text on loopback, with the pilot's token."""
    withheld = {
        variable
        for name, declaration in DECLARATIONS.items()
        if declaration.about.secret or name.startswith("grpc.") or name == "config"
        for variable in declaration.variables
    }
    environment = {name: value for name, value in os.environ.items() if name not in withheld}
    if settings.grpc.token:
        environment[DECLARATIONS["grpc.token"].variables[0]] = settings.grpc.token
    return environment
