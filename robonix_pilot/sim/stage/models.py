"""Chooses the model for a run on the simulated robot, and serves it if it is ours."""

from __future__ import annotations

import argparse
import contextlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from robonix_pilot.model.local import LocalModelError, NoServerError, serve
from robonix_pilot.model.local.weights import published
from robonix_pilot.settings.errors import ConfigError
from robonix_pilot.settings.load import Loaded, load, without_url_secrets
from robonix_pilot.settings.schema import DECLARATIONS, Settings

HOW_TO_GET_A_MODEL = (
    "For a real one, install the extra `local` and use --model local,\n"
    "or name a server with --vlm-upstream URL --vlm-model NAME."
)
_SET_BY_THE_STAGE = (
    *("atlas", "listen", "ros", "autostart", "soul"),
    *("capabilities_file", "places_file", "camera.topics", "grpc."),
)


@dataclass(frozen=True)
class ChosenModel:
    """Give `pilot_args` and `env` to the Stage."""

    description: str
    pilot_args: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict, repr=False)  # may hold the API key
    scripted: bool = False


@contextlib.contextmanager
def chosen_model(
    choice: str, flags: argparse.Namespace | None, report: Callable[[str], None]
) -> Iterator[ChosenModel]:
    """`choice` is `auto`, `local`, `scripted`, a path to weights, or a model at the endpoint.

    `auto` is the configured endpoint, else the local model, else the demo's script. `flags` comes
    from a parser that `add_flags` has filled. Raises ConfigError.
    """
    loaded = load(flags)
    vlm, flagged = loaded.settings.vlm, _flagged(loaded)
    is_path = choice.endswith(".gguf") or Path(choice).expanduser().is_dir()
    weights = choice if is_path or (published(choice) and not vlm.upstream) else None
    if choice not in ("local", "scripted") and not weights:
        if vlm.upstream:
            name = vlm.model if choice == "auto" else choice
            if not name:
                raise ConfigError("vlm.upstream is set, but no model is named: give --model NAME")
            configured = [setting for setting in loaded.sources if setting.startswith("vlm.")]
            description = f"{name} at {without_url_secrets(vlm.upstream)}"
            env = _variables(loaded, configured + flagged)
            yield ChosenModel(description, ("--vlm-model", name), env)
            return
        if choice != "auto" or "vlm.model" in flagged:
            name = vlm.model if choice == "auto" else choice
            raise ConfigError(
                f"the model '{name}' needs --vlm-upstream URL; "
                "without one, --model is local, scripted, a folder of weights or a .gguf file"
            )
    with contextlib.ExitStack() as stack:
        env = _variables(loaded, flagged)
        local = None
        try:
            if choice != "scripted":
                local = stack.enter_context(serve(report, weights))
        except LocalModelError as error:
            if choice != "auto" or not isinstance(error, NoServerError):
                raise ConfigError(str(error)) from None
            report(f"No local model can be had here: {error}")
        if local is None:
            yield stack.enter_context(_scripted(env))
            return
        # The user's flags go on top of what the model needs, but cannot point it elsewhere.
        needs = {DECLARATIONS[name].variables[0]: value for name, value in local.settings.items()}
        address = ("--vlm-upstream", local.url, "--vlm-model", local.name)
        yield ChosenModel(f"{local.name}, on this machine", address, needs | env)


@contextlib.contextmanager
def model_settings(
    flags: argparse.Namespace, report: Callable[[str], None]
) -> Iterator[tuple[str, Settings]]:
    """For a command that asks a model itself: its description, and the user's settings for it."""
    loaded = load(flags)
    settings, choice = loaded.settings, flags.model
    if settings.vlm.upstream and choice != "local" and not Path(choice).expanduser().exists():
        settings = settings if choice == "auto" else settings.updated({"vlm.model": choice})
        yield f"{settings.vlm.model} at {without_url_secrets(settings.vlm.upstream)}", settings
        return
    try:
        with serve(report, None if choice in ("auto", "local") else choice) as local:
            kept = {name for name in ("vlm.mode", "vlm.images") if loaded.is_set(name)}
            needs = {name: value for name, value in local.settings.items() if name not in kept}
            yield (
                f"{local.name}, on this machine",
                settings.updated({**needs, "vlm.protocol": "chat"}),
            )
    except LocalModelError as error:
        raise ConfigError(str(error)) from None


@contextlib.contextmanager
def _scripted(env: Mapping[str, str]) -> Iterator[ChosenModel]:
    from robonix_pilot.model.scripted import ScriptedServer
    from robonix_pilot.sim.stage.script import reply

    with ScriptedServer(reply) as server:
        arguments = ("--vlm-upstream", server.url, "--vlm-model", server.model)
        description = "SCRIPTED: fixed replies stand in for a model."
        yield ChosenModel(description, arguments, env, scripted=True)


def _flagged(loaded: Loaded) -> list[str]:
    """The settings given as flags. Those of a file or the environment may be a real robot's."""
    names = [n for n, source in loaded.sources.items() if source in DECLARATIONS[n].flags]
    for name in names:
        if name.startswith(_SET_BY_THE_STAGE):
            raise ConfigError(f"{loaded.sources[name]} cannot be used with the simulated robot")
    return [name for name in names if name != "config"]


def _variables(loaded: Loaded, names: list[str]) -> dict[str, str]:
    wanted = {DECLARATIONS[name].variables[0] for name in names}
    return {name: value for name, value in loaded.environment().items() if name in wanted}
