"""The topics and services through which the pilot is told what to do."""

from __future__ import annotations

import asyncio
import logging
import threading
import time
import uuid
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from std_msgs.msg import String
from std_srvs.srv import Trigger

from robonix_pilot.core.commands import Lift
from robonix_pilot.core.pilot import Pilot
from robonix_pilot.core.tasks import Delivery, Source, StopReport, Task
from robonix_pilot.core.text import sanitize
from robonix_pilot.core.user_files import ReloadError
from robonix_pilot.msg import Task as TaskMessage
from robonix_pilot.ros.node import convert
from robonix_pilot.ros.node.abort_topic import AbortTopic
from robonix_pilot.ros.node.stamped import StampedService, StampedSubscription
from robonix_pilot.ros.support.spinner import Spinner
from robonix_pilot.srv import Approve

log = logging.getLogger(__name__)

STAND_BACK_S = 0.003  # the loop needs several passes to send a cancel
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
        self._listen(node, TaskMessage, "~/task", partial(convert.to_task, limits=pilot.limits))
        self._listen(node, String, "~/text", lambda said: Task(said.data))
        self._listen(node, String, "~/voice", lambda said: Task(said.data, source=Source.AUDIO))
        AbortTopic(node, self._on_abort)
        StampedService(node, Trigger, "~/stop", self._on_stop)
        for lift in Lift:
            StampedService(
                node, Trigger, f"~/{lift.value}", spinner.serve(partial(self._lift, lift))
            )
        node.create_service(
            Trigger,
            "~/reload",
            spinner.serve(self._reload),
            callback_group=ReentrantCallbackGroup(),
        )
        node.create_service(
            Approve,
            "~/approve",
            spinner.serve(self._approve),
            callback_group=ReentrantCallbackGroup(),
        )

    def _listen(self, node: Node, kind: type, topic: str, read: Callable[[Any], Task]) -> None:
        def submit(message: object, delivery: Delivery, counted: bool) -> None:
            try:
                if self.open:
                    self._pilot.submit(replace(read(message), delivery=delivery), channel=topic)
            finally:
                if counted:
                    self._room.release()

        def on_message(message: object, delivery: Delivery) -> None:
            counted = self._room.acquire(timeout=MAX_WAIT_FOR_LOOP_S)
            self._spinner.to_loop(submit, message, delivery, counted)

        StampedSubscription(node, kind, topic, on_message)

    # On the spin thread.

    def _on_abort(self, target: str, delivery: Delivery) -> None:
        self._spinner.to_loop(self._abort, target, delivery)
        # rclpy's way back to its wait would keep the interpreter from the loop, and so the cancel.
        time.sleep(STAND_BACK_S)

    async def _on_stop(self, _: Trigger.Request, delivery: Delivery) -> Trigger.Response:
        stopping: list[asyncio.Future[StopReport]] = []
        self._spinner.to_loop(lambda: stopping.append(self._abort("", delivery)))

        async def confirmation() -> StopReport:
            return await stopping[0]

        report = await self._spinner.serve(confirmation)()
        return Trigger.Response(success=report.confirmed, message=report.message)

    # On the loop.

    def _abort(self, target: str, delivery: Delivery) -> asyncio.Future[StopReport]:
        report = self._pilot.abort(target, delivery=delivery)
        report.add_done_callback(partial(_log_stop, target))
        return report

    async def _lift(self, lift: Lift, _: Trigger.Request, delivery: Delivery) -> Trigger.Response:
        """As a task, so that a stop which was sent after the request wins."""
        if not self.open:
            return Trigger.Response(success=False, message="the pilot is shutting down")
        task = Task(
            task_id=f"{lift.value}-{uuid.uuid4().hex[:16]}", command=lift, delivery=delivery
        )
        result = await self._pilot.submit(task)
        return Trigger.Response(success=result.succeeded, message=result.message)

    async def _reload(self, _: Trigger.Request, _response: object) -> Trigger.Response:
        if not self.open:
            return Trigger.Response(success=False, message="the pilot is shutting down")
        try:
            return Trigger.Response(success=True, message=sanitize(await self._pilot.reload()))
        except ReloadError as error:
            return Trigger.Response(success=False, message=sanitize(str(error)))

    async def _approve(
        self, request: Approve.Request, response: Approve.Response
    ) -> Approve.Response:
        """A late one is harmless: a stop ends the call, and no later call has its id."""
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
