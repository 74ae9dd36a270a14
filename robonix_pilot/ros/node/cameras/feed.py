"""One camera, served by a thread of its own.

Large frames delay an abort: taking one holds the interpreter, and even receiving one occupies the
middleware. So the thread takes frames only while it waits for one, and then unsubscribes, unless
subscribing again would cost more.
"""

from __future__ import annotations

import contextlib
import logging
import math
import queue
import threading
import time
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

from rclpy.node import Node

from robonix_pilot.core.images import Image, ImageError, NoImage
from robonix_pilot.core.status import Health, Level
from robonix_pilot.ros.node.cameras.graph import KINDS, CameraProblem, find_problem
from robonix_pilot.ros.node.cameras.viewpoint import Viewpoint
from robonix_pilot.ros.support.context import DISCOVERY_WAIT_S
from robonix_pilot.ros.support.reader import Reader
from robonix_pilot.ros.support.subscription import Received, Subscription
from robonix_pilot.settings.camera import CameraSettings
from robonix_pilot.vision.scaler import from_message

log = logging.getLogger(__name__)

FAST_ROUND_S = 0.3  # requests this close together share a subscription
_SLOW_START_S = 0.5  # a subscription whose first frame took longer is kept for a while,
_KEEP_FACTOR = 10  # namely this many times as long
_GRAPH_POLL_S = 0.05  # rclpy has no event for a change of the graph
_FRAME_POLL_S = 0.004
_SILENT_POLL_S = 0.1
_POSE_WAIT_S, _POSE_POLL_S, _POSE_TRIES = 0.2, 0.01, 3
_BAD_FRAMES = 3
_EARLY_LOOKS = 10  # for camera_info, so that TF already has a past when the first picture is taken
_JOIN_S = 5.0


@dataclass(frozen=True)
class _Request:
    newer_than: float
    deadline: float
    answer: Future[Image | NoImage]


