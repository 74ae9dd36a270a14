"""The executor's ROS node, and what every ROS driver needs of it."""

from __future__ import annotations

import dataclasses
import json
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, TypeVar, cast

from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.validate_topic_name import validate_topic_name
from std_msgs.msg import String

from robonix_pilot.core.waits import Flag, first_of
from robonix_pilot.executor.errors import LookupFailedError
from robonix_pilot.executor.places import Places
from robonix_pilot.executor.ros.graph import Graph
from robonix_pilot.executor.ros.publisher import MatchingPublisher
from robonix_pilot.ros.support.context import DISCOVERY_WAIT_S, RosError, one_line, ros_context
from robonix_pilot.ros.support.inbox import Inbox
from robonix_pilot.ros.support.spinner import Spinner
from robonix_pilot.ros.support.subscription import Received, Subscription
from robonix_pilot.settings import yaml_file
from robonix_pilot.settings.errors import ConfigError

if TYPE_CHECKING:
    from robonix_pilot.executor.ros.transforms import Transforms

T = TypeVar("T")

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)

_DISCOVERY_POLL_S = 0.02  # rclpy has no event for a change of the graph


class RosLink:
    def __init__(self, node: Node, spinner: Spinner) -> None:
        self.node = node
        self.spinner = spinner  # for service replies, /clock, and other packages' drivers
        self._exits = ExitStack()
        self.inbox = self._exits.enter_context(closing(Inbox(node)))
        self.goal_prefix = uuid.uuid4().bytes[:4]  # tells our goals from other clients'
        self.graph = Graph(node, self.inbox)
        self._shared: dict[object, Any] = {}

    @cached_property
    def sensor_inbox(self) -> Inbox:
        """For fast topics, because an inbox polls all its subscriptions at each message."""
        return self._exits.enter_context(closing(Inbox(self.node)))

    def close(self) -> None:
        self._exits.close()

    @cached_property
    def transforms(self) -> Transforms:
        from robonix_pilot.executor.ros.transforms import Transforms

        return Transforms(self.sensor_inbox)

    def shared(self, key: object, make: Callable[[], T]) -> T:
        """One client or publisher for all the drivers that ask under this key."""
        if key not in self._shared:
            self._shared[key] = make()
        return cast(T, self._shared[key])

    def now(self) -> Any:
        return self.node.get_clock().now().to_msg()

    def resolve(self, name: yaml_file.Node, *, service: bool = False, text: str = "") -> str:
        """The full name, after the namespace and remapping. Raises ConfigError.

        `text` is a name that stands in the node, if it is not the node's whole value.
        """
        text = (text or name.text()).strip()
        try:
            validate_topic_name(text)
            resolve = self.node.resolve_service_name if service else self.node.resolve_topic_name
            return str(resolve(text))
        except (InvalidTopicNameException, RuntimeError, ValueError):
            raise name.error(f"'{text}' is not a valid ROS name") from None

    def subscription(
        self, name: yaml_file.Node, kinds: Sequence[Any], **options: Any
    ) -> Subscription:
        """To a topic that the file names. Raises ConfigError."""
        self.resolve(name)
        return Subscription(self.sensor_inbox, name.text().strip(), kinds, **options)

    def publisher(self, name: yaml_file.Node, kind: Any) -> MatchingPublisher:
        """On a topic that the file names. Raises ConfigError."""
        topic = self.resolve(name)
        make = partial(MatchingPublisher, self.node, kind, name.text().strip())
        return self.shared((kind, topic), make)

    def writers(self, topic: str, *, dds_name: bool = False) -> frozenset[str]:
        """Who publishes on a topic. A process that restarts comes back under another id."""
        found = self.node.get_publishers_info_by_topic(topic, no_mangle=dds_name)
        return frozenset(bytes(info.endpoint_gid).hex() for info in found)

    def share(self, places: Places) -> None:
        publisher = self.node.create_publisher(String, "~/places", LATCHED)

        def publish() -> None:
            shown = {name: dataclasses.asdict(place) for name, place in places.all().items()}
            publisher.publish(String(data=json.dumps(shown, ensure_ascii=False)))

        places.on_change(publish)
        publish()


async def discovered(present: Callable[[], object], halted: Flag) -> bool:
    """Wait for a peer that may start late. False if it does not come, or on a halt."""
    began = time.monotonic()
    while not halted:
        if present():
            return True
        if (waited := time.monotonic() - began) > DISCOVERY_WAIT_S:
            break
        await first_of(halted.future, timeout=max(_DISCOVERY_POLL_S, waited / 8))
    return False


async def latest_of(subscription: Subscription) -> Received:
    """Listen until a message is there. Raises LookupFailedError."""
    with subscription.listening():
        if not await discovered(lambda: not subscription.why_empty(), Flag()):
            raise LookupFailedError(subscription.why_empty())
        return subscription.recent[-1]


@contextmanager
def open_link(arguments: Sequence[str]) -> Iterator[RosLink]:
    try:
        with ros_context(arguments) as context, Spinner(context) as spinner:
            try:
                node = Node(
                    "pilot_executor",
                    context=context,
                    start_parameter_services=False,
                    enable_rosout=False,
                )
            except RuntimeError as error:
                raise RosError(f"ROS cannot start: {one_line(error)}") from None
            spinner.add(node)
            with closing(RosLink(node, spinner)) as link:
                yield link
    except RosError as error:
        raise ConfigError(str(error)) from None
