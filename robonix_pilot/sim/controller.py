"""The `follow_path` action server, which drives the base as Nav2's controller does."""

from __future__ import annotations

import math
import time
from typing import Any

from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node

from robonix_pilot.action import SimNavigate
from robonix_pilot.sim.goal import RunningGoal
from robonix_pilot.sim.world import GoalEvent, SimulatedWorld

ACTION = "follow_path"

_STEP_S = 0.05
_LATE_BY_S = 0.6  # long enough for a base at rest to pass for a stopped one


class _Stallable(ReentrantCallbackGroup):  # type: ignore[misc]
    """While it is stalled its server reads no request, like a process that gets no CPU."""

    stalled_until = 0.0

    def can_execute(self, entity: Any) -> bool:
        return time.monotonic() >= self.stalled_until


class Controller:
    def __init__(self, node: Node, world: SimulatedWorld, speed: float) -> None:
        self._node, self._world, self._speed = node, world, speed
        self._goal: RunningGoal | None = None
        self._stepped = 0.0
        self._timer = node.create_timer(_STEP_S, self._step)
        self._timer.cancel()
        self._group = _Stallable()
        self._server = ActionServer(
            node,
            SimNavigate,
            ACTION,
            handle_accepted_callback=self._start,
            cancel_callback=self._cancel,
            callback_group=self._group,
            execute_callback=lambda goal: SimNavigate.Result(),  # each goal brings its own
        )

    def stall(self) -> None:
        self._group.stalled_until = math.inf

    def resume_soon(self) -> None:
        """The sensors' timer wakes the executor, which then finds the requests."""
        self._group.stalled_until = min(self._group.stalled_until, time.monotonic() + _LATE_BY_S)

    def halt(self, event: str, cause: str) -> None:
        if self._goal is not None:
            self._finish(self._world.halt(event, cause))

    def _start(self, handle: Any) -> None:
        self.halt("preempted", "Preempted by a new goal.")
        self._goal = RunningGoal(self._node, handle)
        outcome = self._world.navigate(handle.request.room)
        if outcome.event == "started":
            self._stepped = time.monotonic()
            self._timer.reset()
        else:
            self._finish(outcome)

    def _cancel(self, handle: Any) -> Any:
        if self._goal is None or self._goal.handle is not handle:
            return CancelResponse.REJECT
        self.halt("cancelled", "Cancelled.")
        return CancelResponse.ACCEPT

    def _step(self) -> None:
        before, self._stepped = self._stepped, time.monotonic()
        elapsed = self._stepped - before
        if self._goal is None:
            self._world.brake(elapsed * max(self._speed, 1))
            if not self._world.moving:
                self._timer.cancel()
        elif outcome := self._world.advance(elapsed * self._speed):
            self._finish(outcome)
        else:
            left = round(float(self._world.distance_remaining), 1)
            feedback = SimNavigate.Feedback(distance_remaining=left, current_room=self._world.room)
            self._goal.handle.publish_feedback(feedback)

    def _finish(self, outcome: GoalEvent) -> None:
        assert self._goal is not None
        self._goal.end(outcome)
        self._goal = None
