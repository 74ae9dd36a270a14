"""A connection to one executor, in its generation."""

from __future__ import annotations

import logging
import time
from collections.abc import AsyncGenerator
from dataclasses import dataclass

import grpc

from robonix_pilot.core.calls import Batch, CallProgress, CallResult, CallState
from robonix_pilot.core.ports import ExecutorError
from robonix_pilot.wire.channel import Channel, cause
from robonix_pilot.wire.constants import ExecutorEvent, NodeState
from robonix_pilot.wire.generation import Dialect
from robonix_pilot.wire.outbound.control import ControlLayout
from robonix_pilot.wire.plans import batch_plan
from robonix_pilot.wire.results import json_object, read_result, read_state
from robonix_pilot.wire.schema import Message, Method, schema

log = logging.getLogger(__name__)

ANSWER_S = 3.0
FRESH_S = 0.05
JUST_NOW_S = 0.01
CANCEL_S = 7.0  # the executor itself waits up to 5 s for the plan to end
_REFUSALS = (
    grpc.StatusCode.INVALID_ARGUMENT,
    grpc.StatusCode.FAILED_PRECONDITION,
    grpc.StatusCode.UNAUTHENTICATED,
    grpc.StatusCode.PERMISSION_DENIED,
    grpc.StatusCode.UNIMPLEMENTED,
)


@dataclass(frozen=True)
class Started:
    """The executor knows the plan, so from now on a cancel finds it."""


@dataclass(frozen=True)
class Reported:
    call_id: str
    result: CallResult
    verified: bool = False  # by our own executor, which waits for the provider to report the end


@dataclass(frozen=True)
class CancelReply:
    completed: bool = False  # the plan is not running at this executor
    verified: bool = False  # and each of its calls was seen to end


class Link:
    def __init__(self, channel: Channel, dialect: Dialect, layout: ControlLayout | None) -> None:
        self.channel = channel
        self.dialect = dialect
        self.silent = False  # it stopped answering, so the connection is not to be trusted
        self.cancel_problem = ""
        self._layout = layout
        self._heard = time.monotonic()
        self._atlas_digest, self._digest_heard = b"", 0.0
        if layout and not layout.usable:
            self.cancel_problem = "its ControlPlan layout is not known"

    def __str__(self) -> str:
        return f"the executor at {self.channel.address}"

    async def answers(self) -> bool:
        """Whether the executor is reachable now."""
        if time.monotonic() - self._heard > FRESH_S:
            self.silent = bool(await self.channel.check(ANSWER_S))
            self._heard = time.monotonic()
        return not self.silent

    def take_atlas_digest(self) -> bytes:
        """The atlas digest that our own executor has just sent, if any. It is returned once."""
        digest, self._atlas_digest = self._atlas_digest, b""
        return digest if time.monotonic() - self._digest_heard < JUST_NOW_S else b""

    async def execute(
        self, batch: Batch, timeout: float | None = None
    ) -> AsyncGenerator[Started | CallProgress | Reported, None]:
        """Send the plan and report each call once. Raises ExecutorError."""
        plan = batch_plan(self.dialect.generation, batch)
        stream = self.channel.call(self.dialect.execute, plan, timeout)
        waiting = {call.call_id for call in batch.calls}
        heard: set[str] = set()
        started = False
        try:
            async for event in stream:
                self._heard = time.monotonic()
                if not started:
                    started = True
                    yield Started()
                for item in self._read(event, plan, waiting, heard):
                    if isinstance(item, Reported):
                        waiting.discard(item.call_id)
                    yield item
        except grpc.aio.AioRpcError as error:
            if waiting:
                refused = not started and error.code() in _REFUSALS
                what = "refused the plan" if refused else "was lost"
                message = _redacted(f"{self} {what}: {cause(error)}", batch.auth_token)
                raise ExecutorError(message, maybe_sent=not refused) from None
        finally:
            stream.cancel()
        if waiting:
            raise ExecutorError(f"{self} did not report how a call ended", maybe_sent=True)

    async def cancel(self, batch: Batch) -> CancelReply:
        """Send ControlPlan's cancel. Nothing is sent to an executor that cannot take one."""
        if not (self._layout and self._layout.usable):
            return CancelReply()
        request = self._layout.cancel(batch.batch_id, batch.auth_token)
        try:
            reply = await self.channel.call(_method("ControlPlan"), request, CANCEL_S)
        except grpc.aio.AioRpcError as error:
            if error.code() in _REFUSALS:
                self._refused(cause(error), batch)
            return CancelReply()
        if reply.success:
            self.cancel_problem = ""
        elif not reply.verified:
            self._refused(reply.error or reply.message, batch)
        return CancelReply(reply.success and reply.completed, reply.verified)

    async def is_running(self, batch: Batch) -> bool:
        try:
            reply = await self.channel.call(_method("ListActivePlans"), b"", 1.0)
        except grpc.aio.AioRpcError:
            return False
        plans = json_object(reply.plans_json).get("plans")
        return isinstance(plans, list) and any(
            isinstance(plan, dict) and plan.get("plan_id") == batch.batch_id for plan in plans
        )

    async def other_motion(self) -> str:
        """Only our own executor watches the robot; from any other this is empty."""
        if not self.dialect.plan_control:
            return ""
        method = schema().services["RobonixSystemExecutorGetHealth"].methods["GetModuleHealth"]
        try:
            return str((await self.channel.call(method, b"", 1.0)).other_motion)
        except grpc.aio.AioRpcError:
            return ""

    def _refused(self, reason: str, batch: Batch) -> None:
        reason = _redacted(reason, batch.auth_token)
        if not self.cancel_problem:
            log.warning("%s refused a cancel, so the stop is unconfirmed: %s", self, reason)
        self.cancel_problem = f"it refused a cancel, perhaps for its ControlPlan layout: {reason}"

    def _read(
        self, event: Message, plan: Message, waiting: set[str], heard: set[str]
    ) -> list[CallProgress | Reported]:
        if not self.dialect.node_states:
            if event.event_kind == ExecutorEvent.NODE_STATE and event.result.call_id in waiting:
                return [Reported(event.result.call_id, read_result(event.result))]
            return []
        if event.event_kind == ExecutorEvent.COMPLETE:
            # A skipped node sends nothing, and only a plan that failed or was cancelled skips any.
            silent = sorted(waiting - heard) if event.plan_complete.any_failed else []
            skipped = CallResult(CallState.NOT_EXECUTED, "the executor did not start it")
            return [Reported(call_id, skipped, verified=True) for call_id in silent]
        self._atlas_digest, self._digest_heard = event.atlas_digest, self._heard
        state = event.node_state
        if event.event_kind != ExecutorEvent.NODE_STATE or state.node_index >= len(plan.nodes):
            return []
        call_id = plan.nodes[state.node_index].call.call_id
        if call_id not in waiting:
            return []
        heard.add(call_id)
        if result := read_state(state):
            return [Reported(call_id, result, state.HasField("call_detail"))]
        if state.state == NodeState.RUNNING and state.operator_detail:
            return [CallProgress(call_id, state.operator_detail)]
        return []


def _method(name: str) -> Method:
    return schema().services[f"RobonixSystemExecutor{name}"].methods[name]


def _redacted(text: str, token: str) -> str:
    return text.replace(token, "[token]") if token else text
