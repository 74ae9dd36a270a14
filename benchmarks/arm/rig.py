"""The Panda, what its joints really do, and a pilot with a scripted model."""

from __future__ import annotations

import json
import sys
import time
import uuid
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from action_msgs.msg import GoalStatus, GoalStatusArray
from ament_index_python import get_package_share_path
from controller_manager_msgs.srv import ConfigureController, LoadController, SwitchController
from moveit_msgs.msg import PlanningSceneComponents
from moveit_msgs.srv import GetPlanningScene
from rclpy.qos import qos_profile_action_status_default
from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger

from benchmarks.arm.stack import ARM, CONTROLLERS, Panda, Setup
from benchmarks.rig.child import PATIENCE_S, Child, environment
from benchmarks.rig.requests import Requests
from benchmarks.rig.script import play_the_task
from robonix_pilot.action import RunTask
from robonix_pilot.model.scripted import ScriptedServer
from robonix_pilot.msg import Task

CONFIG = get_package_share_path("robonix_pilot") / "config" / "moveit"
FOLLOW = f"{ARM}/follow_joint_trajectory"

_ACTIVE = (GoalStatus.STATUS_ACCEPTED, GoalStatus.STATUS_EXECUTING, GoalStatus.STATUS_CANCELING)


class Rig(Requests):
    """Every method blocks. Times are of time.monotonic()."""

    def __init__(self, folder: Path, exits: ExitStack, setup: Setup) -> None:
        self.folder, self.namespace = folder, f"/arm{uuid.uuid4().hex[:8]}"
        super().__init__(self.namespace, exits)
        self.joints: dict[str, float] = {}
        self.states_heard = 0
        self.moved = 0.0  # when a joint last changed
        self.running: dict[str, bool] = {}  # whether it has a goal, by action
        self.goal_listed = 0.0  # when move_group last listed a new goal
        self._exits = exits
        self._listen()
        self.panda = Panda(folder, self.namespace, setup)
        exits.callback(self.panda.close)
        self.panda.start("robot_state_publisher")
        self.panda.start("controller_manager").wait_for_log("update rate is")
        for name in CONTROLLERS:
            assert self.call("controller_manager/load_controller", LoadController, name=name).ok
            configure = "controller_manager/configure_controller"
            assert self.call(configure, ConfigureController, name=name).ok
        self.switch(activate_controllers=CONTROLLERS)
        self.wait(lambda: self.joints, "the joint states")
        if setup.moveit:
            self.start_move_group()

    def start_move_group(self) -> None:
        self.panda.start("move_group").wait_for_log("MoveGroup context initialization complete")
        deadline, elbow = time.monotonic() + PATIENCE_S, "panda_joint4"
        while self._known_to_moveit().get(elbow) != self.joints[elbow]:
            if time.monotonic() > deadline:
                raise RuntimeError("move_group does not hear the joint states")
            self.radians_moved_from_now(states=10)

    def switch(self, **lists: Any) -> None:
        service, strict = "controller_manager/switch_controller", SwitchController.Request.STRICT
        assert self.call(service, SwitchController, strictness=strict, **lists).ok

    def start_pilot(self, capabilities: Path = CONFIG / "capabilities.yaml") -> None:
        model = self._exits.enter_context(ScriptedServer(play_the_task))
        command = [sys.executable, "-m", "robonix_pilot", "--ros=on", "--atlas=embedded"]
        command += [f"--capabilities-file={capabilities}", f"--state-dir={self.folder}/pilot"]
        command += ["--listen=127.0.0.1:0", f"--vlm-upstream={model.url}", "--vlm-model=scripted"]
        command += ["--ros-args", "-r", f"__ns:={self.namespace}"]
        self.pilot = Child(command, self.folder / "pilot.log", environment())
        self._exits.callback(self.pilot.close)
        self.pilot.wait_for_log("Ready:")
        self.stop()

    def send(self, *calls: tuple[str, dict[str, Any]]) -> Any:
        """Give a task that makes these calls. Returns the future of its result."""
        task = Task(text=json.dumps(calls), session_id=uuid.uuid4().hex)
        return self.begin(self.send_goal("pilot/run_task", RunTask, task=task).get_result_async)

    def stop(self) -> Any:
        return self.call("pilot/stop", Trigger)

    def wait_for_motion(self, radians: float = 0.02) -> None:
        start = self.joints
        self.wait(lambda: self._moved_from(start) > radians, "the arm to move")

    def radians_moved_from_now(self, states: int = 100) -> float:
        """Watch the joints for so many states, of which there are 100 a second."""
        start, until = self.joints, self.states_heard + states
        self.wait(lambda: self.states_heard >= until, "the joint states")
        return self._moved_from(start)

    def _known_to_moveit(self) -> dict[str, float]:
        wanted = PlanningSceneComponents(components=PlanningSceneComponents.ROBOT_STATE)
        scene = self.call("get_planning_scene", GetPlanningScene, components=wanted).scene
        state = scene.robot_state.joint_state
        return dict(zip(state.name, state.position, strict=True))

    def _moved_from(self, start: dict[str, float]) -> float:
        return max(abs(self.joints[name] - position) for name, position in start.items())

    def _listen(self) -> None:
        subscribe, latched = self.node.create_subscription, qos_profile_action_status_default
        subscribe(JointState, "joint_states", self._on_joints, 10)
        for action in ("move_action", FOLLOW):
            topic = f"{action}/_action/status"
            subscribe(GoalStatusArray, topic, lambda m, a=action: self._on_goals(a, m), latched)

    def _on_goals(self, action: str, message: Any) -> None:
        running = any(goal.status in _ACTIVE for goal in message.status_list)
        if action == "move_action" and running and not self.running.get(action):
            self.goal_listed = time.monotonic()
        self.running[action] = running

    def _on_joints(self, message: Any) -> None:
        joints = dict(zip(message.name, message.position, strict=True))
        if joints != self.joints:
            self.joints, self.moved = joints, time.monotonic()
        self.states_heard += 1
