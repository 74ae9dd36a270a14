"""The planner port. A planner is told what has happened, and says what to call next."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from robonix_pilot.core.calls import Call, CallRecord
from robonix_pilot.core.capability import JsonObject
from robonix_pilot.core.chat import CallClosed, Reply, Request, TextDelta, Tool
from robonix_pilot.core.events import Body
from robonix_pilot.core.hooks import RefusedError
from robonix_pilot.core.images import Found, Image
from robonix_pilot.core.ports import OwnCalls, Stream
from robonix_pilot.core.state.conditions import Readings


@dataclass(frozen=True)
class Instruction:
    text: str
    images: tuple[Image, ...] = ()
    spoken: bool = False


@dataclass(frozen=True)
class Outcome:
    """What has become of a call. A job that still runs is `pending`, and is told again later."""

    record: CallRecord
    images: tuple[Image, ...] = ()
    was_job: bool = False  # it ran in the background
    instruction: str = ""  # of a routine with a task, which the planner is now to carry out


@dataclass(frozen=True)
class Situation:
    task: str  # the words of the latest instruction
    instructions: tuple[Instruction, ...] = ()  # those that are new since the planner was last told
    outcomes: tuple[Outcome, ...] = ()  # likewise, in the order of the calls
    notes: tuple[str, ...] = ()  # likewise: what the pilot has to say, such as why a task has ended
    tools: tuple[Tool, ...] = ()
    rules: str = ""  # the policy's limits and zones, in words
    readings: Readings = field(default_factory=dict)  # the policy's `state`


@dataclass(frozen=True)
class Step:
    """A call that a planner asks for."""

    name: str
    arguments: JsonObject | str = field(default_factory=dict)  # an object, or its JSON text


@dataclass(frozen=True)
class Calls:
    """Make these in order, after any that were proposed. After a failure the rest are not run."""

    steps: Sequence[Step] = ()
    text: str = ""  # a few words on what comes
    steps_left: Sequence[str] = ()  # of a goal: these steps and all later ones, in words


@dataclass(frozen=True)
class Done:
    """The verdict comes from the evidence. If a job still runs, the planner is asked at its end."""

    text: str = ""


@dataclass(frozen=True)
class Declined:
    reason: str


@dataclass(frozen=True)
class TryAgain:
    """This attempt has failed. What it proposed is dropped, and the planner is asked again."""

    cause: str
    after_s: float | None = None  # None: at once


PlanResult = Calls | Done | Declined | TryAgain


class TurnAccess(Protocol):
    """What a planner can ask of the turn while it plans. A simple planner needs none of it."""

    @property
    def own_calls(self) -> OwnCalls: ...

    @property
    def has_camera(self) -> bool: ...

    def propose(self, step: Step) -> Call:
        """Add a call before the decision is whole. A read can then start early."""

    def refusal(self, step: Step) -> str:
        """Why the policy would refuse this call in any state. Empty if it may run."""

    def write(self, text: str) -> None:
        """Show the next piece of the planner's words."""

    def emit(self, body: Body) -> None:
        """Tell the observers, as with a `Notice`."""

    async def pictures(self) -> Found:
        """One from each camera, from after the latest side effect."""

    async def ask_model(
        self,
        stream: Stream,
        request: Request,
        hear: Callable[[TextDelta | CallClosed], None] | None = None,
    ) -> Reply:
        """One request, which the task pays for. Raises ModelError, or TaskError past its budget."""


class Planner(ABC):
    """Each session has one of its own. Its methods run on the pilot's loop, and must not block."""

    needs_readings = True
    # True: after a pause it is told, and decides anew. False: its calls go on where they were.
    replans = False

    @abstractmethod
    async def plan(self, situation: Situation, turn: TurnAccess) -> PlanResult:
        """A stop or a new instruction cancels it. So note what is new before the first `await`."""

    def end(self, situation: Situation) -> None:  # noqa: B027
        """A task of the session is over. The situation has what the planner was not yet told."""

    async def is_command(self, text: str, turn: TurnAccess) -> bool | None:
        """Whether words alone cannot serve an instruction. None if it cannot tell."""
        return None

    async def compact(self, turn: TurnAccess) -> bool:
        """Shorten what it remembers. False if there is nothing to gain."""
        return False

    def save(self) -> JsonObject | None:
        """What `restore` needs, so that a wait for an operator can outlast a restart."""
        return None

    def restore(self, state: JsonObject) -> bool:
        """Whether it can go on with the task."""
        return False


class GoalError(RefusedError):
    """A goal cannot be read, checked or planned for. The message is one line."""


class Goal(Protocol):
    """What shall be true. Its methods raise GoalError."""

    @property
    def words(self) -> str:
        """For people."""

    @property
    def reads(self) -> frozenset[str]:
        """The names of the readings that it needs."""

    def planner(self, *, dry_run: bool) -> Planner:
        """It is given those readings, fresh, and answers with one step at a time."""

    def why_false(self, readings: Readings) -> str:
        """Empty if it holds."""

    def is_out_of_sight(self, readings: Readings) -> bool:
        """Whether the readings lack a thing that it is about."""


class Goals(Protocol):
    """Those that a world file allows."""

    @property
    def manual(self) -> str:
        """The facts of which a goal can be made, for a model."""

    def read(self, text: str, tools: Sequence[Tool] = ()) -> Goal:
        """Raises GoalError. Its names are checked later, against the readings."""

    def write_name(self, name: str) -> str:
        """As one word of a goal, whatever characters it has."""


class Planners(Protocol):
    @property
    def goals(self) -> Goals | None: ...

    def for_session(self, session_id: str) -> Planner:
        """Raises JournalError."""

    def for_call(self, step: Step) -> Planner:
        """It makes that one call."""
