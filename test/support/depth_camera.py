"""A camera on a turning robot, which sees a ball of known position before a far wall."""

import array
import math
import struct

import cv2
import numpy as np
from geometry_msgs.msg import Quaternion, TransformStamped, Vector3
from nav_msgs.msg import OccupancyGrid
from rclpy.duration import Duration
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_msgs.msg import Header

from robonix_pilot.ros.support.tf_message import TFMessage
from support.executor import Peer

WIDTH, HEIGHT, FOCAL, EYE_M = 160, 120, 100.0, 1.0
BALL = (3.0, 2.5, 0.5)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class DepthCamera(Peer):
    """The robot stands at (1, 2). It faced east when each picture was taken, 0.2 s ago."""

    U, V = 0.5 - 0.5 * FOCAL / 2 / WIDTH, 0.5 + 0.5 * FOCAL / 2 / HEIGHT  # of the ball

    def __init__(self, namespace=None):
        super().__init__(namespace)
        self.reset()
        self._more = {}
        create = self.node.create_publisher
        kinds = {
            "image": Image,
            "mm": Image,
            "metres": Image,
            "png": CompressedImage,
            "camera_info": CameraInfo,
            "tf": TFMessage,
        }
        self._publishers = {name: create(kind, name, 10) for name, kind in kinds.items()}
        body = TransformStamped(header=Header(frame_id="base_link"), child_frame_id="camera_link")
        body.transform.translation.z = EYE_M
        optical = TransformStamped(header=Header(frame_id="camera_link"), child_frame_id="optical")
        optical.transform.rotation = Quaternion(x=-0.5, y=0.5, z=-0.5, w=0.5)
        create(TFMessage, "tf_static", LATCHED).publish(TFMessage(transforms=[body, optical]))
        grid = OccupancyGrid(header=Header(frame_id="map"), data=array.array("b", bytes(3600)))
        grid.info.width, grid.info.height, grid.info.resolution = 60, 60, 0.1
        create(OccupancyGrid, "map", LATCHED).publish(grid)
        self.node.create_timer(0.05, self._publish)

    def mount(self, frame, at):
        """Put another frame, such as an arm's, on the map."""
        link = TransformStamped(header=Header(frame_id="map"), child_frame_id=frame)
        link.transform.translation = Vector3(x=at[0], y=at[1], z=at[2])
        publisher = self.node.create_publisher(TFMessage, "tf_static", LATCHED)
        publisher.publish(TFMessage(transforms=[link]))

    def reset(self):
        self.frame = "optical"
        self.depth_m, self.age_s, self.has_tf, self._ticks, self._taken = 2.0, 0.0, True, 0, []

    def _publish(self):
        """The robot swings to and fro, so only TF at the picture's own stamp is right."""
        now, self._ticks = self.node.get_clock().now(), self._ticks + 1
        yaw = (0.0, 0.6, -0.6)[self._ticks % 3]
        base = TransformStamped(header=Header(frame_id="map", stamp=now.to_msg()))
        base.child_frame_id = "base_link"
        base.transform.translation.x, base.transform.translation.y = 1.0, 2.0
        base.transform.rotation = Quaternion(z=math.sin(yaw / 2), w=math.cos(yaw / 2))
        if self.has_tf:
            self._publishers["tf"].publish(TFMessage(transforms=[base]))
        if yaw == 0:
            self._taken.append(now)
        elif yaw > 0 and len(self._taken) > 1:
            stamp = (self._taken.pop(0) - Duration(seconds=self.age_s)).to_msg()
            for name, message in (self._frames() | self._more).items():
                message.header = Header(frame_id=self.frame, stamp=stamp)
                self._publishers[name].publish(message)

    def detect(self, message):
        """Publish this with each picture from now on, as a detector of the robot's would."""
        self._publishers["detections"] = self.node.create_publisher(type(message), "detections", 10)
        self._more["detections"] = message

    def _frames(self):
        depth = np.full((HEIGHT // 2, WIDTH // 2), 6.0, "<f4")
        cv2.circle(depth, (int(self.U * WIDTH / 2), int(self.V * HEIGHT / 2)), 5, self.depth_m, -1)
        millimetres = np.nan_to_num(depth * 1000).astype("<u2")
        png = struct.pack("<iff", 0, 0, 0) + cv2.imencode(".png", millimetres)[1].tobytes()
        k = [FOCAL, 0, WIDTH / 2 - 0.5, 0, FOCAL, HEIGHT / 2 - 0.5, 0, 0, 1]
        return {
            "image": raw(np.zeros((HEIGHT, WIDTH), np.uint8), "mono8"),
            "mm": raw(millimetres, "16UC1"),
            "metres": raw(depth, "32FC1"),
            "png": CompressedImage(format="16UC1; compressedDepth png", data=png),
            "camera_info": CameraInfo(width=WIDTH, height=HEIGHT, k=list(map(float, k))),
        }


def raw(pixels, encoding):
    (height, width), data = pixels.shape, array.array("B", pixels.tobytes())
    return Image(height=height, width=width, step=pixels.strides[0], encoding=encoding, data=data)
