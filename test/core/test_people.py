import asyncio
import time

import pytest

from robonix_pilot.core import events
from robonix_pilot.core.calls import CallResult, CallState
from robonix_pilot.core.context_json import with_context
from robonix_pilot.core.messages import Origin
from robonix_pilot.core.policy.rules import Limit, Policy, Rule
from robonix_pilot.core.tasks import ErrorCode, State, Task, Wait
from robonix_pilot.settings.turn import LimitSettings
from support.engine import bench, call


async def approval(b):
    return (await b.waits_for(Wait.APPROVAL)).waiting_call.call.call_id


async def moving(b):
    b.robot.slow.add("move")
    result = b.submit("go", task_id="lead")
    await b.reaches("move", CallState.RUNNING)
    return result


async def test_an_approval_runs_exactly_that_call_and_not_the_ones_after_it(tmp_path):
    async with bench(tmp_path, [call("move"), call("discard", to="bin"), call("pick")]) as b:
        result = b.submit()
        call_id = await approval(b)
        assert b.pilot.status().state is State.WAITING_INPUT
        assert not b.pilot.approve("another", allow=True)
        assert b.pilot.approve(call_id, allow=True)
        assert not b.pilot.approve(call_id, allow=True)
        await result
        assert b.robot.sent == [["move"], ["discard"]]
        assert b.robot.batches[1].calls[0].arguments == {"to": "bin"}
        assert b.outcomes()[2] == ("pick", "not_executed")


async def test_context_json_approves_from_any_session_and_gets_the_turns_result(tmp_path):
    async with bench(tmp_path, call("discard"), "Gone.") as b:
        b.submit()
        call_id = await approval(b)
        assert (await b.submit("", approve=True)).error is ErrorCode.INVALID_TASK
        assert (await b.submit("", session="cli", approve=call_id)).final_text == "Gone."
        assert b.robot.sent == [["discard"]]


@pytest.mark.parametrize("how", ["operator", "message", "queued message", "expiry"])
async def test_anything_but_an_explicit_approval_refuses(tmp_path, how):
    turn = {"input_timeout_s": 0.01} if how == "expiry" else {}
    async with bench(tmp_path, call("discard"), turn=turn) as b:
        result = b.submit()
        if how == "operator":
            b.pilot.approve(await approval(b), allow=False, reason="it is mine")
        elif how != "expiry":
            await approval(b)
            b.submit("yes, approved", when_busy="queue" if "queued" in how else "steer")
        await result
        assert (b.robot.sent, b.outcomes()) == ([], [("discard", "rejected")])


async def test_an_approved_call_still_waits_for_its_part(tmp_path):
    async with bench(tmp_path, call("discard"), call("pick")) as b:
        result = b.submit()
        call_id = await approval(b)
        b.robot.slow.add("pick")
        b.submit(session="other")
        await b.reaches("pick", CallState.RUNNING)
        b.pilot.approve(call_id, allow=True)
        await b.until(lambda: b.pilot.status().queue[0].state == "waiting")
        b.robot.finish("pick")
        assert (await result).succeeded and b.robot.sent == [["pick"], ["discard"]]


@pytest.mark.parametrize(("limit", "outcome"), [(5, "succeeded"), (1, "rejected")])
async def test_a_waiting_call_survives_a_restart_and_meets_the_new_policy(tmp_path, limit, outcome):
    async with bench(tmp_path, [call("move"), call("discard", metres=2), call("pick")]) as b:
        b.submit(task_id="t")
        call_id = await approval(b)
    policy = Policy([Rule("*/discard", limits={"metres": Limit(max=limit)})])
    async with bench(tmp_path, policy=policy) as b:
        assert (await approval(b), b.robot.sent) == (call_id, [])
        b.pilot.approve(call_id, allow=True)
        (finished,) = await b.until(lambda: b.bodies(events.Finished))
        assert (finished.result.task_id, len(finished.result.calls)) == ("t", 3)
        assert [o for _, o in b.outcomes()] == ["succeeded", outcome, "not_executed"]


