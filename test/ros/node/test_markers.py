"""`~/markers` of a real pilot, read as RViz reads them. The model is scripted."""

import json
import math
from pathlib import Path

import pytest
import yaml

pytest.importorskip("robonix_pilot.msg")

from visualization_msgs.msg import Marker, MarkerArray

from robonix_pilot.core import calls
from robonix_pilot.core.status import PilotStatus, TaskStatus
from robonix_pilot.core.tasks import ErrorCode, State
from robonix_pilot.model.scripted import Call
from robonix_pilot.ros.node.markers.scene import BLUE, GREEN, GREY, RED, read_places, scene
from robonix_pilot.sim.flat import ROOMS
from support.stack import Stack

CONFIG = Path(__file__).parents[3] / "config"


class Viewer:
    def __init__(self, probe):
        self._probe = probe
        self._heard = probe.hear(MarkerArray, "pilot/markers")

    def shown(self, group):
        markers = {}
        for array in list(self._heard):
            assert len({(each.ns, each.id) for each in array.markers}) == len(array.markers)
            for marker in array.markers:
                markers[marker.ns, marker.id] = marker
        return [m for m in markers.values() if m.ns == group and m.action == Marker.ADD]

    def wait(self, group, *texts):
        def matches():
            return sorted(filter(None, (each.text for each in self.shown(group)))) == sorted(texts)

        self._probe.wait(matches, f"the markers {texts}")
        return self.shown(group)


def colour(marker):
    return pytest.approx((marker.color.r, marker.color.g, marker.color.b))


def spot(marker):
    return (marker.header.frame_id, marker.pose.position.x, marker.pose.position.y)


def test_the_simulated_robot_shows_state_places_and_goals(tmp_path):
    with Stack(tmp_path, "--robot-frame", "base_footprint", speed=0.1) as stack:
        viewer = Viewer(stack.probe)
        for place in viewer.wait("places", *ROOMS):
            assert not place.text or spot(place) == ("map", *ROOMS[place.text].stand)

        stack.drive()
        (state,) = viewer.wait("state", 'ACTIVE\nnavigate {"room": "bedroom"}')
        assert state.header.frame_id == "base_footprint" and state.frame_locked
        assert state.lifetime.sec > 1
        goal, _ = viewer.wait("goals", "1. running")
        assert (spot(goal), colour(goal)) == (("map", *ROOMS["bedroom"].stand), BLUE)
        stack.probe.stop()
        assert colour(viewer.wait("goals", "1. cancelled")[0]) == GREY

        stack.world.reset()  # so that the next drive is over at once
        stack.play(Call("get_battery"), Call("navigate", {"room": "dock"}))
        stack.probe.run("go back")
        assert colour(viewer.wait("goals", "2. succeeded")[0]) == GREEN

        stack.probe.run("say hello")
        assert viewer.wait("goals") == []

        display = yaml.safe_load((CONFIG / "pilot.rviz").read_text())["Visualization Manager"]
        topics = {each["Topic"]["Value"] for each in display["Displays"] if "Topic" in each}
        for topic in topics - {"plan"}:  # which is Nav2's
            assert stack.probe.node.count_publishers(f"{stack.namespace}/{topic}"), topic

        assert stack.pilot.close() == 0
        assert viewer.wait("state") == viewer.wait("places") == []


def test_the_nav2_configuration_shows_its_places_and_goals(tmp_path):
    """No Nav2 runs, so the goal fails."""
    pytest.importorskip("nav2_msgs", reason="nav2_msgs is not installed")
    flags = ("--atlas", "embedded", "--capabilities-file", CONFIG / "nav2" / "capabilities.yaml")
    with Stack(tmp_path, *flags, robot=()) as stack:
        viewer = Viewer(stack.probe)
        viewer.wait("places", "home")
        stack.play(Call("go_to_pose", {"x": 2, "y": -1.5}))
        stack.probe.run("go to 2, -1.5")
        goal, _ = viewer.wait("goals", "1. failed")
        assert (spot(goal), colour(goal)) == (("map", 2, -1.5), RED)


def drawn(arguments, group="goals", state=State.ACTIVE, error=ErrorCode.NONE):
    call = calls.Call("1", "go", "ros", "robonix/ros/go", json.dumps(arguments))
    task = TaskStatus(
        state=state, error=error, calls=(calls.CallRecord(call, calls.CallState.FAILED),)
    )
    places = read_places('{"home": {"x": 1, "y": 2, "yaw": 0, "frame": "odom"}}')
    markers = scene(PilotStatus(state, task, (task,), ()), places, "base_link")
    return [marker for marker in markers if marker.ns == group]


def test_the_goals_of_the_nav2_capabilities():
    assert spot(drawn({"place": "home"})[0]) == ("odom", 1, 2)
    arrow, _ = drawn({"x": 2, "y": -1.5, "yaw_deg": 90})
    assert (arrow.type, spot(arrow), colour(arrow)) == (Marker.ARROW, ("map", 2, -1.5), RED)
    assert arrow.pose.orientation.z == pytest.approx(math.sin(math.pi / 4))
    assert drawn({"x": 2, "y": -1.5})[0].type == Marker.SPHERE


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"x": 1},
        {"x": "1", "y": 1},
        {"x": True, "y": 1},
        {"x": 10**400, "y": 1},
        {"to": ["home"]},
    ],
)
def test_other_arguments_are_no_goal(arguments):
    assert drawn(arguments) == []


def test_completed_with_an_error_is_not_green():
    (state,) = drawn({}, "state", State.COMPLETED, ErrorCode.CALL_FAILED)
    assert (state.text, colour(state)) == ("FAILED", RED)


@pytest.mark.parametrize("text", ["", "[]", '{"a": 1}', '{"a": {"frame": "map", "x": NaN}}'])
def test_bad_places_are_refused(text):
    with pytest.raises(ValueError, match=r"Expecting|needs|coordinate"):
        read_places(text)
