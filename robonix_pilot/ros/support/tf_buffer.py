"""The recent past of TF: where one frame is in another, now or at a stamp."""

from __future__ import annotations

import bisect
import math
import time
from collections import deque
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rclpy.serialization import deserialize_message

from robonix_pilot.ros.support.tf_message import TFMessage

MAX_AGE_S = 2.0  # of a link's latest transform; also the longest gap that is interpolated
MAX_POSTDATED_S = 5.0
RESET_S = 2.0  # a stamp that is further back means that the clock was set back
BEHIND_FOR_S = 0.25  # and so do stamps that stay behind for this long
QUEUE = 200
SAMPLES_KEPT = 500  # for each link

Matrix = NDArray[np.float64]


class TransformError(Exception):
    """The message says which part of the tree is missing."""


@dataclass(frozen=True)
class _Sample:
    parent: str
    transform: Any
    stamp: float
    arrived: float  # time.monotonic(), or infinity if it is static


def seconds(stamp: Any) -> float:
    return float(stamp.sec + stamp.nanosec / 1e9)


class TfBuffer:
    """Messages stay serialised until somebody asks. Each lookup raises TransformError."""

    def __init__(self) -> None:
        self._unread: deque[tuple[float, bytes]] = deque(maxlen=QUEUE)
        self._links: dict[str, deque[_Sample]] = {}  # by child frame, oldest first

    def add(self, serialised: bytes) -> None:
        self._unread.append((time.monotonic(), serialised))

    def add_static(self, serialised: bytes) -> None:
        self._read(math.inf, serialised)

    def latest(self, frame: str, child: str, newer_than: float = -math.inf) -> Matrix:
        """From the newest transform of each link. `newer_than` is a time.monotonic()."""
        return self._between(frame, child, None, max(newer_than, time.monotonic() - MAX_AGE_S))

    def at(self, frame: str, child: str, stamp: float) -> Matrix:
        """Interpolated, and never extrapolated."""
        return self._between(frame, child, stamp, -math.inf)

    def newest_stamp(self, frame: str, child: str) -> float | None:
        """The robot's own clock, as far as TF shows it. None if every link is static."""
        links = [
            self._links[name][-1] for path in self._paths(frame, child, -math.inf) for name in path
        ]
        return min((link.stamp for link in links if link.arrived < math.inf), default=None)

    def fixed_below(self, frame: str) -> dict[str, Matrix]:
        """The frames that hang from this one by static links alone, each with its pose in it."""
        static = [name for name, samples in self._links.items() if samples[-1].arrived == math.inf]
        below = [name for name in static if frame in self._ancestors(name, time.monotonic())[1:]]
        return {name: self.latest(frame, name) for name in below}

    def _between(self, frame: str, child: str, stamp: float | None, oldest: float) -> Matrix:
        poses, now = [], None if stamp is None else self.newest_stamp(frame, child)
        for path in self._paths(frame, child, oldest):
            pose: Matrix = np.eye(4)
            for name in path:
                pose = self._link(name, stamp, now) @ pose
            if not np.isfinite(pose).all():
                raise TransformError(f"the transform from '{frame}' to '{child}' is not a number")
            poses.append(pose)
        matrix: Matrix = np.linalg.inv(poses[0]) @ poses[1]
        return matrix

    def _paths(self, frame: str, child: str, oldest: float) -> tuple[list[str], list[str]]:
        """The links from each of the two up to the frame that they share."""
        while self._unread:
            self._read(*self._unread.popleft())
        above_frame, above_child = self._ancestors(frame, oldest), self._ancestors(child, oldest)
        for steps, name in enumerate(above_child):
            if name in above_frame:
                return above_frame[: above_frame.index(name)], above_child[:steps]
        known = {*self._links, *(samples[-1].parent for samples in self._links.values())}
        if unknown := [name for name in (frame, child) if name not in known]:
            others = f"it has {', '.join(sorted(known)):.300}" if known else "it is silent"
            raise TransformError(
                f"TF has no frame '{unknown[0]}'; {others}. Is the robot localised?"
            )
        raise TransformError(
            f"TF does not connect '{frame}' to '{child}': "
            f"no fresh transform leads on from '{above_child[-1]}'"
        )

    def _ancestors(self, frame: str, oldest: float) -> list[str]:
        names = [frame]
        while (samples := self._links.get(names[-1])) and samples[-1].arrived > oldest:
            if samples[-1].parent in names:  # a loop
                break
            names.append(samples[-1].parent)
        return names

    def _link(self, child: str, stamp: float | None, now: float | None) -> Matrix:
        samples = self._links[child]
        after = samples[-1]
        if stamp is None or after.arrived == math.inf:
            return _matrix(*_parts(after))
        # AMCL stamps a transform with the time until which it holds. A listener that has just
        # begun has no earlier one to interpolate from.
        if now is not None and stamp <= now < samples[0].stamp <= stamp + MAX_POSTDATED_S:
            return _matrix(*_parts(samples[0]))
        for before in reversed(samples):
            if before.stamp == stamp:
                return _matrix(*_parts(before))
            if before.stamp < stamp:
                if stamp <= after.stamp <= before.stamp + MAX_AGE_S:
                    return _interpolated(before, after, stamp)
                break
            after = before
        raise TransformError(
            f"TF has no transform from '{after.parent}' to '{child}' at the picture's stamp; "
            f"the nearest is {abs(after.stamp - stamp):.2f} s away"
        )

    def _read(self, arrived: float, serialised: bytes) -> None:
        for stamped in deserialize_message(serialised, TFMessage).transforms:
            header = stamped.header
            sample = _Sample(
                header.frame_id.lstrip("/"), stamped.transform, seconds(header.stamp), arrived
            )
            samples = self._links.setdefault(stamped.child_frame_id.lstrip("/"), deque())
            _put_in_order(samples, sample)


