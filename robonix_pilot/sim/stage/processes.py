"""The simulated robot and a pilot as real processes, cut off from every real robot."""

from __future__ import annotations

import contextlib
import os
import secrets
import sys
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node

from robonix_pilot.children import Child
from robonix_pilot.client import Client, PilotError
from robonix_pilot.ros.support.context import RosError, ros_context
from robonix_pilot.settings.namespace import PILOT_ADDRESS_FILE
from robonix_pilot.sim import CAMERA_TOPIC, CAPABILITIES_FILE
from robonix_pilot.sim.client import WorldClient

_START_S = 120.0
_STOP_S = 20.0
_DOMAINS = range(215, 233)  # valid on Linux, and far from the low ones that robots use
# What could lead ROS off this machine, or give the pilot a real robot's settings.
_FOREIGN = (
    "ROBONIX_",
    "ROS_DISCOVERY_SERVER",
    "ROS_STATIC_PEERS",
    "ROS_SUPER_CLIENT",
    "ROS2_EASY_MODE",
    "ROS_SECURITY_",
    "FASTDDS_",
    "FASTRTPS_",
    "RMW_FASTRTPS_USE_QOS_FROM_XML",
    "CYCLONEDDS_URI",
)


class StageError(Exception):
    """The robot or the pilot did not start, or has died. The message is one line."""


class Stage:
    """A context manager. `folder` keeps the journal and the logs; by default they are deleted.

    The pilot gets no `ROBONIX_` variable but those in `env`.
    """

    node: Node
    pilot: Client
    world: WorldClient
    state_dir: Path
    address: str  # the pilot's

    def __init__(
        self,
        pilot_args: Sequence[str] = (),
        *,
        speed: float = 1.0,
        env: Mapping[str, str] | None = None,
        folder: Path | None = None,
        capabilities: Path = CAPABILITIES_FILE,
    ) -> None:
        self._capabilities = capabilities
        self.namespace = f"/sim_{secrets.token_hex(4)}"
        self.domain_id = secrets.choice(
            [domain for domain in _DOMAINS if str(domain) != os.environ.get("ROS_DOMAIN_ID")]
        )
        self._pilot_args, self._speed, self._folder = pilot_args, speed, folder
        self._environment = {
            **{name: value for name, value in os.environ.items() if not name.startswith(_FOREIGN)},
            **(env or {}),
            "ROS_DOMAIN_ID": str(self.domain_id),
            "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
        }
        self._environment.pop("ROS_LOCALHOST_ONLY", None)
        if os.environ.get("ROS_DISTRO") == "humble":  # later distributions warn of it
            self._environment["ROS_LOCALHOST_ONLY"] = "1"
        self._processes: dict[str, Child] = {}
        self._stack = contextlib.ExitStack()

    def __enter__(self) -> Stage:
        with contextlib.ExitStack() as stack:
            try:
                self._start(stack)
            except (OSError, RosError) as error:  # TimeoutError is an OSError
                raise StageError(str(error)) from None
            self._stack = stack.pop_all()
        return self

    def __exit__(self, _kind: object, error: object, _traceback: object) -> None:
        with self._stack:
            if isinstance(error, PilotError):
                self._processes["pilot"].ends_within(1)
                self.check()  # if the pilot has ended, its log gives the better cause
                raise StageError(str(error)) from None

    def check(self) -> None:
        """Raise StageError if a process has ended."""
        for name, process in self._processes.items():
            if process.status is not None:
                lines = self._log(name).read_text(errors="replace").strip().splitlines()
                if process.status < 0 or not lines:
                    raise StageError(f"the {name} ended with status {process.status}")
                raise StageError(f"the {name} ended: {lines[-1].removeprefix('robonix-pilot: ')}")

    def _start(self, stack: contextlib.ExitStack) -> None:
        folder = self._folder or stack.enter_context(tempfile.TemporaryDirectory(prefix="robonix-"))
        self.state_dir = Path(folder)
        try:
            self.state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise StageError(f"cannot make the folder {folder}: {error.strerror}") from None
        pilot = [
            *self._pilot_args,
            *("--atlas", "embedded", "--listen", "127.0.0.1:0", "--ros", "on"),
            *("--capabilities-file", str(self._capabilities), "--state-dir", str(self.state_dir)),
            *("--camera-topics", f"front={CAMERA_TOPIC}", "--soul", ""),
        ]
        address_before = self._noted_address()
        # They end in the reverse order, so the pilot can stop the robot first.
        stack.enter_context(self._spawn("simulator", ["sim", "--speed", str(self._speed)]))
        stack.enter_context(self._spawn("pilot", pilot))
        with _environment(self._environment):
            context = stack.enter_context(ros_context())
            self.node = Node("operator", namespace=self.namespace, context=context)
        self.world = WorldClient(self.node)
        stack.enter_context(_spinning(self.node))
        self.pilot = stack.enter_context(self._connect(address_before))
        self.world.read(_START_S)

    def _connect(self, address_before: tuple[str, int]) -> Client:
        """An address that was in the folder before may be that of a real robot's pilot."""

        def new_address() -> str | None:
            self.check()
            noted = self._noted_address()
            return noted[0] if noted[0] and noted != address_before else None

        address = self._processes["pilot"].ready(new_address, _START_S)
        self.check()
        if address is None:
            raise TimeoutError(f"the pilot was not ready after {_START_S:g} s")
        self.address = address
        return Client(address)

    def _noted_address(self) -> tuple[str, int]:
        """What the pilot writes once it serves, and when it did so."""
        path = self.state_dir / PILOT_ADDRESS_FILE
        try:
            return path.read_text().strip(), path.stat().st_mtime_ns
        except FileNotFoundError:
            return "", 0

    def _spawn(self, name: str, arguments: Sequence[str]) -> Child:
        command = [sys.executable, "-m", "robonix_pilot", *arguments]
        command += ["--ros-args", "-r", f"__ns:={self.namespace}"]
        with self._log(name).open("wb") as log:
            child = Child(command, grace_s=_STOP_S, stdout=log, stderr=log, env=self._environment)
        self._processes[name] = child
        return child

    def _log(self, name: str) -> Path:
        return self.state_dir / f"{name}.log"


@contextlib.contextmanager
def _environment(variables: Mapping[str, str]) -> Iterator[None]:
    """ROS takes its discovery settings from the environment alone."""
    before = dict(os.environ)
    try:
        os.environ.clear()
        os.environ.update(variables)
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


@contextlib.contextmanager
def _spinning(node: Node) -> Iterator[None]:
    executor = SingleThreadedExecutor(context=node.context)
    executor.add_node(node)
    done = threading.Event()
    wake = node.create_guard_condition(done.set)

    def spin() -> None:
        while not done.is_set():
            executor.spin_once()

    thread = threading.Thread(target=spin, name="stage", daemon=True)
    thread.start()
    try:
        yield
    finally:
        wake.trigger()
        thread.join(_STOP_S)
        executor.shutdown(0)
        node.destroy_node()
