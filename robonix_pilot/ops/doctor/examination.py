"""The checks, in order: the quick ones first, and the model last."""

from __future__ import annotations

from collections.abc import Sequence

from robonix_pilot.core.capability import Capability
from robonix_pilot.core.policy import Policy
from robonix_pilot.ops.doctor.machine import check_port, check_state_dir
from robonix_pilot.ops.doctor.models import check_models, check_speech
from robonix_pilot.ops.doctor.report import Report
from robonix_pilot.ops.doctor.robonix import check_robonix
from robonix_pilot.ops.doctor.robot import check_robot
from robonix_pilot.settings.schema import Settings


async def examine(
    report: Report, settings: Settings, policy: Policy, ros_args: Sequence[str]
) -> None:
    """`ros_args` are those that the embedded executor would get."""
    registered = declared = None
    check_state_dir(report, settings)
    with report.checking("listen"):
        await check_port(report, settings)
    with report.checking("atlas"):
        registered = await check_robonix(report, settings)
    with report.checking("places"):
        declared = await check_robot(report, settings, ros_args)
    if registered is not None and declared is not None:
        _check_offer(report, settings, policy, registered or declared)
    with report.checking("speech"):
        await check_speech(report, settings)
    with report.checking("model"):
        await check_models(report, settings.vlm)


def _check_offer(
    report: Report, settings: Settings, policy: Policy, capabilities: Sequence[Capability]
) -> None:
    for problem in policy.idle_rules(capabilities):
        report.warn("policy", f"{problem}: check its spelling in {settings.policy_file}")
    for gap in policy.gaps(capabilities):
        report.warn("policy", gap)
    allowed = sum(not policy.denies(capability.contract_id) for capability in capabilities)
    if not allowed:
        report.warn("capabilities", "there are none: set capabilities_file, or start a provider")
    elif 0 < settings.vlm.max_tools < allowed:
        fix = "deny some in the policy file, or raise vlm.max_tools"
        report.fail("capabilities", f"{allowed} are more than the model is sent: {fix}")
