"""One goal of a ROS action, followed from before it is sent until it is seen to end."""

from __future__ import annotations

import asyncio
import time
from typing import Any

from action_msgs.msg import GoalStatus

from robonix_pilot.core.calls import CallResult, CallState
from robonix_pilot.core.capability import JsonObject
from robonix_pilot.core.waits import Flag, first_of
from robonix_pilot.executor.call import PROGRESS_PERIOD_S
from robonix_pilot.executor.driver import Operation, Report
from robonix_pilot.executor.drivers.action.arms import Grip, Joints, missed_joints, why_aborted
from robonix_pilot.executor.drivers.action.client import ActionClient
from robonix_pilot.executor.drivers.action.monitor import ENDED
from robonix_pilot.executor.drivers.action.nav2 import missed_waypoints
from robonix_pilot.executor.messages.reply import ReplyReader
from robonix_pilot.executor.messages.view import MessageSelection
from robonix_pilot.executor.outcomes import NOT_SENT, failed, forgotten
from robonix_pilot.executor.places import Places
from robonix_pilot.executor.ros.link import discovered

ACCEPT_TIMEOUT_S = 10.0
LOOK_PERIOD_S = 0.25
ASK_AGAIN_S = 1.0
RIVAL_WAIT_S = 0.25  # an abort can overtake the status that lists the goal that caused it


