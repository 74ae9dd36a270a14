"""The turn loop: from an instruction to its final status."""

from __future__ import annotations

import asyncio
import itertools
import logging
from collections.abc import Awaitable, Callable, Sequence

from robonix_pilot.core.calls import CallRecord
from robonix_pilot.core.chat import ModelError
from robonix_pilot.core.context import prompts
from robonix_pilot.core.context.transcript import Transcript
from robonix_pilot.core.dispatch.step import PlanStep
from robonix_pilot.core.dispatch.unconfirmed import HOW_TO_CLEAR
from robonix_pilot.core.events import CallChanged, FinalText, StatusChanged, TurnStarted
from robonix_pilot.core.options import TurnOptions
from robonix_pilot.core.ports import DeploymentContext
from robonix_pilot.core.storage import Waiting
from robonix_pilot.core.tasks import ErrorCode, State, TaskError, Verdict
from robonix_pilot.core.turn.judge import Judge, Judgement
from robonix_pilot.core.turn.nested_calls import NestedCalls
from robonix_pilot.core.turn.operator_request import Decision, OperatorRequest
from robonix_pilot.core.turn.pending_messages import PendingMessages
from robonix_pilot.core.turn.planning import Planning
from robonix_pilot.core.turn.progress_checker import ProgressChecker
from robonix_pilot.core.turn.reporter import TurnReporter
from robonix_pilot.core.turn.round import Round
from robonix_pilot.core.turn.speech import spoken_ending
from robonix_pilot.core.turn.submission import Submission, state_after
from robonix_pilot.core.turn.turn_calls import TurnCalls
from robonix_pilot.core.waits import Interrupt, InterruptionError

log = logging.getLogger(__name__)


