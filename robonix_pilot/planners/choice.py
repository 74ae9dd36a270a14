"""Which planner each session gets."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from robonix_pilot.core.planner import Goals, Planner, PlanResult, Situation, Step, TurnAccess
from robonix_pilot.core.tasks import ErrorCode, TaskError
from robonix_pilot.planners.direct import DirectCallPlanner
from robonix_pilot.settings.errors import ConfigError, suggestion

ENTRY_POINT_GROUP = "robonix_pilot.planners"
NO_MODEL = "no model is set, so only direct calls work: give --vlm-upstream and --vlm-model"


class NoPlanner(Planner):
    needs_readings = False

    async def plan(self, situation: Situation, turn: TurnAccess) -> PlanResult:
        raise TaskError(ErrorCode.MODEL_FAILED, NO_MODEL)


@dataclass(frozen=True)
class PlannerChoice:
    """A `core.planner.Planners`."""

    make: Callable[[str], Planner] = lambda session_id: NoPlanner()
    goals: Goals | None = None

    def for_session(self, session_id: str) -> Planner:
        return self.make(session_id)

    def for_call(self, step: Step) -> Planner:
        return DirectCallPlanner(step)


def installed_planner(name: str) -> PlannerChoice:
    """One that a package has registered. Raises ConfigError."""
    from importlib.metadata import entry_points

    points = {point.name: point for point in entry_points(group=ENTRY_POINT_GROUP)}
    if name not in points:
        advice = suggestion(name, points) or f"; register it under {ENTRY_POINT_GROUP}"
        raise ConfigError(f"planner: no installed package has a planner {name!r:.60}{advice}")
    try:
        kind = points[name].load()
        is_planner = isinstance(kind(), Planner)
    except Exception as error:
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        raise ConfigError(f"planner: cannot load {name}: {cause}") from error
    if not is_planner:
        raise ConfigError(f"planner: {name} must be a robonix_pilot.core.planner.Planner")
    return PlannerChoice(lambda session_id: kind())
