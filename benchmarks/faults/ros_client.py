"""The user's ROS node: it hears each final status on `~/events`, and sends stops and late tasks."""

from __future__ import annotations

import asyncio
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from rclpy.node import Node
from std_msgs.msg import String
from std_srvs.srv import Trigger

from benchmarks.faults.evidence import HELD, LATE, Evidence, Job
from robonix_pilot.core.tasks import ErrorCode, State
from robonix_pilot.msg import Event, Status, Task, TaskResult
from robonix_pilot.ros.support.context import ros_context
from robonix_pilot.ros.support.spinner import Spinner

KEPT_PUBLISHERS = 3
STATES = {getattr(Status, state.name): state.value for state in State}
ERRORS = {getattr(TaskResult, error.name): error.value for error in ErrorCode}


class RosClient:
    def __init__(self, node: Node, spinner: Spinner, seen: Evidence) -> None:
        self._spinner = spinner
        self._seen = seen
        self._node = node
        self._undiscovered: deque[tuple[Any, Any]] = deque()
        self._topics = {
            name: node.create_publisher(String, f"pilot/{name}", 10) for name in ("abort", "voice")
        }
        self._stop = node.create_client(Trigger, "pilot/stop")
        node.create_subscription(Event, "pilot/events", self._on_event, 1000)

    def publish(self, topic: str, text: str) -> None:
        self._spinner.post(self._topics[topic].publish, String(data=text))

    async def stop(self) -> bool:
        """Whether `~/stop` confirmed it. A pilot that has died never answers."""
        answers: asyncio.Queue[bool] = asyncio.Queue()

        def call() -> None:
            self._stop.call_async(Trigger.Request()).add_done_callback(
                lambda done: self._spinner.to_loop(answers.put_nowait, done.result().success)
            )

        self._spinner.post(call)
        return await answers.get()

    async def send_undiscovered(self, jobs: Sequence[Job]) -> None:
        """As `ros2 topic pub` does. What a paused pilot misses, DDS sends again later."""

        def send() -> None:
            if len(self._undiscovered) > KEPT_PUBLISHERS:
                publisher, client = self._undiscovered.popleft()
                self._node.destroy_publisher(publisher)
                self._node.destroy_client(client)
            publisher = self._node.create_publisher(Task, "pilot/task", 10)
            client = self._node.create_client(Trigger, "pilot/resume_triggers")
            self._undiscovered.append((publisher, client))
            for job in jobs:
                publisher.publish(Task(task_id=job.id, session_id=job.session, text=job.text))
            client.call_async(Trigger.Request())

        await self._spinner.call(send)

    def _on_event(self, event: Event) -> None:
        is_final = event.kind == Event.FINISHED and HELD not in event.result.message
        if is_final and event.task_id in self._seen.jobs:
            status = f"{STATES[event.result.state]}/{ERRORS[event.result.error_code]}"
            job = self._seen.jobs[event.task_id]
            job.published.append(status)
            if job.way == LATE:
                job.ended = time.monotonic()


@contextmanager
def connected(namespace: str, seen: Evidence) -> Iterator[RosClient]:
    with ros_context([]) as context, Spinner(context, name="user") as spinner:
        node = Node("user", namespace=namespace, context=context)
        client = RosClient(node, spinner, seen)
        spinner.add(node)
        yield client
