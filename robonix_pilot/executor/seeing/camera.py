"""Takes a picture, its depth and its pose, all of the same moment."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Mapping
from contextlib import ExitStack

from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from robonix_pilot.core.images import ImageError
from robonix_pilot.executor.driver_keys import CameraKeys
from robonix_pilot.executor.errors import LookupFailedError
from robonix_pilot.executor.messages.fields import load_interface
from robonix_pilot.executor.ros.link import RosLink
from robonix_pilot.executor.seeing.view import View, aligned
from robonix_pilot.ros.support.context import DISCOVERY_WAIT_S
from robonix_pilot.ros.support.optical_frame import optical_frame
from robonix_pilot.ros.support.subscription import Received, Subscription
from robonix_pilot.ros.support.tf_buffer import Matrix, TransformError
from robonix_pilot.vision.camera_model import Box, CameraModel, is_rectified
from robonix_pilot.vision.scaler import decode_depth, decode_message

SAME_MOMENT_S = 0.06
_POLL_S = 0.02
_KEPT = 60  # frames, since detections and TF come later than the picture


class Camera:
    def __init__(self, options: CameraKeys, ros: RosLink) -> None:
        self.frame = options.frame
        self._max_age_s = options.max_age_s
        self._optical_frame = options.optical_frame
        self._transforms = ros.transforms
        self._streams: dict[str, Subscription] = {}
        for key in set(options) & {"image", "depth"}:
            self._streams[key] = ros.subscription(
                options[key], (Image, CompressedImage), keep=_KEPT
            )
        for key in set(options) & {"camera_info", "depth_info"}:
            self._streams[key] = ros.subscription(options[key], (CameraInfo,), latched=True)
        if given := options.detections:
            kind = load_interface(given.type, "msg")
            if kind.__name__ != "Detection2DArray":
                raise given.type.error("detections must be vision_msgs/msg/Detection2DArray")
            self._streams["detections"] = ros.subscription(given.name, (kind,), keep=5)

    async def view(self, *, detections: bool = False) -> View:
        """Of a moment after this call began. Raises LookupFailedError."""
        streams = {k: s for k, s in self._streams.items() if detections or k != "detections"}
        lead = streams.get("detections", streams["image"])
        began = time.monotonic()
        with ExitStack() as listeners:
            listeners.enter_context(self._transforms.listening())
            for stream in streams.values():
                listeners.enter_context(stream.listening())
            while True:
                causes = [stream.why_empty() for _, stream in sorted(streams.items())]
                cause = next(filter(None, causes), "")
                fresh = [one for one in lead.recent if one.arrived > began]
                for moment in [] if cause else fresh[::-1][:10]:
                    try:
                        matched, poses = self._match(moment, streams)
                    except (LookupFailedError, TransformError) as error:
                        cause = str(error)
                        continue
                    return await asyncio.to_thread(self._decode, matched, *poses)
                if time.monotonic() > began + DISCOVERY_WAIT_S:
                    raise LookupFailedError(cause or f"{lead.name} has fallen silent")
                await asyncio.sleep(_POLL_S)

    def _match(
        self, moment: Received, streams: Mapping[str, Subscription]
    ) -> tuple[dict[str, Received], tuple[Matrix, Matrix | None]]:
        if not moment.stamp:
            raise LookupFailedError("the picture has no stamp, so its pose cannot be known")
        matched = {key: _nearest(stream, moment.stamp) for key, stream in streams.items()}
        for key in matched.keys() & {"image", "depth"}:
            if (apart := abs(matched[key].stamp - moment.stamp)) > SAME_MOMENT_S:
                raise LookupFailedError(
                    f"{streams[key].name} has no frame of the same moment; "
                    f"the nearest is {apart:.2f} s away, so one of the topics is stale"
                )
        try:
            return matched, self._poses(matched, moment.stamp)
        except TransformError as error:
            raise self._transforms.explained(error) from None

    def _poses(self, matched: Mapping[str, Received], stamp: float) -> tuple[Matrix, Matrix | None]:
        """The camera's on the map, and the depth camera's in that. Raises TransformError too."""
        tf, stamped = self._transforms.buffer, _frame_of(matched["camera_info"])
        age = (tf.newest_stamp(self.frame, self._optical_frame or stamped) or 0) - stamp
        if age > self._max_age_s:
            raise LookupFailedError(f"the picture is stale: its stamp is {age:.1f} s old")
        optical = self._optical_frame or optical_frame(tf, stamped, self.frame, stamp)
        pose = tf.at(self.frame, optical, stamp)
        if "depth_info" not in matched:
            return pose, None
        own = _frame_of(matched["depth_info"])
        own = optical if own == stamped else optical_frame(tf, own, self.frame, stamp)
        return pose, tf.at(optical, own, stamp)

    def _decode(
        self, matched: Mapping[str, Received], pose: Matrix, depth_pose: Matrix | None
    ) -> View:
        try:
            read = {key: stamped.message for key, stamped in matched.items()}
            rectified = is_rectified(self._streams["image"].name)
            camera = CameraModel(read["camera_info"], rectified=rectified)
            pixels = decode_message(read["image"]).pixels
            depth = decode_depth(read["depth"]) if "depth" in read else None
            if depth is not None and depth_pose is not None:
                own = CameraModel(
                    read["depth_info"], rectified=is_rectified(self._streams["depth"].name)
                )
                depth = aligned(depth, own, camera, depth_pose)
            elif depth is not None and read["depth"].header.frame_id.lstrip("/") not in (
                "",
                camera.frame,
            ):
                raise ImageError(
                    "the depth is in another frame: use an aligned topic, or add depth_info"
                )
        except ImageError as error:
            raise LookupFailedError(str(error)) from None
        found = read["detections"].detections if "detections" in read else ()
        height, width = pixels.shape[:2]
        boxes = []
        for detection in found:
            at, x, y = (
                detection.bbox.center.position,
                detection.bbox.size_x / 2,
                detection.bbox.size_y / 2,
            )
            edges = (at.x - x) / width, (at.y - y) / height, (at.x + x) / width, (at.y + y) / height
            if detection.results and all(-1 < edge < 2 for edge in edges):
                best = max((one.hypothesis for one in detection.results), key=lambda one: one.score)
                boxes.append(Box(best.class_id, best.score, *edges))
        return View(pixels, camera, pose, depth, tuple(boxes))


def _nearest(stream: Subscription, stamp: float) -> Received:
    return min(stream.recent, key=lambda one: abs(one.stamp - stamp))


def _frame_of(info: Received) -> str:
    return str(info.message.header.frame_id.lstrip("/"))
