"""The `read` driver: the latest message of a topic."""

from __future__ import annotations

import asyncio
import time
from collections import deque
from typing import Any

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message

from robonix_pilot.core.calls import CallResult
from robonix_pilot.core.capability import JsonObject
from robonix_pilot.executor.driver import Driver, DriverConfig, Operation
from robonix_pilot.executor.drivers.lookup import Lookup, LookupFailedError, cause_of_failure
from robonix_pilot.executor.drivers.outcomes import succeeded
from robonix_pilot.executor.host import Host
from robonix_pilot.executor.messages.fields import load_interface
from robonix_pilot.executor.messages.summary import View
from robonix_pilot.executor.ros.graph import other_type
from robonix_pilot.executor.ros.link import discovered
from robonix_pilot.executor.waiting import Flag
from robonix_pilot.settings.yaml_file import Node

MAX_AGE_S = 5.0
FOLLOW_PERIOD_S = 1.0
JOINT_STATES_KEPT = 200  # enough to hold one of a slow publisher among those of a fast one


class ReadDriver(Driver):
    read_only = True

    def __init__(self, entry: DriverConfig, host: Host) -> None:
        super().__init__(entry, host)
        options = entry.options.mapping(["max_age_s", "result"], ["name", "type"])
        self._topic = Topic(options, host)
        self._show = View(self._topic.kind, options.get("result"))

    def prepare(self, arguments: JsonObject) -> Operation:
        return Lookup(self._answer)

    async def check_ready(self) -> str:
        return await cause_of_failure(self._topic.latest())

    async def _answer(self) -> CallResult:
        topic = self._topic
        heard = [await topic.latest()]
        if topic.has_joints and topic.publishers > 1:
            heard = topic.latest_of_each_publisher()
        message = _all_joints(heard) if len(heard) > 1 else heard[0]
        if len(heard) >= topic.publishers:
            return succeeded(self._show(message))
        note = f"the topic has {topic.publishers} publishers, and this is from {len(heard)} of them"
        return succeeded(self._show(message, note=note))


class Topic:
    """Keeps the latest message, still serialised, with the QoS that its publishers offer."""

    def __init__(self, options: dict[str, Node], host: Host) -> None:
        self.kind = load_interface(options["type"], "msg")
        self.has_joints = self.kind.__name__ == "JointState"
        self.publishers = 0
        self._ros = host.ros
        self._name = host.ros.resolve(options["name"])
        self._given_name = options["name"].text().strip()  # so that it is remapped only once
        self._max_age_s = options["max_age_s"].number(0.001) if "max_age_s" in options else None
        self._policies: tuple[Any, Any] | None = None
        self._subscription = None
        self._depth = JOINT_STATES_KEPT if self.has_joints else 1
        self._recent: deque[tuple[float, bytes]] = deque(maxlen=self._depth)
        host.spawn(self._keep_following())

    async def latest(self) -> Any:
        """Wait for a fresh message. Raises LookupFailedError."""
        if not await discovered(self._has_fresh_message, Flag()):
            raise LookupFailedError(self._why_no_message())
        return deserialize_message(self._recent[-1][1], self.kind)

    def latest_of_each_publisher(self) -> list[Any]:
        """Joint states, whose publishers are told apart by the joints that they name."""
        found: dict[tuple[str, ...], Any] = {}
        for arrived, serialised in reversed(self._recent):
            if found and (len(found) == self.publishers or not self._is_fresh(arrived)):
                break
            message = deserialize_message(serialised, self.kind)
            found.setdefault(tuple(message.name), message)
        return [found[names] for names in sorted(found)]

    def _has_fresh_message(self) -> bool:
        self._follow()
        return bool(self._recent) and self._is_fresh(self._recent[-1][0])

    def _is_fresh(self, arrived: float) -> bool:
        # A latched value is valid until replaced: AMCL is silent while the robot stands still.
        latched = self._policies and self._policies[1] == DurabilityPolicy.TRANSIENT_LOCAL
        if latched and self._max_age_s is None:
            return True
        return time.monotonic() - arrived <= (self._max_age_s or MAX_AGE_S)

    def _why_no_message(self) -> str:
        if self._recent:
            age = time.monotonic() - self._recent[-1][0]
            return f"the latest message on {self._name} is {age:.0f} s old"
        if not self.publishers:
            return f"nothing publishes {self._name}"
        found = self._ros.node.get_publishers_info_by_topic(self._given_name)
        if cause := other_type(found, self.kind):
            return f"on {self._name}, {cause}"
        return f"{self._name} has a publisher, but no {self.kind.__name__} has arrived"

    async def _keep_following(self) -> None:
        while True:
            self._follow()
            await asyncio.sleep(FOLLOW_PERIOD_S)

    def _follow(self) -> None:
        found = self._ros.node.get_publishers_info_by_topic(self._given_name)
        offers = [info.qos_profile for info in found]
        self.publishers = len(offers)
        if not offers:
            self._recent.clear()
            self._policies = None
            return
        latched = all(qos.durability == DurabilityPolicy.TRANSIENT_LOCAL for qos in offers)
        reliable = all(qos.reliability == ReliabilityPolicy.RELIABLE for qos in offers)
        policies = (
            ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
            DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
        )
        if policies != self._policies:
            self._policies = policies
            qos = QoSProfile(depth=self._depth, reliability=policies[0], durability=policies[1])
            if self._subscription is not None:
                self._ros.sensor_inbox.unsubscribe(self._subscription)
            self._subscription = self._ros.sensor_inbox.subscribe(
                self.kind, self._given_name, self._keep, qos
            )

    def _keep(self, serialised: bytes) -> None:
        self._recent.append((time.monotonic(), serialised))


def _all_joints(states: list[Any]) -> Any:
    """One JointState. A publisher may leave a list empty, which must not shift the others."""
    merged = type(states[0])(header=states[0].header)
    merged.name = [name for state in states for name in state.name]
    for field in ("position", "velocity", "effort"):
        for state in states if any(getattr(one, field) for one in states) else ():
            values = [*getattr(state, field), *[float("nan")] * len(state.name)]
            getattr(merged, field).extend(values[: len(state.name)])
    return merged
