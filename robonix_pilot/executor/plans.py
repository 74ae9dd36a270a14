"""Every plan that the executor knows, and whether each has been seen to end."""

from __future__ import annotations

import asyncio
import contextlib
import logging
from collections.abc import Iterable

from robonix_pilot.executor.call import RunningCall
from robonix_pilot.executor.catalogue import Catalogue
from robonix_pilot.executor.plan_run import PlanRun
from robonix_pilot.executor.store import Store, StoreError
from robonix_pilot.rpc.schema import Message

log = logging.getLogger(__name__)

MAX_RUNNING = 256


class Plans:
    def __init__(self, catalogue: Catalogue, store: Store) -> None:
        self.running: dict[str, PlanRun] = {}
        self._catalogue = catalogue
        self._store = store
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._open: dict[RunningCall, str] = {}  # calls not seen to end, and their plan ids
        self._unobservable: set[str] = set()  # plans with a call whose end cannot be seen
        self._closing = False

    @property
    def unconfirmed(self) -> int:
        """How many calls have an unknown outcome, and are still watched."""
        return sum(call.watched and call.outcome.done() for call in self._open)

    @property
    def last_side_effect(self) -> float:
        return self._catalogue.last_side_effect

    def knows(self, plan_id: str) -> bool:
        left_open = plan_id in self._unobservable or plan_id in self._open.values()
        return self._store.received(plan_id) or left_open

    def recover(self) -> None:
        """Stop what an earlier process left running."""
        for record in self._store.open_calls():
            operation = self._catalogue.recover(record) if record.note else None
            if operation is None and not self._store.received(record.plan_id):
                self._store.close_call(record.plan_id, record.node)  # its plan is long forgotten
            elif operation is None:
                log.warning("%s was left running, and cannot be followed", record.contract_id)
                self._unobservable.add(record.plan_id)
            else:
                log.warning("Stopping %s, which was left running", record.contract_id)
                call = RunningCall(operation, record, self._store)
                self._track(record.plan_id, call)
                call.start()
                call.halt()

    def start(self, plan: Message) -> PlanRun:
        """Run a valid plan with a new id. If it must not run, its calls are NOT_EXECUTED."""
        plan_id = plan.plan_id
        run = PlanRun(plan, self._catalogue, self._store, lambda call: self._track(plan_id, call))
        if self._store.cancelled_early(plan_id):
            run.cancel("the plan was cancelled before it arrived")
        elif self._closing:
            run.cancel("the executor is shutting down")
        elif len(self.running) >= MAX_RUNNING:
            run.cancel(f"the executor is already running {MAX_RUNNING} plans")
        try:
            self._store.add_plan(plan_id, received=True)
        except StoreError as error:
            run.cancel(f"it could not be recorded: {error}")
        self.running[plan_id] = run
        self._tasks[plan_id] = asyncio.create_task(self._run(run))
        return run

    async def wait_for(self, plan_id: str, wait_s: float) -> None:
        """Return once a running plan has ended, or the time is over."""
        await asyncio.wait([self._tasks[plan_id]], timeout=wait_s)

    async def present_calls_ended(self) -> None:
        """Return once each call that is open now has ended, or is no longer watched."""
        if self._open:
            await asyncio.wait([call.released.future for call in self._open])

    def cancel_early(self, plan_id: str) -> None:
        """Keep a plan from running if it arrives after its cancel."""
        with contextlib.suppress(StoreError):  # this process remembers it all the same
            self._store.add_plan(plan_id, received=False)

    async def cancel(self, plan_id: str, wait_s: float) -> bool:
        """True only if each call of the plan has been seen to end."""
        calls = [call for call, owner in self._open.items() if owner == plan_id]
        ended = await self._stop([plan_id], calls, wait_s)
        return ended and plan_id not in self._unobservable

    async def cancel_all(self, wait_s: float) -> bool:
        """True only if each call that is still watched has been seen to end."""
        calls = [call for call in self._open if call.watched]
        return await self._stop(list(self.running), calls, wait_s)

    async def close(self, wait_s: float) -> bool:
        self._closing = True
        stopped = await self.cancel_all(wait_s)
        for call in self._open:
            call.abandon()
        return stopped

    async def _stop(self, plan_ids: Iterable[str], calls: list[RunningCall], wait_s: float) -> bool:
        waits: list[asyncio.Future[None]] = [call.released.future for call in calls]
        for plan_id in plan_ids:
            if plan_id in self.running:
                self.running[plan_id].cancel()
                waits.append(self._tasks[plan_id])
        if waits:
            await asyncio.wait(waits, timeout=wait_s)
        return all(call.ended for call in calls)

    async def _run(self, run: PlanRun) -> None:
        try:
            await run.run()
        finally:
            del self.running[run.plan.plan_id], self._tasks[run.plan.plan_id]

    def _track(self, plan_id: str, call: RunningCall) -> None:
        self._open[call] = plan_id
        if not call.read_only:
            # Both, because a call whose outcome is unknown ends later than its caller hears of it.
            for end in (call.outcome, call.released.future):
                end.add_done_callback(lambda _: self._side_effect_ended(call))
        call.released.future.add_done_callback(lambda _: self._release(call))

    def _side_effect_ended(self, call: RunningCall) -> None:
        if call.may_have_acted:
            self._catalogue.side_effect_ended(call.contract_id, call.began)

    def _release(self, call: RunningCall) -> None:
        plan_id = self._open.pop(call)
        if not call.ended:
            self._unobservable.add(plan_id)
