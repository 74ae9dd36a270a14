"""A PyRoboSim world in a process of its own, with no window, and a view of its true state."""

import contextlib
import subprocess
import sys

from pyrobosim_msgs.srv import RequestWorldState

from support.executor import PATIENCE_S, Peer, until

_SERVE = """
import sys, rclpy
from pyrobosim.core import WorldYamlLoader
from pyrobosim_ros.ros_interface import WorldROSWrapper

rclpy.init(args=["--ros-args", "-r", "__ns:=" + sys.argv[2], "--log-level", "error"])
simulator = WorldROSWrapper()
simulator.set_world(WorldYamlLoader().from_file(sys.argv[1]))
simulator.start()
"""


class World(Peer):
    def __init__(self, file):
        super().__init__()
        self._file = file
        self._client = self.node.create_client(RequestWorldState, "request_world_state")
        self._exits = contextlib.ExitStack()

    def __enter__(self):
        with self._exits as exits:
            super().__enter__()
            exits.callback(super().__exit__)
            command = [sys.executable, "-c", _SERVE, self._file, self.namespace]
            process = exits.enter_context(subprocess.Popen(command, stdout=subprocess.DEVNULL))
            exits.callback(process.kill)
            until(lambda: self.node.count_publishers("robot/robot_state"))
            assert self._client.wait_for_service(PATIENCE_S)
            self._exits = exits.pop_all()
        return self

    def __exit__(self, *_):
        self._exits.close()

    def state(self):
        """From the simulator itself, and not through the pilot."""
        answer = self.on_spin_thread(lambda: self._client.call_async(RequestWorldState.Request()))
        until(answer.done)
        return State(answer.result().state)


class State:
    def __init__(self, message):
        (robot,) = message.robots
        furniture = {spawn: one.name for one in message.locations for spawn in one.spawns}
        self.spot = robot.last_visited_location
        self.at = furniture.get(self.spot, self.spot)
        self.holding = robot.manipulated_object
        self.battery = robot.battery_level
        self.things = {one.name: furniture.get(one.parent) for one in message.objects}
        self.is_open = {one.name: one.is_open for one in (*message.locations, *message.hallways)}
