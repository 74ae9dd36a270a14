"""The topics and services through which the pilot is told what to do."""

from __future__ import annotations

import asyncio
import logging
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from std_msgs.msg import String
from std_srvs.srv import Trigger

from robonix_pilot.bridge.spinner import Spinner
from robonix_pilot.core.pilot import Pilot
from robonix_pilot.core.tasks import Source, StopReport, Task
from robonix_pilot.msg import Task as TaskMessage
from robonix_pilot.ros import convert, qos
from robonix_pilot.srv import Approve

log = logging.getLogger(__name__)

STAND_BACK_S = 0.001
# Of tasks that the loop has not yet taken. Without a limit, a flood that is read faster than it is
# refused would pile up in front of every stop.
MAX_HANDED_OVER = 2
MAX_WAIT_FOR_LOOP_S = 0.05  # the loop may itself be waiting for this thread to end


class Commands:
    """Each callback only hands its message to the loop, where the pilot puts them in order."""

    def __init__(self, node: Node, spinner: Spinner, pilot: Pilot) -> None:
        self.open = True  # false once the pilot's journal is about to close
        self._spinner = spinner
        self._pilot = pilot
        self._room = threading.Semaphore(MAX_HANDED_OVER)
        pilot.add_route(spinner.poll)
        self._listen(node, TaskMessage, "~/task", convert.to_task)
        self._listen(node, String, "~/text", lambda said: Task(said.data))
        self._listen(node, String, "~/voice", lambda said: Task(said.data, source=Source.AUDIO))

        group = ReentrantCallbackGroup()
        node.create_subscription(
            String, "~/abort", self._on_abort, qos.COMMANDS, callback_group=group
        )
        for kind, name, callback in (
            (Trigger, "~/stop", self._on_stop),
            (Trigger, "~/clear_stop", spinner.serve(self._clear_stop)),
            (Trigger, "~/resume_triggers", spinner.serve(self._resume_triggers)),
            (Approve, "~/approve", spinner.serve(self._approve)),
        ):
            node.create_service(kind, name, callback, callback_group=group)

    def _listen(self, node: Node, kind: type, topic: str, read: Callable[[Any], Task]) -> None:
        def submit(message: object, counted: bool) -> None:
            try:
                if self.open:
                    self._pilot.submit(read(message), channel=topic)
            finally:
                if counted:
                    self._room.release()

        def on_message(message: object) -> None:
            self._spinner.to_loop(submit, message, self._room.acquire(timeout=MAX_WAIT_FOR_LOOP_S))

        node.create_subscription(kind, topic, on_message, qos.COMMANDS)

    # On the spin thread.

    def _on_abort(self, message: String) -> None:
        self._spinner.to_loop(self._abort, message.data.strip())
        # rclpy's way back to its wait would keep the interpreter from the loop, and so the cancel.
        time.sleep(STAND_BACK_S)

    async def _on_stop(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        stopping: list[asyncio.Future[StopReport]] = []
        self._spinner.to_loop(lambda: stopping.append(self._abort("")))

        async def confirmation() -> StopReport:
            return await stopping[0]

        report = await self._spinner.serve(confirmation)()
        response.success, response.message = report.confirmed, report.message
        return response

    # On the loop.

    def _abort(self, target: str) -> asyncio.Future[StopReport]:
        report = self._pilot.abort(target)
        report.add_done_callback(partial(_log_stop, target))
        return report

    async def _clear_stop(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        response.success, response.message = True, self._pilot.clear_stop()
        log.info("clear_stop: %s", response.message)
        return response

    async def _resume_triggers(
        self, _: Trigger.Request, response: Trigger.Response
    ) -> Trigger.Response:
        response.success, response.message = True, self._pilot.resume_triggers()
        log.info("resume_triggers: %s", response.message)
        return response

    async def _approve(
        self, request: Approve.Request, response: Approve.Response
    ) -> Approve.Response:
        call_id = request.call_id
        response.success = self._pilot.approve(call_id, allow=request.allow, reason=request.reason)
        if response.success:
            response.message = f"{'allowed' if request.allow else 'refused'} call {call_id}"
        else:
            response.message = f"no call with the id {call_id[:80]!r} waits for approval"
        log.info("approve: %s", response.message)
        return response


def _log_stop(target: str, stopped: asyncio.Future[StopReport]) -> None:
    if not stopped.cancelled():
        report = stopped.result()
        level = logging.INFO if report.confirmed else logging.ERROR
        log.log(level, "Abort of %s: %s", repr(target[:80]) if target else "all", report.message)
