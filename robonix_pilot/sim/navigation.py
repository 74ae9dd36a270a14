"""The `navigate` action server. As Nav2's navigator does, it has a controller do the driving."""

from __future__ import annotations

from typing import Any

from action_msgs.msg import GoalStatus
from rclpy.action import ActionClient, ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node

from robonix_pilot.action import SimNavigate
from robonix_pilot.sim.controller import ACTION, Controller
from robonix_pilot.sim.goal import RunningGoal
from robonix_pilot.sim.world import GoalEvent, SimulatedWorld

_EVENTS = {GoalStatus.STATUS_SUCCEEDED: "succeeded"}


class Navigation:
    def __init__(self, node: Node, world: SimulatedWorld, speed: float) -> None:
        self._node, self._world = node, world
        self.controller = Controller(node, world, speed)
        self._goal: RunningGoal | None = None
        self._path: Any = None  # the controller's goal, once it has acknowledged it
        self._cancelling = False
        group = ReentrantCallbackGroup()
        self._client = ActionClient(node, SimNavigate, ACTION, callback_group=group)
        self._server = ActionServer(
            node,
            SimNavigate,
            "navigate",
            handle_accepted_callback=self._start,
            cancel_callback=self._cancel,
            callback_group=group,
            execute_callback=lambda goal: SimNavigate.Result(),  # each goal brings its own
        )

    def _start(self, handle: Any) -> None:
        self._end(self._goal, GoalEvent("preempted", "Preempted by a new goal."))
        goal = self._goal = RunningGoal(self._node, handle)
        self._path, self._cancelling = None, False
        if self._world.fault == "late_controller":
            self.controller.stall()
        sent = self._client.send_goal_async(
            handle.request, lambda message: self._on_feedback(goal, message.feedback)
        )
        sent.add_done_callback(lambda _: self._on_acknowledged(goal, sent.result()))

    def _cancel(self, handle: Any) -> Any:
        if self._goal is None or self._goal.handle is not handle:
            return CancelResponse.REJECT
        self._cancelling = True
        if self._path is not None:
            self._path.cancel_goal_async()
        elif self._world.fault == "late_controller":
            # Nav2 cannot cancel a path that the controller has not acknowledged, and leaves it.
            self._end(self._goal, GoalEvent("cancelled", "Cancelled."))
            self.controller.resume_soon()
        return CancelResponse.ACCEPT

    def _on_acknowledged(self, goal: RunningGoal, path: Any) -> None:
        if goal is not self._goal:
            return
        self._path = path
        ended = path.get_result_async()
        ended.add_done_callback(lambda _: self._on_result(goal, ended.result()))
        if self._cancelling:
            path.cancel_goal_async()

    def _on_feedback(self, goal: RunningGoal, feedback: Any) -> None:
        if goal is self._goal and self._world.fault == "navigator_gives_up":
            self._end(goal, GoalEvent("failed", "The controller did not acknowledge a new path."))
        elif goal is self._goal:
            goal.handle.publish_feedback(feedback)

    def _on_result(self, goal: RunningGoal, answer: Any) -> None:
        event = _EVENTS.get(answer.status, "cancelled" if self._cancelling else "failed")
        self._end(goal, GoalEvent(event, answer.result.message))

    def _end(self, goal: RunningGoal | None, outcome: GoalEvent) -> None:
        if goal is not None and goal is self._goal:
            self._goal = None
            goal.end(outcome)
