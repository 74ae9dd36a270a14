"""Where something stands on the floor."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from robonix_pilot.settings.yaml_file import Node
from robonix_pilot.settings.yaml_keys import Keys, keys_of, required
from robonix_pilot.settings.yaml_kinds import FRAME, Kind


def yaw_of(q: Any) -> float:
    return math.atan2(2 * (q.w * q.z + q.x * q.y), q.w**2 + q.x**2 - q.y**2 - q.z**2)


@dataclass(frozen=True)
class Pose:
    x: float
    y: float
    yaw: float  # radians
    frame: str

    @classmethod
    def of(cls, message: Any) -> Pose:
        """From a PoseStamped, a PoseWithCovarianceStamped or an Odometry."""
        pose = getattr(message.pose, "pose", message.pose)
        position = pose.position
        return cls(position.x, position.y, yaw_of(pose.orientation), message.header.frame_id)

    def distance_to(self, other: Pose) -> float:
        return math.hypot(self.x - other.x, self.y - other.y)

    def rounded(self) -> dict[str, Any]:
        """As the model is shown it."""
        x, y, yaw_deg = round(self.x, 3), round(self.y, 3), round(math.degrees(self.yaw), 1)
        return {"x": x + 0.0, "y": y + 0.0, "yaw_deg": yaw_deg + 0.0, "frame": self.frame}  # no -0


@dataclass(frozen=True)
class Frames:
    """Two frames of TF: the pose of `child` is given in `frame`."""

    frame: str
    child: str

    @classmethod
    def read(cls, node: Node) -> Frames:
        given = _FramesKeys(node)
        frames = cls(given.frame, given.child)
        if frames.frame == frames.child or not (frames.frame and frames.child):
            raise node.error("frame and child must name two different frames")
        return frames

    def __str__(self) -> str:
        return f"'{self.frame}' to '{self.child}'"


class _FramesKeys(Keys):
    frame = required(FRAME, "The frame that the pose is given in, such as map.")
    child = required(FRAME, "The frame whose pose it is, such as base_link.")


FRAMES = Kind(Frames.read, keys_of(_FramesKeys).schema)
