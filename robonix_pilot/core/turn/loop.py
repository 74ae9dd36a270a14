"""The turn loop: from an instruction to its final status."""

from __future__ import annotations

import asyncio
import itertools
import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from robonix_pilot.core.builtin_tools import WAIT
from robonix_pilot.core.calls import CallResult, CallState
from robonix_pilot.core.commands import Budget, CallTool, Maintain, RunRoutine
from robonix_pilot.core.dispatch.step import PlanStep
from robonix_pilot.core.events import CallChanged, FinalText, StatusChanged, TurnStarted
from robonix_pilot.core.planner import Done, Instruction, Outcome, Planner, Situation, TryAgain
from robonix_pilot.core.queue.entry import Entry
from robonix_pilot.core.queue.submission import Submission
from robonix_pilot.core.storage import Waiting
from robonix_pilot.core.tasks import NOTHING_DONE, ErrorCode, State, TaskError, Verdict, Wait
from robonix_pilot.core.turn.judge import Claim, Judge, Judgement, of_failure
from robonix_pilot.core.turn.local_provider import LocalProvider
from robonix_pilot.core.turn.news import News
from robonix_pilot.core.turn.operator import Operator, OperatorReply, OperatorRequest
from robonix_pilot.core.turn.pausing import Pausing
from robonix_pilot.core.turn.progress_checker import ProgressChecker
from robonix_pilot.core.turn.proposal import Proposal
from robonix_pilot.core.turn.replay import Replay, what_was_done
from robonix_pilot.core.turn.reporter import TurnReporter
from robonix_pilot.core.turn.round import Round
from robonix_pilot.core.turn.services import Services
from robonix_pilot.core.turn.time_limit import TimeLimit
from robonix_pilot.core.turn.turn_calls import Course, TurnCalls
from robonix_pilot.core.turn.turn_pictures import TurnPictures
from robonix_pilot.core.turn.turn_state import TurnState
from robonix_pilot.core.waits import Interrupt, InterruptionError, within

UNDONE = "That was a command, and you made no call that carries it out. It is not done."
REFUTED = "A check found that the task is not achieved: {}\nTry once more, or use decline."
WAS_PAUSED = (
    "Your task was paused ({}), and now goes on. The robot may be elsewhere. Make again each call"
    " that the pause has cancelled, and none that has succeeded."
)
KEPT_CORRECTIONS = 16

log = logging.getLogger(__name__)

Judgements = dict[str, Judgement]
"""One for each `expect` of a turn's tasks, by its text."""


@dataclass(frozen=True)
class Resumed:
    """Where an earlier process was waiting for an operator."""

    untold: Sequence[Outcome]
    waiting: Waiting


