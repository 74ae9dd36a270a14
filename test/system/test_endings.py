"""Signals and crashes while the robot drives. The model is scripted."""

import signal

import pytest

pytest.importorskip("robonix_pilot.msg")

from action_msgs.msg import GoalStatus

from robonix_pilot.model.scripted import Call
from robonix_pilot.msg import Status, TaskResult
from support.stack import Stack

STOPPED_DRIVE = [("navigate", "started"), ("navigate", "cancelled")]


@pytest.fixture(scope="module")
def own_stack(tmp_path_factory):
    with Stack(tmp_path_factory.mktemp("endings"), speed=0.05) as stack:
        yield stack


@pytest.fixture
def stack(own_stack):
    if own_stack.pilot.popen.poll() is not None:
        own_stack.start_pilot()
    own_stack.reset()
    yield own_stack
    print(own_stack.pilot.log)
    assert "Traceback" not in own_stack.pilot.log, own_stack.pilot.log


def test_a_dead_executor_is_restarted_and_the_robot_stopped(stack, probe, session):
    task_id = stack.drive(session_id=session)
    stack.pilot.executor().kill()
    assert probe.result(task_id).error_code != TaskResult.NONE
    stack.pilot.wait_for_log("executor is back")
    stack.wait_for_world(moving=False)
    assert stack.motions() == STOPPED_DRIVE
    assert probe.clear_stop().success

    stack.play(Call("get_status"))
    assert probe.run("where are you?", session_id=session).error_code == TaskResult.NONE


def test_a_killed_pilot_leaves_nothing_driving_and_comes_back_at_once(stack, probe, session):
    task_id = stack.drive(session_id=session)
    killed = stack.pilot
    killed.signal_group(signal.SIGKILL)
    killed.popen.wait()
    stack.start_pilot()
    assert killed.wait() == -signal.SIGKILL  # which waits for its executor too
    assert stack.motions() == STOPPED_DRIVE

    def held():
        return [task for task in probe.statuses[-1].tasks if task.task_id == task_id]

    assert probe.wait(held)[0].state == Status.QUEUED
    assert probe.clear_stop().success
    assert probe.run("carry on", session_id=session).error_code == TaskResult.NONE
    assert "go to the bedroom" in str(stack.model.requests[-1].messages)
    with stack.client() as client:
        assert [(one.task_id, one.state) for one in client.queue()] == [(task_id, "held")]
        client.manage_queue(cancel=task_id)


@pytest.mark.parametrize("signals", [[signal.SIGTERM], [signal.SIGINT] * 3], ids=["term", "ctrl-c"])
def test_a_signal_stops_the_robot_first(stack, probe, session, signals):
    goal = stack.drive(probe.goal, session_id=session, task_id=session)
    ended = probe.begin(goal.get_result_async)
    probe.lifecycle_state()  # a round trip, so that the request for the result is in
    for number in signals:
        stack.pilot.signal_group(number)
        stack.pilot.wait_for_log("stopping the robot")
    assert stack.pilot.wait() == 0
    assert stack.motions() == STOPPED_DRIVE
    assert probe.result(session).state == Status.STOPPED
    probe.wait(lambda: probe.statuses[-1].tasks[-1].state == Status.STOPPED, "the final status")
    probe.wait(ended.done, "the goal's result")
    assert ended.result().status == GoalStatus.STATUS_ABORTED
    assert ended.result().result.error_code == TaskResult.INTERRUPTED
    assert not (stack.state_dir / "address").exists()
