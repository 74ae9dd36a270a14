"""What a message means: sensor values with a special meaning, and the replies of MCP tools."""

import json
import math
from types import SimpleNamespace

import pytest

pytest.importorskip("sensor_msgs")

from geometry_msgs.msg import PoseArray, PoseStamped
from sensor_msgs.msg import BatteryState, Imu, LaserScan, NavSatFix, NavSatStatus, Range
from std_msgs.msg import Float32, Float64

from robonix_pilot.core.calls import CallState
from robonix_pilot.executor.drivers.action.nav2 import missed_waypoints
from robonix_pilot.executor.mcp.reply import read_reply
from robonix_pilot.executor.messages.battery import BatteryScale
from robonix_pilot.executor.messages.view import MessageSelection
from robonix_pilot.executor.places import Places
from robonix_pilot.executor.quaternions import with_unit_quaternions
from robonix_pilot.settings import yaml_file


def shown(message, result=None):
    view = MessageSelection(type(message), result and yaml_file.parse(result, "result"))
    return json.loads(view(message))


@pytest.mark.parametrize(
    ("value", "number", "note"),
    [
        (-math.inf, 0, "too close to measure"),
        (math.inf, 4, "nothing in range"),
        (math.nan, None, "invalid reading"),
        (0.0, None, "invalid reading"),
        (5.0, 4, "nothing in range"),
        (1.5, 1.5, None),
    ],
)
def test_a_range_is_a_number_for_guards_with_words_for_a_model(value, number, note):
    message = Range(min_range=0.1, max_range=4.0)
    message._range = value  # the setter of some distributions refuses infinities
    assert (shown(message)["range"], shown(message).get("range_note")) == (number, note)
    chosen = shown(message, "{metres: $range}")
    assert (chosen["metres"], chosen.get("metres_note")) == (number, note)


def test_a_scan_counts_its_beams_without_a_distance():
    scan = LaserScan(range_min=0.1, range_max=12.0, ranges=[3.0] * 300 + [math.inf] * 60)
    assert shown(scan, "{all: $ranges, last: $ranges.359|negate}") == {
        "all": [3] * 300 + [12] * 60,
        "all_note": "nothing in range (60 of them)",
        "last": -12,
        "last_note": "nothing in range",
    }


def test_rounding_takes_no_value_over_a_threshold():
    assert shown(Float64(data=0.59999999999)) == {"data": 0.59999999999}
    assert shown(Float32(data=0.20000000298023224)) == {"data": 0.2}
    assert shown(Float64(data=0.199996), "{x: $data|percent}") == {"x": 19.9996}
    assert shown(Float64(data=0.57), "{x: $data|percent}") == {"x": 57}


def test_a_star_goes_through_a_list():
    poses = PoseArray(poses=[PoseStamped().pose for _ in range(100)])
    poses.poses[99].position.x = 2.0
    result = "{x: $poses.*.position.x|negate, yaw: $poses.*.orientation|yaw}"
    assert shown(poses, result) == {"x": [0] * 99 + [-2], "yaw": [0] * 100}
    assert shown(PoseArray(), result) == {"x": [], "yaw": []}


@pytest.mark.parametrize(
    ("sent", "percent"),
    [(0.87, 87), (87.0, 87), (1.0, 100), (100.0, 100), (2.0, 2), (-1.0, None), (math.nan, None)],
)
def test_a_battery_is_read_on_either_scale(sent, percent):
    battery = BatteryState(percentage=sent)
    assert shown(battery, "{percent: $percentage|percent}") == {"percent": percent}


def test_a_batterys_scale_is_learnt_and_kept_only_while_it_is_low(tmp_path):
    def fractions(*sent, **fields):
        scale = BatteryScale(tmp_path / "mark")
        return [scale.fraction(BatteryState(percentage=one, **fields)) for one in sent]

    assert fractions(1.0, 0.5) == [1, 0.5]
    assert fractions(50.0, 5.0, 2.0, 1.0) == [0.5, 0.05, 0.02, 0.01]
    assert fractions(1.0, 90.0) == [0.01, 0.9]
    assert fractions(1.0) == [1]
    assert fractions(1.0, charge=0.4, capacity=40.0) == [0.01]
    assert fractions(1.0, charge=40.0, capacity=40.0) == [1]


