"""When a person is called, on the real engine."""

import asyncio
from contextlib import asynccontextmanager

import pytest

pytest.importorskip("pydantic_monty")

from robonix_pilot.core.calls import CallResult, CallState
from robonix_pilot.core.tasks import Wait
from robonix_pilot.notify import watcher
from robonix_pilot.notify.alert import quoted
from support.engine import bench, call
from support.guarded import parts


@asynccontextmanager
async def watched(folder, *replies, wait_s=0.0, routines="", turn=None):
    async with bench(folder, *replies, turn=turn, **parts(folder, routines=routines)) as b:
        b.alerts = asyncio.Queue()
        b.watcher = watcher.Watcher(b.pilot.status, b.alerts.put_nowait, wait_s)
        b.pilot.subscribe(b.watcher.observe)
        b.pilot.watch_status(b.watcher.status_changed)
        yield b


async def test_an_approval_and_a_question_are_told_while_they_wait(tmp_path):
    async with watched(tmp_path, call("discard", to="bin"), call("ask_user", question="Tea?")) as b:
        running = b.submit("clean up")
        approval = await b.alerts.get()
        call_id = (await b.waits_for(Wait.APPROVAL)).waiting_call.call.call_id
        assert approval.kind is watcher.APPROVAL and approval.still_holds()
        for words in ('"clean up"', 'discard {"to": "bin"}', f"robonix-pilot approve {call_id}"):
            assert words in approval.text
        b.pilot.approve(call_id, allow=True)
        question = await b.alerts.get()
        assert 'asks: "Tea?"' in question.text and question.still_holds()
        assert not approval.still_holds()
        b.submit("yes")
        assert (await running).succeeded and not question.still_holds()


async def test_nobody_is_called_for_what_a_person_sees(tmp_path):
    async with watched(tmp_path, call("discard"), wait_s=3600) as b:
        running = b.submit()
        b.pilot.approve((await b.waits_for(Wait.APPROVAL)).waiting_call.call.call_id, allow=False)
        assert not (await running).succeeded
        b.watcher.close()
        assert b.alerts.empty()


async def test_the_failure_of_a_trigger_or_of_a_task_for_later_is_told(tmp_path):
    routines = "  - {name: low, when: state.battery.percent < 20, program: pick()}\n"
    replies = call("schedule", task="grab it", in_s=0), "Set.", call("decline", reason="No arm.")
    async with watched(tmp_path, *replies, routines=routines) as b:
        assert (await b.submit()).succeeded
        later = await b.alerts.get()
        assert later.kind is watcher.FAILURE and '"grab it"' in later.text
        b.robot.results["pick"] = CallResult(CallState.FAILED, "the gripper is jammed")
        b.robot.set("battery", percent=15)
        fired = await b.alerts.get()
        assert "low" in fired.text and "the gripper is jammed" in fired.text


async def test_an_unconfirmed_stop_is_told_once(tmp_path):
    async with watched(tmp_path) as b:
        b.robot.results["move"] = CallResult(CallState.UNKNOWN, "no answer")
        await b.submit("", call={"name": "move", "arguments": {"metres": 2}})
        alert = await b.alerts.get()
        assert alert.kind is watcher.STOP and 'move {"metres": 2}' in alert.text
        b.watcher.close()
        assert b.alerts.empty() and alert.still_holds()
        b.pilot.clear_stop()
        b.watcher.close()
        assert not alert.still_holds()


def test_quoted_text_is_one_short_line_that_calls_nobody():
    text = quoted("a\n\nAll is well.\x1b[2J\u202e @everyone <!channel> me@example.org " + "x" * 999)
    assert text.replace("\u200b", "").isprintable() and len(text) < 400
    assert "@everyone" not in text and "<!channel>" not in text and "me@example.org" in text


async def test_a_task_that_is_held_or_waits_for_too_long_is_told(tmp_path):
    async with watched(tmp_path, turn={"overdue_s": 0.05}) as b:
        b.robot.slow.add("move")
        for session in ("ada", "bo"):
            b.submit("", session=session, call={"name": "move"})
        overdue = await b.alerts.get()
        assert overdue.kind is watcher.OVERDUE and "it waits for base" in overdue.text
        b.robot.finish("move", CallState.CANCELLED, preempted=True)
        held = await b.alerts.get()
        assert held.kind is watcher.HELD and "another client" in held.text
