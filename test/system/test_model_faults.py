"""A misbehaving model server, seen from the robot's side."""

import pytest

pytest.importorskip("rclpy")

from robonix_pilot.model.scripted import Call, Fail, Raw, Say
from support.model import DONE, delta, event, fragment
from support.scripted import Cut, RecordingServer
from support.stack import Stack

DRIVE = Call("navigate", {"room": "kitchen"})


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with RecordingServer(lambda _: "The spare answers.") as spare:
        flags = ("--vlm-fallback-upstream", spare.url, "--turn-retry-delay-s", 0)
        with Stack(tmp_path_factory.mktemp("faults"), *flags) as stack:
            yield stack
            assert stack.model.refusals == spare.refusals == []


@pytest.fixture
def stack(running):
    running.reset()
    return running


def test_no_bad_reply_moves_the_robot_or_counts_as_done(stack):
    whole = fragment("navigate", '{"room": "kitchen"}', id="a")
    broken = Raw(whole, event({"error": {"code": 502}}), DONE)
    stack.play(Say(DRIVE, Cut()), Say(DRIVE, finish="length"), broken, Say(reasoning="Hm."))
    result = stack.probe.run("go to the kitchen", session_id="cut")
    assert (result.error_code, stack.motions()) == (result.GOAL_NOT_MET, [])
    assert len(stack.model.requests) == 4


def test_a_permanent_fault_is_not_retried(stack):
    stack.play(Fail(500, "image input is not supported"))
    assert stack.probe.run("hello", session_id="permanent").final_text == "The spare answers."
    assert len(stack.model.requests) == 1


def test_a_wait_for_retry_after_shows_and_can_be_aborted(stack):
    stack.play(Fail(429, "Slow down.", headers={"Retry-After": "55"}))
    task_id = stack.probe.send("hello again", session_id="busy")
    stack.probe.wait(lambda: any("again in 55 s" in e.text for e in stack.probe.events))
    assert stack.probe.stop().success
    assert stack.probe.result(task_id).final_text == "" and len(stack.model.requests) == 1


def test_calls_without_ids_and_a_late_signature_survive_to_round_two(stack):
    signature = {"google": {"thought_signature": "c2ln"}}
    calls = [fragment(name, "{}", id="") for name in ("get_status", "find_objects")]
    late = delta(tool_calls=[{"extra_content": signature}])
    stack.play(Raw(delta(reasoning_content="Hm."), *calls, late, delta("stop"), DONE))
    assert stack.probe.run("look around", session_id="gemini").final_text == "Done."
    [sent] = [m for m in stack.model.requests[1].messages if m["role"] == "assistant"]
    assert sent["reasoning_content"] == "Hm."
    assert sent["tool_calls"][1]["extra_content"] == signature
