"""The turn loop: from an instruction to its final status."""

from __future__ import annotations

import asyncio
import itertools
import logging
from collections.abc import Sequence

from robonix_pilot.core.calls import CallRecord
from robonix_pilot.core.chat import ModelError
from robonix_pilot.core.dispatch.step import PlanStep
from robonix_pilot.core.dispatch.unconfirmed import HOW_TO_CLEAR
from robonix_pilot.core.events import CallChanged, FinalText, StatusChanged, TurnStarted
from robonix_pilot.core.storage import Waiting
from robonix_pilot.core.tasks import ErrorCode, State, TaskError
from robonix_pilot.core.text import sanitize
from robonix_pilot.core.turn.compaction import compact
from robonix_pilot.core.turn.operator_request import Decision, OperatorRequest
from robonix_pilot.core.turn.pending_messages import PendingMessages
from robonix_pilot.core.turn.planner import Planner
from robonix_pilot.core.turn.progress_checker import ProgressChecker
from robonix_pilot.core.turn.round import Round
from robonix_pilot.core.turn.scope import Scope
from robonix_pilot.core.turn.speech import SPOKEN_ENDINGS
from robonix_pilot.core.turn.submission import Submission, state_after
from robonix_pilot.core.waits import InterruptionError

log = logging.getLogger(__name__)


class Turn:
    """One coroutine runs it. `steer` and `stop` act at once, and interrupt whatever it awaits."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.pending = PendingMessages(scope)
        self.open = True  # it takes steering messages
        self._lead = scope.submissions[0]
        self._planner = Planner(scope)
        self._progress = ProgressChecker(scope.parts.turn)
        self._numbers = itertools.count()
        self._round: Round | None = None
        self.ending: TaskError | None = None
        self._earlier_calls: Sequence[CallRecord] = ()

    @property
    def operator_request(self) -> OperatorRequest | None:
        operator_request = self._round.operator_request if self._round and self.open else None
        return operator_request if operator_request and operator_request.is_open() else None

    def begin(self) -> None:
        self.scope.emit(TurnStarted(self._lead.task.text))
        if self._lead.options.is_maintenance:
            self.open = False
        else:
            self.pending.instructions.append(self._lead)

    def resume(
        self, calls: Sequence[CallRecord], unanswered: Sequence[CallRecord], waiting: Waiting
    ) -> None:
        """Begin where an earlier process was waiting for an operator."""
        self._earlier_calls = calls
        self.scope.emit(TurnStarted(self._lead.task.text))
        for record in calls:
            self.scope.emit(CallChanged(record))
        self._round = self._new_round()
        self._round.restore(unanswered, waiting)

    def steer(self, submission: Submission) -> None:
        if operator_request := self.operator_request:
            operator_request.decide(Decision(False, "the user sent another message instead"))
        self.pending.instructions.append(submission)
        self.scope.interrupt.fire()

    def stop(self, why: TaskError) -> None:
        if self.ending is None:
            self.ending, self.open = why, False
            self.cancel_calls(str(why))
            self.scope.interrupt.fire()

    def cancel_calls(self, reason: str) -> None:
        for step in list(self.scope.steps.values()):
            step.cancel(reason)

    async def calls_ended(self) -> None:
        for step in list(self.scope.steps.values()):
            if step.running:
                await step.ended.wait()

    async def run(self) -> None:
        seconds = self.scope.parts.turn.task_timeout_s
        too_long = TaskError(ErrorCode.TIME_LIMIT, f"the task was not done in {seconds:g} s")
        timer = asyncio.get_running_loop().call_later(seconds, self.stop, too_long)
        final_text = ""
        try:
            final_text = await (
                self._do_maintenance() if self._lead.options.is_maintenance else self._converse()
            )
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
        self._finish(final_text)

    async def _converse(self) -> str:
        while self.ending is None:
            try:
                round_ = self._round or await self._next_round()
                try:
                    await round_.play()
                except ModelError as error:
                    await self._close_round(str(error), resending=self._planner.will_resend(error))
                    await self._planner.recover(error)
                    continue
                await self._close_round("an earlier call did not succeed")
                self._progress.count_reply(round_.steps)
                if round_.steps or self.pending.instructions:
                    continue
                if not self.pending.jobs:
                    return round_.reply.text
                await self.pending.wait_for_a_job()
            except InterruptionError:
                if self.ending is None:
                    await self._close_round("the user sent a new message", steered=True)
        raise InterruptionError

    async def _next_round(self) -> Round:
        if self.ending is None:
            self.scope.interrupt.reset()
        for job in self.pending.deliver_outcomes():
            self._progress.count_outcomes([job])
        if self.pending.instructions:
            await self.pending.deliver_instructions()
            self._progress.start_again()
        self._progress.check()
        self._round = self._new_round()
        return self._round

    def _new_round(self) -> Round:
        return Round(self.scope, self._planner, next(self._numbers), self._on_change)

    async def _close_round(
        self, cause: str, *, steered: bool = False, resending: bool = False
    ) -> None:
        round_, self._round = self._round, None
        if round_:
            self.pending.jobs += await round_.close(cause, steered=steered, resending=resending)
            self._progress.note_side_effects([step for step in round_.steps if step.record.started])

    def _on_change(self, step: PlanStep) -> None:
        self.scope.emit(CallChanged(step.record))
        if step.result is not None:
            self.pending.arrived.set()
            if step.vetoed:
                self.scope.vetoed.add(str(step.call))
            if step.fatal:
                self.stop(step.fatal)

    async def _do_maintenance(self) -> str:
        scope, parts, guard = self.scope, self.scope.parts, self.scope.interrupt.guard
        if self._lead.options.forget:
            scope.transcript.replace_start(len(scope.transcript.messages), [], task_start=0)
        if self._lead.options.compact:
            window = await guard(parts.model.context_window())
            if not await compact(scope, parts.model, window, forced=True):
                scope.notice("there is nothing to compact")
        if self._lead.options.session_end and parts.deployment:
            await guard(parts.deployment.end_session(scope.auth_token))
        return ""

    async def _wind_down(self, why: TaskError) -> None:
        await self.scope.gate.unconfirmed.let_cancels_pass()
        self.scope.emit(StatusChanged(State.STOPPING, message=sanitize(str(why))))
        await self._close_round(str(why))
        await self.calls_ended()
        self.pending.deliver_rest()
        if not self._lead.options.is_maintenance:
            self.scope.transcript.note(sanitize(f"That task is over, unfinished: {why}."))

    def _finish(self, final_text: str) -> None:
        scope = self.scope
        self.open = False
        error = self.ending or self._progress.unresolved()
        state = state_after(self.ending) if self.ending else State.COMPLETED
        if doubts := [r for r in scope.gate.unconfirmed.calls if r.call.call_id in scope.steps]:
            causes = [str(self.ending or ""), f"{doubts[0].call} was not seen to end"]
            state = State.STOP_UNCONFIRMED
            error = TaskError(
                ErrorCode.STOP_UNCONFIRMED, f"{'; '.join(filter(None, causes))}. {HOW_TO_CLEAR}"
            )
        if final_text:
            scope.emit(FinalText(final_text))
        if spoken := SPOKEN_ENDINGS.get(state):
            scope.say(spoken)
        calls = {record.call.call_id: record for record in self._earlier_calls}
        calls |= {call_id: step.record for call_id, step in scope.steps.items()}
        code, message = (error.code, sanitize(str(error))) if error else (ErrorCode.NONE, "")
        for submission in reversed(scope.submissions):  # the turn ends with its lead's last event
            submission.finish(state, code, message, final_text, calls.values())
