"""How a turn shares the robot: it waits for parts, comes to rest, and goes on afterwards."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from robonix_pilot.core.builtin_tools import ACHIEVE, ASK_USER, LOOK, WAIT, WATCH
from robonix_pilot.core.calls import CallState
from robonix_pilot.core.dispatch.step import PlanStep
from robonix_pilot.core.hooks import RefusedError
from robonix_pilot.core.queue.entry import Entry
from robonix_pilot.core.queue.queue import Queue
from robonix_pilot.core.repeating import BASE, may_move_the_base
from robonix_pilot.core.storage import Hold
from robonix_pilot.core.tasks import WhenBusy

WORLD = "the world"  # a part that each goal takes, since two would undo each other's steps
LONG_WAIT_S = 30.0  # a shorter `wait` is part of the work, and no time for a pause
STALE = "the task was paused before this call, and the robot may be elsewhere now"
NO_WAY_BACK = "another task has used the robot meanwhile, and this one cannot go on from there"


class Pausing:
    """A goal's planner, and a model that calls tools, look again after a pause. They can rest
    between any two calls. All other work is a fixed sequence, in which a call relies on where the
    last drive has led. That rests only in a drive, or in a long wait after one.
    """

    def __init__(
        self, queue: Queue, entry: Entry, steps: Callable[[], Sequence[PlanStep]], *, replans: bool
    ) -> None:
        """`replans` is of the turn's own planner."""
        self._queue = queue
        self._entry = entry
        self._all_steps = steps
        self._replans = replans
        # Each side effect that names no part takes this one, so that a session does one thing.
        self._session_part = f"the session {entry.task.session_id}"
        self._kept = frozenset(entry.record.parts)
        self._waiting: set[PlanStep] = set()
        self._passed: set[PlanStep] = set()
        self._was_paused = self._has_waited = False  # since the latest look at the world

    # For the call path.

    async def wait_for_parts(self, step: PlanStep) -> bool:
        """Returns whether it had to wait. Raises RefusedError."""
        entry, waited = self._entry, False
        self._waiting.add(step)
        try:
            if not entry.parts.issuperset(self._parts_of(step)):
                self._queue.review()
            while step.running and self._must_wait(step):
                if entry.blocked and entry.task.when_busy is WhenBusy.REJECT and not entry.paused:
                    raise RefusedError(f"when_busy is reject, and {entry.whole_reason}")
                waited = True
                self._queue.review_soon()
                await entry.changed.wait()
        finally:
            self._waiting.discard(step)
        self._passed.add(step)
        if not (step.traits.read_only or step.traits.may_overlap):
            self._kept = self._kept.union(self._parts_of(step))
        self._has_waited |= waited
        return waited

    def is_stale(self, step: PlanStep) -> bool:
        """Whether it was planned for a world that another task may have changed since."""
        if step.is_goal_step:
            return self._was_paused or self._has_waited
        depends = _needs_its_place(step) or (step.has_calls and not _is_goal(step))
        return self._was_paused and self.replans(step) and depends and not self._restores(step)

    def way_back(self, step: PlanStep) -> PlanStep | None:
        """The drive to make again before this call, if one is needed. Raises RefusedError."""
        if {WORLD, self._session_part}.issuperset(self._entry.record.displaced):
            return None
        drive = None
        if self.replans(step):
            programs = (one for one in self._passed if one.has_calls and not one.instruction)
            if any(one not in step.lineage() for one in programs):
                return None  # a program that runs beside it has yet to find its way back
        elif not _needs_its_place(step):
            return None
        elif not self._restores(step) and (drive := self._last_drive()) is None:
            raise RefusedError(NO_WAY_BACK)
        self._queue.note(self._entry, displaced=())
        return drive

    def replans(self, step: PlanStep) -> bool:
        """Whether whoever asked for this call will decide anew after a pause."""
        return step.is_goal_step if step.parent else self._replans

    def on_change(self, step: PlanStep) -> None:
        if step.record.state.final:  # or only one try of it is
            self._passed.discard(step)
        self._queue.review_soon()

    # For whoever plans.

    @property
    def is_pausing(self) -> bool:
        return self._entry.paused or bool(self._entry.give_way)

    async def resumed(self) -> None:
        while self.is_pausing:
            await self._entry.changed.wait()

    def note_look(self) -> None:
        """What is planned from now on is planned for the world as it is."""
        self._was_paused = self._has_waited = False

    # For the queue.

    @property
    def needed_parts(self) -> frozenset[str]:
        steps = (step for step in (*self._waiting, *self._passed) if step.running)
        return self._kept.union(*map(self._parts_of, steps))

    def can_rest(self) -> bool:
        under_way = [s for s in (*self._waiting, *self._passed) if s.running and not s.instruction]
        under_way += [s for s in self._all_steps()[-1:] if s.record.state is CallState.WAITING]
        innermost = [step for step in under_way if not any(c.running for c in step.children[-1:])]
        return all(map(self._can_rest_in, innermost)) if innermost else self._replans

    def come_to_rest(self, *, anywhere: bool) -> bool:
        busy = [step for step in self._passed if step.running and _uses_the_robot(step)]
        if not (anywhere or self.can_rest()):
            return False
        if all(step.is_repeatable or step.is_tool(WATCH.contract_id) for step in busy):
            for step in busy:
                step.pause(self._entry.give_way, again=not self.replans(step))
        self._was_paused |= not busy
        return not busy

    def _parts_of(self, step: PlanStep) -> tuple[str, ...]:
        if _is_goal(step) and not step.call.arguments.get("dry_run"):
            return (WORLD, *step.traits.resources)
        return step.traits.resources or (self._session_part,) * step.has_side_effects

    def _must_wait(self, step: PlanStep) -> bool:
        entry = self._entry
        if step.is_always_usable:
            return False
        if entry.paused or not entry.parts.issuperset(self._parts_of(step)):
            return True
        by_operator = entry.record.hold is not Hold.NONE
        return by_operator or (bool(entry.give_way) and self._can_rest_in(step))

    def _can_rest_in(self, step: PlanStep) -> bool:
        if step in self._passed and step.has_calls:  # between two of them
            return _is_goal(step) or not self._kept
        if self.replans(step) or self._restores(step) or not self._kept:
            return True
        return _is_idle(step) and self._last_drive() is not None

    def _restores(self, step: PlanStep) -> bool:
        """Whether the call leads to the same place, wherever the robot is now."""
        return step.is_repeatable and (BASE in step.traits.resources or BASE not in self._kept)

    def _last_drive(self) -> PlanStep | None:
        """None unless making it again would bring the robot back to where it was."""
        for step in reversed(self._all_steps()):
            if step.has_side_effects and step.began:
                if self._restores(step) and step.succeeded:
                    return step
                if may_move_the_base(step.target.capability, step.call.arguments):
                    return None
        return None


def _is_goal(step: PlanStep) -> bool:
    return step.is_tool(ACHIEVE.contract_id)


def _is_idle(step: PlanStep) -> bool:
    if step.is_tool(WAIT.contract_id):
        return bool(step.call.arguments["seconds"] > LONG_WAIT_S)
    asks = step.is_tool(ASK_USER.contract_id) or step.record.state is CallState.WAITING
    return asks or step.is_tool(WATCH.contract_id)


def _needs_its_place(step: PlanStep) -> bool:
    """Whether it matters to the call where the robot is."""
    return not step.is_local or any(step.is_tool(one.contract_id) for one in (LOOK, WATCH))


def _uses_the_robot(step: PlanStep) -> bool:
    is_on_its_way_back = any(child.running for child in step.children[-1:])
    return _needs_its_place(step) and not is_on_its_way_back