class Goal(Operation):
    notes_first = True

    def __init__(
        self,
        client: ActionClient,
        message: Any,
        arguments: JsonObject,
        feedback: MessageSelection,
        replies: ReplyReader,
        places: Places,
        grip: Grip | None = None,
    ) -> None:
        self.action = client.name
        self.message = message  # None if an earlier process sent it
        self._client = client
        self._monitor = client.monitor
        self._places = places
        self._grip = grip
        self._reply: Any = None
        self._arguments = arguments
        self._show_feedback = feedback.brief
        self._replies = replies
        self._server = str(client)
        self.id = client.new_goal_id()
        self._send_cancel = self._monitor.canceller(self.id)
        self._sent_to: frozenset[str] = frozenset()  # empty until the goal has been sent
        self._servers: frozenset[str] = frozenset()  # at the last look
        self._asked = time.monotonic()
        self._accepted = False
        self._halted = Flag()
        self._acceptance: asyncio.Future[Any] | None = None
        self._cancelling: asyncio.Future[Any] | None = None
        self._result: asyncio.Future[Any] | None = None
        self._next_feedback = 0.0

    def resume(self, note: JsonObject) -> None:
        """Take over a goal that an earlier process sent."""
        self.id = bytes.fromhex(note["goal"])
        self._send_cancel = self._monitor.canceller(self.id)
        self._sent_to = frozenset(note["servers"])
        self._accepted = note["accepted"]

    def halt(self) -> None:
        self._halted.set()
        if self._sent_to:
            self._cancel()

    async def run(self, report: Report) -> CallResult:
        if not self._sent_to:
            if not await discovered(self._find_servers, self._halted):
                return NOT_SENT if self._halted else failed(await self._client.why_absent())
            self._sent_to = self._servers
            self._note(report)
            self._acceptance = self._client.send(self.id, self.message)
        self._client.listeners[self.id] = lambda data: self._on_feedback(data, report)
        try:
            return await self._follow(report)
        finally:
            del self._client.listeners[self.id]
            for request in (self._acceptance, self._cancelling, self._result):
                if request is not None:
                    request.cancel()

    def checked(self, success: CallResult, joints: Joints, tolerance: float) -> CallResult:
        """What becomes of its success, now that the joints have come to rest."""
        if self._grip and self.message:
            return self._grip.judge(self.message, success, joints)
        miss = missed_joints(self.message, self._reply, joints, tolerance)
        return failed(f"the server reported success, but {miss}") if miss else success

    def _find_servers(self) -> bool:
        self._servers = self._client.servers()
        return bool(self._servers)

    async def _follow(self, report: Report) -> CallResult:
        """Act on each answer as it comes, and look for trouble at a slow beat."""
        began = looked = time.monotonic()
        while True:
            requests = [one for one in (self._acceptance, self._result) if one is not None]
            await first_of(*requests, self._monitor.status_arrived.future, timeout=LOOK_PERIOD_S)
            if self._acceptance is not None and self._acceptance.done():
                if not self._acceptance.result().accepted:
                    inactive = await self._client.why_inactive()
                    return failed(f"{self._server} rejected the goal", inactive)
                self._acceptance = None
                self._on_accepted(report)
            if self._result is not None and self._result.done():
                answer, self._result = self._result.result(), None
                if answer.status in ENDED:
                    return await self._ending(answer.status, answer.result)
                if self._is_gone(time.monotonic() - began):
                    return forgotten(self._server)
                if self._accepted:
                    report.outcome_unknown(
                        f"{self._server} does not know the goal; it may have restarted"
                    )
            if time.monotonic() - looked >= LOOK_PERIOD_S:
                looked = time.monotonic()
                self._look(report, looked - began)

    def _look(self, report: Report, followed_s: float) -> None:
        """Notice a server that is silent, gone or new, and repeat what it may not have heard."""
        status = self._monitor.status_of(self.id)
        if status != GoalStatus.STATUS_UNKNOWN:
            self._on_accepted(report)  # the answer that says so can get lost
        elif not self._accepted and followed_s > ACCEPT_TIMEOUT_S:
            report.outcome_unknown(f"{self._server} has not answered in {ACCEPT_TIMEOUT_S:g} s")
        before, self._servers = self._servers, self._client.servers()
        if not self._servers:
            if before:
                report.outcome_unknown(f"{self._server} has disappeared")
            return
        changed = self._servers != before
        if not changed and time.monotonic() - self._asked < ASK_AGAIN_S:
            return
        self._asked = time.monotonic()
        if self._halted:
            if status == GoalStatus.STATUS_EXECUTING and _refused(self._cancelling):
                report.outcome_unknown(f"{self._server} refuses to cancel the goal")
            self._cancel()
        # A server keeps each request for a running goal's result, so do not ask without cause.
        unasked = self._result is None and (self._accepted or self._halted)
        if changed or unasked or status in ENDED or (self._halted and not status):
            self._ask_for_result()

    def _on_accepted(self, report: Report) -> None:
        if self._accepted:
            return
        self._accepted = True
        if self._halted:
            self._cancel()  # an earlier cancel named a goal that the server did not have yet
        self._ask_for_result()
        self._note(report)

    def _is_gone(self, followed_s: float) -> bool:
        """Whether the answer "no such goal" proves that no server is working on it."""
        servers = self._client.servers()
        if len(servers) != 1:  # one of several may answer for a goal that another is running
            return False
        if self._accepted or servers.isdisjoint(self._sent_to):
            return True
        # The goal may still be in the server's queue. After a crash no acceptance can reach us,
        # so the server gets as long as it would have had to accept.
        return self.message is None and followed_s > ACCEPT_TIMEOUT_S

    def _cancel(self) -> None:
        earlier, self._cancelling = self._cancelling, self._send_cancel()
        if earlier is not None:
            earlier.cancel()

    def _ask_for_result(self) -> None:
        earlier, self._result = self._result, self._client.result(self.id)
        if earlier is not None:
            earlier.cancel()

    def _note(self, report: Report) -> None:
        where = {"action": self._client.name, "servers": sorted(self._sent_to)}
        report.save_state({**where, "goal": self.id.hex(), "accepted": self._accepted})

    def _on_feedback(self, serialised: bytes, report: Report) -> None:
        if time.monotonic() >= self._next_feedback:
            report.progress(self._show_feedback(self._client.feedback(serialised)))
            self._next_feedback = time.monotonic() + PROGRESS_PERIOD_S

    async def _ending(self, status: int, result: Any) -> CallResult:
        missed = missed_waypoints(self.message, result, self._places)
        self._reply = result
        stalled = status == GoalStatus.STATUS_ABORTED and self._grip and result.stalled
        if status == GoalStatus.STATUS_SUCCEEDED or stalled:
            return self._replies.read(result, self._arguments, missed)
        if self._halted:
            return CallResult(CallState.CANCELLED, "the goal was cancelled")
        if status == GoalStatus.STATUS_CANCELED:
            return CallResult(CallState.CANCELLED, "another client cancelled it", preempted=True)
        deadline = time.monotonic() + RIVAL_WAIT_S
        while not self._client.has_rival(self.id):
            if self._halted or (left := deadline - time.monotonic()) <= 0:
                return self._replies.failure(result, why_aborted(result), missed)
            await first_of(self._monitor.status_arrived.future, self._halted.future, timeout=left)
        return CallResult(CallState.CANCELLED, "another client's goal replaced it", preempted=True)


def _refused(cancelling: asyncio.Future[Any] | None) -> bool:
    # The list tells, because rclpy servers refuse with the return code for success.
    return bool(cancelling and cancelling.done() and not cancelling.result().goals_canceling)
