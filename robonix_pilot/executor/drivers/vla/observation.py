"""The `observation` of an entry: what the policy server is sent."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sensor_msgs.msg import CompressedImage, Image

from robonix_pilot.core.capability import JsonObject
from robonix_pilot.executor import vla_keys as keys
from robonix_pilot.executor.arguments import Arguments, plain_arguments
from robonix_pilot.executor.drivers.vla import sources
from robonix_pilot.executor.drivers.vla.pictures import picture_of
from robonix_pilot.executor.drivers.vla.values import FaultError, Numbers, Scaling
from robonix_pilot.executor.references import Reference, Words, fill, plain_text
from robonix_pilot.executor.ros.joint_states import JointStates
from robonix_pilot.executor.ros.link import RosLink
from robonix_pilot.settings.yaml_file import Node

MAX_NUMBERS = 100_000  # under one key

Sample = dict[sources.Source, Any]


@dataclass(frozen=True)
class _Value:
    """It is made from what its source gave."""

    source: sources.Source
    convert: Callable[[Any], Numbers]


@dataclass(frozen=True)
class _Vector:
    name: str
    parts: tuple[_Value | Reference | float, ...]


class Observation:
    """The constructor raises ConfigError, and the methods FaultError."""

    def __init__(
        self, options: keys.VlaKeys, arguments: Arguments | None, states: JointStates, ros: RosLink
    ) -> None:
        self.sources: list[sources.Source] = []
        self._max_age_s = options.max_age_s
        self._arguments = arguments
        self._states = states
        self._ros = ros
        self._template = {k: self._read(v) for k, v in options.observation.mapping().items()}
        if not self.sources:
            raise options.observation.error("observation needs joints, an image, a topic or tf")

    def for_call(self, arguments: JsonObject) -> Callable[[Sample], dict[str, Any]]:
        """What makes the message from a sample, in any thread. Raises ValueError."""
        return partial(_made, _filled(self._template, arguments))

    def sample(self) -> Sample:
        return {source: source.latest() for source in self.sources}

    def _read(self, node: Node) -> Any:
        if node.is_sequence:
            return _Vector(node.name, tuple(map(self._numbers, node.sequence())))
        if node.is_null or (node.is_mapping and not node.mapping()):
            raise node.error(f"{node.name} has no value")
        if not node.is_mapping:
            return self._word(node) if isinstance(node.data(), str) else node.data()
        match _kind(node):
            case "":
                return {key: self._read(inner) for key, inner in node.mapping().items()}
            case "text":
                return Words(tuple(map(self._word, keys.TextSourceKeys(node).text)))
            case "image":
                return self._picture(keys.ImageSourceKeys(node))
        return _Vector(node.name, (self._numbers(node),))

    def _word(self, node: Node) -> Reference | str:
        if reference := Reference.read(node):
            reference.declared(self._arguments, node)
            return reference
        for name in re.findall(r"\$(\w+)", node.text()[2:]):
            if self._arguments and name in self._arguments.declared:
                raise node.error(f"${name} must stand alone, as in {{text: [fold the, ${name}]}}")
        return plain_text(node)

    def _picture(self, given: keys.ImageSourceKeys) -> _Value:
        if len(given.size) != 2:
            raise given["size"].error("size must be one number, or [width, height]")
        topic = self._ros.subscription(given.image, (Image, CompressedImage))
        camera = sources.Messages(topic, given.max_age_s or self._max_age_s)
        return self._value(camera, partial(picture_of, given=given))

    def _numbers(self, node: Node) -> _Value | Reference | float:
        if not node.is_mapping:
            if (reference := Reference.read(node)) is None:
                return node.number()
            if reference.declared(self._arguments, node).get("type") not in ("number", "integer"):
                raise node.error(f"{node.text()} is no number; for words, write {{text: [...]}}")
            return reference
        read = {"joints": self._joints, "topic": self._topic, "tf": self._pose}.get(_kind(node))
        if read is None:
            raise node.error("a list joins numbers: each item needs joints, topic or tf")
        return read(node)

    def _joints(self, node: Node) -> _Value:
        given = keys.JointsSourceKeys(node)
        if not given.joints:
            raise given["joints"].error("joints names no joint")
        max_age_s = given.max_age_s or self._max_age_s
        joints = sources.Joints(self._states, given.joints, max_age_s, given.field)
        return self._value(joints, Scaling(given, len(given.joints)))

    def _topic(self, node: Node) -> _Value:
        given = keys.TopicSourceKeys(node)
        (kind, read), scaled = sources.numbers_reader(given), Scaling(given, None)
        topic = self._ros.subscription(given.topic, [kind], latched=bool(given.max_age_s))
        messages = sources.Messages(topic, given.max_age_s or self._max_age_s)
        return self._value(messages, lambda received: scaled(read(received.message)))

    def _pose(self, node: Node) -> _Value:
        given = keys.TfSourceKeys(node)
        scaled = Scaling(given, len(sources.pose_numbers(np.eye(4), given.rotation)))
        pose = sources.Transform(self._ros, given.tf, given.max_age_s or self._max_age_s)
        return self._value(pose, lambda found: scaled(sources.pose_numbers(found, given.rotation)))

    def _value(self, source: sources.Source, convert: Callable[[Any], Numbers]) -> _Value:
        self.sources.append(source)
        return _Value(source, convert)


def _kind(node: Node) -> str:
    """Empty for a mapping that only groups keys, though one of them may be named `image`."""
    entries = node.mapping()
    if "tf" in entries:
        return "tf"
    named = (key for key in ("joints", "image", "topic", "text") if key in entries)
    return next((key for key in named if not entries[key].is_mapping), "")


def _filled(template: Any, arguments: JsonObject) -> Any:
    if isinstance(template, dict):
        return {key: _filled(inner, arguments) for key, inner in template.items()}
    if isinstance(template, _Vector):
        return _Vector(template.name, tuple(fill(list(template.parts), arguments)))
    if isinstance(template, Words):
        return " ".join(str(_filled(part, arguments)) for part in template.parts)
    if isinstance(template, Reference):
        return plain_arguments({"value": template.resolve(arguments)})["value"]
    return template


def _made(template: Any, sample: Sample) -> Any:
    if isinstance(template, dict):
        return {key: _made(inner, sample) for key, inner in template.items()}
    if isinstance(template, _Value):
        return template.convert(sample[template.source])
    if not isinstance(template, _Vector):
        return template
    vector = np.hstack([[], *(_made(part, sample) for part in template.parts)])
    if len(vector) > MAX_NUMBERS or not np.isfinite(vector).all():
        cause = f"over {MAX_NUMBERS:,} numbers" if len(vector) > MAX_NUMBERS else "NaN or infinity"
        raise FaultError(f"the observation's {template.name} has {cause}")
    return vector
