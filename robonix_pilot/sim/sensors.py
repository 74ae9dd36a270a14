"""The robot's sensor topics. Each is computed only while somebody subscribes."""

from __future__ import annotations

import array
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped, Quaternion, TransformStamped
from nav_msgs.msg import Odometry, Path
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import BatteryState, CameraInfo, Image
from std_msgs.msg import Header

from robonix_pilot.ros.support.tf_message import TFMessage
from robonix_pilot.sim import CAMERA_TOPIC
from robonix_pilot.sim.picture import CAMERA_MATRIX, EYE_M, HEIGHT, WIDTH, draw
from robonix_pilot.sim.world import SimulatedWorld

_OPTICAL = "camera_optical"
_PERIOD_S = 0.1
_POSE_PERIOD_S = 0.04
_PLAN_PERIOD_S = 0.5


class Sensors:
    def __init__(self, node: Node, world: SimulatedWorld, speed: float) -> None:
        self._node, self._world, self._speed = node, world, speed
        self._frame = Image(encoding="rgb8")
        self._drawn: object = None
        self._stamp = node.get_clock().now().to_msg()
        self._depth_frame = Image(encoding="32FC1", width=WIDTH, height=HEIGHT, step=4 * WIDTH)
        self._measured: object = None
        self._offer(
            _POSE_PERIOD_S, odom=(Odometry, self._odometry), tf=(TFMessage, self._transforms)
        )
        self._offer(
            _PERIOD_S,
            **{"battery_state": (BatteryState, self._battery), CAMERA_TOPIC: (Image, self._camera)},
            **{
                "camera/depth": (Image, self._depth),
                "camera/camera_info": (CameraInfo, self._info),
            },
        )
        self._offer(_PLAN_PERIOD_S, plan=(Path, self._plan))
        optical = TransformStamped(header=self._header("base_link"), child_frame_id=_OPTICAL)
        optical.transform.translation.z = EYE_M
        optical.transform.rotation = Quaternion(x=-0.5, y=0.5, z=-0.5, w=0.5)
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        node.create_publisher(TFMessage, "tf_static", latched).publish(
            TFMessage(transforms=[optical])
        )

    def _offer(self, period_s: float, **topics: tuple[Any, Callable[[], Any]]) -> None:
        create = self._node.create_publisher
        publishers = [(create(kind, name, 1), read) for name, (kind, read) in topics.items()]

        def publish() -> None:
            self._stamp = self._node.get_clock().now().to_msg()  # the world stands meanwhile
            for publisher, read in publishers:
                if publisher.get_subscription_count() and (message := read()):
                    publisher.publish(message)

        self._node.create_timer(period_s, publish)

    def _odometry(self) -> Any:
        if self._world.fault == "silent_odometry" and self._world.has_driven:
            return None
        message = Odometry(header=self._header("odom"), child_frame_id="base_link")
        pose, twist = message.pose.pose, message.twist.twist
        pose.position.x, pose.position.y = self._world.position
        pose.orientation = self._heading()
        twist.linear.x, twist.angular.z = (part * self._speed for part in self._world.velocity)
        return message

    def _transforms(self) -> Any:
        base = TransformStamped(header=self._header("odom"), child_frame_id="base_link")
        base.transform.translation.x, base.transform.translation.y = self._world.position
        base.transform.rotation = self._heading()
        odometry = TransformStamped(header=self._header("map"), child_frame_id="odom")
        return TFMessage(transforms=[odometry, base])

    def _plan(self) -> Any:
        if self._world.goal is None:
            return None
        path = Path(header=self._header("map"))
        for point in self._world.way_ahead:
            pose = PoseStamped(header=path.header)
            pose.pose.position.x, pose.pose.position.y = map(float, point)
            path.poses.append(pose)
        return path

    def _battery(self) -> Any:
        unmeasured = ("temperature", "current", "charge", "capacity", "design_capacity")
        return BatteryState(
            header=self._header("base_link"),
            voltage=21.0 + 0.042 * self._world.battery,
            percentage=self._world.battery / 100,
            power_supply_status=BatteryState.POWER_SUPPLY_STATUS_DISCHARGING,
            present=True,
            **dict.fromkeys(unmeasured, math.nan),
        )

    def _camera(self) -> Any:
        scene = (self._world.position, self._world.yaw, self._world.spots())
        if scene != self._drawn:
            pixels = draw(*scene)
            self._frame.height, self._frame.width = pixels.shape[:2]
            self._frame.step = pixels.strides[0]
            # An array is taken as it is; bytes would be checked one by one.
            self._frame.data = array.array("B", pixels.tobytes())
            self._drawn = scene
        self._frame.header = self._header(_OPTICAL)
        return self._frame

    def _depth(self) -> Any:
        scene = (self._world.position, self._world.yaw, self._world.spots())
        if scene != self._measured:
            draw(*scene, metres := np.empty((HEIGHT, WIDTH), "<f4"))
            self._depth_frame.data, self._measured = array.array("B", metres.tobytes()), scene
        self._depth_frame.header = self._header(_OPTICAL)
        return self._depth_frame

    def _info(self) -> Any:
        return CameraInfo(
            header=self._header(_OPTICAL), width=WIDTH, height=HEIGHT, k=CAMERA_MATRIX
        )

    def _heading(self) -> Any:
        return Quaternion(z=math.sin(self._world.yaw / 2), w=math.cos(self._world.yaw / 2))

    def _header(self, frame: str) -> Any:
        return Header(stamp=self._stamp, frame_id=frame)
