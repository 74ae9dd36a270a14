"""One measure's processes, in a namespace and a folder of their own."""

from __future__ import annotations

import itertools
import sys
import tempfile
import uuid
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path

from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import Float32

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

    def pilot(self, *flags: str, tools: int = TOOLS, name: str = "", **files: object) -> Pilot:
        """Start one, without waiting for it. Its namespace is `name`, below the bench's."""
        folder = self.new_folder()
        namespace = f"{self.namespace}/{name or folder.name}"
        pilot = Pilot(self.operator, folder, namespace, self.model.url, tools, *flags, **files)
        self.callback(pilot.close)
        return pilot

    def plain_pilot(self) -> PlainPilot:
        pilot = PlainPilot(self.new_folder(), self.model.url, TOOLS)
        self.callback(pilot.close)
        return pilot

    def peer(self, name: str, tools: int = TOOLS) -> Peer:
        peer = Peer(name, self._home, self.new_folder(), self.model.url, tools)
        self.callback(peer.close)
        return peer

    def peers(self, tools: int = TOOLS) -> list[Peer]:
        return [self.peer(name, tools) for name in self.peer_names]

    def helper(self, module: str, *arguments: str) -> Child:
        """Start one of this package's programs, which prints `ready`."""
        command = [sys.executable, "-m", f"{__package__}.{module}", *arguments]
        child = Child(command, self.new_folder() / f"{module}.log", environment())
        self.callback(child.close)
        return child

    def robot(self, *names: str) -> Child:
        robot = self.helper("robot", *(f"{self.namespace}/{name}" for name in names))
        robot.expect("ready")
        return robot

    def battery(self, name: str) -> Callable[[float], None]:
        """A full one, in the namespace of this pilot. Returns a function that sets its charge."""
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        publisher = self.operator.node.create_publisher(
            Float32, f"{self.namespace}/{name}/battery", latched
        )
        publisher.publish(Float32(data=100.0))
        return lambda percent: publisher.publish(Float32(data=percent))

    def console(self, *pilots: str) -> tuple[Child, str]:
        """The real `robonix-pilot web`, and its URL."""
        command = [
            sys.executable,
            "-m",
            "robonix_pilot",
            "web",
            "--port=0",
            *(f"--pilot={one}" for one in pilots),
        ]
        child = Child(command, self.new_folder() / "web.log", environment())
        self.callback(child.close)
        return child, child.expect("ready")[0]

    def camera(self, *size: str) -> tuple[str, str]:
        """Start it, and return the flag that gives it to a pilot."""
        self.helper("camera", self.namespace, *size).expect("ready")
        return "--camera-topics", f"{self.namespace}/image"

    def warm_up(self, *agents: Agent) -> None:
        """Wait until each is ready, and has loaded whatever it loads at its first task."""
        self.model.play()
        for agent in agents:
            agent.wait_until_ready()
            agent.run("Hello.")

    def new_folder(self) -> Path:
        folder = self._folder / f"p{next(self._numbers)}"
        folder.mkdir()
        return folder
