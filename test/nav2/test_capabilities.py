"""Each shipped capability, on real Nav2."""

import json
import math
import re
import subprocess
import sys

import pytest

pytest.importorskip("robonix_pilot.msg")

from robonix_pilot.executor.pose import Pose
from robonix_pilot.msg import Call

pytestmark = pytest.mark.timeout(300)
GOAL_TOLERANCE_M = 0.35  # Nav2's 0.25 m, and some for localisation
IN_THE_BLOCK = {"x": -1.2, "y": -1.8}  # near enough to its side for the planner


def near(rig, x, y, metres=GOAL_TOLERANCE_M):
    return rig.pose.distance_to(Pose(x, y, 0, "")) < metres


def turned_deg(before, after):
    return math.degrees(math.remainder(after.yaw - before.yaw, math.tau))


def test_the_optional_capabilities_are_offered_and_the_doctor_passes(rig):
    from benchmarks.nav2.rig import CAPABILITIES

    def offered():
        rig.do("where_am_i")
        return set(rig.model.requests[-1].tools)

    wanted = {"go_to_place", "visit_places", "drive_forward", "dock", "undock", "limit_speed"}
    rig.wait(lambda: {*wanted, "battery"} <= offered(), "the optional capabilities")
    command = [sys.executable, "-m", "robonix_pilot", "doctor", *rig.flags[:4]]
    command += [f"--capabilities-file={CAPABILITIES}"]
    lines = subprocess.run(command, capture_output=True, text=True).stdout.splitlines()
    assert [line.split()[1] for line in lines if line.startswith(("FAIL", "warn"))] == ["model"]


def test_a_drive_says_where_it_ended_and_the_place_can_be_remembered(rig):
    call = rig.do("go_to_place", place="kitchen")
    assert call.state == Call.SUCCEEDED and near(rig, 2, -1)
    told = json.loads(call.detail)
    assert told["metres_from_goal"] == pytest.approx(
        rig.pose.distance_to(Pose(2, -1, 0, "")), abs=0.1
    )
    here = json.loads(rig.do("where_am_i").detail)
    for said in (told["ended_at"], here):
        assert near(rig, said["x"], said["y"], 0.1)
        assert said["yaw_deg"] == pytest.approx(math.degrees(rig.pose.yaw), abs=3)
    assert rig.do("remember_place", name="sink").state == Call.SUCCEEDED
    assert rig.do("go_to_pose", x=1, y=0).state == Call.SUCCEEDED and near(rig, 1, 0)
    assert rig.do("go_to_place", place="sink").state == Call.SUCCEEDED
    assert near(rig, here["x"], here["y"])


def test_it_spins_backs_up_and_drives_forward(rig):
    start = rig.pose
    rig.do("spin", angle_deg=-90)
    assert turned_deg(start, rig.pose) == pytest.approx(-90, abs=25)
    for name, metres in (("back_up", -0.2), ("drive_forward", 0.3)):
        start = rig.pose
        assert rig.do(name, distance_m=abs(metres)).state == Call.SUCCEEDED
        ahead = start.x + metres * math.cos(start.yaw), start.y + metres * math.sin(start.yaw)
        assert near(rig, *ahead, metres=0.08)


def test_waypoints_are_visited_and_a_missed_one_is_named(rig):
    task = rig.send(("visit_places", {"places": ["door", "moon", "home"]}))
    rig.wait(lambda: near(rig, 1, -1.5), "the door")
    (call,) = rig.answer(task).result.calls
    assert near(rig, 0, 0)
    assert call.state == Call.FAILED and "missed waypoint 2 (moon)" in call.detail
    assert "waypoint 1" not in call.detail and "waypoint 3" not in call.detail


def test_a_goal_out_of_reach_gives_its_reason_or_its_distance(rig):
    call = rig.do("go_to_place", place="moon")
    assert call.state == Call.FAILED and "goal outside map" in call.detail
    call = rig.do("go_to_pose", **IN_THE_BLOCK)
    true_gap = rig.pose.distance_to(Pose(**IN_THE_BLOCK, yaw=0, frame=""))
    assert call.state == Call.FAILED and "reported success, but the goal was not" in call.detail
    told = float(re.search(r"([\d.]+) m from the goal", call.detail)[1])
    assert true_gap > 0.5 and told == pytest.approx(true_gap, abs=0.1)


def test_a_waypoint_that_nav2_only_came_near_is_named(rig):
    call = rig.do("visit_places", places=["cupboard", "home"])
    assert call.state == Call.FAILED and "waypoint 1 was missed by 0." in call.detail
    assert rig.do("visit_places", places=["door", "home"]).state == Call.SUCCEEDED


def test_it_docks_and_undocks(rig):
    from benchmarks.nav2.room import DOCK

    assert "dock not in db" in rig.do("dock", dock_id="garage").detail
    assert rig.do("dock").state == Call.SUCCEEDED and near(rig, *DOCK[:2], 0.15)
    assert rig.do("undock").state == Call.SUCCEEDED and not near(rig, *DOCK[:2], 0.5)


def test_a_speed_limit_holds_until_it_is_lifted(rig):
    for percent, low, high in ((40, 0.15, 0.201), (100, 0.4, 0.501)):  # of 0.5 m/s
        assert rig.do("limit_speed", percent=percent).state == Call.SUCCEEDED
        rig.top_speed = 0
        rig.drive()
        rig.metres_moved_from_now()
        assert rig.stop().success
        assert low < rig.top_speed < high


@pytest.mark.parametrize(
    ("name", "server"), [("local", "controller_server"), ("global", "planner_server")]
)
def test_it_clears_a_costmap(rig, name, server):
    assert rig.do(f"clear_{name}_costmap").state == Call.SUCCEEDED
    log = rig.folder / f"{server}.log"
    rig.wait(lambda: f"clear entirely the {name}_costmap" in log.read_text(), "Nav2's word")


def test_it_sets_the_initial_pose(rig):
    assert rig.do("set_initial_pose", x=-2, y=2, yaw_deg=90).state == Call.SUCCEEDED

    def believes_it():
        here = json.loads(rig.do("where_am_i").detail)
        return math.dist((here["x"], here["y"]), (-2, 2)) < 1

    rig.wait(believes_it, "AMCL to take the pose")
    assert not near(rig, -2, 2, 1)
