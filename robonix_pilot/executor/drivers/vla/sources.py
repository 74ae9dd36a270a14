"""Where the values of an observation come from. A source that is stale raises FaultError."""

from __future__ import annotations

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from robonix_pilot.executor.drivers.vla.values import FaultError, Numbers
from robonix_pilot.executor.messages.fields import Field, load_interface
from robonix_pilot.executor.pose import Frames
from robonix_pilot.executor.references import Reference
from robonix_pilot.executor.ros.joint_states import JointStates
from robonix_pilot.executor.ros.link import RosLink
from robonix_pilot.executor.vla_keys import TopicSourceKeys
from robonix_pilot.ros.support.sent_time import lag_of
from robonix_pilot.ros.support.subscription import Received, Subscription
from robonix_pilot.ros.support.tf_buffer import TransformError
from robonix_pilot.settings.errors import suggestion


class Source(ABC):
    def __init__(self, max_age_s: float) -> None:
        self.max_age_s = max_age_s
        self.age_s = 0.0  # of the oldest value that was last given
        self._stamps: dict[str, tuple[float, float]] = {}  # the latest, and when it first came

    def listening(self) -> AbstractContextManager[None]:
        return nullcontext()

    @abstractmethod
    def latest(self) -> Any:
        """It is called at each step, so it is quick."""

    def _check_age(self, what: str, sent: float, stamp: float) -> None:
        """A driver that has lost its hardware may go on sending its last message."""
        if not stamp or self._stamps.get(what, (0.0,))[0] != stamp:
            self._stamps[what] = stamp, sent
        self.age_s = time.monotonic() - self._stamps[what][1]
        if self.age_s > self.max_age_s:
            cause = f"it is {self.age_s:.2f} s old, and max_age_s is {self.max_age_s:g}"
            raise FaultError(f"{what} is stale: {cause}")


class Joints(Source):
    """From the messages that also show when the part stands still."""

    def __init__(
        self, states: JointStates, names: Sequence[str], max_age_s: float, field: str = "position"
    ) -> None:
        super().__init__(max_age_s)
        self._states, self._names, self._field = states, names, field

    def latest(self) -> Numbers:
        found: dict[str, float] = {}
        topic = self._states.topic
        if not self._states.recent:
            raise FaultError(f"nothing arrives on {topic}")
        for received in reversed(self._states.recent):  # each publisher may have a few of them
            message = received.message
            values = zip(message.name, getattr(message, self._field), strict=False)
            new = {name: v for name, v in values if name in self._names and name not in found}
            if new or not self._names:
                what = f"the state of {min(new, default='the joints')} on {topic}"
                self._check_age(what, received.sent, received.stamp)
            found |= new
            if found.keys() >= set(self._names):
                break
        for name in self._names:
            if not math.isfinite(found.get(name, math.nan)):
                raise FaultError(f"no {self._field} of {name} arrives on {topic}")
        return np.array([found[name] for name in self._names])


class Messages(Source):
    """A topic is heard only during a call, since a camera costs much."""

    def __init__(self, subscription: Subscription, max_age_s: float) -> None:
        super().__init__(max_age_s)
        self._subscription = subscription

    def listening(self) -> AbstractContextManager[None]:
        self._stamps.clear()
        return self._subscription.listening()

    def latest(self) -> Received:
        if cause := self._subscription.why_empty():
            raise FaultError(cause)
        received = self._subscription.recent[-1]
        self._check_age(f"the message on {self._subscription.name}", received.sent, received.stamp)
        return received


class Transform(Source):
    def __init__(self, ros: RosLink, frames: Frames, max_age_s: float) -> None:
        super().__init__(max_age_s)
        self._node, self._transforms, self._frames = ros.node, ros.transforms, frames

    def listening(self) -> AbstractContextManager[None]:
        self._stamps.clear()
        return self._transforms.listening()

    def latest(self) -> Numbers:
        """A 4x4 matrix."""
        buffer, now, frames = self._transforms.buffer, time.monotonic(), self._frames
        what = f"the pose of {frames.child} in TF"
        try:
            matrix = buffer.latest(frames.frame, frames.child, now - self.max_age_s)
            stamp = buffer.newest_stamp(frames.frame, frames.child)
        except TransformError as error:
            cause = self._transforms.explained(error)
            raise FaultError(f"{what} is stale or missing: {cause}") from None
        if stamp is None:
            raise FaultError(f"{what} is static, so it shows no motion")
        self._check_age(what, now - lag_of(stamp, self._node), stamp)
        return matrix


def pose_numbers(matrix: Numbers, rotation: str) -> Numbers:
    """The position, and then the rotation: as axis times angle, or as x, y, z, w with w >= 0."""
    if rotation == "none":
        return matrix[:3, 3]
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = matrix[:3, :3]
    products = np.array(  # 4 * q[i] * q[j]
        [
            [1 + xx - yy - zz, xy + yx, xz + zx, zy - yz],
            [xy + yx, 1 - xx + yy - zz, yz + zy, xz - zx],
            [xz + zx, yz + zy, 1 - xx - yy + zz, yx - xy],
            [zy - yz, xz - zx, yx - xy, 1 + xx + yy + zz],
        ]
    )
    row = products[products.diagonal().argmax()]
    turn = row / math.copysign(math.hypot(*row), row[3])
    if rotation == "axis_angle":
        sine = math.hypot(*turn[:3])
        turn = turn[:3] * (2 * math.atan2(sine, turn[3]) / sine if sine else 0.0)
    return np.concatenate([matrix[:3, 3], turn])


def numbers_reader(given: TopicSourceKeys) -> tuple[Any, Callable[[Any], Numbers]]:
    """The message's class, and what takes the field's numbers from one. Raises ConfigError."""
    kind, reference = load_interface(given.type, "msg"), Reference.read(given.field)
    if reference is None or reference.filters:
        raise given.field.error("field must name a field after a $, with no filter")
    field = Field.of_message(kind)
    for step in reference.path:
        if not (inner := field.item if step.isdecimal() else field.fields.get(step)):
            advice = suggestion(step, field.fields)
            raise given.field.error(f"{field.name or 'an array'} has no field '{step}'{advice}")
        field = inner
    if not _has_only_numbers(field):
        raise given.field.error(f"{given.field.text()} holds text; choose a field with numbers")

    def read(message: Any) -> Numbers:
        try:
            return np.concatenate([[], *_flattened(field, reference.resolve(message))])
        except ValueError as error:
            raise FaultError(f"on {given.topic.text()}, {error}") from None

    return kind, read


def _has_only_numbers(field: Field) -> bool:
    inner = [field.item] if field.item else field.fields.values()
    return field.kind != "string" and all(map(_has_only_numbers, inner))


def _flattened(field: Field, value: Any) -> Iterator[Numbers]:
    if field.item and field.item.message:
        for item in value:
            yield from _flattened(field.item, item)
    elif field.message:
        for name, inner in field.fields.items():
            yield from _flattened(inner, getattr(value, name))
    else:
        yield np.array(value, float).ravel()