class Turn:
    """One coroutine runs it. `steer` and `stop` act at once, and interrupt whatever it awaits."""

    def __init__(
        self,
        transcript: Transcript,
        reporter: TurnReporter,
        calls: TurnCalls,
        planning: Planning,
        pending: PendingMessages,
        interrupt: Interrupt,
        options: TurnOptions,
        *,
        new_round: Callable[[int, Callable[[PlanStep], None]], Round],
        judge: Judge,
        nested: NestedCalls,
        deployment: DeploymentContext | None,
        stops_settled: Callable[[], Awaitable[None]],
        steerable: bool,
    ) -> None:
        self.reporter = reporter
        self.calls = calls
        self.pending = pending
        self.steerable = steerable  # a direct call has no planner that could read a message
        self.open = True  # other tasks can still join it
        self.ending: TaskError | None = None
        self._transcript = transcript
        self._planning = planning
        self._interrupt = interrupt
        self._options = options
        self._judge = judge
        self._nested = nested
        nested.on_change = self._on_change
        self._deployment = deployment
        self._stops_settled = stops_settled
        self._lead = reporter.lead
        self._progress = ProgressChecker(options)
        numbers = itertools.count()
        self._new_round: Callable[[], Round] = lambda: new_round(next(numbers), self._on_change)
        self._round: Round | None = None
        self._earlier_calls: Sequence[CallRecord] = ()
        self._declined = ""  # why the planner declined the latest instruction

    @property
    def operator_request(self) -> OperatorRequest | None:
        requests = (self._round and self._round.operator_request, self._nested.operator_request)
        return next((one for one in requests if one and self.open and one.is_open()), None)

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
        self._earlier_calls = calls
        self.reporter.emit(TurnStarted(self._lead.task.text))
        for record in calls:
            self.reporter.emit(CallChanged(record))
        self._round = self._new_round()
        self._round.restore(unanswered, waiting)

    def steer(self, submission: Submission) -> None:
        if operator_request := self.operator_request:
            operator_request.decide(Decision(False, "the user sent another message instead"))
        self.pending.instructions.append(submission)
        self._interrupt.fire()

    def stop(self, why: TaskError) -> None:
        if self.ending is None:
            self.ending, self.open = why, False
            self.calls.cancel_all(str(why))
            self._interrupt.fire()

    async def run(self) -> None:
        seconds = self._options.task_timeout_s
        too_long = TaskError(ErrorCode.TIME_LIMIT, f"the task was not done in {seconds:g} s")
        timer = asyncio.get_running_loop().call_later(seconds, self.stop, too_long)
        final_text, judgements = "", dict[str, Judgement]()
        try:
            if self._lead.options.is_maintenance:
                await self._do_maintenance()
            else:
                final_text, judgements = await self._converse_until_judged()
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

    async def _converse_until_judged(self) -> tuple[str, dict[str, Judgement]]:
        """The planner's last words, and a judgement for each `expect` of the turn's tasks."""
        reply, judgements = await self._converse(), await self._judge_all()
        if refuted := [one for one in judgements.values() if one.refuted]:
            self.reporter.notice(f"{refuted[0].message} (trying once more)")
            self._transcript.note(prompts.REFUTED.format(refuted[0].message))
            self.open = self.ending is None
            return await self._converse(), await self._judge_all()
        return reply, judgements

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
                self._declined = round_.declined or self._declined
                if not round_.steps and (self.pending.jobs or self.pending.instructions):
                    self.reporter.say(round_.reply.text)  # its last words wait for the verdict
                if round_.has_news or self.pending.instructions:
                    continue
                if not self.pending.jobs:
                    return self._declined or round_.reply.text
                await self.pending.wait_for_a_job(self._options.session_idle_s)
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
            await self.pending.deliver_instructions()
            self._progress.start_again()
            self._declined = ""
        self._progress.check()
        self._round = self._new_round()
        return self._round

    async def _close_round(
        self, cause: str, *, steered: bool = False, resending: bool = False
    ) -> None:
        round_, self._round = self._round, None
        if round_:
            self.pending.jobs += await round_.close(cause, steered=steered, resending=resending)
            self._progress.note_side_effects([step for step in round_.steps if step.record.started])

    def _on_change(self, step: PlanStep) -> None:
        self.reporter.emit(CallChanged(step.record))
        if step.result is not None:
            self.pending.call_ended.set()
            if step.parent and step.tried:
                self._progress.note_side_effects([step])
            if step.vetoed:
                self.calls.vetoed.add(str(step.call))
            if step.fatal:
                self.stop(step.fatal)

    async def _do_maintenance(self) -> None:
        options = self._lead.options
        if options.forget:
            self._transcript.replace_start(len(self._transcript.messages), [], task_start=0)
        if options.compact and not await self._planning.compact():
            self.reporter.notice("there is nothing to compact")
        if options.session_end and self._deployment:
            await self._interrupt.guard(self._deployment.end_session(self.reporter.auth_token))

    async def _judge_all(self) -> dict[str, Judgement]:
        self.open = False  # a new instruction now gets a turn of its own
        expects = {
            _expect_of(one): one.expect for one in self.reporter.submissions if one.task.text
        }
        steps, judgements = list(self.calls.steps.values()), {}
        for text, expect in (expects or {"": None}).items():
            if self._declined:
                tried = any(step.has_side_effects and step.tried for step in steps)
                code = ErrorCode.GOAL_NOT_MET if tried else ErrorCode.DECLINED
                judgements[text] = Judgement(Verdict.of(code), code, self._declined)
                continue
            judging = (
                self._judge.by_condition(expect)
                if expect
                else self._judge.by_evidence(steps, self._records(), self._progress.unresolved())
            )
            judgements[text] = await self._interrupt.guard(judging)
        return judgements

    async def _wind_down(self, why: TaskError) -> None:
        await self.calls.dispatcher.let_cancels_leave()
        self.reporter.emit(StatusChanged(State.STOPPING, message=str(why)))
        await self._close_round(str(why))
        await self.calls.ended()
        await self._stops_settled()
        self.pending.deliver_rest()
        if not self._lead.options.is_maintenance:
            self._transcript.note(f"That task is over, unfinished: {why}.")

    def _finish(self, final_text: str, judgements: dict[str, Judgement]) -> None:
        self.open = False
        state, error = state_after(self.ending) if self.ending else State.COMPLETED, self.ending
        unconfirmed = self.calls.dispatcher.unconfirmed.calls
        if unseen := [r.call for r in unconfirmed if r.call.call_id in self.calls.steps]:
            causes = filter(None, [str(self.ending or ""), f"{unseen[0]} was not seen to end"])
            state = State.STOP_UNCONFIRMED
            error = TaskError(ErrorCode.STOP_UNCONFIRMED, f"{'; '.join(causes)}. {HOW_TO_CLEAR}")
        if error:
            ending = Judgement(Verdict.NOT_ACHIEVED, error.code, str(error), spoken_ending(state))
            judgements = {"": ending}
        first = next(iter(judgements.values()), Judgement(Verdict.UNVERIFIED))
        if final_text:
            self.reporter.emit(FinalText(final_text))
        if first.error is ErrorCode.NONE:  # or the planner's words may be untrue
            self.reporter.say(final_text)
        self.reporter.say(first.spoken)
        for submission in reversed(self.reporter.submissions):  # the lead's event is the last
            own = judgements.get(_expect_of(submission), first)
            facts = final_text, self._records(), own.verdict, self.reporter.usage
            submission.finish(state, own.error, own.message, *facts)

    def _records(self) -> tuple[CallRecord, ...]:
        records = {record.call.call_id: record for record in self._earlier_calls}
        records |= {call_id: step.record for call_id, step in self.calls.steps.items()}
        return tuple(records.values())


def _expect_of(submission: Submission) -> str:
    return submission.expect.text if submission.expect else ""
