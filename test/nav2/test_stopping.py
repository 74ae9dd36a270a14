"""Stops and rivals, on real Nav2."""

import signal

import pytest

pytest.importorskip("robonix_pilot.msg")

from action_msgs.msg import GoalStatus
from nav_msgs.msg import Path
from std_srvs.srv import Trigger

from robonix_pilot.msg import Call, Status, TaskResult
from support.commands import ROOT

pytestmark = pytest.mark.timeout(300)


def ended(rig, task):
    return rig.answer(task).result


def goals_on(rig, action):
    return {bytes(goal.goal_info.goal_id.uuid) for goal in rig.goals.get(action, ())}


def leave_a_path_unread(rig, stop):
    """Have the navigator end its goal while its path waits at a frozen controller."""
    assert not rig.drive().done() and rig.stop().success  # a frozen process cannot be discovered
    plans, paths = [], goals_on(rig, "follow_path")
    listening = rig.begin(rig.node.create_subscription, Path, "plan", plans.append, 1)
    rig.wait(listening.get_publisher_count, "the planner")
    rig.nav2.signal("controller_server", signal.SIGSTOP)
    try:
        rig.send(("go_to_pose", rig.far_away()))
        rig.wait(lambda: plans, "a plan")
        rig.metres_moved_from_now(poses=5)  # while the plan becomes the controller's goal
        stopping = stop()
        rig.wait(lambda: not rig.is_running("navigate_to_pose"), "the navigator to give up")
        rig.metres_moved_from_now(poses=15)  # long enough to pass for a base at rest
    finally:
        rig.nav2.signal("controller_server", signal.SIGCONT)
    rig.wait(lambda: goals_on(rig, "follow_path") - paths, "the controller to read its path")
    return stopping


def stop_without_waiting(rig):
    return rig.begin_call("pilot/stop", Trigger)


@pytest.mark.parametrize(
    "call",
    [
        ("visit_places", {"places": ["kitchen", "home", "door"]}),
        ("spin", {"angle_deg": 360}),
        ("drive_forward", {"distance_m": 1}),
        ("dock", {}),
        ("go_to_pose", {"x": -2, "y": -2}),  # in the block, so that a recovery moves the base
    ],
    ids=lambda call: call[0],
)
def test_the_base_stands_when_the_pilot_says_stopped(rig, call):
    moved, task = rig.moved, rig.send(call)
    rig.wait(lambda: rig.moved > moved, "the base to move")
    rig.metres_moved_from_now(poses=15)
    assert rig.stop().message == "stopped"
    assert rig.metres_moved_from_now() == 0
    assert ended(rig, task).error_code == TaskResult.ABORTED


def test_a_path_that_the_controller_has_not_acknowledged_is_cancelled(rig):
    stopping = leave_a_path_unread(rig, lambda: stop_without_waiting(rig))
    assert rig.answer(stopping).success
    assert rig.metres_moved_from_now() == 0 and not rig.is_running("follow_path")
    assert not rig.drive().done()


def test_a_drive_that_nav2_aborts_has_not_ended_until_the_base_stands(rig):
    task = rig.drive()
    rig.nav2.signal("controller_server", signal.SIGSTOP)
    rig.wait(lambda: not rig.is_running("navigate_to_pose"), "the navigator to give up")
    rig.nav2.signal("controller_server", signal.SIGCONT)
    assert ended(rig, task).calls[0].state == Call.FAILED
    assert rig.metres_moved_from_now() == 0 and not rig.is_running("follow_path")
    assert not rig.drive().done()


def test_silent_odometry_leaves_the_stop_unconfirmed_until_it_is_back(rig):
    task = rig.drive()
    rig.set_parameter("base", "publish_odometry", False)
    try:
        rig.metres_moved_from_now(poses=10)
        assert not rig.stop().success
        assert "/odom has fallen silent" in ended(rig, task).calls[0].detail
        rig.wait(lambda: rig.status.state == Status.STOP_UNCONFIRMED, "the status")
    finally:
        rig.set_parameter("base", "publish_odometry", True)
    rig.wait(lambda: rig.status.state == Status.STOPPED, "the late confirmation")


