"""One batch, followed from sending to its end, whether or not the engine still listens."""

from __future__ import annotations

import asyncio
import contextlib
import dataclasses
from typing import Any

from robonix_pilot.core.calls import Batch, Call, CallEnded, CallProgress, CallResult, CallState
from robonix_pilot.core.ports import ExecutorError
from robonix_pilot.core.waits import Background, within
from robonix_pilot.robonix.outbound.directory import Directory
from robonix_pilot.robonix.outbound.job_caller import JobCaller
from robonix_pilot.robonix.outbound.jobs import run_id_in
from robonix_pilot.robonix.outbound.link import ANSWER_S, CANCEL_S, Link, Reported, Started
from robonix_pilot.robonix.outbound.long_results import whole_result
from robonix_pilot.robonix.outbound.manuals import READ_MANUAL
from robonix_pilot.robonix.outbound.start_check import NOT_STARTED, StartCheck, was_refused
from robonix_pilot.robonix.outbound.watchdog import OpenPlan, Watchdog

WATCH_S = 1.0
NOT_SENT = CallResult(CallState.NOT_EXECUTED, "stopped before it was sent")


class Run:
    def __init__(self, batch: Batch, directory: Directory, watchdog: Watchdog) -> None:
        self.batch = batch
        self.items: asyncio.Queue[CallProgress | CallEnded | ExecutorError] = asyncio.Queue()
        self.run_ids: dict[str, str] = {}  # of the async calls that the pilot polls, by call id
        self.over = asyncio.Event()  # no further item will be queued
        self._directory = directory
        self.catalogue = directory.catalogue
        self._calls = {call.call_id: call for call in batch.calls}
        self._jobs = {
            call.call_id: job
            for call in batch.calls
            if (job := self.catalogue.jobs.get((call.provider_id, call.contract_id)))
        }
        self._ask = JobCaller(directory, batch)
        self._start_checks: dict[str, StartCheck] = {}
        self._watchdog = watchdog
        self._outcomes: dict[str, CallState] = {}
        self.link: Link | None = None  # set once the plan may have been sent
        self._stop = asyncio.Event()
        self._background = Background()
        self._watch = asyncio.get_running_loop().call_later(WATCH_S, self._start_watching)
        self._background.spawn(self._drive())

    @property
    def settled(self) -> bool:
        """Each call was seen to end, or is certain not to have run."""
        outcomes = self._outcomes.values()
        return len(outcomes) == len(self._calls) and CallState.UNKNOWN not in outcomes

    def mark_stopped(self) -> None:
        """Keep an unsent plan from being sent. Jobs that the pilot polls are cancelled."""
        self._stop.set()
        if self.link is None:
            for call in self.batch.calls:
                self._end(call, NOT_SENT)

    def stop(self) -> None:
        """For a stop that the engine did not ask for. Its own are in `RemoteExecutor.cancel`."""
        self.mark_stopped()
        if self.link and not self.settled:
            self._background.spawn(self.send_cancel())

    async def send_cancel(self) -> None:
        """If the executor refuses, the providers are asked. It then sees their work end."""
        if self.link and (await self.link.cancel(self.batch)).refused and not self.over.is_set():
            halts = [job.halt(self._ask, "") for job in self._jobs.values() if job.nested]
            with contextlib.suppress(TimeoutError):
                await within(CANCEL_S, asyncio.gather(*halts))

    def abandon(self) -> list[asyncio.Task[Any]]:
        """Returns the tasks that are now ending."""
        self._watch.cancel()
        self._watchdog.release(self.batch)
        return self._background.cancel_all()

    async def _drive(self) -> None:
        try:
            for call in self.batch.calls:
                if call.contract_id == READ_MANUAL:
                    self._end(call, await self.catalogue.manuals.read(call))
            if calls := tuple(c for c in self.batch.calls if c.call_id not in self._outcomes):
                await self._execute(dataclasses.replace(self.batch, calls=calls))
        except ExecutorError as error:
            if not error.maybe_sent:
                self._outcomes = dict.fromkeys(self._calls, CallState.NOT_EXECUTED)
                self._watchdog.release(self.batch)
            self._fail(error)
        finally:
            self._watch.cancel()
            if not self.over.is_set():  # cancelled, or a bug: the engine must not wait for ever
                self._fail(ExecutorError("the pilot lost track of a plan", maybe_sent=True))

    async def _execute(self, batch: Batch) -> None:
        link = await self._directory.checked_link()
        if link.dialect.plan_control and not link.route.watchful:
            for call_id, job in self._jobs.items():
                if job.nested:
                    self._start_checks[call_id] = await StartCheck.before_sending(job, self._ask)
        if self._stop.is_set():
            return
        if not self._tell_watchdog(link):
            raise ExecutorError("nothing would stop it if the pilot died: the watchdog is down")
        self.link = link
        checking = [self._background.spawn(one.watch()) for one in self._start_checks.values()]
        try:
            async for item in link.execute(batch):
                if isinstance(item, Started):
                    if self._stop.is_set():  # the first cancel may have arrived before the plan
                        self.stop()
                elif isinstance(item, Reported):
                    call = self._calls[item.call_id]
                    self._end(call, await self._outcome(call, item, link))
                else:
                    self.items.put_nowait(item)
        finally:
            for task in checking:
                task.cancel()

    def _tell_watchdog(self, link: Link) -> bool:
        """False if the batch needs the watchdog, and has none."""
        drives = any("base" in self.catalogue.traits_of(c).resources for c in self.batch.calls)
        if link.route.watchful or not (self._jobs or (drives and link.dialect.plan_control)):
            return True
        named = dataclasses.replace(self.batch, calls=())
        return self._watchdog.watch(OpenPlan(link.route, named, self._jobs, self.run_ids))

    async def _outcome(self, call: Call, report: Reported, link: Link) -> CallResult:
        """What really became of a call, which for async work only its provider knows."""
        result = report.result
        if not report.verified:
            read_only = self.catalogue.traits_of(call).read_only
            result = await whole_result(call, result, read_only=read_only)
        if result.outcome is CallState.CANCELLED and not (report.verified or self._stop.is_set()):
            result = dataclasses.replace(result, preempted=True)
        job, ask = self._jobs.get(call.call_id), self._ask
        if job is None or was_refused(call, result):
            return result
        if not (job.nested and link.dialect.plan_control):
            if result.outcome is not CallState.SUCCEEDED:
                return result
            run_id = self.run_ids[call.call_id] = run_id_in(result.text)
            self._tell_watchdog(link)
            return await job.follow(
                ask,
                run_id,
                self._stop,
                lambda text: self.items.put_nowait(CallProgress(call.call_id, text)),
            )
        check = self._start_checks.get(call.call_id)
        may_be_old = result.outcome is CallState.SUCCEEDED or result.preempted
        if check and may_be_old and not await check.started():
            return NOT_STARTED
        if report.verified or result.outcome is CallState.SUCCEEDED:
            return result
        # Robonix says CANCELED once it has asked, and FAILED when a single poll goes wrong.
        if result.outcome is CallState.CANCELLED and not result.preempted:
            ended = await job.halt(ask, "")
            return ended if ended.outcome is CallState.UNKNOWN else result
        status = await job.poll(ask, "")
        if status.ended or status.denied:
            timed_out = result.outcome is CallState.UNKNOWN
            return dataclasses.replace(result, outcome=CallState.FAILED) if timed_out else result
        cause = f"{result.text}; its provider does not say that it has ended"
        return dataclasses.replace(result, outcome=CallState.UNKNOWN, text=cause)

    def _end(self, call: Call, result: CallResult) -> None:
        if call.call_id in self._outcomes:
            return
        self._outcomes[call.call_id] = result.outcome
        self.items.put_nowait(CallEnded(call.call_id, result))
        if len(self._outcomes) == len(self._calls):
            self.over.set()
        if self.settled:
            self._watchdog.release(self.batch)

    def _fail(self, error: ExecutorError) -> None:
        self.items.put_nowait(error)
        self.over.set()

    def _start_watching(self) -> None:
        self._background.spawn(self._watch_executor())

    async def _watch_executor(self) -> None:
        """The stream stays open after a timeout, so that an executor that resumes can report."""
        while not self.over.is_set():
            link, ended = self.link, self._directory.catalogue.ended_providers
            if not self._stop.is_set() and any(c.provider_id in ended for c in self.batch.calls):
                self.stop()  # Robonix shuts its providers down first, and the executor follows
            if link and (problem := await link.channel.check(ANSWER_S)):
                link.silent = True
                self._fail(ExecutorError(f"{link} was lost: {problem}", maybe_sent=True))
                return
            await asyncio.sleep(WATCH_S)
