"""One call of a plan, from the planner's words to its one outcome."""

from __future__ import annotations

import asyncio
import enum
import secrets
import time
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Protocol

from robonix_pilot.core.builtin_tools import ACHIEVE, ACTING, ALWAYS_USABLE, SINGLE
from robonix_pilot.core.calls import Call, CallRecord, CallResult, CallState, GoalProgress
from robonix_pilot.core.capability import Traits
from robonix_pilot.core.events import Body, Planned
from robonix_pilot.core.hooks import RefusedError
from robonix_pilot.core.policy.rules import Target
from robonix_pilot.core.repeating import is_repeatable
from robonix_pilot.core.tasks import TaskError
from robonix_pilot.core.text import sanitize
from robonix_pilot.core.tools.toolbox import MalformedError, Toolbox
from robonix_pilot.core.user_files import UserFiles

NO_ROUND = 0  # of the events of a call that belongs to no decision of the planner

_S = CallState
_UNSENT = {_S.REJECTED, _S.NOT_EXECUTED}
_ENDS = {state for state in CallState if state.final}
TRANSITIONS = {
    _S.PLANNED: {_S.WAITING, _S.RUNNING, _S.PENDING, *_UNSENT},
    _S.WAITING: {_S.RUNNING, _S.PENDING, *_ENDS},  # a question ends here
    # Back to PLANNED after an early start that sent nothing, and on to WAITING for a question.
    _S.RUNNING: {_S.PENDING, _S.PLANNED, _S.WAITING, *_ENDS},
    _S.PENDING: {_S.WAITING, *_ENDS},
}


class Cause(enum.Enum):
    """Why a call has not succeeded, where that decides what follows."""

    OTHER = enum.auto()
    MALFORMED = enum.auto()  # it was rejected for its form, so it named nothing in particular
    PROVIDER = enum.auto()  # the failure was seen, and is no refusal, guard or stop
    UNMET = enum.auto()  # it ended, but `ensure` or its routine's `expect` is false
    WITHDRAWN = enum.auto()  # the planner gave it up itself, so it is no failure
    VETOED = enum.auto()  # an operator cancelled it, so the planner may not repeat it
    PAUSED = enum.auto()  # its task gave way to another, or an operator paused it
    DONE = enum.auto()  # its `until` holds, or that of its program, so it is no failure


class Eyes(Protocol):
    """Puts yes-or-no questions about the cameras' pictures to a model.

    Both methods raise RefusedError, ModelError or TaskError.
    """

    async def says_yes(self, question: str) -> bool: ...

    async def wait_for_yes(self, question: str) -> str:
        """Returns the answer."""


class Caller(Protocol):
    """A turn, or the pilot itself when it takes a reading."""

    session_id: str
    turn_id: str  # empty for the pilot itself, whose calls belong to no task
    files: UserFiles  # those that it began with

    @property
    def eyes(self) -> Eyes | None: ...

    @property
    def auth_token(self) -> str: ...

    @property
    def task_ids(self) -> list[str]: ...

    def emit(self, body: Body) -> None: ...

    def on_change(self, step: PlanStep) -> None: ...

    async def ask_approval(self, step: PlanStep) -> None:
        """Return once an operator has approved the call. Raises RefusedError."""

    async def wait_for_turn(self, step: PlanStep) -> bool:
        """Return once the task has the call's parts, and whether that took a wait.

        It may end the call instead. Raises RefusedError or TaskError.
        """

    async def serve(self, step: PlanStep) -> CallResult:
        """Be the provider of a local call. It may raise only TaskError."""


class Path(Protocol):
    """What carries a call that has been started."""

    def cancel(self, step: PlanStep) -> None: ...

    def abandon(self) -> None: ...

    def on_ended(self) -> None: ...