async def test_a_wait_that_expires_after_a_restart_does_not_resume_the_task(tmp_path, monkeypatch):
    async with bench(tmp_path, call("discard")) as b:
        b.submit()
        await approval(b)
    tomorrow = time.time() + 86_400
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    async with bench(tmp_path, call("move")) as b:
        (finished,) = await b.until(lambda: b.bodies(events.Finished))
        assert (finished.result.error, b.model.requests) == (ErrorCode.INTERRUPTED, [])
        assert b.outcomes() == [("discard", "rejected")]


async def test_the_next_message_answers_a_question_even_after_a_restart(tmp_path):
    async with bench(tmp_path, [call("ask_user", question="Which cup?"), call("pick")]) as b:
        b.submit()
        assert (await b.waits_for(Wait.ANSWER)).message == "Which cup?"
    async with bench(tmp_path, "Right.") as b:
        assert (await b.submit("the red one")).final_text == "Right."
        assert b.model.requests[0].messages[-2].content == "succeeded: the red one"
        assert len(b.bodies(events.Finished)) == 2


async def test_a_steer_lets_the_running_action_go_on_and_skips_the_rest(tmp_path):
    async with bench(tmp_path, [call("move"), call("pick")], "A cup.", "Arrived.") as b:
        lead = await moving(b)
        steering = b.submit("what do you see?")
        await b.waits_for(Wait.BACKGROUND)
        assert b.model.requests[1].messages[-1].text == "what do you see?"
        assert (b.outcomes(), b.robot.cancels) == (
            [("move", "pending"), ("pick", "not_executed")],
            [],
        )
        b.robot.finish("move")
        assert (await steering).final_text == (await lead).final_text == "Arrived."
        assert len(b.told(Origin.OUTCOME)) == 1


async def test_a_steer_drops_the_reply_in_progress(tmp_path):
    async with bench(tmp_path, [call("move"), "…", asyncio.Event()]) as b:
        b.submit("the kitchen")
        await b.until(lambda: b.bodies(events.TextChunk))
        await b.submit("the bedroom instead")
        assert [m.text for m in b.model.requests[1].messages] == [
            "the kitchen",
            "the bedroom instead",
        ]
        assert (b.robot.sent, b.model.open_streams) == ([], 0)


async def test_queue_replace_and_reject(tmp_path):
    async with bench(tmp_path, call("move"), turn={"when_busy": "reject"}) as b:
        lead = await moving(b)
        assert (await b.submit()).error is ErrorCode.BUSY
        queued = b.submit("later", when_busy="queue")
        assert (await b.submit("now", when_busy="replace")).succeeded
        assert lead.result().error is queued.result().error is ErrorCode.REPLACED


async def test_queued_turns_never_interleave(tmp_path):
    async with bench(tmp_path, call("move"), "1", "2", "3", turn={"when_busy": "queue"}) as b:
        await moving(b)
        queued = [b.submit("second"), b.submit("third")]
        b.robot.finish("move")
        assert [result.final_text for result in await asyncio.gather(*queued)] == ["2", "3"]


async def test_a_strict_steer_must_name_the_running_turn(tmp_path):
    async with bench(tmp_path, call("move")) as b:
        await moving(b)
        wrong = await b.submit(expected_turn_id="old", strict_expected_turn=True)
        assert wrong.error is ErrorCode.WRONG_TURN
        b.submit(expected_turn_id="old")
        assert b.bodies(events.Accepted)[-1].admission is events.Admission.JOINED


@pytest.mark.parametrize("task_id", ["same", ""])
async def test_a_repeating_publisher_starts_nothing_twice_and_undoes_no_abort(tmp_path, task_id):
    async with bench(tmp_path, call("move"), turn={"repeat_window_s": 60}) as b:
        b.robot.slow.add("move")
        b.submit(task_id=task_id)
        await b.reaches("move", CallState.RUNNING)
        assert (await b.submit(task_id=task_id)).error is ErrorCode.DUPLICATE
        await b.pilot.abort()
        assert (await b.submit(task_id=task_id)).error is ErrorCode.DUPLICATE
        assert len(b.model.requests) == len(b.bodies(events.Finished)) == 1


async def test_a_task_id_stays_spent_after_a_restart(tmp_path):
    for error in (ErrorCode.NONE, ErrorCode.DUPLICATE):
        async with bench(tmp_path) as b:
            assert (await b.submit(task_id="once")).error is error


