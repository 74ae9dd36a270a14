"""Nav2 is paused, killed or not configured. Each gives a true status, and the next task works."""

import signal
import subprocess
import sys

import pytest

pytest.importorskip("robonix_pilot.msg")

from robonix_pilot.msg import Call, Status

pytestmark = pytest.mark.timeout(300)


def manage(rig, command):
    from nav2_msgs.srv import ManageLifecycleNodes as Manage

    number = getattr(Manage.Request, command)
    assert rig.call("lifecycle_manager_navigation/manage_nodes", Manage, command=number).success


def doctor_says(rig):
    from benchmarks.nav2.rig import CAPABILITIES

    command = [sys.executable, "-m", "robonix_pilot", "doctor", *rig.flags[:4]]
    command += [f"--capabilities-file={CAPABILITIES}"]
    return " ".join(subprocess.run(command, capture_output=True, text=True).stdout.split())


def assert_the_next_task_works(rig):
    rig.wait(lambda: rig.status.state != Status.STOP_UNCONFIRMED, "the stop to be confirmed")
    x = rig.pose.x + (0.8 if rig.pose.x < 1.5 else -0.8)
    assert rig.do("go_to_pose", x=x, y=0).state == Call.SUCCEEDED
    assert abs(rig.pose.x - x) < 0.35


def test_a_pause_fails_the_drive_and_the_inactive_node_is_named(rig):
    task = rig.drive()
    manage(rig, "PAUSE")
    assert rig.answer(task).result.calls[0].state == Call.FAILED
    assert rig.metres_moved_from_now() == 0
    assert "the node /bt_navigator is inactive" in rig.do("go_to_place", place="home").detail
    assert "the node /behavior_server is inactive" in rig.do("spin", angle_deg=90).detail
    assert "FAIL capability go_to_place the node /bt_navigator is inactive" in doctor_says(rig)
    manage(rig, "RESUME")
    assert_the_next_task_works(rig)


def test_an_unconfigured_navigator_is_named(rig):
    manage(rig, "RESET")
    assert "the node /bt_navigator is unconfigured" in rig.do("go_to_place", place="home").detail
    manage(rig, "STARTUP")
    assert_the_next_task_works(rig)


def test_a_stop_halts_the_controller_of_a_killed_navigator(rig):
    goal = rig.far_away()
    rig.drive()
    rig.nav2.signal("bt_navigator", signal.SIGKILL)
    assert not rig.stop().success
    assert rig.metres_moved_from_now() == 0 and abs(rig.pose.x - goal["x"]) > 0.8
    rig.nav2.restart_navigation()
    assert_the_next_task_works(rig)


def test_a_restart_in_mid_drive_is_no_success(rig):
    task = rig.drive()
    rig.nav2.restart_navigation()
    assert rig.answer(task).result.calls[0].state in (Call.UNKNOWN, Call.FAILED)
    assert_the_next_task_works(rig)
