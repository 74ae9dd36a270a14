"""The panel's ROS node, on a thread of its own. The window only posts work and gets signals."""

from __future__ import annotations

import logging
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.subscription import Subscription
from sensor_msgs.msg import Image

from robonix_pilot.msg import Status, Verdict
from robonix_pilot.ui.panel.commands import CommandSender
from robonix_pilot.ui.panel.qt import QtCore, Signal

log = logging.getLogger(__name__)

VERDICTS = 16  # more than the tasks that a status shows
SILENCE_S = 3.5  # a pilot sends its status each second
PICTURES = 4  # as many as the pilot latches

_TICK_S = 0.1
_SEARCH_S = 1.0  # rclpy has no event for a change of the graph
_JOIN_S = 5.0


class PanelLink(QtCore.QObject):
    """A signal about one pilot starts with its name: it may arrive after another was chosen."""

    found = Signal(object)  # the names of all pilots
    status = Signal(str, object)
    silent = Signal(str)
    verdict = Signal(str, object)
    picture = Signal(str, object)
    diagnostics = Signal(str, object)  # its diagnostics that are not OK, as lines
    answered = Signal(str, object)  # an Answer to one of its Commands
    ended = Signal()  # ROS was shut down from outside

    def __init__(self, ros_args: Sequence[str] = ()) -> None:
        """Raises RuntimeError if ROS cannot start."""
        super().__init__()
        # Not rqt's node: there, another plugin's slow callback could hold up a stop.
        self._context = Context()
        self._context.init(list(ros_args))
        self._node = Node(
            f"pilot_panel_{uuid.uuid4().hex[:8]}",
            context=self._context,
            start_parameter_services=False,
            enable_rosout=False,
        )
        self.namespace: str = self._node.get_namespace().rstrip("/")
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self._node)
        self._posted: deque[Callable[[], object]] = deque()
        self._wake = self._node.create_guard_condition(lambda: None)
        self._commands: dict[str, CommandSender] = {}
        self._subscriptions: list[Subscription] = []
        self._pilot = ""
        self._heard: float | None = None
        self._searched = 0.0
        self._closing = False
        self._thread = threading.Thread(target=self._spin, name="panel", daemon=True)
        self._thread.start()

    def watch(self, pilot: str) -> None:
        self._post(partial(self._watch, pilot))

    def command(self, pilot: str, give: Callable[[CommandSender], None]) -> None:
        """Give a command to a pilot that is, or was, watched."""
        self._post(lambda: give(self._commands[pilot]))

    def close(self) -> None:
        if not self._closing:
            self._closing = True
            if self._context.ok():  # Kilted destroys the guard with its context
                self._wake.trigger()
            self._thread.join(_JOIN_S)
            self._executor.shutdown(0)
            for commands in self._commands.values():
                commands.close()
            self._node.destroy_node()
            self._context.try_shutdown()

    def _post(self, work: Callable[[], object]) -> None:
        if not self._closing and self._context.ok():
            self._posted.append(work)
            self._wake.trigger()

    # On the thread.

    def _spin(self) -> None:
        # On a signal, rqt's rclpy shuts every context of the process down, and leaves rqt open.
        while self._context.ok() and (self._posted or not self._closing):
            try:
                self._executor.spin_once(timeout_sec=_TICK_S)
                while self._posted:
                    self._posted.popleft()()
                self._tick(time.monotonic())
            except Exception:
                if self._context.ok():
                    log.exception("A ROS callback failed")  # and STOP must still work after it
        if not self._closing:
            self.ended.emit()

    def _tick(self, now: float) -> None:
        if self._heard is not None and now - self._heard > SILENCE_S:
            self._heard = None
            self.silent.emit(self._pilot)
        for pilot, commands in self._commands.items():
            commands.poll(silent=pilot == self._pilot and self._heard is None)
        if now - self._searched > _SEARCH_S:
            self._searched = now
            self.found.emit(self._search())

    def _search(self) -> list[str]:
        return sorted(
            topic.removesuffix("/status")
            for topic, kinds in self._node.get_topic_names_and_types()
            if "robonix_pilot/msg/Status" in kinds
            and topic.endswith("/status")
            and self._node.count_publishers(topic)
        )

    def _watch(self, pilot: str) -> None:
        node = self._node
        for subscription in self._subscriptions:
            node.destroy_subscription(subscription)
        self._pilot, self._heard = pilot, None
        if pilot not in self._commands:  # kept, so that a stop outlives a change of pilot
            self._commands[pilot] = CommandSender(node, pilot, partial(self.answered.emit, pilot))
        self._subscriptions = [
            node.create_subscription(Status, f"{pilot}/status", self._on_status, _latched(1)),
            node.create_subscription(
                Verdict, f"{pilot}/verdicts", self._on_verdict, _latched(VERDICTS)
            ),
            node.create_subscription(Image, f"{pilot}/view", self._on_view, _latched(PICTURES)),
            node.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, 10),
        ]

    def _on_status(self, status: Status) -> None:
        self._heard = time.monotonic()
        self.status.emit(self._pilot, status)

    def _on_verdict(self, verdict: Verdict) -> None:
        self.verdict.emit(self._pilot, verdict)

    def _on_view(self, image: Image) -> None:
        self.picture.emit(self._pilot, image)

    def _on_diagnostics(self, report: DiagnosticArray) -> None:
        if rows := [row for row in report.status if row.hardware_id == self._pilot]:
            lines = [
                f"{row.name.partition(': ')[2]}: {row.message}"
                for row in rows
                # An unconfirmed stop has a card of its own.
                if row.level != DiagnosticStatus.OK and not row.name.endswith(": stop")
            ]
            self.diagnostics.emit(self._pilot, lines)


def _latched(depth: int) -> QoSProfile:
    return QoSProfile(depth=depth, durability=DurabilityPolicy.TRANSIENT_LOCAL)
