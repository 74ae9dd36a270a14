"""The `vla` driver in a real pilot. The policies are scripted."""

import signal

import numpy as np
import pytest

pytest.importorskip("robonix_pilot.msg")
pytest.importorskip("msgpack")

from robonix_pilot.core.calls import CallState
from robonix_pilot.core.tasks import ErrorCode, Verdict
from support.executor import until
from support.policy_arm import ramp
from support.process import Process


def after(chunks, then, first=ramp):
    """A policy that changes after so many chunks."""
    left = iter(range(chunks))
    return lambda observation: (then if next(left, None) is None else first)(observation)


def cause_of(result, state=CallState.FAILED):
    (record,) = result.calls
    assert record.state is state, record
    return record.detail


def twist(speed, grip=0.5):
    return lambda _: np.array([[speed, 0.25, grip]] * 5)


def test_a_stop_holds_the_arm_where_it_is(cell):
    result = cell.moving("fold", arguments={"thing": "the shirt"})
    assert cell.client.stop().confirmed and cell.is_left_alone()
    assert "the arm is held" in cause_of(result.result(), CallState.CANCELLED)
    assert cell.arm.commands[0] == [0.02, 1.0]
    assert cell.arm.commands[-3:] == [cell.arm.position.tolist()] * 3
    first = cell.server.observations[0]
    assert (first["prompt"], first["state"].tolist()) == ("the shirt", [0, 1])
    expected = np.zeros((224, 224, 3), np.uint8)
    expected[56:168, :, 0] = 255  # red, and not stretched
    assert first["image"].dtype == np.uint8 and np.array_equal(first["image"], expected)


def test_a_frozen_server_does_not_hold_up_a_stop(cell):
    cell.server.policy = after(1, lambda _: cell.server.thaw.wait() and None)
    result = cell.moving("fold")
    until(lambda: len(cell.server.observations) == 2)
    assert cell.client.stop().confirmed and cause_of(result.result(), CallState.CANCELLED)


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (lambda seen: ramp(seen) + np.array([0.9, 0]), "move shoulder at the speed"),
        (lambda seen: ramp(seen) * [1, 2.5], "take elbow to 2.5, outside its limits of 0 to 2.4"),
        (lambda seen: ramp(seen) * [1, np.nan], "number 2 of action 1 in the chunk is NaN"),
        (lambda _: "Traceback:\nKeyError: 'wrist'", "reported an error: KeyError: 'wrist'"),
        (lambda _: bytes(1_000_001), "sent over 1,000,000 bytes"),
        (lambda _: None, "has closed the connection"),
    ],
)
def test_a_bad_chunk_halts_the_arm_and_fails_the_call(cell, bad, cause):
    cell.server.policy = after(1, bad, first=lambda seen: ramp(seen, length=3))
    assert cause in cause_of(cell.client.call("fold")) and cell.is_left_alone()
    assert all(0 <= shoulder < 0.07 and elbow == 1 for shoulder, elbow in cell.arm.commands)


def test_a_late_server_fails_the_call(cell):
    cell.server.policy = after(1, lambda _: cell.server.thaw.wait() and None, lambda _: [0.0, 1])
    assert "is late: no chunk came in 1.5 s" in cause_of(cell.client.call("hasty"))


def test_nothing_moves_without_a_server_or_on_a_bad_first_action(cell):
    assert "cannot be reached" in cause_of(cell.client.call("lost"))
    cell.server.policy = lambda _: [1.0, 1.0]
    assert "not started: an action would move shoulder" in cause_of(cell.client.call("fold"))
    assert cell.arm.commands == []


def test_reaching_max_s_is_a_failure(cell):
    assert "not done within 0.5 s" in cause_of(cell.client.call("brief"))


def test_an_arm_that_does_not_follow_is_not_left_pulling(cell):
    cell.arm.is_stuck = True
    cell.server.policy = lambda seen: ramp(seen, step=0.06, length=25)
    assert "shoulder does not follow" in cause_of(cell.client.call("hasty"))
    assert max(cell.arm.commands)[0] >= 0.24 and cell.arm.position[0] == 0


