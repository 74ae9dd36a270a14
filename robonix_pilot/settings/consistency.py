"""Settings that are valid each by itself, and that a pilot still cannot apply."""

from __future__ import annotations

from robonix_pilot.settings.errors import ConfigError
from robonix_pilot.settings.load import Loaded


def check_applicable(loaded: Loaded) -> None:
    """Raises ConfigError."""
    settings = loaded.settings
    has_model = bool(settings.vlm.upstream or settings.vlm.model)
    needs = (
        (
            "require_keystone",
            False,
            "this pilot cannot check a Robonix login; remove the setting, keep listen on loopback, "
            "and set require_keystone for Liaison and the executor",
        ),
        (
            "capabilities_file",
            settings.atlas == "embedded",
            "only the embedded executor reads it; add --atlas embedded, or remove it",
        ),
        (
            "places_file",
            bool(settings.capabilities_file),
            "only the entries of a capabilities file use places; set capabilities_file too",
        ),
        ("solver", bool(settings.world_file), "only goals use it; set world_file too"),
        *(
            (f"vlm.{name}", has_model, "there is no first model; set vlm.upstream and vlm.model")
            for name in ("look_model", "look_upstream", "fallback_model", "fallback_upstream")
        ),
    )
    for name, met, cause in needs:
        if settings.get(name) and not met:
            raise ConfigError(f"{name} ({loaded.sources[name]}) cannot be applied: {cause}")
