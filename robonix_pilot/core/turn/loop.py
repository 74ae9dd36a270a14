"""The turn loop: from an instruction to its final status."""

from __future__ import annotations

import asyncio
import itertools
import json
import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from robonix_pilot.core.calls import CallRecord, CallResult, CallState
from robonix_pilot.core.chat import ModelError
from robonix_pilot.core.context import prompts
from robonix_pilot.core.context.transcript import Transcript
from robonix_pilot.core.dispatch.step import PlanStep
from robonix_pilot.core.events import CallChanged, FinalText, StatusChanged, TurnStarted
from robonix_pilot.core.messages import ToolCall
from robonix_pilot.core.planners import DIRECT_CALL, DirectCallPlanner
from robonix_pilot.core.storage import Waiting
from robonix_pilot.core.tasks import ErrorCode, State, TaskError, Verdict
from robonix_pilot.core.turn.context import TurnContext
from robonix_pilot.core.turn.judge import NOTHING_DONE, Claim, Judge, Judgement, of_failure
from robonix_pilot.core.turn.local_provider import LocalProvider
from robonix_pilot.core.turn.operator import Decision, Operator, OperatorRequest
from robonix_pilot.core.turn.pending_messages import PendingMessages
from robonix_pilot.core.turn.planning import Planning
from robonix_pilot.core.turn.progress_checker import ProgressChecker
from robonix_pilot.core.turn.prompt_builder import PromptBuilder
from robonix_pilot.core.turn.reporter import TurnReporter
from robonix_pilot.core.turn.round import Round
from robonix_pilot.core.turn.services import Services
from robonix_pilot.core.turn.submission import Submission
from robonix_pilot.core.turn.task_options import Budget
from robonix_pilot.core.turn.turn_calls import TurnCalls
from robonix_pilot.core.turn.turn_pictures import TurnPictures
from robonix_pilot.core.waits import Interrupt, InterruptionError

log = logging.getLogger(__name__)

Judgements = dict[str, Judgement]
"""One for each `expect` of a turn's tasks, by its text."""


