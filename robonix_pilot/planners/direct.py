"""The planner of a direct call."""

from __future__ import annotations

from robonix_pilot.core.capability import JsonObject
from robonix_pilot.core.planner import Calls, Done, Planner, PlanResult, Situation, Step, TurnAccess


class DirectCallPlanner(Planner):
    """Makes the one call that its task names, and answers with that call's result."""

    needs_readings = False

    def __init__(self, step: Step) -> None:
        self._todo = [step]

    async def plan(self, situation: Situation, turn: TurnAccess) -> PlanResult:
        if self._todo:
            return Calls([self._todo.pop()])
        record = situation.outcomes[-1].record
        return Done(record.detail or record.state.value)

    async def is_command(self, text: str, turn: TurnAccess) -> bool | None:
        return False  # the call was all that was asked for

    def save(self) -> JsonObject | None:
        return {}

    def restore(self, state: JsonObject) -> bool:
        self._todo.clear()
        return True
