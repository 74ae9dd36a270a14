"""The engine's Executor port, over any generation of Robonix's executor or our own."""

from __future__ import annotations

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, Sequence

from robonix_pilot.core.calls import Batch, Call, CallEnded, CallProgress, CallState
from robonix_pilot.core.capability import Capability
from robonix_pilot.core.ports import ExecutorError
from robonix_pilot.core.state.pushed import Watch
from robonix_pilot.core.waits import Background, within
from robonix_pilot.robonix.outbound.directory import Directory
from robonix_pilot.robonix.outbound.job_caller import JobCaller
from robonix_pilot.robonix.outbound.link import CANCEL_S
from robonix_pilot.robonix.outbound.run import NOT_SENT, Run
from robonix_pilot.robonix.outbound.watchdog import Watchdog

REMEMBERED = 256


class RemoteExecutor:
    def __init__(self, directory: Directory) -> None:
        self._directory = directory
        self._runs: dict[str, Run] = {}  # those not seen to end
        self._settled: deque[str] = deque(maxlen=REMEMBERED)
        self._cancelled_early: deque[str] = deque(maxlen=REMEMBERED)  # before they were sent
        self._cancels = Background()
        self._watchdog = Watchdog()

    async def capabilities(self) -> Sequence[Capability]:
        await self._directory.refresh_for_round()
        link = await self._directory.link()
        if self._directory.catalogue.jobs and not link.route.watchful:
            self._watchdog.start()
        return self._directory.catalogue.capabilities

    async def execute(self, batch: Batch) -> AsyncGenerator[CallProgress | CallEnded, None]:
        if batch.batch_id in self._cancelled_early:
            self._settled.append(batch.batch_id)
            for call in batch.calls:
                yield CallEnded(call.call_id, NOT_SENT)
            return
        run = self._runs[batch.batch_id] = Run(batch, self._directory, self._watchdog)
        try:
            while not (run.over.is_set() and run.items.empty()):
                item = await run.items.get()
                if isinstance(item, ExecutorError):
                    raise item
                yield item
        finally:
            if run.settled:
                self._settle(batch)
            else:
                run.stop()  # nobody watches it any more
                self._forget_oldest()

    async def cancel(self, batch: Batch) -> bool:
        """Send the cancel. True only once each call of the batch has been seen to end."""
        if batch.batch_id in self._settled:
            return True
        run = self._runs.get(batch.batch_id)
        if run is None and batch.batch_id not in self._cancelled_early:
            self._cancelled_early.append(batch.batch_id)
        try:
            if run and not run.over.is_set():
                run.mark_stopped()
                if run.link:  # the plan's own stream confirms the stop, not the cancel's reply
                    self._cancels.spawn(run.send_cancel())
                await within(CANCEL_S, run.over.wait())
                return run.settled
            if not (run and run.settled):
                lost = self._cancel_lost(batch, run)
                if not await within(2 * CANCEL_S, lost):
                    return batch.batch_id in self._settled
        except (TimeoutError, ExecutorError):
            return False
        if run:
            run.abandon()
        self._settle(batch)
        return True

    def watch(self, call: Call, *, steady: bool) -> Watch | None:
        link = self._directory.current_link()
        return link.watches.of(call, steady=steady) if link and link.channel.multiplexed else None

    async def other_motion(self) -> str:
        link = self._directory.current_link()
        return await link.other_motion() if link else ""

    async def close(self) -> None:
        ending = [task for run in self._runs.values() for task in run.abandon()]
        await asyncio.gather(*ending, *self._cancels.cancel_all(), return_exceptions=True)
        self._watchdog.close()

    async def _cancel_lost(self, batch: Batch, run: Run | None) -> bool:
        """Stop a batch whose stream is gone. An executor that does not know it confirms nothing."""
        link = await self._directory.any_link()
        controlled = link.dialect.plan_control
        known = controlled and await link.is_running(batch)
        reply = await link.cancel(batch)
        plan_ended = reply.completed and (reply.verified or known)
        plan_is_gone = reply.completed or not controlled or (reply.refused and not known)
        ask = JobCaller(self._directory, batch)
        catalogue = run.catalogue if run else self._directory.catalogue
        run_ids = run.run_ids if run else {}
        ended = []
        for call in batch.calls:
            job = catalogue.jobs.get((call.provider_id, call.contract_id))
            if job is None or (job.nested and reply.verified):
                # A provider that has dropped out of atlas may have left async work behind.
                offered = catalogue.find(call.contract_id) is not None
                ended.append(plan_ended and (offered or reply.verified))
                continue
            result = await job.halt(ask, run_ids.get(call.call_id, ""))
            nothing_to_come = plan_is_gone or call.call_id in run_ids
            ended.append(result.outcome is not CallState.UNKNOWN and nothing_to_come)
        return all(ended)

    def _settle(self, batch: Batch) -> None:
        self._runs.pop(batch.batch_id, None)
        self._settled.append(batch.batch_id)

    def _forget_oldest(self) -> None:
        if len(self._runs) > REMEMBERED:
            oldest = next((name for name, run in self._runs.items() if run.over.is_set()), None)
            if oldest:
                self._runs.pop(oldest).abandon()