def test_a_camera_that_repeats_an_old_picture_is_stale(cell):
    cell.server.policy = lambda seen: ramp(seen, step=0, length=100)
    result = cell.moving("fold")
    cell.arm.frozen_stamp = cell.arm.node.get_clock().now().to_msg()
    assert "camera/image_raw is stale" in cause_of(result.result())


def test_each_kind_of_observation_a_gripper_and_the_limits_of_the_urdf(cell):
    cell.server.policy = lambda _: np.array([[1, 0, 0.1], [1, 0, 1.02]] * 9, np.float32)
    result = cell.client.call("grasp", thing="cup", force=3)
    assert "take shoulder to 0.21, outside its limits of -1 to 0.2" in cause_of(result)
    assert np.allclose(cell.arm.commands[:2], [[0.03, 1, 0.04], [0.06, 1, 0]])
    assert cell.arm.commands[-1][2] == 0  # it keeps its grip
    first = cell.server.observations[0]
    assert (first["prompt"], first["reset"]) == ("grasp the cup", False)
    assert [first[key].tolist() for key in ("state", "tool", "raw")] == [
        *([0, 2, 3, 7], [0, 0, 0, 0, 0, 0, 1], [1, 0])
    ]
    assert first["images"]["image"].shape == (3, 12, 16)
    assert cell.server.headers[-1]["Authorization"] == "Api-Key secret"


def test_a_trajectory_has_one_point_a_step_ahead(cell):
    pytest.importorskip("trajectory_msgs")
    until(lambda: any(one.name == "follow" for one in cell.client.capabilities()))
    cell.moving("follow")
    assert cell.client.stop().confirmed and cell.is_left_alone()
    first = cell.arm.messages[0]
    assert (first.joint_names, first.header.stamp.sec) == (["shoulder", "elbow"], 0)
    assert [(list(p.positions), p.time_from_start.nanosec) for p in first.points] == [
        ([0.02, 1.0], 50_000_000)
    ]


def test_a_gripper_gets_a_goal_when_its_target_changes_and_may_reject_it(cell):
    pytest.importorskip("control_msgs")
    until(lambda: any(one.name == "pinch" for one in cell.client.capabilities()))
    cell.server.policy = lambda _: [[0, 1, grip] for grip in [0, 0.2, 0.9, 1, *[0] * 500]]
    assert "grip rejected a goal" in cause_of(cell.client.call("pinch"))
    assert cell.arm.grips == [(0.04, 5), (0, 5), (0.04, 5)]


@pytest.mark.parametrize(
    ("policy", "cause"),
    [
        (twist(-0.4), "outside its limits of -0.2 to 2"),
        (after(1, twist(0.6), twist(0.1)), "move x at the speed 0.6, over its limit of 0.5"),
        (after(1, twist(0.1, grip=1.1), twist(0.1)), "take finger to 1.1"),
    ],
)
def test_a_twist_is_kept_in_its_box_and_ends_with_zero(cell, policy, cause):
    cell.server.policy = policy
    assert cause in cause_of(cell.client.call("push")) and cell.is_left_alone()
    assert cell.arm.commands[0][1] == 0.25 and cell.arm.commands[-1] == [0, 0]
    assert set(cell.arm.grips) == {0.5} and cell.arm.messages[-1].header.frame_id == "base"


def test_a_twist_does_not_last_while_the_server_thinks(cell):
    cell.server.policy = after(1, lambda _: cell.server.thaw.wait() and None, twist(0.1))
    result = cell.moving("push")
    until(lambda: cell.arm.commands[-1] == [0, 0])
    assert not result.done() and cell.arm.commands.count([0.1, 0.25]) == 5


