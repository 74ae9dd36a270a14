"""Gather the settings from every source, in order of precedence."""

from __future__ import annotations

import argparse
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from robonix_pilot.settings import yaml_file
from robonix_pilot.settings.errors import ConfigError
from robonix_pilot.settings.flags import flag_layer
from robonix_pilot.settings.layer import Layer
from robonix_pilot.settings.manifest import manifest_layer
from robonix_pilot.settings.ros_args import node_name, parameter_layer
from robonix_pilot.settings.schema import DECLARATIONS, Settings
from robonix_pilot.settings.sections import read_file
from robonix_pilot.settings.variables import variable_layer

# A URL's user and password, and its query, which some servers take the key in.
_URL_SECRETS = re.compile(r"(?<=://)[^/\s]*(?=@)|(?<=\?)\S+=\S*")


@dataclass(frozen=True)
class Loaded:
    settings: Settings
    sources: Mapping[str, str]  # for each setting that the user gave: the flag, variable or line
    warnings: tuple[str, ...] = ()
    sim_time: bool = False  # ROS's use_sim_time, from any source

    def is_set(self, name: str) -> bool:
        return name in self.sources

    def describe(self) -> list[str]:
        """A line for each setting that the user gave, fit for a log."""
        lines = []
        for name, source in sorted(self.sources.items()):
            # Some gateways take their key among the request's options.
            hidden = DECLARATIONS[name].about.secret or name.endswith("options")
            shown = "***" if hidden else self._text(name)
            lines.append(f"{name} = {without_url_secrets(shown)} ({source})")
        return lines

    def environment(self) -> dict[str, str]:
        """Variables that pass the user's settings to a child, out of sight of `ps`."""
        return {DECLARATIONS[name].variables[0]: self._text(name) for name in self.sources}

    def _text(self, name: str) -> str:
        return DECLARATIONS[name].format(self.settings.get(name))


def load(
    args: argparse.Namespace | None = None,
    ros_args: Sequence[str] = (),
    *,
    defaults: Mapping[str, object] | None = None,
    environ: Mapping[str, str] = os.environ,
    strict: bool = True,
) -> Loaded:
    """Flags beat ROS parameters, the environment, `--config`, `--config-json` and `defaults`.

    `args` comes from a parser that `flags.add_flags` has filled. Raises ConfigError, and if
    `strict` also for what was meant as a setting and sets nothing. That must not hinder a `stop`.
    """
    args = args or argparse.Namespace()
    manifest = manifest_layer(getattr(args, "config_json", ""))
    upper = [variable_layer(environ), parameter_layer(ros_args), flag_layer(args)]
    path = str(_merged([manifest, *upper]).values.get("config", ""))
    above = _merged([_file_layer(path, node_name(ros_args)), *upper])
    _leave_embedded(manifest, above)
    given = _merged([manifest, above])
    if strict and given.faults:
        raise ConfigError(given.faults[0])
    settings = Settings().updated({**(defaults or {}), **given.values})
    return Loaded(settings, given.sources, tuple(given.warnings), bool(given.sim_time))


def without_url_secrets(text: str) -> str:
    return _URL_SECRETS.sub("***", text)


def _merged(layers: Sequence[Layer]) -> Layer:
    merged = Layer()
    for layer in layers:
        merged.values |= layer.values
        merged.sources |= layer.sources
        merged.warnings += layer.warnings
        merged.faults += layer.faults
        if layer.sim_time is not None:
            merged.sim_time = layer.sim_time
    return merged


def _file_layer(path: str, node: str) -> Layer:
    layer = Layer()
    if path:
        read_file(layer, yaml_file.load(path), node, shared=False)
    if "config" in layer.sources:
        raise ConfigError(f"{layer.sources['config']}: a config file cannot name another")
    return layer


def _leave_embedded(lowest: Layer, above: Layer) -> None:
    """A launch file's capabilities go with its embedded executor, if the user names an atlas."""
    atlas = str(above.values.get("atlas", "embedded")).lower()
    if lowest.values.get("atlas") == "embedded" and atlas != "embedded":
        lowest.values.pop("capabilities_file", None)
        lowest.sources.pop("capabilities_file", None)
