"""A process that is started again whenever it ends, as systemd's `Restart=always` does."""

from __future__ import annotations

import asyncio
import contextlib
import signal
import time
from asyncio.subprocess import DEVNULL, STDOUT, Process
from collections.abc import Sequence
from pathlib import Path

RESTART_S = 0.1  # systemd's default
EXIT_S = 20.0


class Supervised:
    def __init__(self, command: Sequence[str], log: Path, crashes: list[str]) -> None:
        # It dies with the campaign, even if that is killed while this one is frozen.
        self._command = ["setpriv", "--pdeathsig", "KILL", *command]
        self._log = log
        self._crashes = crashes
        self._process: Process | None = None
        self._doomed = False
        self._keeper = asyncio.create_task(self._keep())

    def send(self, number: signal.Signals) -> None:
        self.note(number.name)
        if self._process:
            with contextlib.suppress(ProcessLookupError):
                self._process.send_signal(number)

    async def end(self, number: signal.Signals) -> None:
        if not (process := self._process):
            return
        self._doomed = True
        self.send(number)
        try:
            await asyncio.wait_for(process.wait(), EXIT_S)
        except asyncio.TimeoutError:
            self._crashes.append(f"{self._log.stem} outlived {number.name} by {EXIT_S:g} s")
            await self.end(signal.SIGKILL)

    async def close(self) -> None:
        self._keeper.cancel()
        self.send(signal.SIGCONT)
        await self.end(signal.SIGTERM)

    def note(self, text: str) -> None:
        with self._log.open("a") as log:
            log.write(f"--- {time.monotonic():.3f} {text}\n")

    async def _keep(self) -> None:
        while True:
            self._doomed = False
            with self._log.open("a") as log:
                self._process = await asyncio.create_subprocess_exec(
                    *self._command, stdin=DEVNULL, stdout=log, stderr=STDOUT, start_new_session=True
                )
            status = await self._process.wait()
            self._process = None
            if not self._doomed:
                self._crashes.append(f"{self._log.stem} ended by itself, with status {status}")
            await asyncio.sleep(RESTART_S)
