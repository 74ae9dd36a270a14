import pytest

pytest.importorskip("robonix_pilot.msg")

from rclpy.serialization import deserialize_message, serialize_message

from robonix_pilot import msg
from robonix_pilot.core import events
from robonix_pilot.core.calls import CallState
from robonix_pilot.core.tasks import ErrorCode, Source, State, TaskResult, Wait
from robonix_pilot.ros.node import convert
from robonix_pilot.ros.node.events import EventRelay
from robonix_pilot.settings.schema import LimitSettings
from support.engine import bench, call


def event(body, task_id="a"):
    return events.Event(task_id, "session", task_id, 1.5, body)


@pytest.mark.parametrize(
    ("enum", "message", "prefix"),
    [
        (State, msg.Status, ""),
        (Wait, msg.Status, "WAIT_"),
        (ErrorCode, msg.TaskResult, ""),
        (CallState, msg.Call, ""),
        (Source, msg.Task, "SOURCE_"),
    ],
)
def test_each_member_has_a_constant_of_its_own(enum, message, prefix):
    assert len({getattr(message, prefix + member.name) for member in enum}) == len(enum)


def test_tasks_are_numbered_apart_and_a_late_listener_sees_how_late_it_is():
    sent, heard = [], False
    relay = EventRelay(sent.append, lambda: heard)
    relay(event(events.TurnStarted("go")))
    heard = True
    relay(event(events.Sentence("This has no message.")))
    relay(event(events.TextChunk(1, "hi"), "b"))
    relay(event(events.Finished(TaskResult("a", "session", State.STOPPED, ErrorCode.ABORTED))))
    assert [(each.task_id, each.sequence, each.kind) for each in sent] == [
        ("b", 0, msg.Event.TEXT_CHUNK),
        ("a", 1, msg.Event.STATUS),
        ("a", 2, msg.Event.FINISHED),
    ]
    assert sent[-1].result.error_code == msg.TaskResult.ABORTED


async def test_any_text_of_a_user_a_scripted_model_or_a_robot_survives_the_wire(tmp_path):
    odd, clean, sent = "a\0b\ud83d厨房", "ab?厨房", []
    async with bench(tmp_path, call(odd), call("pick", to=odd), call("pick"), odd) as b:
        b.pilot.subscribe(EventRelay(sent.append))
        b.robot.slow.add("pick")
        ended = b.submit(odd, session=odd, task_id=odd)
        await b.reaches("pick", CallState.RUNNING)
        b.robot.finish("pick", text=odd)
        await ended
    read = [deserialize_message(serialize_message(each), msg.Event) for each in sent]
    result = read[-1].result
    assert read[0].text == result.task_id == result.session_id == result.final_text == clean
    assert result.calls[-1].detail == clean
    assert [each.text for each in read if each.kind == msg.Event.TEXT_CHUNK] == [clean]


def test_a_task_with_no_session_and_an_unknown_source_is_still_a_task():
    task = convert.to_task(msg.Task(text="go", source=77, audio_data=b"\x01\x02"), LimitSettings())
    assert (task.session_id, task.source, task.audio) == ("default", Source.API, b"\x01\x02")