class PlanStep:
    """Its state changes only through its methods, by the table TRANSITIONS."""

    def __init__(
        self, call: Call, target: Target, caller: Caller, parent: PlanStep | None = None
    ) -> None:
        self.record = CallRecord(call)  # of the latest try
        self.tries: list[CallRecord] = []  # the earlier ones, which failed
        self.target = target
        self.caller = caller
        self.parent = parent  # the program or composite that made it
        self.children: list[PlanStep] = []
        self.path: Path | None = None
        self.result: CallResult | None = None
        self.cause = Cause.OTHER
        self.fatal: TaskError | None = None  # why its end also ends the task
        self.cancel_reason = ""
        self.is_made_again = False  # once the pause that has cancelled it is over
        self.instruction = ""  # of a routine that runs for as long as the planner works on it
        self.is_job = False
        self.replaceable = False  # a job from before the user's latest instruction
        self.early_start_failed = False
        self.ended = asyncio.Event()
        if parent:
            parent.children.append(self)

    # What it is.

    @property
    def call(self) -> Call:
        return self.record.call

    @property
    def ids(self) -> list[str]:
        """Each try has a call id of its own."""
        return [record.call.call_id for record in (*self.tries, self.record)]

    @property
    def id(self) -> str:
        """As the planner knows it."""
        return self.ids[0]

    @property
    def traits(self) -> Traits:
        return self.target.capability.traits

    @property
    def is_local(self) -> bool:
        """The pilot serves it: a built-in tool, a routine, or a composite capability."""
        return self.target.capability.is_local or bool(self.target.capability.then)

    @property
    def has_side_effects(self) -> bool:
        """It names a capability of the robot that is not read-only."""
        return bool(self.call.contract_id) and not (self.traits.read_only or self.is_local)

    @property
    def acts(self) -> bool:
        """It changes something, in the robot or in the pilot. A program only has calls that do."""
        return self.has_side_effects or any(map(self.is_tool, ACTING))

    @property
    def has_calls(self) -> bool:
        """It is a routine, a program, a goal or a composite capability."""
        return self.is_local and not any(map(self.is_tool, SINGLE))

    @property
    def is_goal_step(self) -> bool:
        return self.parent is not None and self.parent.is_tool(ACHIEVE.contract_id)

    @property
    def is_repeatable(self) -> bool:
        capability = self.target.capability
        return self.has_side_effects and is_repeatable(capability, self.call.arguments)

    @property
    def is_always_usable(self) -> bool:
        return any(map(self.is_tool, ALWAYS_USABLE))

    def is_tool(self, name: str) -> bool:
        """Whether it calls this built-in tool, and not a capability of the same name."""
        return self.target.capability.is_local and self.call.name == name

    def lineage(self) -> Iterator[PlanStep]:
        """Itself, and then each call that it is a part of."""
        yield self
        if self.parent:
            yield from self.parent.lineage()

    def descendants(self) -> Iterator[PlanStep]:
        for child in self.children:
            yield child
            yield from child.descendants()

    # How far it has come.

    @property
    def dispatched(self) -> bool:
        return self.path is not None

    @property
    def running(self) -> bool:
        return self.dispatched and self.result is None

    @property
    def began(self) -> bool:
        return bool(self.record.started or self.tries)

    @property
    def tried(self) -> bool:
        """False for a call that was skipped because of something else."""
        return self.dispatched or self.record.state is not CallState.NOT_EXECUTED

    @property
    def succeeded(self) -> bool:
        return self.record.state is CallState.SUCCEEDED

    @property
    def failed(self) -> bool:
        is_excused = self.cause in (Cause.WITHDRAWN, Cause.DONE)
        return self.result is not None and not self.succeeded and not is_excused

    # Its changes.

    def cancel(self, reason: str, cause: Cause = Cause.OTHER, *, alone: bool = False) -> None:
        """Ask a running call to stop. It then ends within a deadline, at worst as UNKNOWN.

        Unless it is cancelled `alone`, the program that made it ends too.
        """
        if self.parent and self.running and not alone:
            self.parent.cancel(reason, cause)
        if not self.running or (
            self.cancel_reason and self.cause not in (Cause.PAUSED, Cause.DONE)
        ):
            return
        self.cancel_reason, self.cause, self.is_made_again = reason, cause, False
        for child in self.children[-1:]:
            child.cancel(reason, cause, alone=True)
        if self.path and self.running:
            self.path.cancel(self)

    def pause(self, reason: str, *, again: bool) -> None:
        """Cancel it, for a pause of its task. If it is made `again`, only this try ends."""
        if self.path and self.running and not self.cancel_reason:
            self.cancel_reason, self.cause = f"the task was paused: {reason}", Cause.PAUSED
            self.is_made_again = again
            self.path.cancel(self)

    def suspend(self) -> None:
        """Leave a call that waits for an operator as it is, for the next process."""
        if self.path:
            self.path.abandon()
        self.path = None

    def resolve_again(self, toolbox: Toolbox) -> None:
        """After a wait or a reload. Its guards are only added to. Raises RefusedError."""
        call, before = self.call, self.target
        # A new rule must see the defaults that are used.
        again = toolbox.resolve(call.name, call.arguments_json)
        call = call if again.refusal else replace(call, arguments_json=again.call.arguments_json)
        target = toolbox.check(call)
        if before.policy and _kind(target) != _kind(before):  # it was scheduled as the other kind
            raise RefusedError(f"a reload has changed what {call.name} is: call it again")
        self.record = replace(self.record, call=call)
        self.target = replace(target, guards=target.guards + before.guards)

    def await_operator(self) -> None:
        self._change(CallState.WAITING)

    def begin(self, *, early: bool) -> None:
        state = CallState.PENDING if self.is_job else CallState.RUNNING
        self._change(state, started=time.time(), started_early=early)

    def progress(self, text: str, goal: GoalProgress | None = None) -> None:
        if self.result is None:
            self._change(self.record.state, detail=sanitize(text[:500]), goal=goal)

    def make_job(self) -> None:
        """Let it run in the background."""
        self.is_job = True
        if self.record.state is CallState.RUNNING:
            self._change(CallState.PENDING)

    def hand_to_planner(self, instruction: str) -> None:
        """The routine runs on, under its rules, while the planner carries out its instruction."""
        self.instruction, self.is_job = instruction, True
        self._change(CallState.PENDING)

    def hand_back(self) -> None:
        """Undo an early start that came to nothing, so that the call can start again."""
        self.path, self.early_start_failed = None, True
        self._change(CallState.PLANNED, detail="", started=0.0, started_early=False)

    def end_try(self, result: CallResult) -> CallRecord:
        """Close a try that has not succeeded, and make the next one a call of its own."""
        self._change(result.outcome, detail=sanitize(result.text), finished=time.time())
        self.tries.append(self.record)
        call = replace(self.call, call_id=secrets.token_hex(6))
        self.record = CallRecord(call, path=self.record.path)
        self.cause, self.cancel_reason, self.is_made_again = Cause.OTHER, "", False
        self.caller.emit(Planned(NO_ROUND, (self.record,)))
        return self.tries[-1]

    def restore(self, record: CallRecord) -> None:
        """An earlier process has made this call."""
        self.record, self.result = record, CallResult.of(record)
        self.ended.set()
        self.caller.on_change(self)

    def skip(self, reason: str, fatal: TaskError | None = None) -> None:
        self.end(CallResult(CallState.NOT_EXECUTED, reason), fatal)

    def reject(self, refusal: RefusedError) -> None:
        if isinstance(refusal, MalformedError):
            self.cause = Cause.MALFORMED
        self.end(CallResult(CallState.REJECTED, str(refusal)))

    def end(self, result: CallResult, fatal: TaskError | None = None) -> None:
        """Only the first outcome counts."""
        if self.result is not None:
            return
        self.result, self.fatal = replace(result, text=sanitize(result.text)), fatal
        self.ended.set()
        facts = {"detail": self.result.text, "value_json": result.value_json}
        self._change(result.outcome, finished=time.time(), **facts)
        if self.path:
            self.path.on_ended()

    def _change(self, state: CallState, **fields: Any) -> None:
        before = self.record.state
        if state is not before and state not in TRANSITIONS.get(before, ()):
            raise RuntimeError(f"{self.call} cannot go from {before} to {state}")
        self.record = replace(self.record, state=state, **fields)
        self.caller.on_change(self)


def _kind(target: Target) -> tuple[bool, str]:
    return target.capability.traits.read_only, target.capability.then
