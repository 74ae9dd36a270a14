"""Which parts of a world do not fit a robot's capabilities. Most often the cause is a typo."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from robonix_pilot.core.capability import Capability
from robonix_pilot.core.chat import Tool
from robonix_pilot.core.hooks import RefusedError
from robonix_pilot.core.policy.check import Problem, named_by, source_of
from robonix_pilot.core.policy.rules import Policy
from robonix_pilot.core.routines.routine import Routine
from robonix_pilot.core.tools.builtins import builtins_for
from robonix_pilot.core.tools.toolbox import Toolbox
from robonix_pilot.planners.goals.world import World
from robonix_pilot.settings.errors import suggestion


def with_readings(policy: Policy, world: World) -> Policy:
    """The world's readings join the policy's, so that one reader serves both."""
    state = {**world.state, **policy.world.state}
    return Policy(policy.rules, replace(policy.world, state=state))


def all_tools(offered: Sequence[Capability], routines: Sequence[Routine]) -> Sequence[Tool]:
    """Whatever the policy says of them."""
    return Toolbox(offered, builtins_for("attach", routines=tuple(routines)), Policy()).functions


def problems(
    world: World, policy: Policy, offered: Sequence[Capability], routines: Sequence[Routine]
) -> Iterator[Problem]:
    """What the policy denies is no problem: plans leave it out."""
    for name, source in world.state.items():
        try:
            source_of(policy, name, offered)
        except RefusedError as error:
            absent = "" if named_by(source.match, offered) else source.match
            yield Problem(f"{world.state_where[name]}: state.{name} {error}", absent)
    tools = all_tools(offered, routines)
    for template in world.templates:
        name, where = template.capability, template.where
        if (tool := template.tool_among(tools)) is None:
            advice = suggestion(name, [one.name for one in tools]) or "; name one under `actions`"
            yield Problem(f"{where}: the robot has no capability '{name}'{advice}", name)
            continue
        known: Sequence[str] = list(tool.schema.get("properties", ()))
        given = template.arguments_for(tool)
        for argument in (one for one in given if known and one not in known):
            yield Problem(
                f"{where}: {name} has no argument '{argument}'; it has: {', '.join(known)}"
            )
        for argument in (one for one in tool.schema.get("required", ()) if one not in given):
            fix = f"name a parameter ?{argument}, or give `arguments`"
            yield Problem(f"{where}: {name} needs the argument '{argument}': {fix}")