class Turn:
    """One coroutine runs it. `steer` and `stop` act at once, and interrupt whatever it awaits."""

    def __init__(
        self, services: Services, planner: Planner, entry: Entry, resumed: Resumed | None = None
    ) -> None:
        task, options, dispatcher = entry.task, services.options, services.dispatcher
        budget = task.budget.within(Budget(options.budget_tokens, options.budget_usd))
        charge = partial(services.scheduled.charge, entry.origin)
        self.entry, self.planner = entry, planner
        self.steerable = not isinstance(task.command, CallTool)  # or no planner reads a message
        self.open = not isinstance(task.command, Maintain)  # other tasks can still join it
        self.ending: TaskError | None = None
        self.reporter = reporter = TurnReporter(entry, budget, charge)
        self._services, self._command = services, task.command
        self._interrupt = Interrupt()
        pictures = TurnPictures(services.pictures, lambda: dispatcher.state.last_side_effect)
        self._local = LocalProvider(services, reporter, pictures, lambda: Proposal(self._state))
        saved = None if entry.record.beside else planner  # that conversation ends with the process
        operator = Operator(dispatcher, reporter, saved, options.input_timeout_s)
        self.pausing = Pausing(
            services.queue, entry, lambda: self.calls.steps, replans=planner.replans
        )
        replay = Replay(entry.earlier, replans=planner.replans, runs_again=resumed is None)
        course = Course(self.pausing, replay, entry.earlier)
        self.calls: TurnCalls = TurnCalls(
            dispatcher, reporter, operator, course, self._local, self._on_change
        )
        self._state: TurnState = TurnState(
            reporter, pictures, self.calls, self._interrupt, options, services.limits
        )
        self.news = News(pictures, task.text, resumed.untold if resumed else ())
        self._judge = Judge(self._state, planner, services.verifier if self.steerable else None)
        self._progress = ProgressChecker(options)
        self._round_numbers = itertools.count()
        self._round: Round | None = None
        self._claim = Claim()
        self._resumed = resumed
        self._was_paused = False

    @property
    def operator_request(self) -> OperatorRequest | None:
        return self.calls.operator.request if self.open else None

    def begin(self) -> None:
        self.reporter.emit(TurnStarted(self.reporter.lead.task.text))
        earlier = self.entry.earlier
        for record in earlier:
            self.reporter.emit(CallChanged(record))
        if resumed := self._resumed:
            (call,) = [r.call for r in earlier if r.call.call_id == resumed.waiting.call_id]
            self._new_round().restore(call, resumed.waiting)
        elif self.open:
            self.news.unread.append(self.reporter.lead)
            self.news.notes += [what_was_done(earlier)] if earlier else []

    @property
    def task_ids(self) -> list[str]:
        return self.reporter.task_ids

    def on_state(self) -> None:
        """The queue has paused it, or it waits for a part, or it goes on."""
        if self.entry.paused and not self._was_paused:
            self.news.notes.append(WAS_PAUSED.format(self.entry.give_way))
            self._progress = ProgressChecker(self._services.options)
        self._was_paused = self.entry.paused
        self.reporter.show_queue_state()

    def steer(self, submission: Submission) -> None:
        corrections = (*self.entry.record.corrections, submission.task.text)
        self._services.queue.note(self.entry, corrections=corrections[-KEPT_CORRECTIONS:])
        self.news.unread.append(submission)
        self._interrupt.fire()
        if operator_request := self.operator_request:
            operator_request.decide(OperatorReply(False, "the user sent another message instead"))

    def stop(self, why: TaskError) -> None:
        if self.ending is None:
            self.ending, self.open = why, False
            self.calls.cancel_all(str(why))
            self._interrupt.fire()

    async def run(self) -> None:
        timer = TimeLimit(self.entry, self._services.options.task_timeout_s, self.stop)
        final_text, judgements = "", Judgements()
        try:
            if isinstance(self._command, Maintain):
                await self._maintain(self._command)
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
        self.news.take_ended_jobs()
        tell_end(self.planner, self.news.take())
        self._finish(final_text, judgements)

    def summary(self) -> Situation:
        """All of a direct call, for the session's planner, which had no part in it."""
        text, steps = self.reporter.lead.task.text, self.calls.steps[:1]
        return Situation(text, (Instruction(text),), tuple(Outcome(step.record) for step in steps))

    async def _work(self) -> tuple[str, Judgements]:
        """The planner's last words, and what they are worth."""
        if isinstance(self._command, RunRoutine):
            await self._enter_routine(self._command)
        reply, judgements = await self._converse(), await self._judge_all()
        if refuted := [one for one in judgements.values() if one.refuted]:
            self.reporter.notice(f"{refuted[0].message} (trying once more)")
            self.news.notes.append(REFUTED.format(refuted[0].message))
            self.open = self.ending is None
            reply, judgements = await self._converse(), await self._judge_all()
        if any(one.message == NOTHING_DONE for one in judgements.values()):
            self.news.notes.append(UNDONE)
            reply = ""  # it can only be a false claim, or a promise
        return reply, await self._end_routines(judgements)

    async def _converse(self) -> str:
        while self.ending is None:
            try:
                round_ = self._round or await self._next_round()
                decision = await round_.play(self.planner, self.news)
                if isinstance(decision, TryAgain):
                    await self._close_round(decision.cause)
                    await self._wait_to_retry(decision)
                    continue
                await self._close_round("an earlier call did not succeed")
                self._progress.count_reply(round_.steps)
                self._claim = replace(self._claim, declined=round_.declined or self._claim.declined)
                if isinstance(decision, Done) and (self.news.jobs or self.news.unread):
                    self.reporter.say(decision.text)  # its last words wait for the verdict
                if round_.has_news or self.news.unread:
                    continue
                if not self.news.jobs:
                    return self._claim.declined or decision.text
                await self._wait_for_a_job()
            except InterruptionError:
                if self.ending is None:
                    await self._close_round("the user sent a new message", steered=True)
        raise InterruptionError

    async def _next_round(self) -> Round:
        self._interrupt.reset()
        if self.planner.replans and self.pausing.is_pausing:
            await self._interrupt.guard(self.pausing.resumed())
        self.pausing.note_look()
        for job in self.news.take_ended_jobs():
            self._progress.count_outcomes([job])
        if self.news.unread:
            self._progress = ProgressChecker(self._services.options)
            self._claim = Claim(first_step=len(self.calls.steps))
            self.calls.vetoed.clear()
            for job in self.news.jobs:
                job.replaceable = True
        self._progress.check()
        return self._new_round()

    def _new_round(self) -> Round:
        self._round = Round(self._state, next(self._round_numbers))
        return self._round

    async def _close_round(self, cause: str, *, steered: bool = False) -> None:
        round_, self._round = self._round, None
        if round_:
            await round_.close(cause, steered=steered)
            self.news.add_steps(round_.steps)

    async def _wait_to_retry(self, retry: TryAgain) -> None:
        if retry.after_s is not None:
            self.reporter.wait_for(
                Wait.RETRY, f"{retry.cause}; trying again in {retry.after_s:g} s"
            )
            await self._interrupt.guard(asyncio.sleep(retry.after_s))

    async def _wait_for_a_job(self) -> None:
        """No planner is asked meanwhile. A session that hears nothing for too long expires."""
        idle_s = self._services.options.session_idle_s
        if not self.news.has_ended_job():
            self.reporter.wait_for(Wait.BACKGROUND)
        while not self.news.has_ended_job():
            left = self.reporter.last_event + idle_s - time.monotonic()
            if not any(map(_should_have_news, self.news.jobs)):
                left = idle_s
            elif left <= 0:
                message = f"the session expired: no news of its jobs for {idle_s:g} s"
                raise TaskError(ErrorCode.TIME_LIMIT, message)
            with suppress(TimeoutError):
                await self._interrupt.guard(within(left, self.calls.until(self.news.has_ended_job)))

    def _on_change(self, step: PlanStep) -> None:
        if step.fatal:
            self.stop(step.fatal)
        elif step.instruction and step.failed and self.open:
            self.stop(TaskError(ErrorCode.CALL_FAILED, step.record.describe()))
        elif step.result is not None and self._round:
            self._round.on_call_ended()

    async def _enter_routine(self, routine: RunRoutine) -> None:
        """A routine with a task is a call, too. Its rules hold until the planner has finished."""
        toolbox = None
        while toolbox is None:
            if self.ending:
                raise InterruptionError
            self._interrupt.reset()
            with suppress(InterruptionError):
                toolbox = await self._interrupt.guard(self.calls.toolbox())
        step = self.calls.start(toolbox.resolve(routine.name, routine.arguments_json))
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

    async def _maintain(self, command: Maintain) -> None:
        """The session itself has done what FORGET asks."""
        access, deployment = Proposal(self._state), self._services.deployment
        if Maintain.COMPACT in command and not await self._interrupt.guard(
            self.planner.compact(access)
        ):
            self.reporter.notice("there is nothing to compact")
        if Maintain.SESSION_END in command and deployment:
            await self._interrupt.guard(deployment.end_session(access.own_calls))

    async def _judge_all(self) -> Judgements:
        self.open = False  # a new instruction now gets a turn of its own
        tasks = [one for one in self.reporter.submissions if one.task.text]
        expects = {_expect_of(one): one.expect for one in tasks} or {"": None}
        claim = replace(self._claim, instruction=self.news.task)
        return {
            text: await self._interrupt.guard(self._judge.of_work(claim, expect))
            for text, expect in expects.items()
        }

    async def _wind_down(self, why: TaskError) -> None:
        await self.calls.dispatcher.unconfirmed.let_cancels_leave()
        self.reporter.emit(StatusChanged(State.STOPPING, message=str(why)))
        await self._close_round(str(why))
        await self.calls.ended()
        await self._services.stops_settled()
        if not isinstance(self._command, Maintain):
            self.news.notes.append(f"That task is over, unfinished: {why}.")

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


def _should_have_news(job: PlanStep) -> bool:
    """A routine may wait for long, and each of its calls has a time limit of its own."""
    return bool(job.record.started) and not (job.has_calls or job.is_tool(WAIT.contract_id))


def tell_end(planner: Planner, situation: Situation) -> None:
    try:
        planner.end(situation)
    except Exception:  # the task must still get its final status
        log.exception("a planner failed at the end of a task")


def _expect_of(submission: Submission) -> str:
    return submission.expect.text if submission.expect else ""
