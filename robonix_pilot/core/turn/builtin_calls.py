"""The pilot's own tools, which never reach the executor. `ask_user` is an OperatorRequest."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Awaitable, Callable

from robonix_pilot.core.calls import CallResult, CallState
from robonix_pilot.core.chat import ModelError
from robonix_pilot.core.dispatch.step import PlanStep
from robonix_pilot.core.hooks import RefusedError
from robonix_pilot.core.ports import ProgramError
from robonix_pilot.core.routines.scheduled import ScheduledTasks
from robonix_pilot.core.tasks import TaskError
from robonix_pilot.core.turn.looking import Looking
from robonix_pilot.core.turn.nested_calls import NestedCalls
from robonix_pilot.core.turn.programs import Programs
from robonix_pilot.core.turn.reporter import TurnReporter
from robonix_pilot.core.turn.turn_calls import TurnCalls

log = logging.getLogger(__name__)


class BuiltinTools:
    def __init__(
        self,
        calls: TurnCalls,
        nested: NestedCalls,
        reporter: TurnReporter,
        looking: Looking,
        programs: Programs,
        scheduled: ScheduledTasks,
    ) -> None:
        self._calls = calls
        self._nested = nested
        self._reporter = reporter
        self._programs = programs
        self._scheduled = scheduled
        # Each returns its result's text, or raises RefusedError.
        self._tools: dict[str, Callable[[PlanStep], Awaitable[str]]] = {
            "cancel_job": self._cancel_job,
            "decline": self._decline,
            "job_status": self._job_status,
            "look": looking.look,
            "run_program": programs.run_program,
            "save_routine": programs.save_routine,
            "say": self._say,
            "schedule": self._schedule,
            "wait": self._wait,
            "watch": looking.watch,
        }

    async def serve(self, step: PlanStep) -> CallResult:
        try:
            if step.composite:
                return await self._nested.serve_composite(step)
            tool = self._tools.get(step.call.name, self._programs.run_routine)
            return CallResult(CallState.SUCCEEDED, await tool(step))
        except (ModelError, ProgramError, RefusedError) as error:
            return CallResult(CallState.FAILED, str(error))
        except TaskError:
            raise
        except Exception as error:
            log.exception("%s failed", step.call.name)
            return CallResult(CallState.FAILED, f"internal error: {error!r}")

    async def _decline(self, step: PlanStep) -> str:
        return "the user has been told"  # the turn ends when it sees this result

    async def _say(self, step: PlanStep) -> str:
        self._reporter.say(step.call.arguments["text"], always=True)
        return "said"

    async def _wait(self, step: PlanStep) -> str:
        await asyncio.sleep(seconds := step.call.arguments["seconds"])
        return f"waited {seconds:g} s"

    async def _schedule(self, step: PlanStep) -> str:
        reporter = self._reporter
        return self._scheduled.add(reporter.session_id, reporter.spoken, **step.call.arguments)

    async def _job_status(self, step: PlanStep) -> str:
        lines = [
            f"job {job.call.call_id}: {job.call} is running. {job.record.detail}".strip()
            for job in self._calls.dispatcher.running()
            if job.is_job or not job.traits.read_only
        ]
        lines += [f"job {later.id}: {later}" for later in self._scheduled.all()]
        return "\n".join(lines) or "no job is running"

    async def _cancel_job(self, step: PlanStep) -> str:
        job_id, dispatcher = step.call.arguments["job_id"], self._calls.dispatcher
        if self._scheduled.cancel(job_id):
            return f"job {job_id} will not start"
        for job in dispatcher.running():
            if job.call.call_id == job_id:
                own = job.caller.session_id == self._reporter.session_id
                reason = "you cancelled it" if own else "another session cancelled it"
                dispatcher.cancel(job, reason, withdrawn=own)
                await job.ended.wait()
                if CallState.UNKNOWN in (job.record.state, job.child and job.child.record.state):
                    raise RefusedError(f"job {job_id} was not seen to stop")
                return f"job {job_id} has stopped"
        known = self._calls.steps.get(job_id)
        if known and known.record.state is not CallState.UNKNOWN:
            return f"job {job_id} had already ended"
        raise RefusedError(f"no job {job_id:.40} is running: see job_status")
