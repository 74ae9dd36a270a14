"""One measure's processes, in a namespace and a folder of their own."""

from __future__ import annotations

import itertools
import sys
import tempfile
import uuid
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from benchmarks.rig.child import Child, environment
from benchmarks.rig.model import Model
from benchmarks.rig.operator import Operator
from benchmarks.rig.peer import Peer
from benchmarks.rig.pilot import Pilot
from benchmarks.rig.plain_pilot import PlainPilot

TOOLS = 30
Agent = Pilot | PlainPilot | Peer


class Bench(ExitStack):
    """Whatever it starts ends with it. A `quick` one runs too little for its figures to count."""

    def __init__(self, home: Path, peers: Sequence[str], *, quick: bool) -> None:
        super().__init__()
        self.peer_names = peers
        self.quick = quick
        self.namespace = f"/bench_{uuid.uuid4().hex[:8]}"
        self._home = home
        self._numbers = itertools.count()
        home.mkdir(parents=True, exist_ok=True)
        # Not the system's temporary folder, which may be in memory and make an fsync free.
        self._folder = Path(self.enter_context(tempfile.TemporaryDirectory(dir=home)))
        self.model = Model()
        self.callback(self.model.close)
        self.operator = Operator(self.namespace)
        self.callback(self.operator.close)

    def size(self, full: int, quick: int) -> int:
        return quick if self.quick else full

    def pilot(self, *flags: str, tools: int = TOOLS, name: str = "") -> Pilot:
        """Start one, without waiting for it. Its namespace is `name`, below the bench's."""
        folder = self._new_folder()
        namespace = f"{self.namespace}/{name or folder.name}"
        pilot = Pilot(self.operator, folder, namespace, self.model.url, tools, *flags)
        self.callback(pilot.close)
        return pilot

    def plain_pilot(self) -> PlainPilot:
        pilot = PlainPilot(self._new_folder(), self.model.url, TOOLS)
        self.callback(pilot.close)
        return pilot

    def peer(self, name: str, tools: int = TOOLS) -> Peer:
        peer = Peer(name, self._home, self._new_folder(), self.model.url, tools)
        self.callback(peer.close)
        return peer

    def peers(self, tools: int = TOOLS) -> list[Peer]:
        return [self.peer(name, tools) for name in self.peer_names]

    def helper(self, module: str, *arguments: str) -> Child:
        """Start one of this package's programs, which prints `ready`."""
        command = [sys.executable, "-m", f"{__package__}.{module}", *arguments]
        child = Child(command, self._new_folder() / f"{module}.log", environment())
        self.callback(child.close)
        return child

    def robot(self, *names: str) -> Child:
        robot = self.helper("robot", *(f"{self.namespace}/{name}" for name in names))
        robot.expect("ready")
        return robot

    def camera(self) -> tuple[str, str]:
        """Start it, and return the flag that gives it to a pilot."""
        self.helper("camera", self.namespace).expect("ready")
        return "--camera-topics", f"{self.namespace}/image"

    def warm_up(self, *agents: Agent) -> None:
        """Wait until each is ready, and has loaded whatever it loads at its first task."""
        self.model.play()
        for agent in agents:
            agent.wait_until_ready()
            agent.run("Hello.")

    def _new_folder(self) -> Path:
        folder = self._folder / f"p{next(self._numbers)}"
        folder.mkdir()
        return folder
