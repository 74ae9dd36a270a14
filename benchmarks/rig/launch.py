"""Starts `robonix-pilot` with its default settings and the benchmark's tools."""

from __future__ import annotations

import json
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from benchmarks.rig.child import Child, environment
from benchmarks.rig.tools import DRIVE, INSTANT_WRITE, Tool, tools

SERVICE = "trigger_service"  # an instant tool like the others, but in the robot's process

_POLICY = {"rules": [{"match": f"*/{DRIVE}", "start_early": True}]}
_ROS_DRIVERS = {
    DRIVE: {
        "action": {
            "name": "drive",
            "type": "robonix_pilot/action/SimNavigate",
            "message": {"room": "$target"},
        }
    },
    SERVICE: {"service": {"name": "trigger", "type": "std_srvs/srv/Trigger", "message": {}}},
}


_BATTERY = {
    "name": "battery",
    "description": "Tell the battery's charge.",
    "read": {"name": "battery", "type": "std_msgs/msg/Float32"},
}
GUARDED = {
    "state": {"battery": "battery"},
    "rules": [
        {"match": INSTANT_WRITE, "require": "state.battery.data >= 10"},
        {"match": DRIVE, "while": "state.battery.data >= 10"},
    ],
}
# A reading that is as instant as the other tools, so that the round waits for no message.
CHARGE = {"name": "charge", "description": "Tell the charge.", "read_only": True, "wait": 0}
GUARDED_AT_ONCE = {
    "state": {"charge": "charge"},
    "rules": [{"match": INSTANT_WRITE, "require": 'state.charge.startsWith("began")'}],
}


def launch(
    folder: Path,
    url: str,
    count: int,
    flags: Sequence[str],
    *,
    ros: bool = True,
    files: Mapping[str, Any] | None = None,
) -> Child:
    """`files` has a policy, routines, or further capabilities."""
    files = {"policy": _POLICY, **(files or {})}
    entries = [_entry(tool, ros) for tool in [Tool(SERVICE), *tools(count - 1)]]
    entries[len(entries) - 1 :] = [_BATTERY] if "state" in files["policy"] else entries[-1:]
    files["capabilities"] = {"capabilities": entries + files.get("capabilities", [])}
    for kind, content in files.items():
        (folder / f"{kind}.yaml").write_text(json.dumps(content, indent=1))
    _install_driver(folder)
    command = [sys.executable, "-m", "robonix_pilot", "--atlas=embedded"]
    command += [f"--vlm-upstream={url}", "--vlm-model=scripted", f"--state-dir={folder}/state"]
    command += [f"--{kind}-file={folder}/{kind}.yaml" for kind in files]
    env = environment()
    env["PYTHONPATH"] = ":".join(filter(None, [env.get("PYTHONPATH"), str(folder)]))
    return Child([*command, *flags], folder / "pilot.log", env)


def _entry(tool: Tool, ros: bool) -> dict[str, object]:
    return {
        "name": tool.name,
        "description": tool.description,
        "arguments": {"target": {"type": "string"}, "speed": {"type": "number", "default": 0.5}},
        "read_only": tool.read_only,
        **(
            _ROS_DRIVERS[tool.name] if ros and tool.name in _ROS_DRIVERS else {"wait": tool.seconds}
        ),
    }


def _install_driver(folder: Path) -> None:
    """As much of a package as an entry point needs."""
    package = folder / "benchmark_driver-0.dist-info"
    package.mkdir()
    (package / "METADATA").write_text("Name: benchmark_driver\nVersion: 0\n")
    (package / "entry_points.txt").write_text(
        "[robonix_pilot.drivers]\nwait = benchmarks.rig.driver:WaitDriver\n"
    )
