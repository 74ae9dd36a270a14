"""Keeps a process that cancels the pilot's open plans if the pilot dies or freezes.

Robonix's executor carries on with a plan whose caller has gone. Ours cancels it, and needs none.
"""

from __future__ import annotations

import asyncio
import logging
import os
import pickle
import sys
import time
from collections.abc import Mapping
from dataclasses import dataclass
from subprocess import DEVNULL, PIPE

from robonix_pilot.children import Child
from robonix_pilot.core.calls import Batch
from robonix_pilot.robonix.outbound.jobs import Job
from robonix_pilot.robonix.outbound.link import Route

log = logging.getLogger(__name__)

BEAT_S = 0.25
RESTART_S = 1.0
GIVE_UP_S = 30.0  # on a plan that is not seen to end
_COMMAND = (sys.executable, "-m", "robonix_pilot.robonix.outbound.watchdog_process")


@dataclass(frozen=True)
class OpenPlan:
    """All that is needed to cancel a plan, with neither the pilot nor atlas."""

    route: Route
    batch: Batch
    jobs: Mapping[str, Job]  # by call id
    run_ids: Mapping[str, str]  # likewise, as far as they are known


class Watchdog:
    """Nothing here waits for the process. It hears of the plans, tokens included, over a pipe."""

    def __init__(self) -> None:
        self._plans: dict[str, OpenPlan] = {}
        self._child: Child | None = None
        self._started = float("-inf")
        self._told = b""
        self._beat: asyncio.TimerHandle | None = None
        self._closed = False

    def start(self) -> None:
        """Have the process ready before it is needed: it takes a moment to load."""
        if self._child and self._child.status is not None:
            log.error("The watchdog ended (status %d); starting it again", self._child.status)
            self._end()
        if self._child or self._closed or time.monotonic() - self._started < RESTART_S:
            return
        self._started, self._told = time.monotonic(), b""
        try:
            self._child = Child(
                _COMMAND, grace_s=2 * GIVE_UP_S, stdin=PIPE, stdout=DEVNULL, bufsize=0
            )
        except OSError as error:
            log.error("Cannot start the watchdog: %s", error)
            return
        assert self._child.stdin
        os.set_blocking(self._child.stdin.fileno(), False)

    def watch(self, plan: OpenPlan) -> bool:
        """Call it before the plan is sent, and when it has changed. False if nobody watches."""
        self._plans[plan.batch.batch_id] = plan
        return self._tell()

    def release(self, batch: Batch) -> None:
        if self._plans.pop(batch.batch_id, None):
            self._tell()

    def close(self) -> None:
        self._closed = True
        self._plans.clear()
        self._tell()
        self._end()

    def _tell(self) -> bool:
        """Send the open plans, or only a sign of life if they are as last time."""
        if self._beat:
            self._beat.cancel()
        if self._plans:
            self._beat = asyncio.get_running_loop().call_later(BEAT_S, self._tell)
            self.start()
        if not (self._child and self._child.stdin):
            return False
        plans = pickle.dumps(list(self._plans.values()))
        message = pickle.dumps(None) if plans == self._told else plans
        self._told = plans
        try:
            if self._child.stdin.write(message) == len(message):
                return True
        except OSError:
            pass
        log.error("The watchdog does not listen; starting it again")
        self._end()
        return False

    def _end(self) -> None:
        if self._child:
            self._child.kill()
            self._child.end()
            self._child = None
