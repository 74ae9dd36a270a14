"""What the pilot serves itself: built-in tools, routines and composite capabilities."""

from __future__ import annotations

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable
from dataclasses import replace

from robonix_pilot.core.builtin_tools import ACHIEVE
from robonix_pilot.core.calls import CallResult, CallState
from robonix_pilot.core.capability import Traits
from robonix_pilot.core.chat import ModelError
from robonix_pilot.core.dispatch.step import Cause, PlanStep
from robonix_pilot.core.hooks import RefusedError
from robonix_pilot.core.planner import TurnAccess
from robonix_pilot.core.policy.rules import Target
from robonix_pilot.core.ports import ProgramError
from robonix_pilot.core.queue.scheduled import due_time
from robonix_pilot.core.storage import Later
from robonix_pilot.core.tasks import Source, Task, TaskError, Wait, WhenBusy
from robonix_pilot.core.turn.goals import achieve
from robonix_pilot.core.turn.looking import Looking
from robonix_pilot.core.turn.programs import Programs
from robonix_pilot.core.turn.reporter import TurnReporter
from robonix_pilot.core.turn.services import Services
from robonix_pilot.core.turn.turn_calls import TurnCalls
from robonix_pilot.core.turn.turn_pictures import TurnPictures
from robonix_pilot.core.unattended import LATER_PREFIX

log = logging.getLogger(__name__)

Tool = Callable[[TurnCalls, PlanStep], Awaitable[CallResult | str]]
"""Text stands for a success. It raises RefusedError to fail."""


