"""`robonix-pilot demo [INSTRUCTION ...]`."""

from __future__ import annotations

import argparse
import contextlib
import signal
from collections.abc import Sequence
from pathlib import Path

from robonix_pilot.ops.console import EventPrinter, make_console, printable
from robonix_pilot.ops.demo import script
from robonix_pilot.ops.demo.director import Director
from robonix_pilot.ops.demo.tour import MODEL_TOUR, POLICY_FILE, SCRIPTED_TOUR, Scene
from robonix_pilot.ops.models import HOW_TO_GET_A_MODEL, ChosenModel, chosen_model
from robonix_pilot.ops.stage import Stage, StageError
from robonix_pilot.settings.errors import ConfigError
from robonix_pilot.settings.flags import add_flags, flag_layer
from robonix_pilot.sim.command import speed

TASK_FAILED = 1


def main(argv: list[str]) -> int:
    options = _parser().parse_intermixed_args(argv)
    scenes = _scenes(options.instruction)
    printer = EventPrinter()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with (
            contextlib.closing(printer),
            chosen_model(options.model, options, lambda text: printer.line("setup", text)) as model,
        ):
            printer.line("model", model.description, "bold yellow" if model.scripted else "dim")
            if model.scripted:
                printer.line("", HOW_TO_GET_A_MODEL, style="dim")
                _check_scripted(scenes)
            return _perform(scenes, model, options, printer)
    except (StageError, TimeoutError) as error:
        make_console(stderr=True).print(f"robonix-pilot demo: {printable(str(error))}")
        return TASK_FAILED


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="robonix-pilot demo",
        description="Start a simulated robot and a pilot, and give it tasks.",
    )
    parser.add_argument(
        "instruction", nargs="*", metavar="INSTRUCTION", help="each in quotes; none is a short tour"
    )
    parser.add_argument(
        "--model",
        default="auto",
        help="local, scripted, a folder of weights, a .gguf file, or a model's name at the "
        "endpoint [auto: the configured endpoint, else local, else scripted]",
    )
    parser.add_argument("--speed", type=speed, default=1.5, help="the robot's pace [1.5]")
    add_flags(parser, shown=("vlm.upstream", "vlm.model", "vlm.images", "policy_file", "state_dir"))
    return parser


def _scenes(instructions: Sequence[str]) -> list[Scene]:
    if not all(text.strip() for text in instructions):
        raise ConfigError("an instruction is empty")
    # Bytes that are not UTF-8 cannot go into a ROS message.
    texts = [text.encode(errors="replace").decode() for text in instructions]
    unquoted = texts and not any(" " in text for text in texts)
    return [Scene(text) for text in ([" ".join(texts)] if unquoted else texts)]


def _check_scripted(scenes: Sequence[Scene]) -> None:
    for scene in scenes:
        if not script.can_serve(scene.instruction):
            raise ConfigError(
                f"the scripted stand-in cannot serve {scene.instruction!r:.80}: that takes a real "
                f"model. It knows only {script.KNOWN}"
            )


def _perform(
    given: Sequence[Scene], model: ChosenModel, options: argparse.Namespace, printer: EventPrinter
) -> int:
    flags = flag_layer(options).values
    # The same instruction twice is meant twice.
    arguments = [*model.pilot_args, "--turn-repeat-window-s", "0"]
    if own_policy := not given and "policy_file" not in flags:
        arguments += ["--policy-file", str(POLICY_FILE)]
    folder = Path(str(flags["state_dir"])).expanduser() if flags.get("state_dir") else None
    printer.line("setup", "Starting the simulated robot and the pilot")
    printer.busy("starting")
    with Stage(arguments, speed=options.speed, env=model.env, folder=folder) as stage:
        where = f"namespace {stage.namespace}, ROS_DOMAIN_ID={stage.domain_id}, this machine only"
        printer.line("ready", where)
        director = Director(stage.pilot, printer, speed=options.speed, approves=own_policy)
        try:
            scenes = given or (SCRIPTED_TOUR if model.scripted else MODEL_TOUR)
            succeeded = all(_play(scene, director, printer) for scene in scenes)
        except KeyboardInterrupt:
            director.stop()
            raise
        _show_world(stage, printer)
    return 0 if succeeded else TASK_FAILED


def _play(scene: Scene, director: Director, printer: EventPrinter) -> bool:
    printer.close()
    printer.console.print()
    if scene.title:
        printer.console.print(scene.title, style="bold underline")
    return director.play(scene)


def _show_world(stage: Stage, printer: EventPrinter) -> None:
    """From the simulator itself, whatever the model has claimed."""
    state = stage.world.read()
    robot = f"robot: {state['robot_at']}, battery {state['battery']:.0f}%"
    objects = ", ".join(f"{name}: {at or 'held'}" for name, at in state["object_at"].items())
    printer.close()
    printer.console.print()
    printer.line("world", f"{robot}\n{objects}", "bold")
