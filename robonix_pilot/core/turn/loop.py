"""The turn loop: from an instruction to its final status."""

from __future__ import annotations

import asyncio
import itertools
import logging
from collections.abc import Awaitable, Callable, Sequence

from robonix_pilot.core.calls import CallRecord
from robonix_pilot.core.chat import ModelError
from robonix_pilot.core.context.transcript import Transcript
from robonix_pilot.core.dispatch.step import PlanStep
from robonix_pilot.core.dispatch.unconfirmed import HOW_TO_CLEAR
from robonix_pilot.core.events import CallChanged, FinalText, StatusChanged, TurnStarted
from robonix_pilot.core.options import TurnOptions
from robonix_pilot.core.ports import DeploymentContext, Evidence, Verifier
from robonix_pilot.core.storage import Waiting
from robonix_pilot.core.tasks import ErrorCode, State, TaskError
from robonix_pilot.core.turn.operator_request import Decision, OperatorRequest
from robonix_pilot.core.turn.pending_messages import PendingMessages
from robonix_pilot.core.turn.planning import Planning
from robonix_pilot.core.turn.progress_checker import ProgressChecker
from robonix_pilot.core.turn.reporter import TurnReporter
from robonix_pilot.core.turn.round import Round
from robonix_pilot.core.turn.speech import SPOKEN_ENDINGS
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
        verifier: Verifier,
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
        self._verifier = verifier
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
        operator_request = self._round.operator_request if self._round and self.open else None
        return operator_request if operator_request and operator_request.is_open() else None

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
        final_text, refutation = "", None
        try:
            if self._lead.options.is_maintenance:
                await self._do_maintenance()
            else:
                reply = await self._converse()
                refutation, final_text = await self._verify(), reply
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
        self._finish(final_text, self.ending or refutation)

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
                if (round_.steps and not round_.declined) or self.pending.instructions:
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

    async def _verify(self) -> TaskError | None:
        self.open = False  # a new instruction now gets a turn of its own
        if self._declined:
            tried = any(step.has_side_effects and step.tried for step in self.calls.steps.values())
            return TaskError(
                ErrorCode.GOAL_NOT_MET if tried else ErrorCode.DECLINED, self._declined
            )
        evidence = Evidence(self._lead.task.text, self._records(), self._progress.unresolved())
        return await self._interrupt.guard(self._verifier.verify(evidence))

    async def _wind_down(self, why: TaskError) -> None:
        await self.calls.dispatcher.let_cancels_leave()
        self.reporter.emit(StatusChanged(State.STOPPING, message=str(why)))
        await self._close_round(str(why))
        await self.calls.ended()
        await self._stops_settled()
        self.pending.deliver_rest()
        if not self._lead.options.is_maintenance:
            self._transcript.note(f"That task is over, unfinished: {why}.")

    def _finish(self, final_text: str, error: TaskError | None) -> None:
        self.open = False
        state = state_after(self.ending) if self.ending else State.COMPLETED
        unconfirmed = self.calls.dispatcher.unconfirmed.calls
        if unseen := [r.call for r in unconfirmed if r.call.call_id in self.calls.steps]:
            causes = filter(None, [str(self.ending or ""), f"{unseen[0]} was not seen to end"])
            state = State.STOP_UNCONFIRMED
            error = TaskError(ErrorCode.STOP_UNCONFIRMED, f"{'; '.join(causes)}. {HOW_TO_CLEAR}")
        if final_text:
            self.reporter.emit(FinalText(final_text))
        if spoken := SPOKEN_ENDINGS.get(state):
            self.reporter.say(spoken)
        code, message = (error.code, str(error)) if error else (ErrorCode.NONE, "")
        for submission in reversed(self.reporter.submissions):  # the lead's event is the last
            submission.finish(state, code, message, final_text, self._records())

    def _records(self) -> tuple[CallRecord, ...]:
        records = {record.call.call_id: record for record in self._earlier_calls}
        records |= {call_id: step.record for call_id, step in self.calls.steps.items()}
        return tuple(records.values())
