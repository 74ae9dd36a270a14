"""One call of a plan, from the planner's words to its one outcome."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

from robonix_pilot.core.calls import Call, CallRecord, CallResult, CallState
from robonix_pilot.core.capability import Traits
from robonix_pilot.core.events import Body
from robonix_pilot.core.tasks import TaskError


class Caller(Protocol):
    """The turn that a call belongs to."""

    session_id: str
    turn_id: str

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
    def running(self) -> bool:
        return self.dispatched and self.result is None

    @property
    def has_side_effects(self) -> bool:
        """It names a capability of the robot that is not read-only."""
        return bool(self.call.contract_id) and not (self.traits.read_only or self.builtin)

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