@pytest.mark.parametrize(
    ("task", "cause"),
    [
        ({"text": "x" * 8001}, "the limit is 8000"),
        ({"text": " "}, "neither text nor audio"),
        ({"audio": b"x" * 4_000_001}, "audio"),
        ({"session": "s" * 129}, "session_id"),
        ({"when_busy": ["later"]}, "when_busy must be one of"),
        ({"padding": "x" * 8_000_000}, "context_json is over"),
        ({"a": [[[[[[1]]]]]]}, "nested more than 4"),
        ({"attachments": [{"dataUrl": "http://127.0.0.1/x"}]}, "base64 dataUrl"),
    ],
)
async def test_a_bad_task_is_refused_with_its_cause(tmp_path, task, cause):
    async with bench(tmp_path, limits=LimitSettings(json_depth=4)) as b:
        result = await b.submit(**task)
        assert (result.error, b.model.requests) == (ErrorCode.INVALID_TASK, [])
        assert cause in result.message


@pytest.mark.parametrize("mode", ["queue", "steer", "sessions"])
async def test_a_flood_is_refused_at_once(tmp_path, mode):
    replies = [call("move"), *[asyncio.Event()] * 3 * (mode == "sessions")]
    async with bench(tmp_path, *replies, limits=LimitSettings(queued_tasks=3, sessions=4)) as b:
        await moving(b)
        flood = [
            b.submit(session=f"s{n}", when_busy="reject")
            if mode == "sessions"
            else b.submit(when_busy=mode)
            for n in range(50)
        ]
        await b.until(lambda: len(b.bodies(events.Accepted) + b.bodies(events.Finished)) > 50)
        refusals = [result.result().error for result in flood if result.done()]
        assert set(refusals) == {ErrorCode.BUSY}
        assert len(refusals) == 47 or mode == "steer"  # the turn reads some steers meanwhile
        assert (await b.pilot.abort()).confirmed
        assert all(result.done() for result in flood)


async def test_a_steer_makes_no_failure_good(tmp_path):
    async with bench(tmp_path, call("pick"), ["…", asyncio.Event()], "I see a table.") as b:
        b.robot.results["pick"] = CallResult(CallState.FAILED, "jammed")
        result = b.submit()
        await b.until(lambda: b.bodies(events.TextChunk))
        b.submit("what do you see?")
        assert (await result).error is ErrorCode.CALL_FAILED


async def test_a_refusal_after_a_restart_ends_the_task(tmp_path):
    async with bench(tmp_path, call("discard")) as b:
        b.submit()
        call_id = await approval(b)
    async with bench(tmp_path, call("move")) as b:
        assert (await b.submit("", refuse=call_id)).error is ErrorCode.INTERRUPTED
        assert b.model.requests == []


async def test_a_repeating_publisher_does_not_start_a_restarted_pilot(tmp_path):
    turn = {"repeat_window_s": 60}
    async with bench(tmp_path, turn=turn) as b:
        for text in ("once", "again and again", "again and again"):
            await b.submit(text, task_id="")
    for _ in range(2):
        async with bench(tmp_path, turn=turn) as b:
            assert (await b.submit("again and again", task_id="")).error is ErrorCode.DUPLICATE
            assert (await b.submit("once", task_id="")).succeeded


async def test_a_stored_approval_waits_for_an_inactive_pilot_to_be_activated(tmp_path):
    async with bench(tmp_path, call("discard")) as b:
        b.submit()
        call_id = await approval(b)
    async with bench(tmp_path, active=False) as b:
        assert not b.pilot.approve(call_id, allow=True)
        await b.pilot.set_active(True)
        assert (await b.submit("", approve=call_id)).succeeded
        assert b.robot.sent == [["discard"]]


@pytest.mark.parametrize(
    ("context", "runs"),
    [
        ('{"expect": "state.x', False),
        ('{"budgett": {}}', False),
        ("{user", True),
        ('{"u": 1}', True),
    ],
)
async def test_a_check_is_never_dropped_for_a_slip_in_context_json(tmp_path, context, runs):
    async with bench(tmp_path, call("move")) as b:
        await b.pilot.submit(with_context(Task("go"), context, b.pilot.limits))
        assert bool(b.robot.sent) is runs
