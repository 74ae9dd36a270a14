"""`~/run_task`: one task as a ROS action."""

from __future__ import annotations

import asyncio
import dataclasses
import time

from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.node import Node

from robonix_pilot.action import RunTask
from robonix_pilot.core.pilot import Pilot
from robonix_pilot.core.tasks import DEFAULT_SESSION, Delivery, ErrorCode, State, Task, TaskResult
from robonix_pilot.ros.node import convert, qos
from robonix_pilot.ros.node.events import EventRelay
from robonix_pilot.ros.node.goal_stamps import GoalStamps
from robonix_pilot.ros.node.outbox import Outbox
from robonix_pilot.ros.support.spinner import Spinner

# Each change of any goal publishes every goal that is kept, so results are not kept for long.
RESULT_KEPT_S = 30
RESULT_REQUEST_S = 2.0  # for a busy client to ask for the result of a goal that was just accepted
CLOSE_DEADLINE_S = 10.0


class RunTaskServer:
    """A rejected goal cannot say why, so until shutdown a refusal is an aborted goal."""

    def __init__(self, node: Node, spinner: Spinner, pilot: Pilot, outbox: Outbox) -> None:
        self._spinner = spinner
        self._pilot = pilot
        self._closing = False
        self._last_accepted = 0.0
        self._outbox = outbox
        self._running: dict[str, tuple[Task, asyncio.Future[TaskResult]]] = {}  # by goal id
        self._server = ActionServer(
            node,
            RunTask,
            "~/run_task",
            self._execute,
            callback_group=MutuallyExclusiveCallbackGroup(),
            goal_callback=self._on_goal,
            handle_accepted_callback=self._on_accepted,
            cancel_callback=self._on_cancel,
            goal_service_qos_profile=qos.COMMANDS,
            cancel_service_qos_profile=qos.COMMANDS,
            result_service_qos_profile=qos.EVENTS,
            feedback_pub_qos_profile=qos.EVENTS,
            result_timeout=RESULT_KEPT_S,
        )
        self._stamps = GoalStamps(node, RunTask, "~/run_task")

    async def close(self) -> None:
        """Take no more goals, and see that each accepted one gets its result."""
        self._closing = True
        await self._spinner.poll()
        await self._spinner.served(CLOSE_DEADLINE_S)
        await asyncio.sleep(self._last_accepted + RESULT_REQUEST_S - time.monotonic())

    # On the spin thread.

    def _on_goal(self, _: RunTask.Goal) -> GoalResponse:
        if self._closing:
            return GoalResponse.REJECT
        self._last_accepted = time.monotonic()
        return GoalResponse.ACCEPT

    def _on_accepted(self, goal: ServerGoalHandle) -> None:
        delivery = self._stamps.take(bytes(goal.goal_id.uuid))
        self._spinner.to_loop(self._submit, goal, delivery)  # before its cancel, and `_result`
        goal.execute()

    def _on_cancel(self, goal: ServerGoalHandle) -> CancelResponse:
        self._spinner.to_loop(self._abort, goal)
        return CancelResponse.ACCEPT

    async def _execute(self, goal: ServerGoalHandle) -> RunTask.Result:
        result = await self._spinner.serve(self._result)(goal)
        if result.succeeded:
            goal.succeed()
        elif goal.is_cancel_requested and result.state is State.STOPPED:
            goal.canceled()
        else:
            goal.abort()
        return RunTask.Result(
            state=convert.state(result.state),
            error_code=convert.error_code(result.error),
            message=result.message,
            final_text=result.final_text,
            calls=convert.calls(result.calls),
        )

    # On the loop.

    def _submit(self, goal: ServerGoalHandle, delivery: Delivery) -> None:
        task = convert.to_task(goal.request.task, self._pilot.limits)
        # With an id, the same text twice is two tasks, and a cancel has something to name.
        task = dataclasses.replace(task, task_id=task.task_id or _id_of(goal), delivery=delivery)
        feedback = EventRelay(lambda event: goal.publish_feedback(RunTask.Feedback(event=event)))
        result = self._pilot.submit(task, self._outbox.deferring(feedback))
        self._running[_id_of(goal)] = (task, result)

    def _abort(self, goal: ServerGoalHandle) -> None:
        if running := self._running.get(_id_of(goal)):
            task, result = running
            if not result.done():
                self._pilot.abort(task.task_id, session_id=task.session_id or DEFAULT_SESSION)

    async def _result(self, goal: ServerGoalHandle) -> TaskResult:
        task, result = self._running[_id_of(goal)]
        await asyncio.wait([result])
        del self._running[_id_of(goal)]
        await self._outbox.flushed()  # the feedback goes first
        if result.cancelled():
            reason = "the pilot shut down; the task waits for an operator after its restart"
            return TaskResult(
                task.task_id, task.session_id, State.FAILED, ErrorCode.INTERRUPTED, reason
            )
        return result.result()


def _id_of(goal: ServerGoalHandle) -> str:
    return bytes(goal.goal_id.uuid).hex()
