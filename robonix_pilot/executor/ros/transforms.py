"""Poses from TF, which is heard only while somebody asks and for a moment after that."""

from __future__ import annotations

import asyncio
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

from robonix_pilot.core.waits import Notifier, first_of
from robonix_pilot.executor.pose import Frames, Pose
from robonix_pilot.ros.support.inbox import Inbox
from robonix_pilot.ros.support.sent_time import MAX_LAG_S, lag_of
from robonix_pilot.ros.support.tf_buffer import Matrix, TfBuffer, TransformError
from robonix_pilot.ros.support.tf_listener import TOPICS, TfListener

LINGER_S = 3.0  # a guard asks again at once, and must not wait for slow publishers each time


class Transforms:
    def __init__(self, inbox: Inbox) -> None:
        self.buffer = TfBuffer()
        self._node = inbox.node
        self._inbox = inbox
        self._users = 0
        self._listener: TfListener | None = None
        self._leaving: asyncio.TimerHandle | None = None
        self._arrived = Notifier()

    @property
    def published(self) -> bool:
        return any(self._node.get_publishers_info_by_topic(t) for t in TOPICS)

    @contextmanager
    def listening(self) -> Iterator[None]:
        """Begin to listen ahead of a lookup, which then need not wait for slow publishers."""
        if self._leaving:
            self._leaving.cancel()
        if not self._listener:
            self._listener = TfListener(self._inbox, self._arrived.notify)
            self.buffer = self._listener.buffer
        self._users += 1
        try:
            yield
        finally:
            self._users -= 1
            if not self._users:
                self._leaving = asyncio.get_running_loop().call_later(LINGER_S, self._unsubscribe)

    async def lookup(self, frames: Frames, wait_s: float, newer_than: float = -math.inf) -> Pose:
        """From the newest transform of each link between the two. Raises TransformError."""
        matrix = await self.matrix(frames, wait_s, newer_than)
        x, y = map(float, matrix[:2, 3])
        return Pose(x, y, math.atan2(matrix[1, 0], matrix[0, 0]), frames.frame)

    async def matrix(self, frames: Frames, wait_s: float, newer_than: float = -math.inf) -> Matrix:
        """As `lookup`, in three dimensions."""
        deadline = time.monotonic() + wait_s
        with self.listening():
            while True:
                try:
                    return self.buffer.latest(frames.frame, frames.child, newer_than)
                except TransformError as error:
                    if (left := deadline - time.monotonic()) <= 0:
                        raise self.explained(error) from None
                await first_of(self._arrived.future, timeout=left)

    async def lookup_after(self, frames: Frames, wait_s: float, after: float) -> Pose:
        """As `lookup`, and no link's stamp is from before this time.monotonic() either."""
        with self.listening():
            while True:
                pose = await self.lookup(frames, wait_s, after)
                stamp = self.buffer.newest_stamp(frames.frame, frames.child) or 0.0
                if time.monotonic() - lag_of(stamp, self._node) > after:
                    return pose
                await first_of(self._arrived.future, timeout=MAX_LAG_S)

    def explained(self, error: TransformError) -> TransformError:
        silent = f"nothing publishes {self._node.resolve_topic_name(TOPICS[0])}"
        return error if self.published else TransformError(silent)

    def _unsubscribe(self) -> None:
        if self._listener:
            self._listener.close()
        self._listener = None
