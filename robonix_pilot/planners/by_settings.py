"""The planners, and the other users of models, that the settings name."""

from __future__ import annotations

from collections.abc import Callable
from datetime import datetime

from robonix_pilot.core.chat import Tool
from robonix_pilot.core.ports import DeploymentContext, Model
from robonix_pilot.core.storage import Journal
from robonix_pilot.core.verifier import ModelVerifier
from robonix_pilot.model.factory import Models
from robonix_pilot.planners.choice import PlannerChoice, installed_planner
from robonix_pilot.planners.plan.picture_reader import PictureReader
from robonix_pilot.planners.plan.planner import PlanMode, PlanModel
from robonix_pilot.planners.tool_calling.planner import ToolCalling
from robonix_pilot.settings.schema import Settings


def planners_for(
    settings: Settings,
    models: Models | None,
    journal: Journal,
    deployment: DeploymentContext | None = None,
    now: Callable[[], datetime] | None = None,
) -> PlannerChoice:
    """Raises ConfigError."""
    vlm, turn = settings.vlm, settings.turn
    if settings.planner:
        return installed_planner(settings.planner)
    if models is None:
        return PlannerChoice()
    if vlm.mode == "plan":
        servers = [PlanModel(role, sees=vlm.images != "off") for role in models.planning]
        return PlannerChoice(PlanMode(servers, turn, vlm.min_confidence))
    shared = models.planning, journal, turn, settings.limits, vlm.images, deployment, now
    return PlannerChoice(ToolCalling(*shared))


async def read_prompt_ahead(planners: PlannerChoice, tools: tuple[Tool, ...]) -> bool:
    """False if the planner has no prompt that is worth it. Raises ModelError."""
    if not isinstance(planners.make, PlanMode):
        return False
    await planners.make.models[0].warm_up(tools)
    return True


def look_model(settings: Settings, models: Models) -> Model:
    return PictureReader(models.look) if settings.vlm.mode == "plan" else models.look


def verifier(settings: Settings, models: Models) -> ModelVerifier:
    """The planner's model judges. If it is not the one that sees, it is told what that sees."""
    sees = settings.vlm.images == "attach" or models.look is models.planner
    return ModelVerifier(models.planner, None if sees else look_model(settings, models))
