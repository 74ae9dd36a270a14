"""Every way to stop a robot that is really driving. The model is scripted."""

import pytest

pytest.importorskip("robonix_pilot.msg")

from action_msgs.msg import GoalStatus

from robonix_pilot.model.scripted import Call, Say
from robonix_pilot.msg import Event, Status, Task, TaskResult
from support.scripted import Gate

STOPPED_DRIVE = [("navigate", "started"), ("navigate", "cancelled")]


def stop_over_grpc(stack, session):
    with stack.client() as client:
        assert client.stop(session_id=session).confirmed


ROUTES = {
    "abort all": lambda stack, session, task: stack.probe.publish("abort", ""),
    "abort session": lambda stack, session, task: stack.probe.publish("abort", session),
    "abort task": lambda stack, session, task: stack.probe.publish("abort", task),
    "spoken": lambda stack, session, task: stack.probe.publish("voice", "Stop!"),
    "typed": lambda stack, session, task: stack.probe.publish("text", "停止"),
    "abort_turn": lambda stack, session, task: stack.probe.send(
        "", session_id=session, context_json='{"abort_turn": true}'
    ),
    "grpc": lambda stack, session, task: stop_over_grpc(stack, session),
}


@pytest.mark.parametrize("route", ROUTES)
def test_the_robot_stops_and_the_session_goes_on(stack, probe, session, route):
    task_id = stack.drive(session_id=session)
    logged = len(stack.pilot.lines)
    ROUTES[route](stack, session, task_id)
    stack.pilot.wait_for_log(r"(Abort of|Control task) .*: stopped", logged)
    result = probe.result(task_id)
    assert (result.state, result.error_code) == (Status.STOPPED, TaskResult.ABORTED)
    assert stack.motions() == STOPPED_DRIVE
    probe.status(task_id=task_id, state=Status.STOPPED)

    stack.play(Call("get_status"))
    assert probe.run("where are you?", session_id=session).error_code == TaskResult.NONE


def test_the_service_answers_once_the_robot_has_stopped(stack, probe, session):
    stack.drive(session_id=session)
    assert probe.stop().success
    assert stack.motions() == STOPPED_DRIVE


def test_cancelling_a_goal_stops_the_robot(stack, probe, session):
    goal = stack.drive(probe.goal, session_id=session)
    assert probe.ask(goal.cancel_goal_async).goals_canceling
    ended = probe.ask(goal.get_result_async)
    assert (ended.status, ended.result.state) == (GoalStatus.STATUS_CANCELED, Status.STOPPED)
    assert stack.motions() == STOPPED_DRIVE


def test_an_abort_does_not_wait_for_the_model(stack, probe, session):
    gate = Gate()
    stack.play(Say("Let me think", gate, Call("navigate", {"room": "office"})))
    task_id = probe.send("go", session_id=session)
    probe.event(Event.TEXT_CHUNK, task_id=task_id)
    disconnects = len(stack.model.disconnects)
    probe.publish("abort", session)
    assert probe.result(task_id).state == Status.STOPPED
    stack.model.wait_for_disconnects(disconnects + 1, timeout=60)
    assert stack.motions() == []


def test_an_abort_of_another_session_stops_nothing(stack, probe, session):
    stack.drive(session_id=session)
    since = len(stack.pilot.lines)
    probe.publish("abort", "somebody else")
    stack.pilot.wait_for_log("somebody else", since)
    assert ("navigate", "cancelled") not in stack.motions()


def test_a_stop_overtakes_a_flood_and_nothing_starts_after_it(stack, probe, session):
    leader = stack.drive(session_id=session)
    gate = Gate()
    stack.play(*[Say(gate, Call("navigate", {"room": "office"}))] * 200)
    flood = [f"{session}-{number}" for number in range(200)]
    for task_id in flood:
        probe.publish("task", Task(text="go", task_id=task_id, session_id=f"flood{task_id[-1]}"))
    probe.delivered("task")
    assert probe.stop().success
    gate.open()
    assert {probe.result(task_id).error_code for task_id in [leader, *flood]} <= {
        TaskResult.ABORTED,
        TaskResult.BUSY,
    }
    assert stack.motions() == STOPPED_DRIVE


def test_deactivating_stops_the_robot_and_refuses_tasks(stack, probe, session):
    stack.drive(session_id=session)
    try:
        assert probe.transition("deactivate")
        assert stack.motions() == STOPPED_DRIVE
        probe.status(state=Status.INACTIVE)
        assert probe.run("hello", session_id=session).error_code == TaskResult.INACTIVE
        assert not stack.grpc("hello", session_id=session).succeeded
        assert not probe.transition("deactivate")
        assert probe.transition("cleanup") and probe.transition("configure")
    finally:
        assert probe.transition("activate")
    assert probe.run("hello", session_id=session).error_code == TaskResult.NONE