def _put_in_order(samples: deque[_Sample], sample: _Sample) -> None:
    if samples and _starts_anew(samples[-1], sample):
        samples.clear()
    if samples and sample.stamp < samples[-1].stamp:
        # A late sample is soon followed by a new one. After a small reset, all of them are behind.
        behind = [one for one in samples if one.arrived > samples[-1].arrived]
        if len(behind) > 1 and sample.arrived - behind[0].arrived > BEHIND_FOR_S:
            samples.clear()
            samples.extend(behind)
    if len(samples) == SAMPLES_KEPT:
        samples.popleft()
    samples.insert(bisect.bisect(samples, sample.stamp, key=lambda one: one.stamp), sample)


def _starts_anew(newest: _Sample, sample: _Sample) -> bool:
    is_static = math.inf in (newest.arrived, sample.arrived)
    return is_static or sample.parent != newest.parent or sample.stamp < newest.stamp - RESET_S


def _parts(sample: _Sample) -> tuple[Matrix, Matrix]:
    q, t = sample.transform.rotation, sample.transform.translation
    return np.array([t.x, t.y, t.z]), np.array([q.x, q.y, q.z, q.w])


def _interpolated(before: _Sample, after: _Sample, stamp: float) -> Matrix:
    share = (stamp - before.stamp) / (after.stamp - before.stamp)
    (t0, q0), (t1, q1) = _parts(before), _parts(after)
    angle = math.acos(min(1.0, abs(float(q0 @ q1)))) / math.pi
    # Spherical interpolation. Written with sinc, it also holds where the angle is zero.
    w0, w1 = (part * np.sinc(part * angle) for part in (1 - share, share))
    return _matrix(t0 + share * (t1 - t0), w0 * q0 + math.copysign(w1, q0 @ q1) * q1)


def _matrix(translation: Matrix, quaternion: Matrix) -> Matrix:
    x, y, z, w = quaternion
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    matrix = np.eye(4)
    matrix[:3, :3] += 2 / (float(quaternion @ quaternion) or math.nan) * (w * cross + cross @ cross)
    matrix[:3, 3] = translation
    return matrix
