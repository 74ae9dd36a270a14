"""A connection to one executor, in its generation."""

from __future__ import annotations

import json
import logging
import time
import uuid
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass, replace

import grpc

from robonix_pilot.core.calls import Batch, Call, CallProgress, CallResult, CallState
from robonix_pilot.core.capability import Capability, JsonObject
from robonix_pilot.core.ports import ExecutorError
from robonix_pilot.robonix.constants import ExecutorEvent, NodeState
from robonix_pilot.robonix.generation import Dialect
from robonix_pilot.robonix.outbound.control import ControlLayout
from robonix_pilot.robonix.outbound.logins import Logins
from robonix_pilot.robonix.outbound.watches import Watches
from robonix_pilot.robonix.plans import batch_plan
from robonix_pilot.robonix.results import json_object, read_result, read_state
from robonix_pilot.rpc.access import Access
from robonix_pilot.rpc.channel import Channel, cause
from robonix_pilot.rpc.schema import Message, Method, schema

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
_LOGIN_ADVICE = "a stop or a reading can use the session in grpc.session_token"


@dataclass(frozen=True)
class Route:
    """How to reach one executor, and how to speak to it."""

    address: str
    access: Access
    logins: Logins
    dialect: Dialect
    control_fields: tuple[str, ...]
    watchful: bool  # it cancels the plans of a pilot that is lost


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
    refused: bool = False  # the executor will not cancel it, however often it is asked


class _LoginRefusedError(ExecutorError):
    pass


class Link:
    def __init__(self, route: Route, channel: Channel | None = None) -> None:
        self.route = route
        self.channel = channel or Channel(route.address, route.access)
        self.dialect = route.dialect
        self.watches = Watches(self.channel)
        self._logins = route.logins
        layout = ControlLayout(route.control_fields) if route.dialect.plan_control else None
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
        """Send the plan and report each call once. Raises ExecutorError.

        A plan that is refused for its login has not run, so the pilot's own go again with another.
        A task's never do: a caller with no login could then move the robot.
        """
        self._logins.note(batch.auth_token)
        tokens = self._logins.to_try(batch.auth_token) if batch.is_own else [batch.auth_token]
        for token in tokens:
            try:
                async with aclosing(self._send(replace(batch, auth_token=token), timeout)) as items:
                    async for item in items:
                        yield item
            except _LoginRefusedError as error:
                if token == tokens[-1]:
                    advice = f"; {_LOGIN_ADVICE}" if batch.is_own else ""
                    raise ExecutorError(f"{error}{advice}") from None
            else:
                return

    async def ask(self, about: Batch, capability: Capability, arguments: JsonObject) -> CallResult:
        """Call the status or cancel contract of a batch's job. It does not raise."""
        name, contract_id = uuid.uuid4().hex, capability.contract_id
        call = Call(name, contract_id, capability.provider_id, contract_id, json.dumps(arguments))
        batch = Batch(name, about.session_id, 0, (call,), about.auth_token, is_own=True)
        result = CallResult(CallState.UNKNOWN)
        try:
            async for item in self.execute(batch, ANSWER_S):
                if isinstance(item, Reported):
                    result = item.result
        except ExecutorError as error:
            return CallResult(CallState.UNKNOWN, str(error))
        return result

    async def cancel(self, batch: Batch) -> CancelReply:
        """Send ControlPlan's cancel. Nothing is sent to an executor that cannot take one."""
        if not (self._layout and self._layout.usable):
            return CancelReply(refused=self.dialect.plan_control)
        for token in self._logins.to_try(batch.auth_token) if self._layout.takes_token else [""]:
            request = self._layout.cancel(batch.batch_id, token)
            try:
                reply = await self.channel.call(_method("ControlPlan"), request, CANCEL_S)
            except grpc.aio.AioRpcError as error:
                if _refuses_login(error):
                    self._logins.refused(token)
                    problem = f"for its login ({cause(error)}); {_LOGIN_ADVICE}"
                elif error.code() in _REFUSALS:
                    problem = f"perhaps for its ControlPlan layout: {cause(error)}"
                else:
                    return CancelReply()
            else:
                if reply.success or reply.verified:
                    self.cancel_problem = ""
                    return CancelReply(reply.success and reply.completed, reply.verified)
                problem = f"perhaps for its ControlPlan layout: {reply.error or reply.message}"
        problem = self._logins.redacted(problem, batch.auth_token)
        if not self.cancel_problem:
            log.warning("%s refused a cancel, %s", self, problem)
        self.cancel_problem = f"it refused a cancel, {problem}"
        return CancelReply(refused=True)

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

    async def _send(
        self, batch: Batch, timeout: float | None
    ) -> AsyncGenerator[Started | CallProgress | Reported, None]:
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
                    self._logins.accepted(batch.auth_token)
                    yield Started()
                for item in self._read(event, plan, waiting, heard):
                    if isinstance(item, Reported):
                        waiting.discard(item.call_id)
                    yield item
        except grpc.aio.AioRpcError as error:
            reason = self._logins.redacted(cause(error), batch.auth_token)
            if not started and _refuses_login(error):
                self._logins.refused(batch.auth_token)
                raise _LoginRefusedError(f"{self} refused the plan: {reason}") from None
            if waiting:
                refused = not started and error.code() in _REFUSALS
                what = "refused the plan" if refused else "was lost"
                raise ExecutorError(f"{self} {what}: {reason}", maybe_sent=not refused) from None
        finally:
            stream.cancel()
        if waiting:
            raise ExecutorError(f"{self} did not report how a call ended", maybe_sent=True)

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
        if event.last_side_effect:
            self.watches.note_side_effect(event.last_side_effect)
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


def _refuses_login(error: grpc.aio.AioRpcError) -> bool:
    """Robonix also refuses a token while it cannot reach Keystone, its login service."""
    refusals = (grpc.StatusCode.UNAUTHENTICATED, grpc.StatusCode.PERMISSION_DENIED)
    return error.code() in refusals or "Keystone" in (error.details() or "")
