"""Runs the demo: chooses a model, starts the stage, plays the scenes and writes the report."""

from __future__ import annotations

import argparse
import contextlib
import importlib.util
import os
import signal
import threading
import time
import webbrowser
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from robonix_pilot.core.spoken.filter import SpeechFilter
from robonix_pilot.core.storage import JournalError
from robonix_pilot.core.text import shorten
from robonix_pilot.model.local.cache import cache_dir
from robonix_pilot.planners.goals.solver import has_fast_downward
from robonix_pilot.rpc.access import Access, Address
from robonix_pilot.settings.errors import ConfigError
from robonix_pilot.settings.flags import flag_layer
from robonix_pilot.settings.schema import Settings
from robonix_pilot.sim import SEEING_FILE, WORLD_FILE
from robonix_pilot.sim.demo import CONSOLE_FILE, ROUTINES_FILE
from robonix_pilot.sim.demo.director import Director
from robonix_pilot.sim.demo.report import write_demo_report
from robonix_pilot.sim.demo.tour import MODEL_TOUR, POLICY_FILE, SCRIPTED_TOUR, Scene
from robonix_pilot.sim.stage import script
from robonix_pilot.sim.stage.models import HOW_TO_GET_A_MODEL, ChosenModel, chosen_model
from robonix_pilot.sim.stage.processes import Stage, StageError
from robonix_pilot.ui.terminal.finding import PilotAddress
from robonix_pilot.ui.terminal.output import EventPrinter, make_console
from robonix_pilot.ui.wording import printable

TASK_FAILED = 1
SPEECH_MODEL = "openai/whisper-base"


def run_demo(scenes: Sequence[Scene], options: argparse.Namespace, report: Path) -> int:
    """With no scene, the tour. `options` hold the pilot's settings too."""
    is_stop = SpeechFilter(Settings().updated(flag_layer(options).values).voice).is_stop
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
                _check_scripted([scene for scene in scenes if not is_stop(scene.instruction)])
            return _perform(scenes, model, options, printer, is_stop, report)
    except (JournalError, StageError, TimeoutError) as error:
        make_console(stderr=True).print(f"robonix-pilot demo: {printable(str(error))}")
        return TASK_FAILED


def _check_scripted(scenes: Sequence[Scene]) -> None:
    for scene in scenes:
        if not script.can_serve(scene.instruction):
            raise ConfigError(
                f"the scripted stand-in cannot serve {scene.instruction!r:.80}: that takes a real "
                f"model. It knows only {script.KNOWN}"
            )


def _perform(
    given: Sequence[Scene],
    model: ChosenModel,
    options: argparse.Namespace,
    printer: EventPrinter,
    is_stop: Callable[[str], bool],
    report: Path,
) -> int:
    flags = flag_layer(options).values
    arguments = list(model.pilot_args)
    if own_policy := not given and "policy_file" not in flags:
        arguments += ["--policy-file", str(POLICY_FILE)]
    if "world_file" not in flags:
        if "solver" in flags or has_fast_downward():
            arguments += ["--world-file", str(WORLD_FILE)]
        else:
            printer.line("setup", "For tasks of many steps, install the extra `goals`", style="dim")
    if options.web and "routines_file" not in flags:
        if importlib.util.find_spec("pydantic_monty"):
            arguments += ["--routines-file", str(ROUTINES_FILE)]
        else:
            printer.line("setup", "For routines, install the extra `routines`", style="dim")
    if options.web and not any(name.startswith("speech.") for name in flags):
        arguments += _hearing(printer)
    capabilities = CONSOLE_FILE if options.web else SEEING_FILE
    folder = Path(str(flags["state_dir"])).expanduser() if flags.get("state_dir") else None
    printer.line("setup", "Starting the simulated robot and the pilot")
    printer.busy("starting")
    with Stage(
        arguments, speed=options.speed, env=model.env, folder=folder, capabilities=capabilities
    ) as stage:
        where = f"namespace {stage.namespace}, ROS_DOMAIN_ID={stage.domain_id}, this machine only"
        printer.line("ready", where)
        if options.web:
            _serve_console(stage, printer, script.KNOWN if model.scripted else "")
            return 0
        director = Director(
            stage, printer, speed=options.speed, approves=own_policy, is_stop=is_stop
        )
        began = time.time()
        try:
            scenes = given or (SCRIPTED_TOUR if model.scripted else MODEL_TOUR)
            succeeded = all(_play(scene, director, printer) for scene in scenes)
        except KeyboardInterrupt:
            director.stop()
            raise
        world = stage.world.read()
        _show_world(world, printer)
        try:
            write_demo_report(report, stage.state_dir, began, world, model.description)
            printer.line("report", report.as_uri(), "bold")
        except ConfigError as error:
            printer.line("report", f"{error}; name another file with --report", "yellow")
    return 0 if succeeded else TASK_FAILED


def _hearing(printer: EventPrinter) -> list[str]:
    """The pilot's flags for the console's microphone. The demo is worth running without it."""
    if not importlib.util.find_spec("faster_whisper"):
        printer.line("setup", "To speak to the robot, install the extra `speech`", style="dim")
        return []
    from robonix_pilot.speech.weights import whisper_folder

    printer.line("setup", f"Preparing {SPEECH_MODEL} for the microphone (290 MB, once)")
    try:
        return ["--speech-model", str(whisper_folder(SPEECH_MODEL, cache_dir() / "whisper"))]
    except Exception as error:  # noqa: BLE001 - three libraries, each with errors of its own
        printer.line("setup", f"The microphone stays off: {shorten(str(error), 200)}", "yellow")
        return []


def _serve_console(stage: Stage, printer: EventPrinter, known: str) -> None:
    from robonix_pilot.ui.web.guard import Guard
    from robonix_pilot.ui.web.serving import serve

    def announce(url: str) -> None:
        printer.line("console", f"{url}  (Ctrl-C ends the demo)", "bold")
        if known:
            printer.line("", f"The script knows only {known}", style="dim")
        printer.close()
        if os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"):
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()

    serve(
        [PilotAddress("Simulated robot", stage.address, Access())],
        Guard(Address("127.0.0.1", 0)),
        announce,
    )


def _play(scene: Scene, director: Director, printer: EventPrinter) -> bool:
    printer.close()
    printer.console.print()
    if scene.title:
        printer.console.print(scene.title, style="bold underline")
    return director.play(scene)


def _show_world(state: Mapping[str, Any], printer: EventPrinter) -> None:
    """From the simulator itself, whatever the model has claimed."""
    robot = f"robot: {state['robot_at']}, battery {state['battery']:.0f}%"
    objects = ", ".join(f"{name}: {at or 'held'}" for name, at in state["object_at"].items())
    printer.close()
    printer.console.print()
    printer.line("world", f"{robot}\n{objects}", "bold")
