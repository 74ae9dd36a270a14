"""`robonix-pilot`: runs the pilot, or one of the subcommands."""

from __future__ import annotations

import importlib
import os
import re
import signal
import sys

from robonix_pilot.settings.errors import ConfigError, suggestion

PROGRAM = "robonix-pilot"
BAD_START = 2
ROS_MODULE = re.compile(r"rclpy|\w+_msgs|robonix_pilot\.(msg|srv|action)")

# Each is a module of this package with `main(argv) -> int`, imported only when it is wanted.
SUBCOMMANDS = {
    "demo": "run a task on the simulated robot",
    "ask": "give a running pilot one task",
    "call": "run one capability with no model, or list them",
    "routine": "list, run and save routines; resume their triggers",
    "queue": "list the work that runs or waits; pause, resume, cancel or move it",
    "chat": "talk to a running pilot",
    "stop": "stop the robot, or clear an unconfirmed stop",
    "approve": "allow or refuse a call that waits",
    "reload": "have a running pilot read its files again",
    "panel": "open the operator's panel",
    "web": "serve the console for a browser",
    "mcp": "let other agents use the robot, over MCP",
    "voice": "say the pilot's sentences aloud",
    "init": "draft a capabilities file from the live ROS graph",
    "doctor": "check the settings, the model and the robot",
    "history": "list, show and export past tasks",
    "eval": "measure a model on the simulated robot, or on your sentences",
    "replay": "ask another model what it would have done",
    "model": "serve a model on this machine",
    "executor": "run the embedded atlas and executor alone",
    "sim": "run the simulated robot alone",
}


def main(argv: list[str] | None = None) -> int:
    # Or gRPC's C core prints lines of its own around each fault that we report in one.
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    arguments = sys.argv[1:] if argv is None else argv
    try:
        return _run(arguments)
    except ConfigError as error:
        print(f"{PROGRAM}: {error}", file=sys.stderr)
        return BAD_START
    except KeyboardInterrupt:
        return 128 + signal.SIGINT


def _run(arguments: list[str]) -> int:
    if not arguments or arguments[0].startswith("-"):
        from robonix_pilot.cli import pilot

        listing = [f"  {name:10}{summary}" for name, summary in SUBCOMMANDS.items()]
        return pilot.main(arguments, epilog="\n".join(["subcommands:", *listing]))

    name, *rest = arguments
    if name not in SUBCOMMANDS:
        advice = suggestion(name, SUBCOMMANDS) or f"; see {PROGRAM} --help"
        raise ConfigError(f"unknown subcommand {name!r:.60}{advice}")
    try:
        command = importlib.import_module(f"robonix_pilot.cli.{name}")
    except ImportError as error:
        cause = str(error).partition("\n")[0]
        if ROS_MODULE.match(error.name or ""):
            cause += "; source ROS and the pilot's workspace, or with no ROS install the ros extra"
        elif name in ("mcp", "voice", "web"):
            cause += f"; install the extra `{name}`"
        raise ConfigError(f"{name} needs something that is not installed: {cause}") from error
    status: int = command.main(rest)
    return status
