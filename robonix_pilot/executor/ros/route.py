"""The navigator's path, which is heard only while somebody asks and for a moment after that."""

from __future__ import annotations

import asyncio
import math
import time
from dataclasses import dataclass

from nav_msgs.msg import Path

from robonix_pilot.executor.ros.link import RosLink
from robonix_pilot.ros.support.subscription import Subscription

TOPIC = "plan"  # as Nav2 names it
LINGER_S = 5.0
MAX_POINTS = 200
MAX_BYTES = 1_000_000  # reading a longer path would hold up a stop


@dataclass(frozen=True)
class Route:
    points: list[tuple[float, float]]
    frame: str
    received: float  # seconds since the epoch


class RouteListener:
    def __init__(self, ros: RosLink) -> None:
        self._subscription = Subscription(ros.sensor_inbox, TOPIC, (Path,))
        self._leaving: asyncio.TimerHandle | None = None

    def latest(self) -> Route | None:
        if self._leaving:
            self._leaving.cancel()
        self._leaving = asyncio.get_running_loop().call_later(LINGER_S, self._subscription.close)
        self._subscription.follow()
        recent = self._subscription.recent
        if not recent or len(recent[-1].serialised) > MAX_BYTES:
            return None
        path = recent[-1].message
        poses = [*path.poses[:-1][:: len(path.poses) // MAX_POINTS + 1], *path.poses[-1:]]
        points = [(one.pose.position.x, one.pose.position.y) for one in poses]
        return Route(
            [(x, y) for x, y in points if math.isfinite(x + y)],
            path.header.frame_id.lstrip("/"),
            time.time() - (time.monotonic() - recent[-1].arrived),
        )
