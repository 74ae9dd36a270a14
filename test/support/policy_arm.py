"""A two-joint arm on real topics, and a scripted policy server on a real socket."""

import threading
from contextlib import suppress

import msgpack
import numpy as np
from geometry_msgs.msg import TransformStamped, TwistStamped
from rclpy.action import ActionServer, GoalResponse
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import Image, JointState
from std_msgs.msg import Float64, Float64MultiArray, String
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from robonix_pilot.ros.support.tf_message import TFMessage
from support.executor import Peer

PERIOD_S = 0.04
SPEED = 2.0  # of the joints, so that they lag their targets
URDF = """<?xml version="1.0"?>
<robot name="arm">
  <joint name="shoulder" type="revolute"><limit lower="-1" upper="0.2" velocity="3"/></joint>
  <joint name="elbow" type="continuous"><limit velocity="3"/></joint>
  <ros2_control><joint name="shoulder"/></ros2_control>
</robot>"""
RED = bytes([0, 0, 255] * 8 * 4)


def array(values):
    values = np.asarray(values)
    layout = {b"data": values.tobytes(), b"dtype": values.dtype.str, b"shape": values.shape}
    return {b"__ndarray__": True, **layout}


def reply(actions):
    return msgpack.packb({"actions": array(actions), "server_timing": {"infer_ms": 1.0}})


def _unpacked(item):
    if b"__ndarray__" not in item:
        return item
    return np.frombuffer(item[b"data"], item[b"dtype"]).reshape(item[b"shape"])


def ramp(observation, step=0.02, length=10):
    """The shoulder rises from where it is. The elbow stays."""
    return observation["state"][:2] + np.outer(np.arange(1, length + 1), [step, 0])


class PolicyServer:
    """`policy` takes an observation. It gives actions, bytes or text to send, or None to close."""

    def __init__(self):
        self.policy = ramp
        self.observations = []
        self.headers = []
        self.thaw = threading.Event()
        self._server = serve(self._talk, "127.0.0.1", 0, compression=None)
        self.url = f"ws://127.0.0.1:{self._server.socket.getsockname()[1]}"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def close(self):
        self.thaw.set()
        self._server.shutdown()

    def _talk(self, socket):
        self.headers.append(socket.request.headers)
        with suppress(ConnectionClosed):
            socket.send(msgpack.packb({}))
            for message in socket:
                self.observations.append(msgpack.unpackb(message, object_hook=_unpacked))
                if (answer := self.policy(self.observations[-1])) is None:
                    return
                socket.send(answer if isinstance(answer, bytes | str) else reply(answer))


class Arm(Peer):
    """It has no timeout of its own: a twist turns the shoulder until another one comes."""

    def __init__(self):
        super().__init__()
        node = self.node
        self.reset()
        self._joints = node.create_publisher(JointState, "joint_states", 10)
        self._camera = node.create_publisher(Image, "camera/image_raw", 1)
        self._tf = node.create_publisher(TFMessage, "tf", 10)
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        node.create_publisher(String, "robot_description", latched).publish(String(data=URDF))
        node.create_subscription(Float64MultiArray, "arm_controller/commands", self._array, 100)
        node.create_subscription(TwistStamped, "servo", self._twist, 100)
        node.create_subscription(Float64, "gripper", lambda m: self.grips.append(m.data), 100)
        with suppress(ImportError):
            from trajectory_msgs.msg import JointTrajectory

            node.create_subscription(JointTrajectory, "joint_trajectory", self._trajectory, 100)
        with suppress(ImportError):
            from control_msgs.action import GripperCommand

            result = GripperCommand.Result()
            ActionServer(
                *(node, GripperCommand, "grip", lambda goal: goal.succeed() or result),
                goal_callback=self._grip_goal,
            )
        node.create_timer(PERIOD_S, self._step)

    def reset(self):
        self.position, self.target, self.speed = np.array([0.0, 1.0]), np.array([0.0, 1.0]), 0.0
        self.commands, self.grips, self.messages = [], [], []
        self.silent = set()  # of "joints" and "camera"
        self.frozen_stamp = None
        self.is_stuck = False
        self.published = 0

    def _array(self, message):
        self._follow(list(message.data))

    def _trajectory(self, message):
        self.messages.append(message)
        self._follow(list(message.points[0].positions))

    def _follow(self, values):
        self.commands.append(values)
        self.target = np.array(values[:2])

    def _grip_goal(self, goal):
        """It takes two goals, and rejects any more."""
        self.grips.append((goal.command.position, goal.command.max_effort))
        return GoalResponse.ACCEPT if len(self.grips) <= 2 else GoalResponse.REJECT

    def _twist(self, message):
        self.messages.append(message)
        self.speed = message.twist.linear.x
        self.commands.append([self.speed, message.twist.angular.z])

    def _step(self):
        most = 0.0 if self.is_stuck else SPEED * PERIOD_S
        self.target = self.target + np.array([self.speed * PERIOD_S, 0])
        self.position = self.position + np.clip(self.target - self.position, -most, most)
        now = self.node.get_clock().now().to_msg()
        if "joints" not in self.silent:
            state = JointState(name=["elbow", "shoulder"], position=self.position[::-1].tolist())
            state.header.stamp = now
            self._joints.publish(state)
        if "camera" not in self.silent:
            picture = Image(height=4, width=8, encoding="bgr8", step=24, data=RED)
            picture.header.stamp = self.frozen_stamp or now
            self._camera.publish(picture)
        tool = TransformStamped(child_frame_id="tool")
        tool.header.frame_id, tool.header.stamp = "base", now
        tool.transform.translation.x = float(self.position[0])
        self._tf.publish(TFMessage(transforms=[tool]))
        self.published += 1
