"""The real `robonix-pilot` process with its embedded executor, used through ROS."""

from __future__ import annotations

import json
import time
import uuid
from collections.abc import Sequence
from pathlib import Path

from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import String

from benchmarks.rig.launch import launch
from benchmarks.rig.operator import Operator
from robonix_pilot.msg import Event, Status, Task, TaskResult
from robonix_pilot.settings.namespace import PILOT_ADDRESS_FILE

_ENDED = (Status.COMPLETED, Status.FAILED, Status.STOPPED, Status.STOP_UNCONFIRMED)
_LATCHED = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class Pilot:
    name = "robonix-pilot"

    def __init__(
        self,
        operator: Operator,
        folder: Path,
        namespace: str,
        url: str,
        count: int,
        *flags: str,
        **files: object,
    ) -> None:
        self.namespace = namespace
        self.state_dir = folder / "state"
        self._operator = operator
        self._status: Status | None = None
        node = operator.node
        self._tasks = node.create_publisher(Task, f"{namespace}/pilot/task", 10)
        self._aborts = node.create_publisher(String, f"{namespace}/pilot/abort", 10)
        topic = f"{namespace}/pilot/status"
        self._subscriptions = [node.create_subscription(Status, topic, self._keep, _LATCHED)]
        self.child = launch(
            folder, url, count, [*flags, "--ros-args", "-r", f"__ns:={namespace}"], files=files
        )

    @property
    def address(self) -> str:
        return (self.state_dir / PILOT_ADDRESS_FILE).read_text().strip()

    def wait_until_ready(self) -> None:
        self.child.wait_for_log("Ready:")

    def run(self, text: str, session_id: str = "") -> None:
        """Carry out a task, in a new session unless one is named."""
        self.wait_for_success(self.send(text, session_id))

    def send(
        self, text: str, session_id: str = "", task_id: str = "", context: object = None
    ) -> str:
        self._operator.wait(self._connected, "the pilot's topics")
        task_id = task_id or uuid.uuid4().hex
        task = Task(text=text, task_id=task_id, session_id=session_id or task_id)
        task.context_json = json.dumps(context) if context else ""
        self._tasks.publish(task)
        return task_id

    def abort(self, target: str = "") -> None:
        self._aborts.publish(String(data=target))

    def wait_for_end(self, task_id: str) -> Status:
        def ended() -> bool:
            status = self._status
            return bool(status and status.task_id == task_id and status.state in _ENDED)

        self._operator.wait(ended, f"the end of a task in {self.child.log}")
        return self._status

    def wait_for_success(self, task_id: str) -> None:
        ended = self.wait_for_end(task_id)
        if (ended.state, ended.error_code) != (Status.COMPLETED, TaskResult.NONE):
            raise self.child.failure(f"a task failed: {ended.message}")

    def listen(self, *, raw: bool = False) -> Sequence[Event]:
        """Subscribe to its events, which collect in the result."""
        heard: list[Event] = []
        topic = f"{self.namespace}/pilot/events"
        self._subscriptions.append(
            self._operator.node.create_subscription(
                Event, topic, lambda event: heard.append(event), 1000, raw=raw
            )
        )
        while not heard:  # a task with no text is refused, with an event
            self.send("")
            time.sleep(0.1)
        return heard

    def close(self) -> None:
        self.child.close()
        while self._subscriptions:
            self._operator.post(self._operator.node.destroy_subscription, self._subscriptions.pop())

    def _keep(self, status: Status) -> None:
        self._status = status

    def _connected(self) -> bool:
        publishers = (self._tasks, self._aborts)
        return self._status is not None and all(p.get_subscription_count() for p in publishers)
