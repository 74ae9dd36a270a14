"""The settings in `--config-json`: the pilot's block of a Robonix manifest."""

from __future__ import annotations

import json
from typing import Any

from robonix_pilot.settings import yaml_file
from robonix_pilot.settings.errors import ConfigError
from robonix_pilot.settings.layer import BY_KEY, GROUPS, Layer, Unknown

SOURCE = "--config-json"
_READ_BY_RBNX = ("status",)
_EMPTY_MEANS_OFF = ("soul", "camera.frame")


def manifest_layer(text: str) -> Layer:
    layer = Layer()
    if not text.strip():
        return layer
    try:
        block = json.loads(text, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{SOURCE} is not JSON: {error}") from None
    if not isinstance(block, dict):
        raise ConfigError(f"{SOURCE} must be a JSON object")
    if block.get("policy_file") in ("", None) and "policy_file" in block:
        layer.faults.append(f"{SOURCE}: policy_file is empty; set its variable, or remove the key")
    given = json.dumps(_given(block), ensure_ascii=False)
    layer.read(yaml_file.parse(given, SOURCE), Unknown.MANIFEST)
    return layer


def _given(block: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Less what is not set: rbnx turns an unset `${VARIABLE}` into an empty text."""
    given = {}
    for key, value in block.items():
        name = prefix + key
        is_empty = value is None or (value == "" and name not in _EMPTY_MEANS_OFF)
        if name in GROUPS and isinstance(value, dict):
            given[key] = _given(value, f"{name}.")
        elif name not in _READ_BY_RBNX and not (is_empty and name in BY_KEY):
            given[key] = value
    return given


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    keys = [key for key, _ in pairs]
    if len(set(keys)) < len(keys):
        repeated = next(key for key in keys if keys.count(key) > 1)
        raise ConfigError(f"{SOURCE}: {repeated!r:.60} is set twice; remove one")
    return dict(pairs)
