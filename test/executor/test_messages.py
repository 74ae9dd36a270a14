"""Schemas, conversion and results, on real generated classes."""

import json
import math

import pytest

pytest.importorskip("test_msgs")

from builtin_interfaces.msg import Duration, Time
from geometry_msgs.msg import PoseStamped
from hypothesis import given, settings
from hypothesis import strategies as st
from rclpy.serialization import deserialize_message, serialize_message
from sensor_msgs.msg import Image, LaserScan
from test_msgs import msg

from robonix_pilot.core.calls import MAX_RESULT_CHARS
from robonix_pilot.executor.messages.convert import convert
from robonix_pilot.executor.messages.fields import Field
from robonix_pilot.executor.messages.schema import schema_of
from robonix_pilot.executor.messages.view import MessageSelection

KINDS = [msg.BasicTypes, msg.Arrays, msg.BoundedSequences, msg.Strings, msg.WStrings, msg.Builtins]


def build(kind, value):
    message = convert(Field.of_message(kind), value, lambda: Time(sec=7))
    return deserialize_message(serialize_message(message), kind)


def test_the_schema_has_nesting_arrays_and_bounds():
    arrays = schema_of(Field.of_message(msg.Arrays))["properties"]
    assert arrays["uint8_values"] == {
        "type": "array",
        "items": {"type": "integer", "minimum": 0, "maximum": 255},
        "minItems": 3,
        "maxItems": 3,
    }
    assert arrays["basic_types_values"]["items"]["properties"]["bool_value"] == {"type": "boolean"}
    strings = schema_of(Field.of_message(msg.Strings))["properties"]
    assert strings["bounded_string_value"]["maxLength"] == 22


def test_numbers_take_the_type_of_their_field():
    message = build(msg.BasicTypes, {"float64_value": 1, "int32_value": 3.0, "byte_value": 9})
    assert (message.float64_value, message.int32_value, message.byte_value) == (1.0, 3, b"\x09")


@pytest.mark.parametrize(
    ("kind", "value", "cause"),
    [
        (msg.BasicTypes, {"uint8_value": 300}, "uint8_value must be within the range of uint8"),
        (msg.BasicTypes, {"float64_value": "1.5"}, "a number"),
        (msg.BasicTypes, {"float64_value": True}, "a number"),
        (msg.BasicTypes, {"float64_value": math.nan}, "range"),
        (msg.BasicTypes, {"float64_value": 10**400}, "range"),
        (msg.BasicTypes, {"float32_value": 1e39}, "float32"),
        (msg.BasicTypes, {"int8_value": 1.5}, "whole"),
        (msg.BasicTypes, {"bool_value": 1}, "true or false"),
        (msg.BasicTypes, {"nope": 1}, "not a field"),
        (msg.Arrays, {"int8_values": [1]}, "exactly 3"),
        (msg.BoundedSequences, {"int8_values": [1] * 4}, "at most 3"),
        (msg.Strings, {"bounded_string_value": "é" * 12}, "22 bytes"),
        (msg.Strings, {"string_value": "\ud800"}, "valid text"),
        (PoseStamped, {"pose": {"position": {"x": None}}}, "pose.position.x"),
    ],
)
def test_a_misfit_is_refused_by_name(kind, value, cause):
    with pytest.raises(ValueError, match=cause):
        build(kind, value)


def test_short_forms():
    pose = build(
        PoseStamped, {"header": {"stamp": "now"}, "pose": {"orientation": {"yaw": math.pi}}}
    )
    assert pose.header.stamp.sec == 7
    assert (pose.pose.orientation.z, pose.pose.orientation.w) == pytest.approx((1, 0))
    assert build(Duration, -1.25) == Duration(sec=-2, nanosec=750_000_000)


SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=30)


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.data())
def test_any_value_is_refused_or_survives_the_wire(data):
    kind = data.draw(st.sampled_from(KINDS))
    name = data.draw(st.sampled_from(list(kind.get_fields_and_field_types())))
    value = data.draw(SCALARS | st.lists(SCALARS, max_size=4))
    try:
        message = build(kind, {name: value})
    except ValueError as error:
        refusal = str(error)
    else:
        refusal = name
        json.dumps(MessageSelection(kind, None).whole(message), allow_nan=False)
    assert name in refusal


def test_only_an_array_that_cannot_fit_is_described():
    def shown(message):
        text = MessageSelection(type(message), None)(message)
        assert len(text) <= MAX_RESULT_CHARS
        return json.loads(text)

    assert shown(Image(data=bytes(80 * 60)))["data"] == [0] * 4800
    picture = shown(Image(width=640, data=bytes([7]) * 640 * 480))
    assert (picture["width"], picture["data"]) == (640, None)
    assert picture["data_note"] == "307200 numbers from 7 to 7, too many to list"
    scan = shown(LaserScan(ranges=[2.5] * 1000, intensities=[123.25] * 40_000))
    assert (scan["ranges"], scan["intensities"]) == ([2.5] * 1000, None)
