"""Which calls of a reply may start, and when. These rules keep no state."""

from __future__ import annotations

from collections.abc import Sequence

from robonix_pilot.core.dispatch.step import PlanStep


def is_plain_read(step: PlanStep) -> bool:
    traits = step.traits
    guarded = traits.destructive or traits.waits_for_approval
    return traits.read_only and traits.may_overlap and not guarded and not traits.background


def goes_with(step: PlanStep, others: Sequence[PlanStep]) -> bool:
    """Whether the step may run beside the others."""
    held = {resource for other in others for resource in other.traits.resources}
    return all(map(is_plain_read, [*others, step])) and held.isdisjoint(step.traits.resources)


def next_group(steps: Sequence[PlanStep], *, sequential: bool) -> list[PlanStep]:
    """The first step, with the neighbouring reads that go out together with it."""
    group = [steps[0]]
    for step in steps[1:]:
        if sequential or not goes_with(step, group):
            break
        group.append(step)
    return group


def may_start_early(step: PlanStep, before: Sequence[PlanStep]) -> bool:
    """Whether the step may start while the model is still writing what follows it."""
    if step.early_start_failed or step.traits.waits_for_approval:
        return False
    if step.traits.start_early and not step.traits.read_only:
        return all(earlier.succeeded for earlier in before)
    return goes_with(step, before)