class Turn:
    """One coroutine runs it. `steer` and `stop` act at once, and interrupt whatever it awaits."""

    def __init__(
        self, services: Services, transcript: Transcript, lead: Submission, *, resumed: bool
    ) -> None:
        options, dispatcher, scheduled = services.options, services.dispatcher, services.scheduled
        direct = bool(lead.options.call) or (resumed and lead.task.text.startswith(DIRECT_CALL))
        budget = lead.options.budget.within(Budget(options.budget_tokens, options.budget_usd))
        charge = partial(scheduled.charge, scheduled.origin_of(lead.task.task_id))
        self.steerable = not direct  # a direct call has no planner that could read a message
        self.open = True  # other tasks can still join it
        self.ending: TaskError | None = None
        self.reporter = reporter = TurnReporter(lead, budget, charge)
        self._services, self._transcript, self._lead = services, transcript, lead
        self._interrupt = interrupt = Interrupt()
        pictures = TurnPictures(
            services.pictures, transcript, reporter, lambda: dispatcher.last_motion
        )
        self._local = LocalProvider(services, reporter, pictures)
        operator = Operator(dispatcher, reporter, options.input_timeout_s)
        self.calls = calls = TurnCalls(
            dispatcher, reporter, operator, self._local.serve, self._on_change
        )
        self._context = context = TurnContext(
            transcript, reporter, pictures, calls, interrupt, options, services.limits
        )
        self.pending = PendingMessages(context)
        planners = [DirectCallPlanner(lead.options.call)] if direct else services.planners
        self._planning = Planning(context, planners, PromptBuilder(context, services))
        self._judge = Judge(
            services, None if direct else services.verifier, reporter, calls, pictures
        )
        self._progress = ProgressChecker(options)
        self._round_numbers = itertools.count()
        self._round: Round | None = None
        self._claim = Claim(planners[0], lead.task.text, first_step=0)

    @property
    def operator_request(self) -> OperatorRequest | None:
        return self.calls.operator.request if self.open else None

    def begin(self) -> None:
        self.reporter.emit(TurnStarted(self._lead.task.text))
        if self._lead.options.is_maintenance:
            self.open = False
        else:
            self.pending.instructions.append(self._lead)

    def resume(
        self, calls: Sequence[CallRecord], unanswered: Sequence[CallRecord], waiting: Waiting
    ) -> None:
        """Begin where an earlier process was waiting for an operator."""
        self.calls.earlier = calls
        self.reporter.emit(TurnStarted(self._lead.task.text))
        for record in calls:
            self.reporter.emit(CallChanged(record))
        self._new_round().restore(unanswered, waiting)

    def steer(self, submission: Submission) -> None:
        self.pending.instructions.append(submission)
        self._interrupt.fire()
        if operator_request := self.operator_request:
            operator_request.decide(Decision(False, "the user sent another message instead"))

    def stop(self, why: TaskError) -> None:
        if self.ending is None:
            self.ending, self.open = why, False
            self.calls.cancel_all(str(why))
            self._interrupt.fire()
        if why.code is ErrorCode.ABORTED:
            self._local.cancel_tasks_for_later()

    async def run(self) -> None:
        seconds = self._services.options.task_timeout_s
        too_long = TaskError(ErrorCode.TIME_LIMIT, f"the task was not done in {seconds:g} s")
        timer = asyncio.get_running_loop().call_later(seconds, self.stop, too_long)
        final_text, judgements = "", Judgements()
        try:
            if self._lead.options.is_maintenance:
                await self._do_maintenance()
            else:
                final_text, judgements = await self._work()
        except InterruptionError:
            pass  # by `stop`, which has set the ending
        except TaskError as error:
            self.stop(error)
        except Exception as error:
            log.exception("a turn failed inside the pilot")
            self.stop(TaskError(ErrorCode.INTERNAL, f"internal error: {error!r}"))
        finally:
            timer.cancel()
        if self.ending:
            await self._wind_down(self.ending)
        self._finish(final_text, judgements)

    async def _work(self) -> tuple[str, Judgements]:
        """The planner's last words, and what they are worth."""
        if self._lead.options.routine and not self._lead.options.call:
            await self._enter_routine(self._lead.options.routine)
        reply, judgements = await self._converse(), await self._judge_all()
        if refuted := [one for one in judgements.values() if one.refuted]:
            self.reporter.notice(f"{refuted[0].message} (trying once more)")
            self._transcript.note(prompts.REFUTED.format(refuted[0].message))
            self.open = self.ending is None
            reply, judgements = await self._converse(), await self._judge_all()
        if any(one.message == NOTHING_DONE for one in judgements.values()):
            self._transcript.note(prompts.UNDONE)
            reply = ""  # it can only be a false claim, or a promise
        if not self.steerable:  # the history has only an excerpt of a long result
            reply = self.calls.steps[0].record.detail or reply
        return reply, await self._end_routines(judgements)

    async def _enter_routine(self, routine: ToolCall) -> None:
        """A routine with a task is a call, too. Its rules hold until the planner has finished."""
        resolved = None
        while resolved is None:
            if self.ending:
                raise InterruptionError
            self._interrupt.reset()
            with suppress(InterruptionError):
                resolving = self.calls.resolve(routine.name, json.loads(routine.arguments))
                resolved = await self._interrupt.guard(resolving)
        step = self.calls.start(resolved)
        await self.calls.until(lambda: step.instruction or step.result)
        if not step.instruction:
            raise TaskError(ErrorCode.CALL_FAILED, step.record.describe())

    async def _end_routines(self, judgements: Judgements) -> Judgements:
        """Each still has its `ensure` and its `expect` to meet."""
        routines = [step for step in self.calls.steps if step.instruction]
        first = next(iter(judgements.values()))
        outcome = CallState.SUCCEEDED if first.error is ErrorCode.NONE else CallState.FAILED
        self._local.end_routines(CallResult(outcome, first.message))
        if routines:
            await self._interrupt.guard(self.calls.ended())
        failed = [step for step in routines if step.failed and outcome is CallState.SUCCEEDED]
        return dict.fromkeys(judgements, of_failure(failed[0])) if failed else judgements

    async def _converse(self) -> str:
        while self.ending is None:
            try:
                round_ = self._round or await self._next_round()
                try:
                    await round_.play()
                except ModelError as error:
                    await self._close_round(str(error), resending=self._planning.will_resend(error))
                    await self._planning.recover(error)
                    continue
                await self._close_round("an earlier call did not succeed")
                self._progress.count_reply(round_.steps)
                self._claim = replace(self._claim, declined=round_.declined or self._claim.declined)
                if not round_.steps and (self.pending.jobs or self.pending.instructions):
                    self.reporter.say(round_.reply.text)  # its last words wait for the verdict
                if round_.has_news or self.pending.instructions:
                    continue
                if not self.pending.jobs:
                    return self._claim.declined or round_.reply.text
                await self.pending.wait_for_a_job(self._services.options.session_idle_s)
            except InterruptionError:
                if self.ending is None:
                    await self._close_round("the user sent a new message", steered=True)
        raise InterruptionError

    async def _next_round(self) -> Round:
        if self.ending is None:
            self._interrupt.reset()
        for job in self.pending.deliver_outcomes():
            self._progress.count_outcomes([job])
        if self.pending.instructions:
            text = await self.pending.deliver_instructions()
            self._progress = ProgressChecker(self._services.options)
            self._claim = Claim(self._planning.planner, text, len(self.calls.steps))
        self._progress.check()
        return self._new_round()

    def _new_round(self) -> Round:
        self._round = Round(self._context, self._planning, next(self._round_numbers))
        return self._round

    async def _close_round(
        self, cause: str, *, steered: bool = False, resending: bool = False
    ) -> None:
        round_, self._round = self._round, None
        if round_:
            self.pending.jobs += await round_.close(cause, steered=steered, resending=resending)

    def _on_change(self, step: PlanStep) -> None:
        if step.fatal:
            self.stop(step.fatal)
        elif step.instruction and step.failed and self.open:
            self.stop(TaskError(ErrorCode.CALL_FAILED, step.record.describe()))
        elif step.result is not None and self._round:
            self._round.reply.start_early()

    async def _do_maintenance(self) -> None:
        options, deployment = self._lead.options, self._services.deployment
        if options.forget:
            self._transcript.replace_start(len(self._transcript.messages), [], task_start=0)
        if options.compact and not await self._planning.compact():
            self.reporter.notice("there is nothing to compact")
        if options.session_end and deployment:
            calls = self.calls.dispatcher.own_calls.with_token(self.reporter.auth_token)
            await self._interrupt.guard(deployment.end_session(calls))

    async def _judge_all(self) -> Judgements:
        self.open = False  # a new instruction now gets a turn of its own
        tasks = [one for one in self.reporter.submissions if one.task.text]
        expects = {_expect_of(one): one.expect for one in tasks} or {"": None}
        claim = replace(self._claim, planner=self._planning.planner)
        return {
            text: await self._interrupt.guard(self._judge.of_work(claim, expect))
            for text, expect in expects.items()
        }

    async def _wind_down(self, why: TaskError) -> None:
        await self.calls.dispatcher.let_cancels_leave()
        self.reporter.emit(StatusChanged(State.STOPPING, message=str(why)))
        await self._close_round(str(why))
        await self.calls.ended()
        await self._services.stops_settled()
        self.pending.deliver_rest()
        if not self._lead.options.is_maintenance:
            self._transcript.note(f"That task is over, unfinished: {why}.")

    def _finish(self, final_text: str, judgements: Judgements) -> None:
        self.open = False
        if ending := self._judge.of_ending(self.ending):
            judgements = {"": ending}
        first = next(iter(judgements.values()), Judgement(Verdict.UNVERIFIED))
        if final_text:
            self.reporter.emit(FinalText(final_text))
        self.reporter.say(final_text if first.error is ErrorCode.NONE else first.spoken)
        for submission in reversed(self.reporter.submissions):  # the lead's event is the last
            own = judgements.get(_expect_of(submission), first)
            facts = final_text, self.calls.records(), own.verdict, self.reporter.usage
            submission.finish(own.state, own.error, own.message, *facts)


def _expect_of(submission: Submission) -> str:
    return submission.expect.text if submission.expect else ""
