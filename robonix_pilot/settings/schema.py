"""All of the pilot's settings."""

from __future__ import annotations

import dataclasses
import operator
from collections.abc import Mapping
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any

from robonix_pilot.settings.camera import CameraSettings
from robonix_pilot.settings.declaration import Declaration, declarations_of, setting
from robonix_pilot.settings.errors import ConfigError, suggestion
from robonix_pilot.settings.notify import NotifySettings
from robonix_pilot.settings.speech import SpeechSettings
from robonix_pilot.settings.turn import LimitSettings, TurnSettings, VoiceSettings
from robonix_pilot.settings.vlm import VlmSettings
from robonix_pilot.settings.wire import GrpcSettings, WireSettings


@dataclass(frozen=True)
class Settings(WireSettings):
    config: str = setting(
        "", "A YAML file of settings, or a ROS params file.", variables=("ROBONIX_CONFIG_PATH",)
    )
    capabilities_file: str = setting("", "What the embedded executor can do with the robot.")
    places_file: str = setting(
        "", "Named places, in place of those that `capabilities_file` names."
    )
    policy_file: str = setting("", "The operator's rules: limits, guards, approvals and denials.")
    routines_file: str = setting("", "Named programs and tasks, and what starts them.")
    world_file: str = setting("", "A PDDL domain and how its facts are read, for goals.")
    solver: str = setting("", "The command that finds a goal's steps. Empty is Fast Downward.")
    solver_timeout_s: float = setting(20.0, "Time after which the solver is ended.", minimum=0.01)
    planner: str = setting(
        "", "A planner of another package, by its entry point, in place of the model's."
    )
    verify: str = setting(
        "off",
        "With `model`, a request of its own checks each task against the evidence.",
        choices=("off", "model"),
    )
    language: str = setting(
        "en", "The language of the pilot's own sentences.", choices=("en", "de", "zh")
    )
    state_dir: str = setting(
        "",
        "The journal's folder. Empty is `~/.local/state/robonix_pilot/NODE_NAME`.",
        variables=("ROBONIX_PILOT_STATE_DIR", "ROBONIX_SESSION_DIR"),
    )
    journal_max_bytes: int = setting(
        500_000_000,
        "Past this size the journal drops its oldest pictures, and then its oldest tasks.",
        minimum=1_000_000,
    )
    hooks: tuple[str, ...] = setting((), "Code to run around each call, each as `module:factory`.")
    ros: str = setting(
        "auto",
        "Whether to join ROS; `auto` does if it is installed.",
        choices=("auto", "on", "off"),
    )
    autostart: bool = setting(True, "Activate the lifecycle node without being asked.")
    robot_frame: str = setting("base_link", "The TF frame over which RViz shows the pilot's state.")
    log: str = setting(
        "info",
        "The log level: `debug`, `info`, `warn` or `error`.",
        variables=("ROBONIX_PILOT_LOG", "RUST_LOG", "SCRIBE_FILE_LEVEL"),
    )

    vlm: VlmSettings = field(default_factory=VlmSettings)
    camera: CameraSettings = field(default_factory=CameraSettings)
    turn: TurnSettings = field(default_factory=TurnSettings)
    limits: LimitSettings = field(default_factory=LimitSettings)
    voice: VoiceSettings = field(default_factory=VoiceSettings)
    speech: SpeechSettings = field(default_factory=SpeechSettings)
    notify: NotifySettings = field(default_factory=NotifySettings)
    grpc: GrpcSettings = field(default_factory=GrpcSettings)

    def get(self, name: str) -> Any:
        """The value of the setting with this dotted name."""
        return operator.attrgetter(name)(self)

    def updated(self, values: Mapping[str, object]) -> Settings:
        """A copy with these values, by dotted name. Raises ConfigError for a bad one."""
        groups: dict[str, dict[str, Any]] = {"": {}}
        for name, value in values.items():
            if name not in DECLARATIONS:
                raise ConfigError(f"unknown setting {name!r:.60}{suggestion(name, DECLARATIONS)}")
            group, _, key = name.rpartition(".")
            groups.setdefault(group, {})[key] = DECLARATIONS[name].convert(value)
        changes = groups.pop("")
        for group, fields in groups.items():
            changes[group] = dataclasses.replace(getattr(self, group), **fields)
        return dataclasses.replace(self, **changes)


DECLARATIONS: Mapping[str, Declaration] = MappingProxyType(
    {declaration.name: declaration for declaration in declarations_of(Settings())}
)
