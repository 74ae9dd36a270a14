"""The `navigate` action server, which behaves as Nav2's does."""

from __future__ import annotations

import time
from dataclasses import dataclass
from typing import Any

from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.task import Future

from robonix_pilot.action import SimNavigate
from robonix_pilot.sim.world import Outcome, World

_STEP_S = 0.05


@dataclass(frozen=True)
class _Drive:
    goal: Any
    ended: Future


class Navigation:
    def __init__(self, node: Node, world: World, speed: float) -> None:
        self._node, self._world, self._speed = node, world, speed
        self._drive: _Drive | None = None
        self._stepped = 0.0
        self._timer = node.create_timer(_STEP_S, self._step)
        self._timer.cancel()
        self._server = ActionServer(
            node,
            SimNavigate,
            "navigate",
            handle_accepted_callback=self._start,
            cancel_callback=self._cancel,
            callback_group=ReentrantCallbackGroup(),
            # Required, but each goal brings its own.
            execute_callback=lambda goal: SimNavigate.Result(),
        )

    def halt(self, event: str, cause: str) -> None:
        if self._drive is not None:
            self._finish(self._world.halt(event, cause))

    def _start(self, goal: Any) -> None:
        self.halt("preempted", "Preempted by a new goal.")
        ended = Future(executor=self._node.executor)

        async def report(_: Any) -> Any:
            outcome = await ended
            {"succeeded": goal.succeed, "cancelled": goal.canceled}.get(outcome.event, goal.abort)()
            return SimNavigate.Result(message=outcome.message)

        self._drive = _Drive(goal, ended)
        goal.execute(report)
        outcome = self._world.navigate(goal.request.room)
        if outcome.event == "started":
            self._stepped = time.monotonic()
            self._timer.reset()
        else:
            self._finish(outcome)

    def _cancel(self, goal: Any) -> Any:
        if self._drive is None or self._drive.goal is not goal:
            return CancelResponse.REJECT
        self.halt("cancelled", "Cancelled.")
        return CancelResponse.ACCEPT

    def _step(self) -> None:
        if self._drive is None:
            return
        before, self._stepped = self._stepped, time.monotonic()
        if outcome := self._world.advance((self._stepped - before) * self._speed):
            self._finish(outcome)
            return
        self._drive.goal.publish_feedback(
            SimNavigate.Feedback(
                distance_remaining=round(float(self._world.distance_remaining), 1),
                current_room=self._world.room,
            )
        )

    def _finish(self, outcome: Outcome) -> None:
        assert self._drive is not None
        self._timer.cancel()
        self._drive.ended.set_result(outcome)
        self._drive = None
        # Older executors look at a waiting coroutine again only when something wakes them.
        self._node.executor.wake()
