"""Latched commands, a stopped clock and a server that echoes its key. The model is scripted."""

import pytest

pytest.importorskip("robonix_pilot.msg")

from rcl_interfaces.msg import Log
from std_msgs.msg import String

from robonix_pilot.model.scripted import Call, Fail, Say
from robonix_pilot.msg import Task, TaskResult
from support.probe import LATCHED
from support.scripted import Gate
from support.stack import FAR_ROOM, Stack


@pytest.fixture(scope="module")
def paused(tmp_path_factory):
    """A pilot on simulated time, with no /clock."""
    folder = tmp_path_factory.mktemp("paused")
    (folder / "policy.yaml").write_text('rules: [{match: "*/navigate", timeout_s: 1}]')
    flags = ("--vlm-first-token-timeout-s=2", "--turn-model-retries=0")
    flags += ("--policy-file", folder / "policy.yaml")
    with Stack(folder, *flags, ros_args=("-p", "use_sim_time:=true"), speed=0.05) as stack:
        yield stack


def test_deadlines_pass_while_ros_time_stands_still(paused):
    paused.play(Call("navigate", {"room": FAR_ROOM}), Say(Gate()))
    result = paused.probe.run("go")
    assert "timed out" in result.calls[0].detail and not paused.world.read()["moving"]
    assert result.error_code == TaskResult.MODEL_FAILED


def test_a_latched_command_is_not_replayed_after_a_restart(paused):
    probe = paused.probe
    paused.pilot.close()
    paused.model.requests.clear()
    text = probe.node.create_publisher(String, "pilot/text", LATCHED)
    task = probe.node.create_publisher(Task, "pilot/task", LATCHED)
    text.publish(String(data="open the gripper"))
    task.publish(Task(text="open the gripper"))
    paused.start_pilot()

    def asked_for(words):
        return any(words in str(request.messages) for request in paused.model.requests)

    # A publisher's messages keep their order, so a replay would have come before these.
    probe.wait(lambda: text.publish(String(data="new text")) or asked_for("new text"))
    probe.wait(lambda: task.publish(Task(text="new task")) or asked_for("new task"))
    assert not asked_for("open the gripper")


def test_a_key_that_the_server_echoes_reaches_no_topic_log_or_file(stack, probe, session):
    rosout = probe.hear(Log, "/rosout", LATCHED)
    stack.play(Fail(400, f"Cannot parse {stack.api_key}"))
    result = probe.run("hello", session_id=session)
    assert "Cannot parse" in result.message
    probe.wait(lambda: "Cannot parse" in str(probe.diagnostics), "the diagnosis")
    probe.wait(lambda: any(result.task_id in line.msg for line in rosout), "the log")
    heard = (probe.events, probe.statuses, probe.diagnostics, probe.said, rosout, stack.pilot.log)
    assert stack.api_key not in str(heard)
    files = [path for path in stack.state_dir.rglob("*") if path.is_file()]
    assert files and not any(stack.api_key.encode() in path.read_bytes() for path in files)
