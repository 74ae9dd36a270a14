"""Two computers, a link and a small disk, made of namespaces that vanish with the campaign."""

from __future__ import annotations

import contextlib
import os
import sqlite3
import subprocess
from collections.abc import Iterator
from pathlib import Path

from robonix_pilot.journal.schema import FILE_NAME

PILOT_IP, ROBOT_IP = "192.0.2.1", "192.0.2.2"  # reserved for examples, and never routed
_PILOT_MAC, _ROBOT_MAC, _NOBODYS_MAC = (f"02:00:00:00:00:0{n}" for n in (1, 2, 3))
_VETH = (
    f"ip link add name pilot address {_PILOT_MAC} type veth peer name robot address {_ROBOT_MAC}"
)


def unshare() -> list[str]:
    """What to put before a command to give it a network and mounts of its own."""
    return ["unshare", "--net", "--mount", *(["--map-root-user"] if os.geteuid() else [])]


def why_not() -> str:
    """Why this machine cannot make the hosts, or nothing."""
    trial = f"{_VETH} && mount -t tmpfs tmpfs /dev/shm && nsenter --version"
    try:
        done = subprocess.run([*unshare(), "sh", "-c", trial], capture_output=True, text=True)
    except OSError as error:
        return str(error)
    return (done.stderr.strip() or "the trial failed") if done.returncode else ""


class Hosts:
    """This process is on the pilot's computer. Make it only under `unshare()`."""

    def __init__(self, exits: contextlib.ExitStack, disk: Path) -> None:
        self._disk = disk
        holder = exits.enter_context(
            subprocess.Popen(
                ["unshare", "--net", "sh", "-c", "echo && exec cat"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
            )
        )
        assert holder.stdout
        holder.stdout.readline()
        self.on_robot = f"nsenter --net --target {holder.pid}"
        _run(_VETH, f"ip link set robot netns {holder.pid}")
        for there, device, address in (("", "pilot", PILOT_IP), (self.on_robot, "robot", ROBOT_IP)):
            _run(
                f"{there} ip link set lo up",
                f"{there} ip address add {address}/24 dev {device}",
                f"{there} ip link set {device} up",
            )
        self._address_frames(_PILOT_MAC, _ROBOT_MAC)
        _run("mount -t tmpfs tmpfs /dev/shm")  # a killed DDS process leaves its segments there
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", disk], check=True)
        exits.callback(lambda: subprocess.run(["umount", "--lazy", disk]))

    @contextlib.contextmanager
    def link_cut(self) -> Iterator[None]:
        """Frames go to an address that nobody has, so they vanish and neither end is told."""
        self._address_frames(_NOBODYS_MAC, _NOBODYS_MAC)
        try:
            yield
        finally:
            self._address_frames(_PILOT_MAC, _ROBOT_MAC)

    @contextlib.contextmanager
    def disk_full(self) -> Iterator[None]:
        # SQLite reuses its log's space, so it would not notice for a while unless that is taken.
        with contextlib.closing(sqlite3.connect(self._disk / FILE_NAME, timeout=1)) as journal:
            journal.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        filler = self._disk / "filler"
        with contextlib.suppress(OSError), filler.open("wb", buffering=0) as file:
            while True:
                file.write(bytes(2**20))
        try:
            yield
        finally:
            filler.unlink()

    def _address_frames(self, to_pilot: str, to_robot: str) -> None:
        _run(
            f"ip neighbour replace {ROBOT_IP} lladdr {to_robot} dev pilot",
            f"{self.on_robot} ip neighbour replace {PILOT_IP} lladdr {to_pilot} dev robot",
        )


def _run(*commands: str) -> None:
    for command in commands:
        subprocess.run(command.split(), check=True)