def test_other_values_that_are_no_measurement():
    lost = shown(NavSatFix(status=NavSatStatus(status=-1)))
    assert (lost["latitude"], lost["latitude_note"]) == (None, "no fix")
    assert shown(NavSatFix(status=NavSatStatus(status=0), latitude=48.1))["latitude"] == 48.1
    imu = Imu(orientation_covariance=[-1.0] + [0.0] * 8)
    assert shown(imu, "{yaw: $orientation|yaw, z: $orientation.z, turn: $angular_velocity.z}") == {
        "yaw": None,
        "yaw_note": "not measured",
        "z": None,
        "z_note": "not measured",
        "turn": 0,
    }
    endless = shown(Float64(data=-math.inf))
    assert endless["data"] < -1e300 and endless["data_note"] == "infinite"


@pytest.mark.parametrize(
    "arguments",
    [
        {"pose": {"orientation": {"x": 0, "y": 0, "z": 0, "w": 0}}},
        {"rotations": [{"x": 1, "y": 1, "z": 1, "w": 10**400}]},
        {"qx": 0, "qy": 0, "qz": 1, "qw": 1},
        {"quaternion": [0, 0, 0, 2]},
    ],
)
def test_a_quaternion_for_an_mcp_tool_is_checked_too(arguments):
    with pytest.raises(ValueError, match=f"{next(iter(arguments))}.* is no rotation"):
        with_unit_quaternions(arguments)


def test_other_numbers_for_an_mcp_tool_are_left_alone():
    arguments = {"box": {"x": 1, "y": 2, "z": 3, "w": 4}, "q": [1, 2, 3, 4], "rotation": 90}
    assert with_unit_quaternions(arguments) == arguments


@pytest.mark.parametrize(
    ("texts", "structured", "data"),
    [
        (["false"], {"result": False}, False),
        (["cup", "pen"], {"result": ["cup", "pen"]}, ["cup", "pen"]),
        ([], {"result": []}, []),
        (['{"a": 1}'], {"a": 1}, {"a": 1}),
        (["See the data."], {"a": 1}, {"text": "See the data.", "a": 1}),
        ([json.dumps(["x"] * 40_000)], None, ["x"] * 40_000),
    ],
    ids=range(6),
)
def test_the_data_of_an_mcp_tool_is_whole_json(texts, structured, data):
    content = [{"type": "text", "text": text} for text in texts]
    assert (
        json.loads(read_reply({"content": content, "structuredContent": structured}).text) == data
    )


@pytest.mark.parametrize(
    ("body", "outcome"),
    [
        ({"success": False, "message": "jammed"}, CallState.FAILED),
        ({"ok": False}, CallState.FAILED),
        ({"results": [{"successful": True}, {"successful": False}]}, CallState.FAILED),
        ({"error": "no such door"}, CallState.FAILED),
        ({"success": True, "error": None}, CallState.SUCCEEDED),
        ({"door_open": False, "result": False}, CallState.SUCCEEDED),
    ],
)
def test_an_mcp_tool_can_fail_in_its_text_or_its_structured_content(body, outcome):
    as_text = {"content": [{"type": "text", "text": json.dumps(body)}]}
    structured = {"content": [{"type": "text", "text": "See the data."}], "structuredContent": body}
    assert read_reply(as_text).outcome is read_reply(structured).outcome is outcome


@pytest.mark.parametrize(
    "missed",
    [
        1,  # Humble
        SimpleNamespace(index=1, error_code=0),  # Jazzy's MissedWaypoint
        SimpleNamespace(waypoint_index=1, error_code=0, error_msg=""),  # Kilted's, and Lyrical's
    ],
)
def test_a_missed_waypoint_is_named_in_each_distributions_layout(missed, tmp_path):
    goal = SimpleNamespace(poses=[PoseStamped(), PoseStamped()])
    goal.poses[1].pose.position.x = 50.0
    result, places = SimpleNamespace(missed_waypoints=[missed]), Places(tmp_path / "places.yaml")
    assert missed_waypoints(goal, result, places) == "missed waypoint 2 (x 50, y 0)"
