"""Load the hooks that the `hooks` setting names."""

from __future__ import annotations

import pkgutil
from collections.abc import Sequence

from robonix_pilot.core.hooks import Hook
from robonix_pilot.settings.errors import ConfigError


def load_hooks(names: Sequence[str]) -> list[Hook]:
    """A hook may be what keeps the robot safe, so one that does not load stops the start."""
    return [_load(name) for name in names]


def _load(name: str) -> Hook:
    if ":" not in name:
        raise ConfigError(f"hooks: write {name!r} as module:factory")
    try:
        hook = pkgutil.resolve_name(name)()
    except Exception as error:
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        raise ConfigError(f"hooks: cannot load {name}: {cause}") from error
    if not isinstance(hook, Hook):
        raise ConfigError(f"hooks: {name} must return a robonix_pilot.core.hooks.Hook")
    return hook
