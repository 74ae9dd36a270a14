"""A task's way from a topic, the action or gRPC to the simulated robot. The model is scripted."""

import json

import pytest

pytest.importorskip("robonix_pilot.msg")

from action_msgs.msg import GoalStatus

from robonix_pilot import msg
from robonix_pilot.model.scripted import Call, Fail, Say
from robonix_pilot.msg import Event, Status, TaskResult
from support.scripted import Gate


def test_an_instruction_on_a_topic_moves_the_robot(stack, probe):
    stack.play(
        Say(
            "On my way.", Call("navigate", {"room": "kitchen"}), Call("pick", {"object": "red cup"})
        ),
        "I have the cup.",
    )
    probe.publish("text", "fetch the red cup")
    task_id = probe.event(Event.ACCEPTED, text="fetch the red cup").task_id
    result = probe.result(task_id)

    assert (result.state, result.error_code) == (Status.COMPLETED, TaskResult.NONE)
    assert (result.session_id, result.final_text) == ("default", "I have the cup.")
    assert [(call.name, call.state) for call in result.calls] == [
        ("navigate", msg.Call.SUCCEEDED),
        ("pick", msg.Call.SUCCEEDED),
    ]
    world = stack.world.read()
    assert (world["robot_at"], world["holding"]) == ("kitchen", "red cup")

    events = [event for event in probe.events if event.task_id == task_id]
    assert [event.sequence for event in events] == list(range(len(events)))
    assert {event.kind for event in events} == set(range(Event.FINISHED + 1))
    assert [(event.kind, event.state) for event in events[:2] + events[-2:]] == [
        (Event.ACCEPTED, Status.ACTIVE),
        (Event.STATUS, Status.ACTIVE),
        (Event.STATUS, Status.COMPLETED),
        (Event.FINISHED, Status.COMPLETED),
    ]
    assert (
        probe.status(task_id=task_id, state=Status.COMPLETED).tasks[-1].reply == "I have the cup."
    )
    assert any("kitchen" in status.step for status in probe.statuses)
    assert probe.said == []


def test_the_view_shows_the_frame_that_the_model_got(stack, probe, session):
    probe.run("what do you see?", session_id=session)
    assert "data:image/jpeg" in json.dumps(stack.model.requests[0].body)
    view = probe.wait(lambda: probe.views)[0]
    assert (view.encoding, len(view.data)) == ("bgr8", view.width * view.height * 3)
    assert len(set(view.data)) > 10


def test_the_action_gives_feedback_and_a_result_each_time(stack, probe, session):
    for _ in range(2):  # on a topic, the second would be a repeat
        stack.play(Call("get_status"), "At the dock.")
        feedback = []
        goal = probe.goal("where are you?", feedback, session_id=session)
        # First, because rclpy's client drops the feedback that it reads after the result.
        assert probe.wait(feedback.copy)[0].task_id == bytes(goal.goal_id.uuid).hex()
        ended = probe.ask(goal.get_result_async)
        assert ended.status == GoalStatus.STATUS_SUCCEEDED
        assert ended.result.final_text == "At the dock."
        assert "dock" in ended.result.calls[0].detail


@pytest.mark.parametrize(
    ("text", "replies", "code"),
    [
        ("", [], TaskResult.INVALID_TASK),
        ("x" * 100_000, [], TaskResult.INVALID_TASK),
        ("hello", [Fail(404, "no such model")], TaskResult.MODEL_FAILED),
        ("take it", [Call("pick", {"object": "red cup"}), "Got it!"], TaskResult.CALL_FAILED),
    ],
    ids=["empty", "too long", "model error", "false claim"],
)
def test_a_goal_that_goes_wrong_is_aborted_with_the_cause(
    stack, probe, session, text, replies, code
):
    stack.play(*replies)
    ended = probe.ask(probe.goal(text, session_id=session).get_result_async)
    assert (ended.status, ended.result.error_code) == (GoalStatus.STATUS_ABORTED, code)
    assert ended.result.message


