"""`~/markers`: the pilot's state and plan, for RViz."""

from __future__ import annotations

import asyncio
import logging
from itertools import chain

from rclpy.node import Node
from std_msgs.msg import String
from visualization_msgs.msg import Marker, MarkerArray

from robonix_pilot.core.pilot import Pilot
from robonix_pilot.ros.node import qos
from robonix_pilot.ros.node.markers.scene import (
    Spot,
    read_places,
    read_sightings,
    scene,
    surroundings,
)

log = logging.getLogger(__name__)

PLACES_TOPIC = "pilot_executor/places"
SIGHTINGS_TOPIC = "pilot_executor/sightings"
COALESCE_S = 0.2
LIFETIME_S = 5  # so that a pilot that has died does not stay ACTIVE over the robot


class Markers:
    """Call `publish` each second. While nobody subscribes, that is one count and no more."""

    def __init__(self, node: Node, pilot: Pilot, robot_frame: str = "base_link") -> None:
        self._pilot = pilot
        self._robot_frame = robot_frame
        self._loop = asyncio.get_running_loop()
        self._publisher = node.create_publisher(MarkerArray, "~/markers", 10)
        self._places: dict[str, Spot] = {}
        self._shown: set[tuple[str, int]] = set()
        self._watched = False
        self._timer: asyncio.Handle | None = None
        self._sending: asyncio.Task[None] | None = None
        self._closed = False
        node.create_subscription(String, PLACES_TOPIC, self._on_places, qos.latched())
        self._sightings: list[tuple[str, Spot]] = []
        node.create_subscription(String, SIGHTINGS_TOPIC, self._on_sightings, qos.latched())
        pilot.watch_status(self._changed)

    def publish(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
        self._watched = not self._closed and self._publisher.get_subscription_count() > 0
        if self._watched and (not self._sending or self._sending.done()):
            self._sending = asyncio.create_task(self._send())

    async def close(self) -> None:
        """Take the markers away."""
        self._closed, self._watched = True, False
        if self._sending:
            await self._sending
        self._replace([])

    def _changed(self) -> None:
        if self._watched and not self._timer:
            self._timer = self._loop.call_later(COALESCE_S, self.publish)

    def _on_places(self, message: String) -> None:
        """On the spin thread: the mapping is replaced whole, and never changed."""
        try:
            self._places = read_places(message.data)
        except ValueError as error:
            log.warning("Ignored a message on %s: %s", PLACES_TOPIC, error)

    def _on_sightings(self, message: String) -> None:
        try:
            self._sightings = read_sightings(message.data)
        except ValueError as error:
            log.warning("Ignored a message on %s: %s", SIGHTINGS_TOPIC, error)

    async def _send(self) -> None:
        markers = []
        plan = scene(self._pilot.status(), self._places, self._robot_frame)
        for marker in chain(plan, surroundings(self._pilot.world, self._sightings)):
            marker.lifetime.sec = LIFETIME_S
            markers.append(marker)
            await asyncio.sleep(0)  # hundreds of places must not hold up an abort
        self._replace(markers)

    def _replace(self, markers: list[Marker]) -> None:
        # One by one, because DELETEALL would have RViz rebuild every marker each time.
        shown = {(marker.ns, marker.id) for marker in markers}
        gone = [Marker(ns=ns, id=id_, action=Marker.DELETE) for ns, id_ in self._shown - shown]
        self._shown = shown
        if gone or markers:
            self._publisher.publish(MarkerArray(markers=gone + markers))
