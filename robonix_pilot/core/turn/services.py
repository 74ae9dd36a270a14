"""What all turns share."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from robonix_pilot.core.dispatch.dispatcher import Dispatcher
from robonix_pilot.core.options import Limits, TurnOptions
from robonix_pilot.core.pictures import PicturePreparer
from robonix_pilot.core.planner import Planners
from robonix_pilot.core.ports import DeploymentContext, Model, Sandbox, Verifier
from robonix_pilot.core.queue.queue import Queue
from robonix_pilot.core.queue.scheduled import ScheduledTasks
from robonix_pilot.core.routines.library import Library


@dataclass(frozen=True)
class Services:
    planners: Planners
    look_model: Model | None
    verifier: Verifier | None
    sandbox: Sandbox | None
    dispatcher: Dispatcher
    library: Library
    queue: Queue
    scheduled: ScheduledTasks
    pictures: PicturePreparer
    deployment: DeploymentContext | None
    options: TurnOptions
    limits: Limits
    stops_settled: Callable[[], Awaitable[None]]
