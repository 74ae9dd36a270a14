"""Gather the settings from every source, in order of precedence."""

from __future__ import annotations

import argparse
import json
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from robonix_pilot.settings import yaml_file
from robonix_pilot.settings.errors import ConfigError
from robonix_pilot.settings.flags import flag_layer
from robonix_pilot.settings.layer import Layer, Unknown
from robonix_pilot.settings.ros_args import node_name, parameter_layer
from robonix_pilot.settings.schema import DECLARATIONS, Settings

# A URL's user and password, and its query, which some servers take the key in.
_URL_SECRETS = re.compile(r"(?<=://)[^/\s]*(?=@)|(?<=\?)\S+=\S*")


@dataclass(frozen=True)
class Loaded:
    settings: Settings
    sources: Mapping[str, str]  # for each setting that the user gave: the flag, variable or line
    warnings: tuple[str, ...] = ()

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
) -> Loaded:
    """Flags beat ROS parameters, the environment, `--config`, `--config-json` and `defaults`.

    `args` comes from a parser that `flags.add_flags` has filled. Raises ConfigError.
    """
    args = args or argparse.Namespace()
    upper = [_variable_layer(environ), parameter_layer(ros_args), flag_layer(args)]
    path = str(_merged(upper).values.get("config", ""))
    lower = [_json_layer(getattr(args, "config_json", "")), _file_layer(path, node_name(ros_args))]
    given = _merged(lower + upper)
    settings = Settings().updated({**(defaults or {}), **given.values})
    if "stop" not in map(
        str.casefold, settings.voice.stop_phrases + settings.voice.extra_stop_phrases
    ):
        given.warnings.append(
            "voice.stop_phrases replaces the defaults, so the word 'stop' does not stop the robot; "
            "to add to them, use voice.extra_stop_phrases"
        )
    return Loaded(settings, given.sources, tuple(given.warnings))


def without_url_secrets(text: str) -> str:
    return _URL_SECRETS.sub("***", text)


def _merged(layers: Sequence[Layer]) -> Layer:
    merged = Layer()
    for layer in layers:
        merged.values |= layer.values
        merged.sources |= layer.sources
        merged.warnings += layer.warnings
    return merged


def _variable_layer(environ: Mapping[str, str]) -> Layer:
    layer = Layer()
    for name, declaration in DECLARATIONS.items():
        # Service files and shells leave a variable empty to mean that it is not set.
        variable = next((v for v in declaration.variables if environ.get(v, "").strip()), None)
        if variable:
            layer.set(name, declaration.parse(environ[variable], variable), variable)
    return layer


def _file_layer(path: str, node: str) -> Layer:
    layer = Layer()
    if path:
        layer.read_file(yaml_file.load(path), node)
    if layer.sim_time:
        layer.warnings.append(f"{path}: use_sim_time takes effect only among --ros-args")
    if "config" in layer.sources:
        raise ConfigError(f"{layer.sources['config']}: a config file cannot name another")
    return layer


def _json_layer(text: str) -> Layer:
    """Robonix passes its manifest's block, which may hold keys that only its own pilot knows."""
    layer = Layer()
    if not text.strip():
        return layer
    try:
        block = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"--config-json is not JSON: {error}") from None
    if not isinstance(block, dict):
        raise ConfigError("--config-json must be a JSON object")
    root = yaml_file.parse(json.dumps(block, ensure_ascii=False), "--config-json")
    layer.read(root, Unknown.WARN)
    return layer
