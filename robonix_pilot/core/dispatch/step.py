"""One call of a plan, from the planner's words to its one outcome."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

from robonix_pilot.core.builtin_tools import ACTING
from robonix_pilot.core.calls import Call, CallRecord, CallResult, CallState
from robonix_pilot.core.capability import Traits
from robonix_pilot.core.events import Body
from robonix_pilot.core.tasks import TaskError


class Caller(Protocol):
    """The turn that a call belongs to."""

    session_id: str
    turn_id: str
    automatic: bool  # a trigger started it, and not a person

    @property
    def auth_token(self) -> str: ...

    @property
    def task_ids(self) -> list[str]: ...

    def emit(self, body: Body) -> None: ...


@dataclass(eq=False)
class PlanStep:
    """Anybody may read it. Only the Dispatcher writes it."""

    record: CallRecord
    traits: Traits
    caller: Caller
    on_change: Callable[[PlanStep], None]
    builtin: bool = False  # the pilot serves it itself
    composite: bool = False  # it is served as two calls: see Capability.then
    parent: PlanStep | None = None  # the program or composite that made it
    child: PlanStep | None = None  # the latest call that it has made
    malformed: bool = False  # it was rejected for its form, so it named nothing in particular
    result: CallResult | None = None
    fatal: TaskError | None = None  # why its end also ends the task
    dispatched: bool = False
    is_job: bool = False
    early_start_failed: bool = False
    replaceable: bool = False  # a job from before the user's latest instruction
    cancel_reason: str = ""
    withdrawn: bool = False  # the planner itself cancelled it, so it is no failure
    vetoed: bool = False  # an operator cancelled it, so the planner may not repeat it
    ended: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def call(self) -> Call:
        return self.record.call

    @property
    def root(self) -> PlanStep:
        """The call that the planner wrote."""
        return self.parent.root if self.parent else self

    @property
    def running(self) -> bool:
        return self.dispatched and self.result is None

    @property
    def has_side_effects(self) -> bool:
        """It names a capability of the robot that is not read-only."""
        return bool(self.call.contract_id) and not (self.traits.read_only or self.builtin)

    @property
    def acts(self) -> bool:
        """It changes something, in the robot or in the pilot. A program only has calls that do."""
        own = self.builtin and self.call.name in ACTING and not self.traits.read_only
        return self.has_side_effects or own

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
