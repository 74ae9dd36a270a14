"""The request fields that the user set in `vlm.options`, or in the options of another model."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from robonix_pilot.settings.errors import ConfigError

_OURS = ("model", "messages", "tools", "stream", "n", "input", "system", "instructions")
_LIMITS = ("max_tokens", "max_completion_tokens", "max_output_tokens", "n_predict")
NEED_TOOLS = ("tool_choice", "parallel_tool_calls")  # refused in a request without tools


def parse_options(text: str, setting: str) -> dict[str, Any]:
    try:
        options = json.loads(text.strip() or "{}", parse_constant=int)  # `int` refuses NaN
    except (ValueError, RecursionError):
        options = None
    if not isinstance(options, dict):
        raise ConfigError(f'{setting} must be a JSON object, such as {{"temperature": 0}}')
    for name in _OURS:
        if name in options:
            raise ConfigError(f"{setting} cannot set `{name}`, which the pilot decides")
    return options


def token_limit(fields: Mapping[str, Any]) -> int:
    """The most tokens that a request allows its reply, or 0."""
    limits = (fields.get(name) for name in _LIMITS)
    return min((limit for limit in limits if isinstance(limit, int) and limit > 0), default=0)
