"""Meta-World's arm as a ROS robot. It runs in real time, and notes all that it is sent.

It has no timeout and no limits of its own: a twist lasts until the next one comes. Meta-World moves
the hand, and the arm's joints have no motors. So the joint states are the hand's x, y and z.
"""

from __future__ import annotations

import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import rclpy
from geometry_msgs.msg import TransformStamped, Twist
from rclpy.node import Node
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, Float64, Float64MultiArray

from benchmarks.vla.scenes import METRES_A_STEP, RATE_HZ, Scene
from robonix_pilot.ros.support.reader import Reader
from robonix_pilot.ros.support.tf_message import TFMessage

MAX_SPEED = METRES_A_STEP * RATE_HZ
POLL_S = 0.004  # so a command's time is late by up to this much, and never early


@dataclass
class Log:
    """Of one episode. The times are time.monotonic()."""

    twists: list[tuple[float, list[float]]] = field(default_factory=list)
    grips: list[tuple[float, float]] = field(default_factory=list)
    steps: list[tuple[float, np.ndarray, bool]] = field(default_factory=list)  # hand, success


class Station:
    """One scene, with its topics under its name. It stands still until its first `reset`."""

    def __init__(self, name: str, node: Node) -> None:
        self.name, self.log, self.is_running = name, Log(), False
        self.lock = threading.Lock()
        self.reader = Reader(node)
        self._node, self._scene, self._action = node, Scene(name), np.zeros(4)
        self.reader.subscribe(Twist, f"{name}/twist", self._on_twist, 100)
        self.reader.subscribe(Float64, f"{name}/gripper", self._on_grip, 100)
        self._joints = node.create_publisher(JointState, f"{name}/joint_states", 10)
        self._state = node.create_publisher(Float64MultiArray, f"{name}/state", 10)
        self._success = node.create_publisher(Bool, f"{name}/success", 10)
        self._tf = node.create_publisher(TFMessage, "tf", 10)

    def reset(self, seed: int) -> Log:
        """Returns the new log."""
        with self.lock:
            self._scene.reset(seed)
            self._action, self.log, self.is_running = np.array([0, 0, 0, -1.0]), Log(), True
            return self.log

    def step(self) -> None:
        scene = self._scene
        scene.step(self._action)
        self.log.steps.append((time.monotonic(), scene.hand, scene.success))
        joints = JointState(name=["x", "y", "z"], position=scene.hand.tolist())
        joints.header.frame_id, joints.header.stamp = "table", self._node.get_clock().now().to_msg()
        hand = TransformStamped(header=joints.header, child_frame_id=f"{self.name}_hand")
        at = hand.transform.translation
        at.x, at.y, at.z = joints.position
        self._joints.publish(joints)
        self._tf.publish(TFMessage(transforms=[hand]))
        self._state.publish(Float64MultiArray(data=scene.state().tolist()))
        self._success.publish(Bool(data=scene.success))

    def _on_twist(self, serialised: bytes) -> None:
        twist = deserialize_message(serialised, Twist)
        speeds = [getattr(part, axis) for part in (twist.linear, twist.angular) for axis in "xyz"]
        self.log.twists.append((time.monotonic(), speeds))
        self._action[:3] = np.array(speeds[:3]) / MAX_SPEED

    def _on_grip(self, serialised: bytes) -> None:
        self._action[3] = deserialize_message(serialised, Float64).data
        self.log.grips.append((time.monotonic(), float(self._action[3])))


class Bridge:
    def __init__(self, names: Sequence[str], namespace: str) -> None:
        self._context = rclpy.Context()
        self._context.init([])
        self._node = rclpy.create_node("metaworld", namespace=namespace, context=self._context)
        self.stations = {name: Station(name, self._node) for name in names}
        self._is_open = True
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._is_open = False
        self._thread.join()
        self._node.destroy_node()
        self._context.try_shutdown()

    def _run(self) -> None:
        due = time.monotonic()
        while self._is_open:
            if is_due := time.monotonic() >= due:
                due = max(due + 1 / RATE_HZ, time.monotonic())
            for station in self.stations.values():
                with station.lock:
                    if station.is_running:
                        station.reader.poll()
                    if station.is_running and is_due:
                        station.step()
            time.sleep(max(0.0, min(POLL_S, due - time.monotonic())))