def test_until_ends_it_and_a_fault_is_tried_again(cell):
    cell.server.policy = after(1, ramp, first=lambda _: np.zeros((5, 7)))
    result = cell.client.call("lift")
    assert [one.state for one in result.calls] == [CallState.FAILED, CallState.SUCCEEDED]
    assert "shape (5, 7), and the command needs (N, 2)" in result.calls[0].detail
    assert result.succeeded and cell.is_left_alone() and cell.arm.position[0] > 0.1


def test_a_guard_cancels_it(cell):
    assert "< 0.1` is false" in cause_of(cell.client.call("wipe"), CallState.CANCELLED)
    assert cell.is_left_alone()


def test_it_is_a_step_of_a_goal(cell):
    if not cell.has_goals:
        pytest.skip("it needs the extra `goals`")
    assert cell.client.run(goal="(up)").verdict is Verdict.ACHIEVED and cell.arm.commands


def test_an_urgent_task_waits_for_it_and_after_a_reload_pauses_it(cell):
    def states():
        return {one.task_id: one.state for one in cell.client.queue()}

    cell.server.policy = lambda seen: ramp(seen, step=0.02 * (seen["prompt"] == "box"))
    cell.moving("fold", task_id="first")
    cell.start("lift", task_id="urgent", session_id="other", priority=1)
    until(lambda: states() == {"first": "running", "urgent": "waiting"})
    assert {one["prompt"] for one in cell.server.observations} == {"towel"}

    path = cell.folder / "capabilities.yaml"
    before = path.read_text()
    changed = before.replace("    vla: &fold", "    repeatable: true\n    vla: &fold")
    path.write_text(changed.replace("rate_hz: 20", "rate_hz: 25"))
    assert "fold" in cell.client.reload()
    count = len(cell.arm.commands)
    until(lambda: len(cell.arm.commands) > count + 4)  # the call goes on as it began
    assert cell.client.stop().confirmed

    cell.arm.commands.clear()
    paused = cell.moving("fold")
    assert cell.client.run(call="lift", session_id="other", priority=1).succeeded
    until(lambda: cell.server.observations[-1]["prompt"] == "towel")
    assert cell.client.stop().confirmed and len(paused.result().calls) == 2
    path.write_text(before)
    cell.client.reload()


def test_the_doctor_names_what_is_missing_and_asks_for_no_chunk(cell):
    doctor = Process("doctor", *cell.flags)
    assert (doctor.wait(), doctor.close()) == (1, 1), doctor.log
    lines = {name: line for line in doctor.lines for name in line.replace(":", " ").split()[:3]}
    assert "vla, ready" in lines["fold"] and "cannot be reached" in lines["lost"]
    assert "POLICY_KEY has no API key" in lines["grasp"]
    assert cell.server.observations == cell.arm.commands == []


def test_without_joint_states_it_halts_and_the_stop_is_not_confirmed(cell):
    cell.server.policy = twist(0.01)
    result = cell.moving("push")
    cell.arm.silent.add("joints")
    cause = cause_of(result.result(), CallState.UNKNOWN)
    assert "joint_states is stale" in cause and cell.arm.speed == 0
    assert result.result().error is ErrorCode.STOP_UNCONFIRMED
    cell.arm.silent.clear()


def test_the_death_of_the_executor_and_then_of_the_pilot_stops_the_arm(cell):
    cell.server.policy = twist(0.01)
    for victim in (cell.pilot.executor, lambda: cell.pilot.popen):
        cell.client.clear_stop()
        cell.arm.commands.clear()
        result = cell.moving("push")
        victim().send_signal(signal.SIGKILL)
        until(lambda: cell.arm.commands[-3:] == [[0, 0]] * 3 and cell.arm.speed == 0)
        if not result.exception():
            cell.pilot.wait_for_log("The embedded executor is back")
            until(lambda: cell.client.stop().confirmed)
    cell.pilot.wait()
    assert cell.is_left_alone() and "Not every call was seen to end" not in cell.pilot.log
