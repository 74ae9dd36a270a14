"""A goal that one of the simulator's action servers has accepted."""

from __future__ import annotations

from typing import Any

from rclpy.node import Node
from rclpy.task import Future

from robonix_pilot.action import SimNavigate
from robonix_pilot.sim.world import GoalEvent


class RunningGoal:
    def __init__(self, node: Node, handle: Any) -> None:
        self.handle = handle
        self._node = node
        self._ended = Future(executor=node.executor)
        handle.execute(self._report)

    def end(self, outcome: GoalEvent) -> None:
        self._ended.set_result(outcome)
        # Older executors look at a waiting coroutine again only when something wakes them.
        self._node.executor.wake()

    async def _report(self, handle: Any) -> Any:
        outcome = await self._ended
        endings = {"succeeded": handle.succeed, "cancelled": handle.canceled}
        endings.get(outcome.event, handle.abort)()
        return SimNavigate.Result(message=outcome.message)
