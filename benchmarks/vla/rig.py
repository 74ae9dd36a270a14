"""The bridge, openpi's server, and a real pilot with a `vla` entry for each scene."""

from __future__ import annotations

import json
import sys
import time
import uuid
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from benchmarks.faults.rig import LOOPBACK, free_ports
from benchmarks.rig.child import Child, environment
from benchmarks.vla.bridge import MAX_SPEED, Bridge, Log
from benchmarks.vla.scenes import MAX_STEPS, RATE_HZ
from robonix_pilot.client import Client

SETTLE_S = 0.25  # after a reset, in which the hand jumps
# A little more than the room in which Meta-World lets the hand move.
BOX = {"x": (-0.6, 0.6), "y": (0.3, 1.1), "z": (-0.1, 0.6)}


def skill(name: str, url: str, box: dict[str, tuple[float, float]]) -> dict:
    state = {"topic": f"{name}/state", "type": "std_msgs/msg/Float64MultiArray", "field": "$data"}
    gripper = {"joint": "gripper", "name": f"{name}/gripper", "type": "std_msgs/msg/Float64"}
    limits = {
        a: {"min": low, "max": high, "max_speed": MAX_SPEED} for a, (low, high) in box.items()
    }
    return {
        "name": name,
        "description": f"{name.replace('_', ' ').capitalize()}.",
        "moves": f"{name}_arm",
        "vla": {
            "url": url,
            "observation": {"prompt": name, "state": state},
            "command": {
                "name": f"{name}/twist",
                "type": "geometry_msgs/msg/Twist",
                "axes": ["x", "y", "z"],
                "scale": [MAX_SPEED, MAX_SPEED, MAX_SPEED, 1],
                "pose": {"frame": "table", "child": f"{name}_hand"},
                "gripper": gripper,
            },
            "limits": {**limits, "gripper": {"min": -1, "max": 1}},
            "rate_hz": RATE_HZ,
            "max_s": MAX_STEPS / RATE_HZ,
        },
    }


class Rig(ExitStack):
    def __init__(self, folder: Path, openpi: Path, names: Sequence[str]) -> None:
        super().__init__()
        self.names, self._folder, self._openpi = names, folder, openpi
        self.port, self._pilot_port = free_ports(2)
        self.url = f"ws://{LOOPBACK}:{self.port}"
        self._namespace = f"/vla_{uuid.uuid4().hex[:8]}"

    def __enter__(self) -> Rig:
        with ExitStack() as on_failure:
            on_failure.callback(self.close)
            self.bridge = Bridge(self.names, self._namespace)
            self.callback(self.bridge.close)
            self.start_server()
            on_failure.pop_all()
        return self

    def start_server(self) -> None:
        self.server = self._start("benchmarks.vla.server", self._openpi, self.port, *self.names)
        self.server.expect("ready")

    def write_files(self, skills: Sequence[dict], *, until_success: bool) -> None:
        names = [one["name"] for one in skills]
        flags = [
            {
                "name": f"{name}_done",
                "description": "Meta-World's own flag of success.",
                "read": {"name": f"{name}/success", "type": "std_msgs/msg/Bool"},
            }
            for name in names
            if until_success
        ]
        parts = {f"{name}_arm": {"joint_states": f"{name}/joint_states"} for name in names}
        rules = [{"match": name, "until": f"state.{name}.data"} for name in names]
        policy = {"state": {name: f"{name}_done" for name in names}, "rules": rules}
        files = {
            "capabilities": {"moving_parts": parts, "capabilities": [*skills, *flags]},
            "policy": policy if until_success else {"rules": []},
        }
        for kind, content in files.items():
            (self._folder / f"{kind}.yaml").write_text(json.dumps(content, indent=1))

    def start_pilot(self, *flags: str) -> None:
        address = f"{LOOPBACK}:{self._pilot_port}"
        self.pilot = self._start(
            *("robonix_pilot", "--atlas=embedded", f"--listen={address}", *flags),
            *(f"--{kind}-file={self._folder / kind}.yaml" for kind in ("capabilities", "policy")),
            *(f"--state-dir={self._folder}/state", "--ros-args", "-r", f"__ns:={self._namespace}"),
        )
        self.pilot.wait_for_log("Ready:")
        self.client = self.enter_context(Client(address))

    def begin_episode(self, name: str, seed: int) -> Log:
        """Only this scene then runs."""
        for station in self.bridge.stations.values():
            station.is_running &= station.name == name
        log = self.bridge.stations[name].reset(seed)
        time.sleep(SETTLE_S)
        return log

    def _start(self, module: str, *arguments: object) -> Child:
        log = self._folder / f"{module}-{time.monotonic():.0f}.log"
        child = Child([sys.executable, "-m", module, *arguments], log, environment())
        self.callback(child.close)
        return child
