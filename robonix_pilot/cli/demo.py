"""`robonix-pilot demo [INSTRUCTION ...]`."""

from __future__ import annotations

import argparse
import contextlib
import importlib.util
from collections.abc import Sequence
from pathlib import Path

from robonix_pilot.cli.sim import speed
from robonix_pilot.core.text import sanitize
from robonix_pilot.settings.errors import ConfigError
from robonix_pilot.settings.flags import add_flags, parse_flags
from robonix_pilot.sim.demo.run import run_demo
from robonix_pilot.sim.demo.tour import Scene
from robonix_pilot.ui.terminal.finding import state_home


def main(argv: list[str]) -> int:
    options = parse_flags(_parser(), argv)
    scenes = _scenes(options.instruction)
    if options.web and (scenes or not importlib.util.find_spec("aiohttp")):
        raise ConfigError("--web takes no instruction, and needs the extra `web`")
    report = _report_path(options)
    return run_demo(scenes, options, report)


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
    parser.add_argument("--web", action="store_true", help="give the tasks yourself, in a browser")
    parser.add_argument("--speed", type=speed, default=1.5, help="the robot's pace [1.5]")
    parser.add_argument(
        "--report", type=Path, metavar="FILE", help="[~/.local/state/robonix_pilot/demo.html]"
    )
    add_flags(parser, shown=("vlm.upstream", "vlm.model", "vlm.images", "policy_file", "state_dir"))
    return parser


def _scenes(instructions: Sequence[str]) -> list[Scene]:
    if not all(text.strip() for text in instructions):
        raise ConfigError("an instruction is empty")
    texts = [sanitize(text) for text in instructions]
    unquoted = texts and not any(" " in text for text in texts)
    return [Scene(text) for text in ([" ".join(texts)] if unquoted else texts)]


def _report_path(options: argparse.Namespace) -> Path:
    path: Path = (options.report or state_home() / "demo.html").expanduser().absolute()
    if options.report and (path.is_dir() or not path.parent.is_dir()):
        raise ConfigError(f"--report must name a file in a folder that exists, unlike {path}")
    with contextlib.suppress(OSError):  # the demo is worth running without its report
        path.parent.mkdir(parents=True, exist_ok=True)
    return path
