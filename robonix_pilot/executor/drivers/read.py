"""The `read` driver: the latest message of a topic."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable
from typing import Any

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message

from robonix_pilot.core.calls import CallResult, CallState
from robonix_pilot.core.capability import JsonObject
from robonix_pilot.executor.driver import Driver, Entry, Operation, Report
from robonix_pilot.executor.drivers.outcomes import failed, succeeded
from robonix_pilot.executor.host import Host
from robonix_pilot.executor.messages.fields import load_interface
from robonix_pilot.executor.messages.summary import View
from robonix_pilot.executor.ros.link import discovered
from robonix_pilot.executor.waiting import Flag
from robonix_pilot.settings.yaml_file import Node

MAX_AGE_S = 5.0
FOLLOW_PERIOD_S = 1.0


class ReadDriver(Driver):
    read_only = True

    def __init__(self, entry: Entry, host: Host) -> None:
        super().__init__(entry, host)
        options = entry.options.mapping(["max_age_s", "result"], ["name", "type"])
        self._topic = Topic(options, host)
        self._show = View(self._topic.kind, options.get("result"))

    def prepare(self, arguments: JsonObject) -> Operation:
        return Reading(self._topic, lambda message: succeeded(self._show(message)))

    async def trouble(self) -> str:
        return await self._topic.await_trouble()


class Topic:
    """Keeps the latest message, still serialised, with the QoS that its publishers offer."""

    def __init__(self, options: dict[str, Node], host: Host) -> None:
        self.kind = load_interface(options["type"], "msg")
        self._ros = host.ros
        self._name = host.ros.resolve(options["name"])
        self._given_name = options["name"].text().strip()  # so that it is remapped only once
        self._max_age_s = options["max_age_s"].number(0.001) if "max_age_s" in options else None
        self._policies: tuple[Any, Any] | None = None
        self._subscription = None
        self._published = False
        self._latest: tuple[float, bytes] | None = None
        host.spawn(self._keep_following())

    def fresh(self) -> bool:
        self._follow()
        return not self.trouble()

    def message(self) -> Any:
        return deserialize_message(self._latest[1], self.kind) if self._latest else None

    async def await_trouble(self) -> str:
        return "" if await discovered(self.fresh, Flag()) else self.trouble()

    def trouble(self) -> str:
        """Why there is no message to give, or nothing."""
        if not self._published:
            return f"nothing publishes {self._name}"
        if self._latest is None:
            return f"{self._name} has a publisher, but no {self.kind.__name__} has arrived"
        latched = self._policies and self._policies[1] == DurabilityPolicy.TRANSIENT_LOCAL
        age = time.monotonic() - self._latest[0]
        # A latched value stands until it is replaced: AMCL is silent while the robot stands still.
        if (latched and self._max_age_s is None) or age <= (self._max_age_s or MAX_AGE_S):
            return ""
        return f"the latest message on {self._name} is {age:.0f} s old"

    async def _keep_following(self) -> None:
        while True:
            self._follow()
            await asyncio.sleep(FOLLOW_PERIOD_S)

    def _follow(self) -> None:
        found = self._ros.node.get_publishers_info_by_topic(self._given_name)
        offers = [info.qos_profile for info in found]
        self._published = bool(offers)
        if not offers:
            self._latest = self._policies = None
            return
        latched = all(qos.durability == DurabilityPolicy.TRANSIENT_LOCAL for qos in offers)
        reliable = all(qos.reliability == ReliabilityPolicy.RELIABLE for qos in offers)
        policies = (
            ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
            DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
        )
        if policies != self._policies:
            self._policies = policies
            qos = QoSProfile(depth=1, reliability=policies[0], durability=policies[1])
            if self._subscription is not None:
                self._ros.inbox.unsubscribe(self._subscription)
            self._subscription = self._ros.inbox.subscribe(
                self.kind, self._given_name, self._keep, qos
            )

    def _keep(self, serialised: bytes) -> None:
        self._latest = (time.monotonic(), serialised)


class Reading(Operation):
    notes_first = True  # it leaves nothing running

    def __init__(self, topic: Topic, use: Callable[[Any], CallResult]) -> None:
        self._topic = topic
        self._use = use
        self._halted = Flag()

    def halt(self) -> None:
        self._halted.set()

    async def run(self, report: Report) -> CallResult:
        if await discovered(self._topic.fresh, self._halted):
            return self._use(self._topic.message())
        if self._halted:
            return CallResult(CallState.CANCELLED, "cancelled")
        return failed(self._topic.trouble())
