"""Loads the user's policy and routines, as a pilot would."""

from __future__ import annotations

from collections.abc import Sequence

from robonix_pilot.core.policy.file import load_policy
from robonix_pilot.core.policy.rules import Policy
from robonix_pilot.core.routines.file import load_routines
from robonix_pilot.core.routines.routine import Routine
from robonix_pilot.doctor.report import CheckReport
from robonix_pilot.settings.schema import Settings


def check_files(report: CheckReport, settings: Settings) -> tuple[Policy, Sequence[Routine]]:
    policy = Policy()
    routines: Sequence[Routine] = ()
    if settings.policy_file:
        with report.checking("policy"):
            policy = load_policy(settings.policy_file)
            report.ok("policy", settings.policy_file)
    if settings.routines_file:
        with report.checking("routines"):
            routines = load_routines(settings.routines_file, policy.world)
            report.ok("routines", f"{len(routines)} loaded")
    return policy, routines
