"""One real pilot, its executor, an arm and a scripted policy server, for all these tests."""

import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path

import pytest

from robonix_pilot.client import Client
from support.executor import until
from support.process import Process

POLICY = """
state: {joints: {match: joints, max_age_s: 5}}
rules:
  - {match: lift, until: "state.joints.position[1] > 0.1", retries: 1}
  - {match: wipe, while: "state.joints.position[1] < 0.1"}
"""
DOMAIN = "(define (domain arm) (:predicates (up)) (:action lift :parameters () :effect (up)))"
WORLD = """
domain: arm.pddl
state: {joints: joints}
facts: {up: {description: The box is up., from: "state.joints.position[1] > 0.1"}}
"""


class Cell(ExitStack):
    def __init__(self, folder):
        from support.policy_arm import Arm, PolicyServer

        super().__init__()
        self.folder = folder
        self.arm = self.enter_context(Arm())
        self.server = PolicyServer()
        self.callback(self.server.close)
        closed = self.enter_context(socket.socket())  # it holds a port on which nothing listens
        closed.bind(("127.0.0.1", 0))
        text = Path(__file__).with_name("capabilities.yaml").read_text()
        text = text.replace("NO_SERVER", f"ws://127.0.0.1:{closed.getsockname()[1]}")
        files = {"capabilities": text.replace("url: URL", f"url: {self.server.url}")}
        self.has_goals = bool(find_spec("up_fast_downward"))
        files |= {"policy": POLICY} | ({"world": WORLD} if self.has_goals else {})
        (folder / "arm.pddl").write_text(DOMAIN)
        for kind, content in files.items():
            (folder / f"{kind}.yaml").write_text(content)
        self.flags = (
            *(f"--{kind}-file={folder / kind}.yaml" for kind in files),
            *("--atlas=embedded", f"--state-dir={folder / 'state'}", "--listen=127.0.0.1:0"),
            *("--ros-args", "-r", f"__ns:={self.arm.namespace}"),
        )
        self._threads = self.enter_context(ThreadPoolExecutor())
        self.pilot = None

    def reset(self):
        from support.policy_arm import ramp

        if self.pilot is None or self.pilot.popen.poll() is not None:
            self.pilot = Process(*self.flags, env={"POLICY_KEY": "secret"})
            self.callback(self.pilot.close)
            address = self.pilot.wait_for_log(r"Ready: .*gRPC at (\S+),")[1]
            self.client = self.enter_context(Client(address))
        self.client.stop()
        self.client.clear_stop()
        self.server.thaw.set()
        self.server.thaw.clear()
        self.server.policy, self.server.observations = ramp, []
        self.arm.on_spin_thread(self.arm.reset)
        until(lambda: self.arm.published > 6)  # the jump back is then no longer seen as motion

    def start(self, name, **options):
        """The future of the task's result."""
        return self._threads.submit(self.client.run, call=name, **options)

    def moving(self, name, commands=4, **options):
        result = self.start(name, **options)
        until(lambda: len(self.arm.commands) >= commands or result.done())
        assert not result.done(), result.result()
        return result

    def is_left_alone(self):
        """Whether the arm gets no further command, and stands, while it publishes a few states."""
        arm = self.arm
        count, position, published = len(arm.commands), arm.position.tolist(), arm.published
        until(lambda: arm.published > published + 2)
        return (len(arm.commands), arm.position.tolist()) == (count, position)


@pytest.fixture(scope="package")
def shared_cell(tmp_path_factory):
    for module in ("robonix_pilot.msg", "msgpack", "websockets", "cel_expr_python"):
        pytest.importorskip(module)
    with Cell(tmp_path_factory.mktemp("cell")) as cell:
        yield cell


@pytest.fixture
def cell(shared_cell):
    shared_cell.reset()
    since = len(shared_cell.pilot.lines)
    yield shared_cell
    log = "\n".join(shared_cell.pilot.lines[since:])
    assert "Traceback" not in log, log
