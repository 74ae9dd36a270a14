"""The checks, in order: the quick ones first, and the model last."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from robonix_pilot.core.builtin_tools import ALL
from robonix_pilot.core.capability import Capability
from robonix_pilot.core.policy.check import PolicyCheck, gaps
from robonix_pilot.core.policy.rules import Policy
from robonix_pilot.core.routines.library import saved_routines
from robonix_pilot.core.routines.routine import Routine
from robonix_pilot.core.storage import JournalError
from robonix_pilot.doctor.files import Files
from robonix_pilot.doctor.machine import check_port, check_state_dir
from robonix_pilot.doctor.models import check_models, check_speech
from robonix_pilot.doctor.readers import through_drivers, through_executor
from robonix_pilot.doctor.report import CheckReport
from robonix_pilot.doctor.robonix import check_robonix
from robonix_pilot.doctor.robot import check_robot
from robonix_pilot.doctor.world import check_world
from robonix_pilot.executor.promised import promised_by
from robonix_pilot.journal.reader import read_journal
from robonix_pilot.settings.schema import Settings


async def examine(
    report: CheckReport, settings: Settings, files: Files, ros_args: Sequence[str]
) -> None:
    """`ros_args` are those that the embedded executor would get."""
    policy, routines = files.policy, [*files.routines, *_saved_routines(settings)]
    registered = declared = None
    check_state_dir(report, settings)
    with report.checking("listen"):
        await check_port(report, settings)
    with report.checking("atlas"):
        registered = await check_robonix(report, settings)
    with report.checking("places"):
        declared = await check_robot(report, settings, ros_args)
    if registered is not None and declared is not None:
        with report.checking("policy"):
            own = [routine.capability for routine in routines]
            _check_offer(
                report, settings, policy, registered or _with_promised(declared, settings), own
            )
    if files.goals and (offered := registered or declared):
        reader = through_executor(settings) if registered else through_drivers(settings, ros_args)
        with report.checking("world"):
            async with reader as read:
                await check_world(report, files.goals, policy, offered, routines, read)
    elif files.goals:
        report.skip("facts", "not read, because no capability is known")
    with report.checking("speech"):
        await check_speech(report, settings)
    if settings.world_file and not (settings.vlm.upstream or settings.vlm.model):
        report.skip("model", "none is set: written goals work, and goals in words need one")
        return
    with report.checking("model"):
        await check_models(report, settings.vlm)


def _check_offer(
    report: CheckReport,
    settings: Settings,
    policy: Policy,
    capabilities: Sequence[Capability],
    routines: Sequence[Capability],
) -> None:
    for problem in PolicyCheck(policy).problems([*capabilities, *ALL, *routines]):
        report.fail("policy", problem.message)
    for gap in gaps(policy, capabilities):
        report.warn("policy", gap)
    allowed = sum(not policy.target(capability).denied for capability in capabilities)
    if not allowed:
        report.warn("capabilities", "there are none: set capabilities_file, or start a provider")
    elif 0 < settings.vlm.max_tools < allowed:
        fix = "deny some in the policy file, or raise vlm.max_tools"
        report.fail("capabilities", f"{allowed} are more than the model is sent: {fix}")


def _with_promised(declared: Sequence[Capability], settings: Settings) -> list[Capability]:
    """An optional entry whose ROS type is not installed is no typo in a rule."""
    known = {capability.contract_id for capability in declared}
    promised = promised_by(Path(settings.capabilities_file)) if settings.capabilities_file else []
    return [*declared, *(one for one in promised if one.contract_id not in known)]


def _saved_routines(settings: Settings) -> list[Routine]:
    try:
        with read_journal(Path(settings.state_dir)) as journal:
            return saved_routines(journal.kept)
    except JournalError:  # there is none yet, or the check of the state folder has reported it
        return []
