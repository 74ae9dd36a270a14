"""`~/run_task`: one task as a ROS action."""

from __future__ import annotations

import asyncio
import dataclasses

from rclpy.action import ActionServer, CancelResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.node import Node

from robonix_pilot.action import RunTask
from robonix_pilot.bridge.spinner import Spinner
from robonix_pilot.core.tasks import ErrorCode, State, Task, TaskResult
from robonix_pilot.core.text import sanitize
from robonix_pilot.ros import convert, qos
from robonix_pilot.ros.events import EventRelay
from robonix_pilot.ros.inbox import Inbox
from robonix_pilot.ros.outbox import Outbox

# Each change of any goal publishes every goal that is kept, so results are not kept for long.
RESULT_KEPT_S = 30


class RunTaskServer:
    """Accepts every goal, because a rejected goal cannot say why: a refusal is an aborted one."""

    def __init__(self, node: Node, spinner: Spinner, inbox: Inbox, outbox: Outbox) -> None:
        self._spinner = spinner
        self._inbox = inbox
        self._outbox = outbox
        self._running: dict[str, tuple[Task, asyncio.Future[TaskResult]]] = {}  # by goal id
        self._server = ActionServer(
            node,
            RunTask,
            "~/run_task",
            self._execute,
            callback_group=MutuallyExclusiveCallbackGroup(),
            handle_accepted_callback=self._on_accepted,
            cancel_callback=self._on_cancel,
            goal_service_qos_profile=qos.COMMANDS,
            cancel_service_qos_profile=qos.COMMANDS,
            result_service_qos_profile=qos.EVENTS,
            feedback_pub_qos_profile=qos.EVENTS,
            result_timeout=RESULT_KEPT_S,
        )

    # On the spin thread.

    async def _on_accepted(self, goal: ServerGoalHandle) -> None:
        # The server reads nothing until this returns. So a cancel finds the task submitted, and a
        # flood of goals waits in the middleware.
        self._spinner.to_loop(self._submit, goal)  # in order with any abort
        await self._spinner.serve(asyncio.sleep)(0)  # until the loop has run it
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
            message=sanitize(result.message),
            final_text=sanitize(result.final_text),
            calls=convert.calls(result.calls),
        )

    # On the loop.

    def _submit(self, goal: ServerGoalHandle) -> None:
        task = convert.to_task(goal.request.task)
        # With an id, the same text twice is two tasks, and a cancel has something to name.
        task = dataclasses.replace(task, task_id=task.task_id or _id_of(goal))
        feedback = EventRelay(lambda event: goal.publish_feedback(RunTask.Feedback(event=event)))
        result = self._inbox.put(task, self._outbox.deferring(feedback))
        self._running[_id_of(goal)] = (task, result)

    def _abort(self, goal: ServerGoalHandle) -> None:
        if running := self._running.get(_id_of(goal)):
            task, result = running
            if not result.done():
                self._inbox.abort(task.task_id, task.session_id)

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
