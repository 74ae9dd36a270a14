"""The planners, and the other users of models, that the settings name."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from datetime import datetime

from robonix_pilot.core.chat import ModelError
from robonix_pilot.core.pilot import Pilot
from robonix_pilot.core.policy.rules import Policy
from robonix_pilot.core.ports import DeploymentContext, Model
from robonix_pilot.core.storage import Journal
from robonix_pilot.core.tasks import TaskError
from robonix_pilot.core.tools.toolbox import MAX_ROUTINES_SHOWN
from robonix_pilot.core.verifier import ModelVerifier
from robonix_pilot.model.factory import Models
from robonix_pilot.planners.choice import PlannerChoice, installed_planner
from robonix_pilot.planners.goals.check import with_readings
from robonix_pilot.planners.goals.file import load_world
from robonix_pilot.planners.goals.goal import WorldGoals
from robonix_pilot.planners.goals.solver import Solver
from robonix_pilot.planners.plan.picture_reader import PictureReader
from robonix_pilot.planners.plan.plan_model import PlanModel
from robonix_pilot.planners.plan.planner import PlanMode
from robonix_pilot.planners.tool_calling.planner import ToolCalling
from robonix_pilot.settings.schema import Settings

_LOOK_FOR_CHANGES_S = 2.0


def goals_for(settings: Settings, policy: Policy) -> tuple[WorldGoals | None, Policy]:
    """The policy that comes back has the world's readings too. Raises ConfigError."""
    if not settings.world_file:
        return None, policy
    world = load_world(settings.world_file, policy.world)
    solver = Solver(settings.solver, settings.solver_timeout_s)
    return WorldGoals(world, solver), with_readings(policy, world)


def planners_for(
    settings: Settings,
    models: Models | None,
    journal: Journal,
    deployment: DeploymentContext | None = None,
    now: Callable[[], datetime] | None = None,
    goals: WorldGoals | None = None,
) -> PlannerChoice:
    """Raises ConfigError."""
    vlm, turn = settings.vlm, settings.turn
    if settings.planner:
        return replace(installed_planner(settings.planner), goals=goals)
    if models is None:
        return PlannerChoice(goals=goals)
    if vlm.mode == "plan":
        sees, world = vlm.images != "off", goals.world if goals else None
        servers = [PlanModel(role, sees=sees, world=world) for role in models.planning]
        return PlannerChoice(PlanMode(servers, turn, vlm.min_confidence), goals)
    shared = models.planning, journal, turn, settings.limits, vlm.images, deployment, now
    return PlannerChoice(ToolCalling(*shared), goals)


def use_goals(planners: PlannerChoice, goals: WorldGoals) -> None:
    """After a reload. Only plan mode has the world in its prompt."""
    for model in planners.make.models if isinstance(planners.make, PlanMode) else ():
        model.use_world(goals.world)


async def read_prompt_ahead(planners: PlannerChoice, pilot: Pilot) -> None:
    """Only plan mode has a prompt that is worth it. Raises ModelError or TaskError."""
    has_one_prompt = len(pilot.routines.routines) <= MAX_ROUTINES_SHOWN  # or each task has its own
    if isinstance(planners.make, PlanMode) and has_one_prompt:
        model, tools = planners.make.models[0], tuple(await pilot.capabilities())
        reads = model.world.reads if model.world else ()
        await model.warm_up(tools, await pilot.state.insist(reads))


async def keep_prompt_read(planners: PlannerChoice, pilot: Pilot) -> None:
    """Until it is cancelled. A reload, a new place or a server that comes late changes a prompt."""
    if not isinstance(planners.make, PlanMode):
        return
    model = planners.make.models[0]

    async def read() -> None:
        with suppress(ModelError, TaskError):  # the next task reports it
            await read_prompt_ahead(planners, pilot)
            await model.read_questions()

    known: object = None
    with ExitStack() as reading:
        while True:
            with suppress(TaskError):
                now = await pilot.capabilities(), model.world
                if now != known:
                    known = now
                    reading.close()
                    reading.callback(asyncio.create_task(read()).cancel)
            await asyncio.sleep(_LOOK_FOR_CHANGES_S)


def look_model(settings: Settings, models: Models) -> Model:
    return PictureReader(models.look) if settings.vlm.mode == "plan" else models.look


def verifier(settings: Settings, models: Models) -> ModelVerifier:
    """The planner's model judges. If it is not the one that sees, it is told what that sees."""
    sees = settings.vlm.images == "attach" or models.look is models.planner
    return ModelVerifier(models.planner, None if sees else look_model(settings, models))
