"""Everything that a pilot is assembled from."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from robonix_pilot.core.hooks import Hook
from robonix_pilot.core.options import Limits, TurnOptions, VoiceOptions
from robonix_pilot.core.policy import Policy
from robonix_pilot.core.ports import (
    CameraSource,
    DeploymentContext,
    Executor,
    ImageScaler,
    Model,
    Transcriber,
)
from robonix_pilot.core.storage import Journal


@dataclass(frozen=True)
class Parts:
    model: Model
    executor: Executor
    journal: Journal
    scale_image: ImageScaler
    turn: TurnOptions
    limits: Limits
    voice: VoiceOptions
    images: str = "attach"  # or "ask", or "off"
    cameras: CameraSource | None = None
    look_model: Model | None = None  # answers `look`; None: the planner's model
    fallback_model: Model | None = None
    transcriber: Transcriber | None = None
    deployment: DeploymentContext | None = None
    policy: Policy = field(default_factory=Policy)
    hooks: Sequence[Hook] = ()
