"""`~/view`: the pictures that the model was shown."""

from __future__ import annotations

import array
import asyncio
import logging
from collections import deque

from rclpy.node import Node
from sensor_msgs.msg import Image as ImageMessage

from robonix_pilot.core.events import Event, ImageShown
from robonix_pilot.core.images import Image, ImageError
from robonix_pilot.core.text import sanitize
from robonix_pilot.ros.node import qos
from robonix_pilot.vision.scaler import to_bgr8

log = logging.getLogger(__name__)

KEPT = 4  # one request may show several cameras


class ViewPublisher:
    """An observer. Pictures are decoded off the loop; if that falls behind, the oldest go."""

    def __init__(self, node: Node) -> None:
        self._clock = node.get_clock()
        self._publisher = node.create_publisher(ImageMessage, "~/view", qos.latched(KEPT))
        self._waiting: deque[Image] = deque(maxlen=KEPT)
        self._worker: asyncio.Task[None] | None = None

    def __call__(self, event: Event) -> None:
        if isinstance(event.body, ImageShown):
            self._waiting.append(event.body.image)
            if not self._worker or self._worker.done():
                self._worker = asyncio.create_task(self._work())

    async def close(self) -> None:
        self._waiting.clear()
        if self._worker:
            await self._worker

    async def _work(self) -> None:
        while self._waiting:
            try:
                await asyncio.to_thread(self._publish, self._waiting.popleft())
            except ImageError as error:
                log.warning("A picture cannot be shown on ~/view: %s", error)

    def _publish(self, image: Image) -> None:
        width, height, pixels = to_bgr8(image)
        message = ImageMessage(width=width, height=height, encoding="bgr8", step=3 * width)
        message.header.stamp = self._clock.now().to_msg()
        message.header.frame_id = sanitize(image.label)
        message.data = array.array("B", pixels)  # any other type is checked byte by byte
        self._publisher.publish(message)
