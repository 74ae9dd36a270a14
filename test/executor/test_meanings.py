"""What a message means: sensor values with a special meaning, and failures in a reply's body."""

import json
import math
from types import SimpleNamespace

import pytest

pytest.importorskip("sensor_msgs")

from action_msgs.srv import CancelGoal
from geometry_msgs.msg import PoseStamped
from nav_msgs.srv import LoadMap
from rcl_interfaces.msg import SetParametersResult
from rcl_interfaces.srv import SetParameters, SetParametersAtomically
from sensor_msgs.msg import BatteryState, Imu, LaserScan, NavSatFix, NavSatStatus, Range
from std_msgs.msg import Float64
from std_srvs.srv import Empty, Trigger

from robonix_pilot.core.calls import CallState
from robonix_pilot.executor.drivers.action.nav2 import missed_waypoints
from robonix_pilot.executor.drivers.mcp.reply import read_reply
from robonix_pilot.executor.messages.failures import explanation, reports_failure
from robonix_pilot.executor.messages.summary import View
from robonix_pilot.executor.places import Places
from robonix_pilot.settings import yaml_file

REFUSAL = SetParametersResult(successful=False, reason="top_speed is too low")
CONSENT = SetParametersResult(successful=True)


def shown(message, result=None):
    view = View(type(message), result and yaml_file.parse(result, "result"))
    return json.loads(view(message))


@pytest.mark.parametrize(
    ("value", "meaning"),
    [
        (-math.inf, "too close to measure"),
        (math.inf, "nothing in range"),
        (math.nan, "invalid reading"),
        (0.0, "invalid reading"),
        (5.0, "nothing in range"),
        (1.5, 1.5),
    ],
)
def test_a_range_says_why_it_has_no_distance(value, meaning):
    message = Range(min_range=0.1, max_range=4.0)
    message._range = value  # the setter of some distributions refuses infinities
    assert shown(message)["range"] == meaning
    assert shown(message, "{metres: $range}") == {"metres": meaning}


@pytest.mark.parametrize(
    ("value", "meaning"), [(-math.inf, "too close to measure"), (math.inf, "nothing in range")]
)
def test_a_scan_counts_its_beams_without_a_distance(value, meaning):
    scan = LaserScan(range_min=0.1, range_max=12.0, ranges=[3.0] * 300 + [value] * 60)
    ranges = shown(scan)["ranges"]
    assert (ranges["min"], ranges["max"], ranges[meaning]) == (3, 3, 60)
    assert shown(scan, "{last: $ranges.359|negate}") == {"last": meaning}


@pytest.mark.parametrize(
    ("sent", "percent"),
    [(0.87, 87), (87.0, 87), (1.0, 100), (100.0, 100), (2.0, 2), (-1.0, None), (math.nan, None)],
)
def test_a_battery_is_read_on_either_scale(sent, percent):
    battery = BatteryState(percentage=sent)
    assert shown(battery, "{percent: $percentage|percent}") == {"percent": percent}


def test_other_values_that_are_no_measurement():
    assert shown(NavSatFix(status=NavSatStatus(status=-1)))["latitude"] == "no fix"
    assert shown(NavSatFix(status=NavSatStatus(status=0), latitude=48.1))["latitude"] == 48.1
    imu = Imu(orientation_covariance=[-1.0] + [0.0] * 8)
    assert shown(imu, "{yaw: $orientation|yaw, z: $orientation.z, turn: $angular_velocity.z}") == {
        "yaw": "not measured",
        "z": "not measured",
        "turn": 0,
    }
    assert shown(Float64(data=-math.inf)) == {"data": "-inf"}


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (SetParameters.Response(results=[CONSENT, REFUSAL]), "top_speed is too low"),
        (SetParametersAtomically.Response(result=REFUSAL), "top_speed is too low"),
        (Trigger.Response(success=False, message="jammed"), "jammed"),
        (LoadMap.Response(result=1), "result map does not exist (error code 1)"),
        (CancelGoal.Response(return_code=1), "error rejected (error code 1)"),
    ],
)
def test_a_failure_in_the_body_of_a_reply_is_found_and_named(reply, words):
    assert reports_failure(reply)
    assert explanation(reply) == words


@pytest.mark.parametrize(
    "reply",
    [
        SetParameters.Response(results=[CONSENT]),
        Trigger.Response(success=True),
        LoadMap.Response(result=0),
        CancelGoal.Response(),
        Empty.Response(),
    ],
)
def test_a_good_reply_is_no_failure(reply):
    assert not reports_failure(reply)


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
