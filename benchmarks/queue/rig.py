"""A pilot with its embedded executor, a scripted model, and the fault campaign's robot."""

from __future__ import annotations

import asyncio
import json
import shutil
import sys
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from benchmarks.faults.evidence import Deed
from benchmarks.faults.rig import LOOPBACK, free_ports
from benchmarks.faults.supervised import Supervised
from benchmarks.queue import script
from robonix_pilot.client import AsyncClient, PilotError

HERE = Path(__file__).parent
START_S = 120.0


class Rig:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.crashes: list[str] = []
        self.routines_file = Path(shutil.copy(HERE / "routines.yaml", folder))
        self._deeds = folder / "robot.jsonl"
        model, port = free_ports(2)
        self.client = AsyncClient(f"{LOOPBACK}:{port}")
        python = [sys.executable, "-m"]
        ros = ["--ros-args", "-r", f"__ns:=/queue_{uuid.uuid4().hex[:8]}"]
        commands = {
            "model": [*python, "robonix_pilot.model.scripted", f"{script.__name__}:reply"],
            "robot": [*python, "benchmarks.faults.robot", str(self._deeds), *ros],
            "pilot": [
                *(*python, "robonix_pilot", f"--listen={LOOPBACK}:{port}", "--atlas=embedded"),
                *(f"--vlm-upstream=http://{LOOPBACK}:{model}/v1", "--vlm-model=scripted"),
                f"--capabilities-file={HERE.parent / 'faults' / 'capabilities.yaml'}",
                *(f"--policy-file={HERE / 'policy.yaml'}", f"--routines-file={self.routines_file}"),
                *(f"--state-dir={folder / 'state'}", *ros),
            ],
        }
        commands["model"].append(f"--port={model}")
        self.processes = {
            name: Supervised(command, folder / f"{name}.log", self.crashes)
            for name, command in commands.items()
        }

    def deeds(self) -> list[Deed]:
        """The robot's own log."""
        whole = self._deeds.read_text().rpartition("\n")[0]
        return [Deed(**json.loads(line)) for line in whole.splitlines()]

    async def ready(self) -> None:
        """The pilot answers, and reaches the robot."""

        async def ask() -> None:
            while True:
                if self.crashes:
                    raise RuntimeError(f"{self.crashes[0]}: see the logs in {self.folder}")
                with suppress(PilotError):
                    session = uuid.uuid4().hex
                    if (
                        await self.client.run(call="status", session_id=session, priority=9)
                    ).succeeded:
                        return
                await asyncio.sleep(0.2)

        await asyncio.wait_for(ask(), START_S)


@asynccontextmanager
async def running(folder: Path) -> AsyncIterator[Rig]:
    rig = Rig(folder)
    try:
        await rig.ready()
        yield rig
    finally:
        await rig.client.close()
        await rig.processes["pilot"].close()
        await asyncio.gather(*(process.close() for process in rig.processes.values()))
