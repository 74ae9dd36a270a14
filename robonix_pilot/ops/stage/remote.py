"""A running pilot, as any other ROS node sees it."""

from __future__ import annotations

import contextlib
import queue
import threading
import time
import uuid
from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from std_msgs.msg import String
from std_srvs.srv import Trigger

from robonix_pilot.msg import Event, Status, Task
from robonix_pilot.ros import qos
from robonix_pilot.srv import Approve

_CHECK_EVERY_S = 0.1
_ANSWER_S = 30.0


class RemotePilot:
    """Every method blocks, so another thread must spin the node.

    `check` is called during each wait, and may raise to end it.
    """

    def __init__(
        self, node: Node, name: str = "pilot", check: Callable[[], None] = lambda: None
    ) -> None:
        self._check = check
        self._events: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._active = threading.Event()
        self._text = node.create_publisher(String, f"{name}/text", qos.COMMANDS)
        self._task = node.create_publisher(Task, f"{name}/task", qos.COMMANDS)
        self._abort = node.create_publisher(String, f"{name}/abort", qos.COMMANDS)
        self._approve = node.create_client(Approve, f"{name}/approve")
        self._stop = node.create_client(Trigger, f"{name}/stop")
        node.create_subscription(Event, f"{name}/events", lambda e: self._events.put(e), qos.EVENTS)
        # Made last: once the pilot knows of this one, it knows of the others.
        node.create_subscription(Status, f"{name}/status", self._on_status, qos.latched())

    def wait_until_ready(self, timeout_s: float) -> None:
        """Raises TimeoutError."""
        publishers = (self._text, self._task, self._abort)
        deadline = time.monotonic() + timeout_s
        while not (self._active.is_set() and all(p.get_subscription_count() for p in publishers)):
            self._check()
            if time.monotonic() > deadline:
                raise TimeoutError(f"the pilot was not ready after {timeout_s:g} s")
            time.sleep(_CHECK_EVERY_S)  # rclpy has no event for a match on every distribution

    def say(self, text: str) -> None:
        self._text.publish(String(data=text))

    def next_event(self, timeout_s: float) -> Any | None:
        deadline = time.monotonic() + timeout_s
        while (left := deadline - time.monotonic()) > 0:
            with contextlib.suppress(queue.Empty):
                return self._events.get(timeout=min(left, _CHECK_EVERY_S))
            self._check()
        return None

    def run(
        self,
        text: str,
        session_id: str = "default",
        timeout_s: float = 600.0,
        on_event: Callable[[Any], object] | None = None,
    ) -> Any:
        """Return the task's `TaskResult`. At the timeout the task is aborted."""
        task_id = uuid.uuid4().hex
        self._task.publish(Task(task_id=task_id, session_id=session_id, text=text))
        if (result := self._follow(task_id, timeout_s, on_event)) is None:
            self._abort.publish(String(data=task_id))
            if (result := self._follow(task_id, _ANSWER_S, on_event)) is None:
                raise TimeoutError("the pilot did not end the task, even when it was aborted")
        return result

    def approve(self, call_id: str, allow: bool = True) -> bool:
        """False if no such call is waiting."""
        return self._ask(self._approve, Approve.Request(call_id=call_id, allow=allow))

    def stop(self) -> bool:
        """Stop everything. True once that is confirmed."""
        return self._ask(self._stop, Trigger.Request())

    def _follow(
        self, task_id: str, timeout_s: float, on_event: Callable[[Any], object] | None
    ) -> Any | None:
        deadline = time.monotonic() + timeout_s
        while event := self.next_event(deadline - time.monotonic()):
            if event.task_id == task_id:
                if on_event:
                    on_event(event)
                if event.kind == Event.FINISHED:
                    return event.result
        return None

    def _ask(self, client: Any, request: Any) -> bool:
        answered = threading.Event()
        if client.wait_for_service(_ANSWER_S):
            future = client.call_async(request)
            future.add_done_callback(lambda _: answered.set())
            if answered.wait(_ANSWER_S):
                return bool(future.result().success)
        self._check()
        raise TimeoutError(f"the pilot did not answer on {client.srv_name}")

    def _on_status(self, status: Any) -> None:
        if status.state != Status.INACTIVE:
            self._active.set()
