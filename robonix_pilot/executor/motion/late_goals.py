"""Waits for a goal that an inner server lost while it was stalled.

DDS sends a lost request again only at its next heartbeat. Until then the server answers everybody
else, and lists no goal. This was seen with Nav2's controller, which then drove off.
"""

from __future__ import annotations

import asyncio
import time
from collections.abc import Iterable

from robonix_pilot.executor.drivers.action.monitor import ActionMonitor
from robonix_pilot.executor.motion.part import MovingPart
from robonix_pilot.executor.waiting import first_of

STALL_S = 0.35  # a server that takes longer to answer may have lost requests
RESEND_S = 3.2  # Fast DDS sends a heartbeat every 3 s


async def wait_for_late_goals(part: MovingPart, actions: Iterable[str]) -> None:
    """Begin when the motion is to end. It returns at once if each server answers promptly."""
    await asyncio.gather(*(_wait(part, part.monitors[action]) for action in actions))


async def _wait(part: MovingPart, monitor: ActionMonitor) -> None:
    asked, known = time.monotonic(), set(monitor.goals())
    await monitor.ping(part.monitors.values())
    if (answered := time.monotonic()) - asked < STALL_S:
        return
    while monitor.servers() and monitor.goals().keys() <= known:
        if (left := answered + RESEND_S - time.monotonic()) <= 0:
            return
        await first_of(monitor.status_arrived.future, timeout=left)