@pytest.mark.parametrize("ours", [("go_to_pose", None), ("spin", {"angle_deg": 360})], ids=str)
def test_a_rivals_drive_takes_over_and_arrives(rig, ours):
    moved, away = rig.moved, rig.far_away()
    task = rig.send((ours[0], ours[1] or away), ("back_up", {"distance_m": 0.3}))
    rig.wait(lambda: rig.moved > moved, "the base to move")
    theirs = rig.begin(rig.navigate(away["x"], -0.5).get_result_async)
    result = ended(rig, task)
    assert (result.error_code, result.calls[1].state) == (TaskResult.PREEMPTED, Call.NOT_EXECUTED)
    reply = rig.stop()
    assert not reply.success and "the base is moving, and not by us" in reply.message
    refused = rig.do("spin", angle_deg=90)
    assert refused.state == Call.FAILED and "another client" in refused.detail
    assert rig.answer(theirs).status == GoalStatus.STATUS_SUCCEEDED
    assert abs(rig.pose.x - away["x"]) < 0.35


def test_a_rivals_spin_takes_over_from_a_drive(rig):
    from nav2_msgs.action import Spin

    task = rig.drive()
    theirs = rig.begin(rig.send_goal("spin", Spin, target_yaw=3.0).get_result_async)
    assert ended(rig, task).error_code == TaskResult.PREEMPTED
    assert not rig.is_running("follow_path")
    assert rig.answer(theirs).status == GoalStatus.STATUS_SUCCEEDED


@pytest.mark.parametrize("name", ["go_to_pose", "visit_places"])
def test_a_recovery_of_nav2_is_no_rival_even_beside_a_path_that_it_gave_up(rig, name):
    arguments = rig.far_away() if name == "go_to_pose" else {"places": ["kitchen", "home"]}
    patience = "controller_server", "progress_checker.movement_time_allowance"
    log = rig.folder / "controller_server.log"
    failures = log.read_text().count("Failed to make progress")
    task = rig.drive((name, arguments))
    rig.set_parameter(*patience, 3.0)
    rig.set_parameter("base", "blocked", True)
    try:
        rig.wait(lambda: log.read_text().count("Failed to make progress") > failures, "a failure")
        rig.metres_moved_from_now(poses=10)
        rig.wait(lambda: rig.is_running("follow_path"), "the next path")
        rig.nav2.signal("controller_server", signal.SIGSTOP)
        rig.wait(lambda: rig.is_running("spin") or task.done(), "the recovery")
        rig.metres_moved_from_now()
    finally:
        rig.nav2.signal("controller_server", signal.SIGCONT)
        rig.set_parameter(*patience, 10.0)
        rig.set_parameter("base", "blocked", False)
    assert rig.is_running("navigate_to_pose")
    rig.stop()
    assert "another client" not in ended(rig, task).calls[0].detail


def test_a_round_of_waypoints_does_not_take_the_base_back_from_a_rival(rig):
    task = rig.drive(("visit_places", {"places": ["kitchen", "home", "door"] * 2}))
    executor = rig.pilot.processes()[1]
    executor.suspend()  # so that the list with both goals is not the latest when it is read
    try:
        rig.navigate(rig.far_away()["x"], 0.5)
        rig.metres_moved_from_now(poses=5)
    finally:
        executor.resume()
    assert ended(rig, task).error_code == TaskResult.PREEMPTED
    rig.wait(lambda: not rig.is_running("navigate_to_pose"), "the navigator to be idle")
    rig.wait(lambda: rig.metres_moved_from_now() == 0, "the base to stand")


def test_the_base_stands_when_the_pilot_is_killed(rig):
    pilot, executor = rig.pilot.processes()[:2]
    leave_a_path_unread(rig, pilot.kill)
    executor.wait(60)
    assert rig.metres_moved_from_now() == 0 and not rig.is_running("follow_path")
    rig.pilot.close()
    rig.start_pilot()
    rig.wait(lambda: rig.stop().success, "the new pilot to confirm the stop")
    assert not rig.drive().done()


def test_a_capabilities_file_of_the_first_release_stops_truly_too(rig):
    rig.pilot.close()
    rig.start_pilot(ROOT / "test/released/format-1/nav2.yaml")
    stopping = leave_a_path_unread(rig, lambda: stop_without_waiting(rig))
    assert rig.answer(stopping).success
    assert rig.metres_moved_from_now() == 0 and not rig.is_running("follow_path")
    assert not rig.drive().done()
