"""The named cameras of `camera.topics`."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence

from rclpy.node import Node

from robonix_pilot.core.images import Image, NoImage
from robonix_pilot.core.status import Health
from robonix_pilot.ros.node.cameras.feed import Feed
from robonix_pilot.ros.node.cameras.viewpoint import Viewpoint
from robonix_pilot.ros.support.context import one_line
from robonix_pilot.settings.camera import CameraSettings
from robonix_pilot.settings.errors import ConfigError


class Cameras:
    """A `core.ports.CameraSource` and `Monitored`. Close it before ROS shuts down."""

    def __init__(self, node: Node, settings: CameraSettings) -> None:
        topics = _named_topics(node, settings.topics)
        tf_topics = node.resolve_topic_name("tf"), node.resolve_topic_name("tf_static")
        self._feeds = []
        for index, (name, topic) in enumerate(topics.items()):
            own = _companion(node, index)
            viewpoint = Viewpoint(own, topic, tf_topics, settings.frame)
            self._feeds.append(Feed(name, topic, own, settings, viewpoint))

    async def capture(self, newer_than: float) -> Sequence[Image | NoImage]:
        # Every camera is asked before any is awaited, so that their waits overlap.
        return [await picture for picture in [_ask(feed, newer_than) for feed in self._feeds]]

    def health(self) -> Sequence[Health]:
        return [feed.health() for feed in self._feeds]

    def close(self) -> None:
        feeds, self._feeds = self._feeds, []
        for feed in feeds:
            feed.close()


def _ask(feed: Feed, newer_than: float) -> asyncio.Future[Image | NoImage]:
    if image := feed.at_hand(newer_than):
        ready: asyncio.Future[Image | NoImage] = asyncio.get_running_loop().create_future()
        ready.set_result(image)
        return ready
    return asyncio.wrap_future(feed.request(newer_than))


def _named_topics(node: Node, entries: Sequence[str]) -> dict[str, str]:
    topics: dict[str, str] = {}
    for entry in entries:
        name, _, topic = (part.strip() for part in entry.rpartition("="))
        name = name or topic
        if name in topics:
            raise ConfigError(f"camera.topics: two cameras are named '{name}'")
        try:
            topics[name] = node.resolve_topic_name(topic)
        except (RuntimeError, ValueError) as error:
            raise ConfigError(
                f"camera.topics: '{topic}' is not a topic name: {one_line(error)}"
            ) from None
    return topics


def _companion(node: Node, index: int) -> Node:
    """Subscriptions come and go on it, and so never wake the executor that hears an abort."""
    return Node(
        f"{node.get_name()}_camera_{index}",
        namespace=node.get_namespace(),
        context=node.context,
        use_global_arguments=False,  # the topic is remapped already; the name must not be
        enable_rosout=False,
        start_parameter_services=False,
    )
