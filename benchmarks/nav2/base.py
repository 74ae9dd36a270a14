"""A differential base with a laser and no physics. Its odometry is its true pose on the map."""

from __future__ import annotations

import contextlib
import math
import time

import numpy as np
import rclpy
from geometry_msgs.msg import TransformStamped, Twist, TwistStamped
from nav_msgs.msg import Odometry
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from sensor_msgs.msg import BatteryState, LaserScan
from std_msgs.msg import Header

from benchmarks.nav2 import room
from benchmarks.nav2.camera import DepthCamera
from robonix_pilot.ros.support.tf_message import TFMessage

TRUTH = "true_pose"  # the same as `odom`, but it cannot be switched off
COMMAND_TIMEOUT_S = 0.5  # as ros2_control's diff_drive_controller has
BEAMS = np.linspace(-math.pi, math.pi, 120, endpoint=False)


class Base(Node):
    def __init__(self) -> None:
        super().__init__("base")
        self._x = self._y = self._yaw = self._commanded = 0.0
        self._command, self._stepped = Twist(), time.monotonic()
        self.declare_parameter("publish_odometry", True)
        self.declare_parameter("blocked", False)  # it can then only turn
        stamped = self.declare_parameter("enable_stamped_cmd_vel", False).value
        self.create_subscription(TwistStamped if stamped else Twist, "cmd_vel", self._obey, 10)
        self._odometry = self.create_publisher(Odometry, "odom", 10)
        self._truth = self.create_publisher(Odometry, TRUTH, 10)
        self._transforms = self.create_publisher(TFMessage, "tf", 10)
        self._laser = self.create_publisher(LaserScan, "scan", 10)
        self.declare_parameter("battery", 0.9)
        self._battery = self.create_publisher(BatteryState, "battery_state", 1)
        self._camera = DepthCamera(self)
        self.create_timer(0.03, self._step)
        self.create_timer(0.2, self._scan)

    def _obey(self, command: Twist | TwistStamped) -> None:
        self._command, self._commanded = getattr(command, "twist", command), time.monotonic()

    def _step(self) -> Header:
        before, self._stepped = self._stepped, time.monotonic()
        twist = self._command if self._stepped - self._commanded < COMMAND_TIMEOUT_S else Twist()
        if self.get_parameter("blocked").value:
            twist = Twist(angular=twist.angular)
        metres = twist.linear.x * (self._stepped - before)
        self._x += metres * math.cos(self._yaw)
        self._y += metres * math.sin(self._yaw)
        self._yaw += twist.angular.z * (self._stepped - before)

        header = Header(stamp=self.get_clock().now().to_msg(), frame_id="odom")
        odometry = Odometry(header=header, child_frame_id="base_link")
        odometry.twist.twist, pose = twist, odometry.pose.pose
        link = TransformStamped(header=header, child_frame_id="base_link")
        for position in (pose.position, link.transform.translation):
            position.x, position.y = self._x, self._y
        for turn in (pose.orientation, link.transform.rotation):
            turn.z, turn.w = math.sin(self._yaw / 2), math.cos(self._yaw / 2)
        self._transforms.publish(TFMessage(transforms=[link]))
        self._truth.publish(odometry)
        self._battery.publish(BatteryState(percentage=self.get_parameter("battery").value))
        if self.get_parameter("publish_odometry").value:
            self._odometry.publish(odometry)
        return header

    def _scan(self) -> None:
        scan = LaserScan(header=Header(stamp=self._step().stamp, frame_id="base_link"))
        scan.angle_min, scan.angle_max = float(BEAMS[0]), float(BEAMS[-1])
        scan.angle_increment, scan.range_min, scan.range_max = math.tau / len(BEAMS), 0.05, 12.0
        scan.ranges = room.ranges(self._x, self._y, BEAMS + self._yaw).tolist()
        self._laser.publish(scan)
        self._camera.publish(scan.header.stamp, self._x, self._y, self._yaw)


if __name__ == "__main__":
    rclpy.init()
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(Base())
