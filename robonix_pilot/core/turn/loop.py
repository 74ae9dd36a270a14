"""The turn loop: from an instruction to its final status."""

from __future__ import annotations

import asyncio
import itertools
import logging
from collections.abc import Sequence

from robonix_pilot.core.calls import CallRecord
from robonix_pilot.core.chat import ModelError
from robonix_pilot.core.dispatch.step import Step
from robonix_pilot.core.dispatch.stop_latch import HOW_TO_CLEAR
from robonix_pilot.core.events import CallChanged, FinalText, StatusChanged, TurnStarted
from robonix_pilot.core.storage import Waiting
from robonix_pilot.core.tasks import ErrorCode, State, TaskError
from robonix_pilot.core.text import portable
from robonix_pilot.core.turn.compaction import compact
from robonix_pilot.core.turn.hold import Decision, Hold
from robonix_pilot.core.turn.news import News
from robonix_pilot.core.turn.planner import Planner
from robonix_pilot.core.turn.round import Round
from robonix_pilot.core.turn.scope import Scope
from robonix_pilot.core.turn.speech import SPOKEN_ENDINGS
from robonix_pilot.core.turn.tally import Tally
from robonix_pilot.core.turn.tickets import Ticket, state_after
from robonix_pilot.core.waits import InterruptionError

log = logging.getLogger(__name__)


class Turn:
    """One coroutine runs it. `steer` and `stop` act at once, and interrupt whatever it awaits."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.news = News(scope)
        self.open = True  # it takes steering messages
        self._lead = scope.tickets[0]
        self._planner = Planner(scope)
        self._tally = Tally(scope.parts.turn)
        self._numbers = itertools.count()
        self._round: Round | None = None
        self.ending: TaskError | None = None
        self._earlier_calls: Sequence[CallRecord] = ()

    @property
    def hold(self) -> Hold | None:
        hold = self._round.hold if self._round and self.open else None
        return hold if hold and hold.is_open() else None

    def begin(self) -> None:
        self.scope.emit(TurnStarted(self._lead.task.text))
        if self._lead.directives.chore:
            self.open = False
        else:
            self.news.instructions.append(self._lead)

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

    def steer(self, ticket: Ticket) -> None:
        if hold := self.hold:
            hold.decide(Decision(False, "the user sent another message instead"))
        self.news.instructions.append(ticket)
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
                self._do_chores() if self._lead.directives.chore else self._converse()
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
                self._tally.count_reply(round_.steps)
                if round_.steps or self.news.instructions:
                    continue
                if not self.news.jobs:
                    return round_.draft.text
                await self.news.wait_for_a_job()
            except InterruptionError:
                if self.ending is None:
                    await self._close_round("the user sent a new message", steered=True)
        raise InterruptionError

    async def _next_round(self) -> Round:
        if self.ending is None:
            self.scope.interrupt.reset()
        for job in self.news.deliver_outcomes():
            self._tally.count_outcomes([job])
        if self.news.instructions:
            await self.news.deliver_instructions()
            self._tally.start_again()
        self._tally.check()
        self._round = self._new_round()
        return self._round

    def _new_round(self) -> Round:
        return Round(self.scope, self._planner, next(self._numbers), self._on_change)

    async def _close_round(
        self, cause: str, *, steered: bool = False, resending: bool = False
    ) -> None:
        round_, self._round = self._round, None
        if round_:
            self.news.jobs += await round_.close(cause, steered=steered, resending=resending)
            self._tally.note_setbacks([step for step in round_.steps if step.record.started])

    def _on_change(self, step: Step) -> None:
        self.scope.emit(CallChanged(step.record))
        if step.result is not None:
            self.news.arrived.set()
            if step.vetoed:
                self.scope.vetoed.add(str(step.call))
            if step.fatal:
                self.stop(step.fatal)

    async def _do_chores(self) -> str:
        scope, parts, guard = self.scope, self.scope.parts, self.scope.interrupt.guard
        if self._lead.directives.forget:
            scope.transcript.replace_start(len(scope.transcript.messages), [], task_start=0)
        if self._lead.directives.compact:
            window = await guard(parts.model.context_window())
            if not await compact(scope, parts.model, window, forced=True):
                scope.notice("there is nothing to compact")
        if self._lead.directives.session_end and parts.briefing:
            await guard(parts.briefing.end_session(scope.auth_token))
        return ""

    async def _wind_down(self, why: TaskError) -> None:
        await self.scope.gate.latch.let_cancels_pass()
        self.scope.emit(StatusChanged(State.STOPPING, message=portable(str(why))))
        await self._close_round(str(why))
        await self.calls_ended()
        self.news.deliver_rest()
        if not self._lead.directives.chore:
            self.scope.transcript.note(portable(f"That task is over, unfinished: {why}."))

    def _finish(self, final_text: str) -> None:
        scope = self.scope
        self.open = False
        error = self.ending or self._tally.unresolved()
        state = state_after(self.ending) if self.ending else State.COMPLETED
        if doubts := [r for r in scope.gate.latch.calls if r.call.call_id in scope.steps]:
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
        code, message = (error.code, portable(str(error))) if error else (ErrorCode.NONE, "")
        for ticket in reversed(scope.tickets):  # the turn ends with its lead's last event
            ticket.finish(state, code, message, final_text, calls.values())
