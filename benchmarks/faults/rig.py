"""The five processes, and the records that they leave."""

from __future__ import annotations

import asyncio
import json
import os
import socket
import sys
from contextlib import ExitStack
from pathlib import Path

from benchmarks.faults import script
from benchmarks.faults.evidence import BEEP, Deed, Evidence
from benchmarks.faults.hosts import ROBOT_IP, Hosts
from benchmarks.faults.supervised import Supervised
from robonix_pilot.journal.reader import read_journal

LOOPBACK = "127.0.0.1"


class Rig:
    """Without `hosts`, all run on loopback."""

    def __init__(self, folder: Path, hosts: Hosts | None, namespace: str, seen: Evidence) -> None:
        self.hosts = hosts
        self._folder = folder
        self._seen = seen
        self._deeds = folder / "robot.jsonl"
        self._deeds.touch()
        self._deeds_read = 0
        model, *ports = free_ports(4)
        self.address, atlas = (f"{LOOPBACK}:{port}" for port in ports[:2])
        executor = f"{ROBOT_IP if hosts else LOOPBACK}:{ports[2]}"
        here = [sys.executable, "-m"]
        there = [*(hosts.on_robot.split() if hosts else ()), *here]
        ros = ["--ros-args", "-r", f"__ns:={namespace}"]
        state = f"--state-dir={folder / 'state'}"
        commands = {
            "model": [
                *(*here, "robonix_pilot.model.scripted", f"{script.__name__}:reply"),
                *(f"--port={model}", "--tokens-per-s=300", "--context-window=8192", "--no-strict"),
            ],
            "atlas": [*here, "benchmarks.faults.relay", atlas, executor],
            "executor": [
                *(*there, "robonix_pilot.executor", f"--listen={executor}", "--grpc-insecure"),
                f"--capabilities-file={Path(__file__).with_name('capabilities.yaml')}",
                *(state, *ros),
            ],
            "robot": [*there, "benchmarks.faults.robot", str(self._deeds), *ros],
            "pilot": [
                *(*here, "robonix_pilot", f"--listen={self.address}", f"--atlas={atlas}"),
                *(f"--vlm-upstream=http://{LOOPBACK}:{model}/v1", "--vlm-model=scripted"),
                *(f"--{k}-file={Path(__file__).with_name(k)}.yaml" for k in ("policy", "routines")),
                "--turn-programs=true",
                *(state, *ros),
            ],
        }
        self.processes = {
            name: Supervised(command, folder / f"{name}.log", seen.crashes)
            for name, command in commands.items()
        }

    def deeds(self) -> list[Deed]:
        """The robot's log so far."""
        with self._deeds.open("rb") as log:
            log.seek(self._deeds_read)
            whole, newline, _ = log.read().rpartition(b"\n")
        self._deeds_read += len(whole + newline)
        deeds = [Deed(**json.loads(line)) for line in whole.splitlines()]
        self._seen.deeds += [deed for deed in deeds if deed.tag != BEEP]
        self._seen.beeps += [deed.time for deed in deeds if deed.tag == BEEP]
        return self._seen.deeds

    async def close(self) -> None:
        await self.processes["pilot"].close()
        await asyncio.gather(*(process.close() for process in self.processes.values()))

    def collect(self) -> None:
        """Add the logs and the journal to the evidence."""
        seen = self._seen
        self.deeds()
        lines = self._log("model").splitlines()
        seen.answered = lines.count(script.ANSWERED)
        seen.refusals = [line for line in lines if line.startswith(script.REFUSED)]
        for name in ("pilot", "executor", "model"):
            if count := self._log(name).count("Traceback"):
                seen.crashes.append(f"{name}.log has {count} tracebacks")
        with read_journal(self._folder / "state") as journal:
            known = set[str]()
            for task in journal.tasks():
                known.add(task.task_id.removeprefix("later-"))
                if task.finished and task.task_id in seen.jobs:
                    seen.jobs[task.task_id].journalled = f"{task.state.value}/{task.error.value}"
                for record in journal.calls(task):
                    order = record.call.arguments.get("order")
                    if order and record.call.name in ("drive", "grip"):
                        seen.outcomes[order.partition(":")[0]] = record.state.value
        for job in seen.jobs.values():
            if job.later:
                job.later.traced = job.later.id in known

    def _log(self, name: str) -> str:
        return (self._folder / f"{name}.log").read_text(errors="replace")


def keep_to_this_machine() -> None:
    """The user's settings and robots stay out of it."""
    for name in [name for name in os.environ if name.startswith("ROBONIX_")]:
        del os.environ[name]
    os.environ.update(ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST", ROS_LOCALHOST_ONLY="1")
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")


def free_ports(count: int) -> list[int]:
    with ExitStack() as held:
        taken = [held.enter_context(socket.create_server((LOOPBACK, 0))) for _ in range(count)]
        return [one.getsockname()[1] for one in taken]
