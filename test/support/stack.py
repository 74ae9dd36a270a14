"""The whole product in real processes: the simulator, and a pilot with its embedded executor.

The model is scripted, so nothing here is evidence of how well a real one plans.
"""

import contextlib
import time
import uuid
from collections import deque

from robonix_pilot.client import Client
from robonix_pilot.model.scripted import Call, Say
from robonix_pilot.sim import CAMERA_TOPIC, CAPABILITIES_FILE
from robonix_pilot.sim.client import WorldClient
from support.probe import Probe
from support.process import PATIENCE_S, Process
from support.scripted import RecordingServer

FAR_ROOM = "bedroom"
ROBOT = ("--atlas", "embedded", "--capabilities-file", CAPABILITIES_FILE)
CAMERA = ("--camera-topics", CAMERA_TOPIC)


class Stack:
    """`with Stack(folder, *flags) as stack:` gives `.pilot`, `.probe`, `.world` and `.model`."""

    def __init__(self, folder, *flags, ros_args=(), env=None, speed=1.0, robot=ROBOT):
        self.namespace = f"/t{uuid.uuid4().hex[:12]}"
        self.state_dir = folder / "robonix_pilot" / f"{self.namespace[1:]}.pilot"
        self._flags = (*robot, *flags)
        self._ros_args = ("--ros-args", "-r", f"__ns:={self.namespace}", *ros_args)
        self._env = {"XDG_STATE_HOME": str(folder), **(env or {})}
        self._speed = speed if robot else None
        self._replies = deque()
        self._exits = contextlib.ExitStack()

    def __enter__(self):
        with self._exits as exits:
            self.model = exits.enter_context(RecordingServer(self._reply))
            if self._speed:
                self.sim = Process(
                    *("sim", "--speed", self._speed, "--exit-with-stdin", *self._ros_args[:3])
                )
                exits.callback(self.sim.close)
            self.probe = Probe(self.namespace)
            exits.callback(self.probe.close)
            self.world = WorldClient(self.probe.node)
            self.start_pilot()
            self._exits = exits.pop_all()
        return self

    def __exit__(self, *_):
        self._exits.close()

    def start_pilot(self, *flags):
        """Start a pilot on the stack's state; the one before must have ended."""
        model = ("--vlm-upstream", self.model.url, "--vlm-model", self.model.model)
        self.pilot = Process(*model, *self._flags, *flags, *self._ros_args, env=self._env)
        self._exits.callback(self.pilot.close)
        self.address = self.pilot.wait_for_log(r"Ready: .*gRPC at (\S+),")[1]
        self.probe.connect()

    def play(self, *replies):
        """The model's next replies. When they are used up, it says "Done."."""
        self._replies = deque(replies)

    def reset(self):
        """Put back what a test has changed, for the next one."""
        self.play()
        assert self.probe.stop().success
        if self._speed:
            self.world.reset(timeout_s=PATIENCE_S)
        self.model.requests.clear()
        self.probe.forget()

    def drive(self, send=None, **fields):
        """Start a long drive, and return what `send` does once the robot is moving."""
        self.play(Say("On my way.", Call("navigate", {"room": FAR_ROOM})))
        sent = (send or self.probe.send)(f"go to the {FAR_ROOM}", **fields)
        self.wait_for_world(moving=True)
        return sent

    def wait_for_world(self, **wanted):
        for _ in range(PATIENCE_S * 20):
            world = self.world.read(PATIENCE_S)
            if wanted.items() <= world.items():
                return world
            time.sleep(0.05)  # the simulator tells its state only when asked
        raise AssertionError(f"the world never had {wanted}:\n{self.pilot.log}")

    def motions(self):
        """What the robot has really done, as (action, event) pairs."""
        return [(entry["action"], entry["event"]) for entry in self.world.read(PATIENCE_S)["log"]]

    def client(self):
        return Client(self.address)

    def grpc(self, text="", **options):
        """Run a task through the Control API, and return its result."""
        with self.client() as client:
            return client.run(text, **options)

    def _reply(self, _request):
        return self._replies.popleft() if self._replies else "Done."