class Feed:
    """The public methods are for any thread; the rest runs on the camera's. It owns the node."""

    def __init__(
        self, name: str, topic: str, node: Node, settings: CameraSettings, viewpoint: Viewpoint
    ) -> None:
        self._viewpoint = viewpoint
        self._pose_misses = 0  # in a row
        self._name, self._topic, self._node, self._settings = name, topic, node, settings
        self._discovered_by = 0.0  # only the first request waits for a publisher to show
        self._requests: queue.SimpleQueue[_Request | None] = queue.SimpleQueue()
        self._closing = threading.Event()
        self._reader = Reader(node)
        reliable = None if settings.reliability == "auto" else settings.reliability == "reliable"
        self._frames = Subscription(self._reader, topic, KINDS, reliable=reliable)
        self._polled = 0.0
        self._subscribed_at: float | None = None  # until the first frame
        self._keep_until = 0.0
        self._frame: Received | None = None  # taken, and not yet decoded
        self._arrived: float | None = None  # drivers' stamps can be zero, or years out
        self._shown: tuple[float, Image] | None = None
        self._problem: CameraProblem | None = None
        self._silent = False  # a whole wait went by with no frame, and none has come since
        self._thread = threading.Thread(target=self._serve, name=f"camera {name}", daemon=True)
        self._thread.start()

    def at_hand(self, newer_than: float) -> Image | None:
        """The last picture, if it is still good."""
        shown = self._shown
        return shown[1] if shown and self._is_fresh(shown[0], newer_than) else None

    def request(self, newer_than: float) -> Future[Image | NoImage]:
        request = _Request(newer_than, time.monotonic() + self._settings.wait_s, Future())
        self._requests.put(request)
        return request.answer

    def health(self) -> Health:
        name = f"camera {self._name}"
        if problem := self._find_problem() or self._problem:
            return Health(name, Level.ERROR, f"{problem.cause}; {problem.remedy}")
        if self._arrived is None:
            return Health(name, Level.OK, f"{self._topic} has a publisher; no frame was needed yet")
        return Health(name, Level.OK, f"{self._topic} gave a frame when last asked")

    def close(self) -> None:
        self._closing.set()
        self._requests.put(None)
        self._thread.join(_JOIN_S)
        self._node.destroy_node()

    def _serve(self) -> None:
        answered = -math.inf
        while request := self._next_request():
            fast_run = time.monotonic() - answered < FAST_ROUND_S
            if not request.answer.set_running_or_notify_cancel():
                continue
            try:
                found = self.at_hand(request.newer_than) or self._capture(request)
            except Exception as error:
                # Whatever went wrong, the turn is waiting for an answer.
                log.exception("Camera %s failed", self._name)
                found = CameraProblem(f"the camera failed: {error}", "see the pilot's log")
            answered = time.monotonic()
            if fast_run:
                self._keep_until = max(self._keep_until, answered + FAST_ROUND_S)
            if isinstance(found, CameraProblem):
                request.answer.set_result(NoImage(self._name, found.cause))
            else:
                request.answer.set_result(found)

    def _next_request(self) -> _Request | None:
        # Listening to a silent camera costs nothing, and shows at once when it is back.
        while self._silent and self._node.context.ok():
            with contextlib.suppress(queue.Empty):
                return self._requests.get(timeout=_SILENT_POLL_S)
            self._poll()
        try:
            return self._requests.get(timeout=max(0.0, self._keep_until - time.monotonic()))
        except queue.Empty:
            self._unsubscribe()
        for _ in range(_EARLY_LOOKS if self._arrived is None else 0):
            with contextlib.suppress(queue.Empty):
                return self._requests.get(timeout=1.0)
            if self._node.context.ok():
                self._viewpoint.listen()
        return self._requests.get()

    def _capture(self, request: _Request) -> Image | CameraProblem:
        if not self._discovered_by:
            self._discovered_by = max(request.deadline, time.monotonic() + DISCOVERY_WAIT_S)
        while problem := self._find_problem():
            undiscovered = time.monotonic() < self._discovered_by
            if not undiscovered or self._closing.wait(_GRAPH_POLL_S):
                self._unsubscribe()
                return problem
        self._viewpoint.listen()
        deadline, now = request.deadline, time.monotonic()
        if self._frames.follow():
            self._silent = False
            self._subscribed_at = self._polled = now
            deadline = now + self._settings.wait_s
        self._poll()
        result = self._next_picture(request.newer_than, 0.0 if self._silent else deadline)
        self._problem = result if isinstance(result, CameraProblem) else None
        return result

    def _next_picture(self, newer_than: float, deadline: float) -> Image | CameraProblem:
        bad = None
        # A camera whose frames were bad last time gets one try, so as not to slow every round.
        for _ in range(1 if self._problem else _BAD_FRAMES):
            if (frame := self._await_frame(newer_than, deadline)) is None:
                return bad or self._fell_silent()
            assert self._arrived is not None
            try:
                image = from_message(
                    frame, f"camera {self._name}{self._describe(frame)}", self._settings
                )
            except ImageError as error:
                bad = CameraProblem(f"bad frame: {error}", "check the driver's output format")
            else:
                self._shown = (self._arrived, image)
                return image
        assert bad is not None
        return bad

    def _describe(self, frame: Any) -> str:
        """TF comes a moment after the frame. A robot that never gives it is not waited for."""
        deadline = time.monotonic() + (_POSE_WAIT_S if self._pose_misses < _POSE_TRIES else 0)
        words, whole = self._viewpoint.describe(frame.header)
        while not whole and time.monotonic() < deadline and not self._closing.wait(_POSE_POLL_S):
            words, whole = self._viewpoint.describe(frame.header)
        self._pose_misses = 0 if whole else self._pose_misses + 1
        return words

    def _await_frame(self, newer_than: float, deadline: float) -> Any:
        """None if no fresh one comes in time."""
        oldest = max(newer_than, time.monotonic() - self._settings.max_age_s)
        while self._frame is None or (self._arrived or 0.0) <= oldest:
            if time.monotonic() >= deadline or self._closing.wait(_FRAME_POLL_S):
                return None
            self._poll()
        frame, self._frame = self._frame, None
        return frame.message

    def _fell_silent(self) -> CameraProblem:
        self._silent = True
        remedy = "check the driver and the network, or raise camera.wait_s for a slow camera"
        if self._arrived is None:
            if self._frames.match and not self._frames.match.reliable:
                remedy += "; best effort loses large frames"
            return CameraProblem(
                f"no frames: {self._topic} has a publisher, but nothing came", remedy
            )
        age = time.monotonic() - self._arrived
        return CameraProblem(
            f"stale: the last frame seen on {self._topic} is {age:.1f} s old", remedy
        )

    def _is_fresh(self, arrived: float, newer_than: float) -> bool:
        return arrived > newer_than and time.monotonic() - arrived <= self._settings.max_age_s

    def _find_problem(self) -> CameraProblem | None:
        return find_problem(self._node, self._topic, self._settings.reliability)

    def _unsubscribe(self) -> None:
        self._frames.close()
        self._silent = False

    def _poll(self) -> None:
        """A frame that lay in the queue counts as having arrived at the poll before this one."""
        before, now = self._polled, time.monotonic()
        self._polled = now
        self._reader.poll()
        if not self._frames.recent:
            return
        self._frame, self._arrived = self._frames.recent.pop(), before
        if self._subscribed_at is not None:
            took, self._subscribed_at = now - self._subscribed_at, None
            if took > _SLOW_START_S:
                self._keep_until = now + _KEEP_FACTOR * min(took, self._settings.wait_s)
        if self._silent:
            self._silent, self._problem = False, None
