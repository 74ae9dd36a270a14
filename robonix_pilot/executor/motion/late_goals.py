"""Waits for a goal that an inner server lost while it was stalled.

DDS sends a lost request again only at its next heartbeat. Until then the server answers everybody
else, and lists no goal. This was seen with Nav2's controller, which then drove off.
"""

from __future__ import annotations

import asyncio
import time
from collections.abc import Iterable

from robonix_pilot.core.waits import Flag, first_of
from robonix_pilot.executor.drivers.action.monitor import ActionMonitor
from robonix_pilot.executor.motion.part import MovingPart

STALL_S = 0.35  # a server that takes longer to answer may have lost requests
RESEND_S = 3.2  # Fast DDS sends a heartbeat every 3 s
PROBE_PERIOD_S = 0.3


async def wait_for_late_goals(part: MovingPart, actions: Iterable[str], ending: Flag) -> None:
    """Begin with the motion: the stall that makes a navigator give up may be over by its end.

    It returns soon after `ending` if each server has answered promptly of late.
    """
    await asyncio.gather(*(_wait(part, part.monitors[action], ending) for action in actions))


async def _wait(part: MovingPart, monitor: ActionMonitor, ending: Flag) -> None:
    resent_by, known = 0.0, set[bytes]()
    while True:
        await first_of(ending.future, timeout=PROBE_PERIOD_S)
        is_last, asked, listed = bool(ending), time.monotonic(), set(monitor.goals())
        await monitor.ping(part.monitors.values())
        if time.monotonic() - asked >= STALL_S:
            resent_by, known = time.monotonic() + RESEND_S, listed
        if is_last:
            break
    while monitor.servers() and monitor.goals().keys() <= known:
        if (left := resent_by - time.monotonic()) <= 0:
            return
        await first_of(monitor.status_arrived.future, timeout=left)
