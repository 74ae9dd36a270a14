"""Nav2, a pilot with the shipped Nav2 files and a scripted model, and what the base really does."""

from __future__ import annotations

import json
import math
import sys
import time
import uuid
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import yaml
from action_msgs.msg import GoalStatus, GoalStatusArray
from ament_index_python import get_package_share_directory
from geometry_msgs.msg import Twist
from nav2_msgs.action import NavigateToPose
from nav_msgs.msg import Odometry
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from rclpy.qos import qos_profile_action_status_default
from std_srvs.srv import Trigger

from benchmarks.nav2 import room
from benchmarks.nav2.base import TRUTH
from benchmarks.nav2.stack import Nav2
from benchmarks.rig.child import Child, environment
from benchmarks.rig.requests import Requests
from benchmarks.rig.script import play_the_task
from robonix_pilot.action import RunTask
from robonix_pilot.client import Client
from robonix_pilot.executor.pose import Pose
from robonix_pilot.model.scripted import ScriptedServer
from robonix_pilot.msg import Status, Task
from robonix_pilot.settings.namespace import PILOT_ADDRESS_FILE

CAPABILITIES = Path(get_package_share_directory("robonix_pilot"), "config/nav2/capabilities.yaml")

DRIVE_TRIES = 20  # a controller that was frozen fails each path until its TF has caught up

_ACTIVE = (GoalStatus.STATUS_ACCEPTED, GoalStatus.STATUS_EXECUTING, GoalStatus.STATUS_CANCELING)


class Rig(Requests):
    """Every method blocks. Times are of time.monotonic()."""

    def __init__(
        self,
        folder: Path,
        exits: ExitStack,
        *,
        stock_timeouts: bool = False,
        server: type[ScriptedServer] = ScriptedServer,
    ) -> None:
        self.folder = folder
        self.pose = Pose(0, 0, 0, "odom")
        self.poses_heard = 0
        self.moved = self.commanded = self.zeroed = 0.0  # when each last happened
        self.top_speed = 0.0
        self.goals: dict[str, list[Any]] = {}  # by action
        self.goal_listed = 0.0  # when the navigator last listed a new goal
        self.status: Any = None
        self.nav2 = Nav2(folder, stock_timeouts=stock_timeouts)
        exits.callback(self.nav2.close)
        self.nav2.start()
        self.model = exits.enter_context(server(play_the_task))
        super().__init__("/", exits)
        self._listen()
        (folder / "places.yaml").write_text(yaml.safe_dump({"places": room.PLACES}))
        self.flags = ["--atlas=embedded", f"--places-file={folder}/places.yaml"]
        self.flags += [f"--state-dir={folder}/state", "--listen=127.0.0.1:0"]
        self.flags += [f"--vlm-upstream={self.model.url}", "--vlm-model=scripted"]
        self.start_pilot()
        exits.callback(lambda: self.pilot.close())

    def start_pilot(self, capabilities: Path = CAPABILITIES, *flags: str) -> None:
        command = [sys.executable, "-m", "robonix_pilot", "--ros=on", *self.flags]
        command += [f"--capabilities-file={capabilities}", *flags]
        self.pilot = Child(command, self.folder / "pilot.log", environment())
        self.pilot.wait_for_log("Ready:")
        self.status = None
        self.wait(lambda: self.status, "the pilot's status")
        self.stop()

    def send(self, *calls: tuple[str, dict[str, Any]]) -> Any:
        """Give a task that makes these calls. Returns the future of its result."""
        task = Task(text=json.dumps(calls), session_id=uuid.uuid4().hex)
        return self.begin(self.send_goal("pilot/run_task", RunTask, task=task).get_result_async)

    def do(self, name: str, /, **arguments: Any) -> Any:
        """Make one call, and return its record."""
        return self.answer(self.send((name, arguments))).result.calls[0]

    def client(self) -> Client:
        return Client((self.folder / "state" / PILOT_ADDRESS_FILE).read_text().strip())

    def set_battery(self, share: float) -> None:
        self.set_parameter("base", "battery", share)

    def set_parameter(self, node: str, name: str, value: object) -> None:
        parameter = Parameter(name, value=value).to_parameter_msg()
        self.call(f"{node}/set_parameters", SetParameters, parameters=[parameter])

    def far_away(self) -> dict[str, float]:
        return {"x": 3.5 if self.pose.x < 1.5 else -0.5, "y": 0.0}

    def drive(self, *calls: tuple[str, dict[str, Any]]) -> Any:
        """Like `send`, once the base has gone a little way. By default it is a long drive."""
        for _ in range(DRIVE_TRIES):
            start, task = self.pose, self.send(*calls or [("go_to_pose", self.far_away())])
            self._wait_for_drive(start, task)
            if not task.done():
                return task
        raise RuntimeError(f"the base does not drive: {task.result().result.message}")

    def _wait_for_drive(self, start: Pose, task: Any) -> None:
        self.wait(lambda: self.pose.distance_to(start) > 0.2 or task.done(), "the base to drive")

    def navigate(self, x: float, y: float) -> Any:
        """As another client. Returns the goal's handle."""
        pose = NavigateToPose.Goal().pose
        pose.header.frame_id, pose.pose.position.x, pose.pose.position.y = "map", x, y
        return self.send_goal("navigate_to_pose", NavigateToPose, pose=pose)

    def stop(self) -> Any:
        return self.call("pilot/stop", Trigger)

    def is_running(self, action: str) -> bool:
        return any(goal.status in _ACTIVE for goal in self.goals.get(action, ()))

    def metres_moved_from_now(self, poses: int = 30) -> float:
        """Watch the base for so many poses, of which it gives about 35 a second."""
        start, until = self.pose, self.poses_heard + poses
        self.wait(lambda: self.poses_heard >= until, "the base's pose")
        turned = abs(math.remainder(self.pose.yaw - start.yaw, math.tau))
        return self.pose.distance_to(start) + 0.2 * turned  # what the rim of the base has covered

    def _listen(self) -> None:
        subscribe, latched = self.node.create_subscription, qos_profile_action_status_default
        subscribe(Odometry, TRUTH, self._on_truth, 10)
        subscribe(Twist, "cmd_vel", self._on_command, 10)
        subscribe(Status, "pilot/status", lambda status: setattr(self, "status", status), 1)
        for action in ("navigate_to_pose", "follow_path", "spin"):
            topic = f"{action}/_action/status"
            subscribe(GoalStatusArray, topic, self._lister(action), latched)

    def _lister(self, action: str) -> Callable[[Any], None]:
        def take(message: Any) -> None:
            was_running, self.goals[action] = self.is_running(action), message.status_list
            if action == "navigate_to_pose" and self.is_running(action) and not was_running:
                self.goal_listed = time.monotonic()

        return take

    def _on_truth(self, odometry: Any) -> None:
        self.pose = Pose.of(odometry)
        self.poses_heard += 1
        if odometry.twist.twist != Twist():
            self.moved = time.monotonic()

    def _on_command(self, twist: Any) -> None:
        self.top_speed = max(self.top_speed, abs(twist.linear.x))
        if twist != Twist():
            self.commanded = time.monotonic()
        elif self.zeroed < self.commanded:
            self.zeroed = time.monotonic()
