"""The executor's gRPC services, as generation B of Robonix has them."""

from __future__ import annotations

import asyncio
import json
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any

from grpc import StatusCode

from robonix_pilot.executor.atlas.registry import Provider, Registry
from robonix_pilot.executor.plan_check import MAX_ID_CHARS, check_plan
from robonix_pilot.executor.plan_run import ON_COMPLETE, ON_ENTER
from robonix_pilot.executor.plans import Plans
from robonix_pilot.executor.readings import ReadingService
from robonix_pilot.robonix import constants
from robonix_pilot.robonix.constants import ExecutorEvent, Kind, Lifecycle
from robonix_pilot.robonix.offer import Offer
from robonix_pilot.rpc.schema import Handler, Message, schema
from robonix_pilot.rpc.server import Server

log = logging.getLogger(__name__)

PROVIDER_ID = "executor"
DEFAULT_WAIT_S = 5.0
MAX_WAIT_S = 60.0
QUICK_S = 0.002


class ExecutorService:
    def __init__(
        self,
        server: Server,
        registry: Registry,
        plans: Plans,
        readings: ReadingService,
        atlas_digest: Callable[[], bytes],
        other_motion: Callable[[], Awaitable[str]],
    ) -> None:
        self._other_motion = other_motion
        self._plans = plans
        self._readings = readings
        self._atlas_digest = atlas_digest
        self._pb = schema()
        served: dict[str, tuple[str, Handler]] = {
            constants.EXECUTE: ("Execute", self._execute),
            constants.CONTROL_PLAN: ("ControlPlan", self._control),
            constants.LIST_ACTIVE_PLANS: ("ListActivePlans", self._list),
            constants.CANCEL_ALL_PLANS: ("CancelAllPlans", self._cancel_all),
            constants.EXECUTOR_HEALTH: ("GetHealth", self._health),
        }
        registry.register(Provider(PROVIDER_ID, Kind.SERVICE, constants.EXECUTOR, resident=True))
        for contract_id, (name, handler) in served.items():
            service = self._pb.services[f"RobonixSystemExecutor{name}"]
            server.add(service, **dict.fromkeys(service.methods, handler))
            registry.declare(PROVIDER_ID, Offer.grpc(contract_id, server.address, service))
        server.multiplex()
        registry.set_state(PROVIDER_ID, Lifecycle.ACTIVE)

    async def _execute(self, plan: Message, context: Any) -> AsyncIterator[Message]:
        try:
            check_plan(plan)
        except ValueError as error:
            await context.abort(StatusCode.INVALID_ARGUMENT, str(error))
        if self._plans.knows(plan.plan_id):
            await context.abort(StatusCode.ALREADY_EXISTS, "a plan with this id has already run")
        run = self._plans.start(plan)

        def stream_ended(_: object) -> None:
            if plan.plan_id in self._plans.running:
                run.cancel()
                log.warning("The pilot of plan %s is gone; cancelling the plan", plan.plan_id)

        # Not a `finally`: a generator that is dropped at a `yield` is closed only when collected.
        task = asyncio.current_task()
        assert task is not None
        task.add_done_callback(stream_ended)
        # The events of a quick plan then leave together, and wake the pilot only once.
        await self._plans.wait_for(plan.plan_id, QUICK_S)
        await self._readings.caught_up(QUICK_S)  # so do the readings from after their effects
        event = self._pb.RtdlEvent
        yield event(event_kind=ExecutorEvent.STARTED, plan_started={"plan_id": plan.plan_id})
        while (state := await run.states.get()) is not None:
            yield event(
                event_kind=ExecutorEvent.NODE_STATE,
                node_state=state,
                atlas_digest=self._atlas_digest(),
                last_side_effect=self._plans.last_side_effect,
            )
        ending = {"plan_id": plan.plan_id, "any_failed": run.any_failed}
        yield event(event_kind=ExecutorEvent.COMPLETE, plan_complete=ending)

    async def _control(self, request: Message, _context: Any) -> Message:
        wait_s = min(request.wait_ms / 1000 or DEFAULT_WAIT_S, MAX_WAIT_S)
        if request.action == "cancel_all":
            return self._stopped(await self._plans.cancel_all(wait_s))
        if request.action == "stop_at":
            return self._stop_at(request)
        if request.action != "cancel":
            return self._refusal("action must be cancel, cancel_all or stop_at")
        if self._plans.knows(request.plan_id):
            return self._stopped(await self._plans.cancel(request.plan_id, wait_s))
        if 0 < len(request.plan_id) <= MAX_ID_CHARS:
            self._plans.cancel_early(request.plan_id)
        return self._refusal("there is no such plan; it will not run if it arrives")

    def _stop_at(self, request: Message) -> Message:
        run = self._plans.running.get(request.plan_id)
        if run is None or all(node.op_id != request.op_id for node in run.plan.nodes):
            return self._refusal("no running plan has this id and op_id")
        if request.when not in ("", ON_ENTER, ON_COMPLETE):
            return self._refusal(f"when must be {ON_ENTER} or {ON_COMPLETE}")
        run.stop_points.add((request.op_id, request.when or ON_COMPLETE))
        return self._pb.ControlPlan_Response(success=True, completed=True)

    def _stopped(self, completed: bool) -> Message:
        message = "stopped" if completed else "not every call has been seen to end"
        return self._pb.ControlPlan_Response(
            success=True, completed=completed, message=message, verified=True
        )

    def _refusal(self, cause: str) -> Message:
        return self._pb.ControlPlan_Response(error=cause, verified=True)

    async def _list(self, _request: Message, _context: Any) -> Message:
        plans = [run.describe() for run in self._plans.running.values()]
        listing = json.dumps({"count": len(plans), "plans": plans})
        return self._pb.ListActivePlans_Response(success=True, plans_json=listing)

    async def _cancel_all(self, _request: Message, _context: Any) -> Message:
        return self._pb.CancelAll_Response(success=await self._plans.cancel_all(DEFAULT_WAIT_S))

    async def _health(self, _request: Message, _context: Any) -> Message:
        unconfirmed = self._plans.unconfirmed
        module = {
            "module_id": PROVIDER_ID,
            "provider_id": PROVIDER_ID,
            "health": int(unconfirmed > 0),
            "state": "active",
            "reason_code": "STOP_UNCONFIRMED" if unconfirmed else "OK",
            "detail": f"{len(self._plans.running)} plans running, {unconfirmed} calls unconfirmed",
            "ttl_ms": 5000,
        }
        report = {"schema_version": 1, "module": module}
        return self._pb.GetModuleHealth_Response(
            report=report, other_motion=await self._other_motion()
        )