def test_a_task_over_grpc_shows_on_the_topics(stack, probe, session):
    stack.play(Call("get_battery"), "Nearly full.")
    result = stack.grpc("battery?", session_id=session, task_id=session)
    assert result.succeeded and result.final_text == "Nearly full."
    assert "percent" in probe.result(session).calls[0].detail


def test_text_is_published_while_the_model_writes(stack, probe, session):
    gate = Gate()
    stack.play(Say("Half 完\0", gate, " and the rest."))
    task_id = probe.send("talk", session_id=session)
    probe.event(Event.TEXT_CHUNK, task_id=task_id)
    probe.wait(lambda: probe.statuses and probe.statuses[-1].tasks[-1].reply.startswith("Half 完"))
    gate.open()
    assert probe.result(task_id).final_text.endswith("and the rest.")


def test_a_repeated_id_starts_nothing_and_spoils_no_numbering(stack, probe, session):
    gate = Gate()
    stack.play(Say("One", gate))
    task_id = probe.send("count", session_id=session)
    probe.event(Event.TEXT_CHUNK, task_id=task_id)
    since = len(stack.pilot.lines)
    probe.send("count", session_id=session, task_id=task_id)
    stack.pilot.wait_for_log("(?i)repeat|already", since)
    gate.open()
    assert probe.result(task_id).error_code == TaskResult.NONE
    numbers = [event.sequence for event in probe.events if event.task_id == task_id]
    assert numbers == list(range(len(numbers)))
    assert len(stack.model.requests) == 1


def test_a_question_while_driving_steers_and_leaves_the_drive_alone(stack, probe, session):
    leader = stack.drive(session_id=session)
    probe.status(task_id=leader, waiting_for=Status.WAIT_BACKGROUND)
    stack.play("A corridor.")
    steer = probe.send("what do you see?", session_id=session)
    assert probe.event(Event.ACCEPTED, task_id=steer).turn_id == leader
    probe.wait(lambda: any("corridor" in event.text for event in probe.events))
    assert ("navigate", "cancelled") not in stack.motions()
    probe.publish("abort", session)
    assert probe.result(steer).state == probe.result(leader).state == Status.STOPPED


@pytest.mark.parametrize("allow", [True, False])
def test_a_call_waits_for_its_approval(stack, probe, session, allow):
    stack.world.reset({"holding": "red cup"})
    stack.play(Call("place"))
    task_id = probe.send("put it down", session_id=session)
    call = probe.status(task_id=task_id, waiting_for=Status.WAIT_APPROVAL).waiting_call
    assert probe.event(Event.STATUS, state=Status.WAITING_INPUT).calls[0].call_id == call.call_id
    assert not probe.approve("another call", True).success
    assert stack.motions() == []

    assert probe.approve(call.call_id, allow, "not here").success
    expected = msg.Call.SUCCEEDED if allow else msg.Call.REJECTED
    assert probe.result(task_id).calls[0].state == expected
    assert stack.world.read()["holding"] == (None if allow else "red cup")


def test_a_spoken_task_is_answered_in_sentences_and_its_echo_is_dropped(stack, probe):
    stack.play("I am at **the dock**. My battery is nearly full.")
    probe.publish("voice", "how are you?")
    probe.result(probe.event(Event.ACCEPTED, text="how are you?").task_id)
    probe.wait(lambda: len(probe.said) == 2)
    assert [said.data for said in probe.said] == ["I am at the dock.", "My battery is nearly full."]

    for transcript in ("my battery is nearly full", " ", "and now?"):
        probe.publish("voice", transcript)
    probe.event(Event.ACCEPTED, text="and now?")
    assert [e.text for e in probe.events if e.kind == Event.ACCEPTED] == [
        "how are you?",
        "and now?",
    ]


def test_the_status_keeps_apart_two_sessions_tasks_of_one_id(probe, session):
    names = {f"{session}-a", f"{session}-b"}
    for name in names:
        probe.send("hello", task_id="1", session_id=name)
    probe.wait(lambda: any(names <= {t.session_id for t in s.tasks} for s in probe.statuses))
    for name in names:
        assert probe.event(Event.FINISHED, session_id=name).result.error_code == TaskResult.NONE
