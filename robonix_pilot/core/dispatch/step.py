"""One call of a plan, from the planner's words to its one outcome."""

from __future__ import annotations

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Protocol

from robonix_pilot.core.calls import Call, CallRecord, CallResult, CallState
from robonix_pilot.core.capability import Traits
from robonix_pilot.core.events import Body
from robonix_pilot.core.policy.rules import Target
from robonix_pilot.core.tasks import TaskError
from robonix_pilot.core.tools.builtin import ACTING, ALWAYS_USABLE


class Caller(Protocol):
    """A turn, or the pilot itself when it takes a reading."""

    session_id: str
    turn_id: str  # empty for the pilot itself, whose calls belong to no task
    automatic: bool  # a trigger started it, and not a person

    @property
    def auth_token(self) -> str: ...

    @property
    def task_ids(self) -> list[str]: ...

    def emit(self, body: Body) -> None: ...

    def on_change(self, step: PlanStep) -> None: ...

    async def ask_approval(self, step: PlanStep) -> None:
        """Return once an operator has approved the call. Raises RefusedError."""

    async def serve(self, step: PlanStep) -> CallResult:
        """Be the provider of a local call. It may raise only TaskError."""


@dataclass(eq=False)
class PlanStep:
    """Anybody may read it. Only the Dispatcher writes it."""

    record: CallRecord  # of the latest try
    target: Target
    caller: Caller
    parent: PlanStep | None = None  # the program or composite that made it
    children: list[PlanStep] = field(default_factory=list)
    tries: list[CallRecord] = field(default_factory=list)  # the earlier ones, which failed
    result: CallResult | None = None
    fatal: TaskError | None = None  # why its end also ends the task
    instruction: str = ""  # of a routine that runs for as long as the planner works on it
    cancel_reason: str = ""
    dispatched: bool = False
    is_job: bool = False
    malformed: bool = False  # it was rejected for its form, so it named nothing in particular
    provider_failed: bool = False  # the failure was seen, and is no refusal, guard or stop
    unmet: bool = False  # it ended, but `ensure` or its routine's `expect` is false
    early_start_failed: bool = False
    replaceable: bool = False  # a job from before the user's latest instruction
    withdrawn: bool = False  # the planner itself cancelled it, so it is no failure
    vetoed: bool = False  # an operator cancelled it, so the planner may not repeat it
    ended: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def call(self) -> Call:
        return self.record.call

    @property
    def id(self) -> str:
        """As the planner knows it. Each further try has a call id of its own."""
        return (self.tries[0] if self.tries else self.record).call.call_id

    @property
    def ids(self) -> list[str]:
        """Of each try."""
        return [record.call.call_id for record in (*self.tries, self.record)]

    @property
    def traits(self) -> Traits:
        return self.target.capability.traits

    @property
    def is_local(self) -> bool:
        """The pilot serves it: a built-in tool, a routine, or a composite capability."""
        return self.target.capability.is_local or bool(self.target.capability.then)

    def is_tool(self, name: str) -> bool:
        """Whether it calls this built-in tool, and not a capability of the same name."""
        return self.target.capability.is_local and self.call.name == name

    @property
    def is_always_usable(self) -> bool:
        return any(map(self.is_tool, ALWAYS_USABLE))

    def lineage(self) -> Iterator[PlanStep]:
        """Itself, and then each call that it is a part of."""
        yield self
        if self.parent:
            yield from self.parent.lineage()

    def descendants(self) -> Iterator[PlanStep]:
        for child in self.children:
            yield child
            yield from child.descendants()

    @property
    def running(self) -> bool:
        return self.dispatched and self.result is None

    @property
    def began(self) -> bool:
        return bool(self.record.started or self.tries)

    @property
    def has_side_effects(self) -> bool:
        """It names a capability of the robot that is not read-only."""
        return bool(self.call.contract_id) and not (self.traits.read_only or self.is_local)

    @property
    def acts(self) -> bool:
        """It changes something, in the robot or in the pilot. A program only has calls that do."""
        return self.has_side_effects or any(map(self.is_tool, ACTING))

    @property
    def tried(self) -> bool:
        """False for a call that was skipped because of something else."""
        return self.dispatched or self.record.state is not CallState.NOT_EXECUTED

    @property
    def succeeded(self) -> bool:
        return self.record.state is CallState.SUCCEEDED

    @property
    def failed(self) -> bool:
        return self.result is not None and not self.succeeded and not self.withdrawn
