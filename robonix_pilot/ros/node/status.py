"""`~/status`: a latched snapshot of the pilot."""

from __future__ import annotations

import asyncio
import functools
import time

from rclpy.node import Node

import robonix_pilot.msg as msg
from robonix_pilot.core.pilot import Pilot
from robonix_pilot.core.status import PAUSED, PilotStatus, TaskStatus
from robonix_pilot.core.tasks import ErrorCode
from robonix_pilot.ros.node import convert, qos

COALESCE_S = 0.1
KEPT_CALLS = 128


class StatusTopic:
    """Publishes a change of state at once, and text and progress ten times a second at most."""

    def __init__(self, node: Node, pilot: Pilot) -> None:
        self.publisher = node.create_publisher(msg.Status, "~/status", qos.latched())
        self._pilot = pilot
        self._loop = asyncio.get_running_loop()
        self._check: asyncio.Handle | None = None
        self._timer: asyncio.Handle | None = None
        self._shown: object = None
        self._tasks: dict[tuple[str, str], tuple[TaskStatus, msg.TaskStatus]] = {}
        self._call = functools.lru_cache(KEPT_CALLS)(convert.call)
        self._closed = False
        pilot.watch_status(self._changed)

    def publish(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
        status = self._pilot.status()
        self._shown = _headline(status)
        self.publisher.publish(self._message(status))

    def close(self) -> None:
        """Publish the last status."""
        self._closed = True
        if self._check:
            self._check.cancel()
        self.publish()

    def _changed(self) -> None:
        # Not from here: the caller may be an abort that has yet to reach the executor.
        if not self._check and not self._closed:
            self._check = self._loop.call_soon(self._publish_or_wait)

    def _publish_or_wait(self) -> None:
        self._check = None
        if _headline(self._pilot.status()) != self._shown:
            self.publish()
        elif not self._timer:
            self._timer = self._loop.call_later(COALESCE_S, self.publish)

    def _message(self, status: PilotStatus) -> msg.Status:
        front = status.front
        self._tasks = {_key(task): self._converted(task) for task in status.tasks}
        return msg.Status(
            stamp=convert.stamp(time.time()),
            state=convert.state(status.state),
            task_id=front.task_id,
            session_id=front.session_id,
            text=front.text,
            step=front.step,
            waiting_for=convert.wait(front.waiting_for),
            waiting_call=convert.call(front.waiting_call) if front.waiting_call else msg.Call(),
            error_code=convert.error_code(front.error),
            message=". ".join(filter(None, [front.message, PAUSED * status.triggers_paused])),
            context_tokens=front.context_tokens,
            context_window_tokens=front.context_window_tokens,
            unconfirmed=convert.calls(status.unconfirmed),
            tasks=[message for _, message in self._tasks.values()],
        )

    def _converted(self, task: TaskStatus) -> tuple[TaskStatus, msg.TaskStatus]:
        """Most tasks and calls in a status have ended, so their messages are kept."""
        known = self._tasks.get(_key(task))
        if known and known[0] == task:
            return known
        return task, convert.task_status(task, self._call)


def _key(task: TaskStatus) -> tuple[str, str]:
    return task.session_id, task.task_id  # an id is unique only in its session


def _headline(status: PilotStatus) -> object:
    front = status.front
    return (
        status.state,
        front.error is ErrorCode.BUSY or _key(front),  # a flood's refusals are one change
        front.state,
        front.waiting_call,
        len(status.unconfirmed),
        status.triggers_paused,
    )