class LocalProvider:
    """For one turn. Each call comes here by the call path, so every rule has been applied."""

    def __init__(
        self,
        services: Services,
        reporter: TurnReporter,
        pictures: TurnPictures,
        access: Callable[[], TurnAccess],
    ) -> None:
        """`access` is for the planner of a goal."""
        self._access = access
        self._max_calls = services.options.max_program_calls
        self._reporter = reporter
        self._library = services.library
        self._scheduled = services.scheduled
        self._routines_result: asyncio.Future[CallResult] = asyncio.Future()
        self._programs = programs = Programs(services)
        self.looking = looking = Looking(reporter, pictures, services.look_model)
        self._tools: dict[str, Tool] = {
            "achieve": self._achieve,
            "ask_user": lambda calls, step: calls.ask_operator(step, Wait.ANSWER),
            "cancel_job": self._cancel_job,
            "decline": self._decline,
            "find_routines": programs.find_routines,
            "job_status": self._job_status,
            "look": lambda _, step: looking.look(step),
            "run_program": programs.run_program,
            "save_routine": programs.save_routine,
            "say": self._say,
            "schedule": self._schedule,
            "wait": self._wait,
            "watch": lambda _, step: looking.watch(step),
        }

    async def serve(self, calls: TurnCalls, step: PlanStep) -> CallResult:
        tool = self._tools.get(step.call.name, self._routine)
        try:
            result = await (self._composite if step.target.capability.then else tool)(calls, step)
        except (ModelError, ProgramError, RefusedError) as error:
            return CallResult(CallState.FAILED, str(error))
        except TaskError:
            raise
        except Exception as error:
            log.exception("%s failed", step.call.name)
            return CallResult(CallState.FAILED, f"internal error: {error!r}")
        return CallResult(CallState.SUCCEEDED, result) if isinstance(result, str) else result

    def end_routines(self, result: CallResult) -> None:
        """The planner has finished with the instructions that routines gave it."""
        self._routines_result.set_result(result)

    async def _routine(self, calls: TurnCalls, step: PlanStep) -> CallResult | str:
        routine = self._library.find(step.call.name, calls.files.routines)
        arguments = routine.with_defaults(step.call.arguments)
        if routine.program:
            return await self._programs.run_routine(calls, step, routine, arguments)
        if routine.goal and (goals := calls.files.goals):
            goal = {"goal": routine.goal_for(arguments, goals.write_name)}
            made = await calls.run(await calls.resolve(ACHIEVE.contract_id, goal), step)
            if made.outcome is not CallState.SUCCEEDED:
                raise RefusedError(made.text)
            return made.text
        if step.parent:
            raise RefusedError(
                f"{routine.name} is a task for the planner, so no program can run it"
            )
        step.hand_to_planner(routine.instruction(arguments))
        return await asyncio.shield(self._routines_result)

    async def _achieve(self, calls: TurnCalls, step: PlanStep) -> str:
        assert calls.files.goals  # or the tool is not offered
        return await achieve(calls.files.goals, calls, step, self._access(), self._max_calls)

    async def _composite(self, calls: TurnCalls, step: PlanStep) -> CallResult:
        """Ask the capability itself for the arguments, and make the call that it names."""
        toolbox, name = await calls.toolbox(), step.call.name
        # The rules for this capability have been applied to the whole.
        lookup = replace(step.target.capability, then="", traits=Traits(read_only=True))
        asking = toolbox.resolve(name, step.call.arguments_json)
        found = await calls.run(replace(asking, target=Target(name, lookup)), step)
        if found.outcome is not CallState.SUCCEEDED:
            return CallResult(CallState.FAILED, found.text)
        answer = json.loads(found.text)
        drive = await calls.resolve(toolbox.next_after(step.target), answer["arguments"])
        target = replace(drive.target, guards=drive.target.guards + step.target.next_guards)
        made = await calls.run(replace(drive, target=target), step)
        outcome = made.outcome if made.outcome is CallState.SUCCEEDED else CallState.FAILED
        return CallResult(outcome, f"{answer.get('message', '')} {made.text}".strip())

    async def _decline(self, calls: TurnCalls, step: PlanStep) -> str:
        return "the user has been told"  # the turn ends when it sees this result

    async def _say(self, calls: TurnCalls, step: PlanStep) -> str:
        self._reporter.say(step.call.arguments["text"], always=True)
        return "said"

    async def _wait(self, calls: TurnCalls, step: PlanStep) -> str:
        await asyncio.sleep(seconds := step.call.arguments["seconds"])
        return f"waited {seconds:g} s"

    async def _schedule(self, calls: TurnCalls, step: PlanStep) -> str:
        given, reporter = step.call.arguments, self._reporter
        later = Later(
            id=step.call.call_id[:8],
            due=due_time(given.get("in_s"), given.get("at", "")),
            is_relative="in_s" in given,
            set_by=reporter.turn_id,
            origin=reporter.entry.origin,
            **reporter.budget_left(),
        )
        task = Task(
            *(given["task"], LATER_PREFIX + later.id, reporter.session_id, Source.API),
            spoken=reporter.spoken,
            when_busy=WhenBusy.QUEUE,
            automatic=reporter.lead.task.automatic,
            priority=reporter.entry.record.priority,
            given_by=reporter.lead.task.given_by,
        )
        return await self._scheduled.add(task, later)

    async def _job_status(self, calls: TurnCalls, step: PlanStep) -> str:
        lines = [
            f"job {job.id}: {job.call.brief()} is running. {job.record.detail}".strip()
            for job in calls.dispatcher.running()
            if job.is_job or not job.traits.read_only
        ]
        lines += [f"job {later.id}: {later}" for later in self._scheduled.all()]
        return "\n".join(lines) or "no job is running"

    async def _cancel_job(self, calls: TurnCalls, step: PlanStep) -> str:
        job_id, dispatcher = step.call.arguments["job_id"], calls.dispatcher
        if await self._scheduled.cancel(job_id):
            return f"job {job_id} will not start"
        for job in dispatcher.running():
            if job.id == job_id:
                own = job.caller.session_id == self._reporter.session_id
                reason = "you cancelled it" if own else "another session cancelled it"
                job.cancel(reason, Cause.WITHDRAWN if own else Cause.OTHER)
                await job.ended.wait()
                if any(one.record.state is CallState.UNKNOWN for one in (job, *job.descendants())):
                    raise RefusedError(f"job {job_id} was not seen to stop")
                return f"job {job_id} has stopped"
        if any(
            one.id == job_id and one.record.state is not CallState.UNKNOWN for one in calls.steps
        ):
            return f"job {job_id} had already ended"
        raise RefusedError(f"no job {job_id:.40} is running: see job_status")
