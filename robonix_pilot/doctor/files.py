"""Loads the user's policy, world and routines, as a pilot would."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from robonix_pilot.core.policy.file import load_policy
from robonix_pilot.core.policy.rules import Policy
from robonix_pilot.core.routines.file import load_routines
from robonix_pilot.core.routines.routine import Routine
from robonix_pilot.doctor.report import CheckReport
from robonix_pilot.planners.by_settings import goals_for
from robonix_pilot.planners.goals.goal import WorldGoals
from robonix_pilot.settings.schema import Settings


@dataclass(frozen=True)
class Files:
    policy: Policy
    goals: WorldGoals | None
    routines: Sequence[Routine]


def check_files(report: CheckReport, settings: Settings) -> Files:
    policy, goals = Policy(), None
    routines: Sequence[Routine] = ()
    if settings.policy_file:
        with report.checking("policy"):
            policy = load_policy(settings.policy_file)
            report.ok("policy", settings.policy_file)
    if settings.world_file:
        with report.checking("world"):
            goals, policy = goals_for(settings, policy)
            report.ok("world", settings.world_file)
    if settings.routines_file:
        with report.checking("routines"):
            routines = load_routines(settings.routines_file, policy.world, goals)
            report.ok("routines", f"{len(routines)} loaded")
    return Files(policy, goals, routines)
