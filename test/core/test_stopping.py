import asyncio
from contextlib import suppress

import pytest

from robonix_pilot.core import events
from robonix_pilot.core.calls import CallState
from robonix_pilot.core.context_json import with_context
from robonix_pilot.core.hooks import Hook
from robonix_pilot.core.ports import ExecutorError
from robonix_pilot.core.status import Level
from robonix_pilot.core.tasks import ErrorCode, State, Task, Wait
from support.engine import Robot, bench, call

IMPATIENT = {"stop_timeout_s": 0.01}


async def moving(b, **task):
    b.robot.slow.add("move")
    result = b.submit(**task)
    await b.reaches("move", CallState.RUNNING)
    return result


async def unconfirmed(b):
    b.robot.obeys = False
    result = await moving(b)
    report = await b.pilot.abort()
    assert not report.confirmed and "move" in report.message
    assert (await result).state is State.STOP_UNCONFIRMED


@pytest.mark.parametrize("target", ["", "default", "t1"])
async def test_abort_cancels_at_the_executor_and_leaves_the_session_usable(tmp_path, target):
    async with bench(tmp_path, [call("battery"), call("move"), call("pick")]) as b:
        result = await moving(b, task_id="t1")
        assert (await b.pilot.abort(target)).confirmed
        assert (result.result().state, result.result().error) == (State.STOPPED, ErrorCode.ABORTED)
        assert [outcome for _, outcome in b.outcomes()] == [
            "succeeded",
            "cancelled",
            "not_executed",
        ]
        assert (await b.submit()).succeeded


async def test_abort_leaves_other_sessions_and_unknown_ids_alone(tmp_path):
    async with bench(tmp_path, call("move")) as b:
        result = await moving(b)
        assert "nothing is running" in (await b.pilot.abort("other")).message
        await b.submit("", session="other", abort_turn=True)
        b.robot.finish("move")
        assert (await result).succeeded


@pytest.mark.parametrize(
    "context",
    ['{"abort_turn": false}', '{"abort_turn": "true"}', '{"x": true}', "", "{abort", "[]"],
)
async def test_only_abort_turn_true_aborts(tmp_path, context):
    async with bench(tmp_path, call("move")) as b:
        result = await moving(b)
        await b.pilot.submit(with_context(Task(task_id="x"), context, b.pilot.limits))
        assert b.robot.cancels == []
        await b.submit("", abort_turn=True, when_busy="nonsense")
        assert result.result().state is State.STOPPED


@pytest.mark.parametrize("context", [{"stop_all": True}, {"abort": "t1"}, {"abort": ""}])
async def test_a_task_of_another_session_can_name_what_to_abort(tmp_path, context):
    async with bench(tmp_path, call("move")) as b:
        result = await moving(b, task_id="t1")
        assert (await b.submit("", session="other", **context)).message == "stopped"
        assert result.result().state is State.STOPPED


async def test_abort_does_not_wait_for_a_model_that_ignores_it(tmp_path):
    release = asyncio.Event()

    async def stubborn():
        with suppress(asyncio.CancelledError):
            await release.wait()
        await release.wait()

    async with bench(tmp_path, ["…", stubborn, call("dash")]) as b:
        b.submit()
        await b.until(lambda: b.bodies(events.TextChunk))
        assert (await b.pilot.abort()).confirmed
        release.set()
        await b.submit()
        assert (b.robot.sent, b.model.open_streams) == ([], 0)


async def test_abort_during_a_hook_sends_nothing(tmp_path):
    entered = asyncio.Event()

    class Slow(Hook):
        async def before(self, call):
            entered.set()
            await asyncio.Event().wait()

    async with bench(tmp_path, call("move"), hooks=[Slow()]) as b:
        b.submit()
        await entered.wait()
        assert (await b.pilot.abort()).confirmed
        assert (b.robot.sent, b.outcomes()) == ([], [("move", "not_executed")])


async def test_abort_clears_the_queue_and_a_queued_task_can_be_aborted_alone(tmp_path):
    async with bench(tmp_path, call("move")) as b:
        running = await moving(b)
        first, second = (b.submit(task_id=name, when_busy="queue") for name in "ab")
        await b.pilot.abort("a")
        assert (first.result().state, second.done(), running.done()) == (
            State.STOPPED,
            False,
            False,
        )
        await b.pilot.abort()
        assert (second.result().state, len(b.model.requests)) == (State.STOPPED, 1)


async def test_an_unconfirmed_stop_blocks_motion_everywhere_until_the_call_ends(tmp_path):
    async with bench(tmp_path, call("move"), call("battery"), call("pick"), turn=IMPATIENT) as b:
        await unconfirmed(b)
        await b.submit(session="other")
        assert b.outcomes("other") == [("battery", "succeeded"), ("pick", "rejected")]
        assert b.pilot.status().state is State.STOP_UNCONFIRMED
        assert b.pilot.health()[0].level is Level.ERROR
        b.robot.finish("move")
        await b.until(lambda: not b.pilot.status().unconfirmed)
        b.model.replies.append(call("pick"))
        assert (await b.submit()).succeeded


async def test_an_unconfirmed_stop_survives_restarts_until_an_operator_clears_it(tmp_path):
    async with bench(tmp_path, call("move"), turn=IMPATIENT) as b:
        await unconfirmed(b)
    async with bench(tmp_path, call("pick")) as b:
        assert (await b.submit()).calls[0].state is CallState.REJECTED
        assert "cleared" in (await b.submit("", clear_stop=True)).message
    async with bench(tmp_path, call("pick")) as b:
        assert (await b.submit()).succeeded


async def test_a_lost_executor_makes_the_call_unknown_and_it_is_never_sent_again(tmp_path):
    async with bench(tmp_path, call("move"), call("move")) as b:
        b.robot.errors.append(ExecutorError("connection lost", maybe_sent=True))
        assert (await b.submit()).state is State.STOP_UNCONFIRMED
        assert (b.outcomes(), b.robot.sent) == ([("move", "unknown"), ("move", "rejected")], [])
        b.robot.confirms = True
        await b.until(lambda: b.pilot.status().state is State.STOPPED)


async def test_a_batch_that_was_certainly_not_sent_blocks_nothing(tmp_path):
    async with bench(tmp_path, call("move"), call("move")) as b:
        b.robot.errors.append(ExecutorError("refused"))
        assert (await b.submit()).succeeded
        assert b.outcomes() == [("move", "not_executed"), ("move", "succeeded")]


async def test_deactivating_stops_the_robot_and_refuses_tasks(tmp_path):
    async with bench(tmp_path, call("move")) as b:
        await moving(b)
        assert (await b.pilot.set_active(False)).confirmed
        assert (await b.submit()).error is ErrorCode.INACTIVE
        assert b.pilot.status().state is State.INACTIVE
        await b.pilot.set_active(True)
        assert (await b.submit()).succeeded


async def test_a_failing_observer_or_a_cancelled_future_harms_nothing(tmp_path):
    async with bench(tmp_path, call("move")) as b:
        b.pilot.subscribe(lambda _: 1 / 0)
        (await moving(b)).cancel()
        await b.waits_for(Wait.CALL)
        b.pilot.abort().cancel()
        (finished,) = await b.until(lambda: b.bodies(events.Finished))
        assert finished.result.state is State.STOPPED


@pytest.mark.parametrize("route", ["abort", "deactivate", "stop phrase"])
async def test_a_stop_gets_its_answer_when_the_pilot_closes_meanwhile(tmp_path, monkeypatch, route):
    asked, closed = asyncio.Event(), asyncio.Event()

    async def slow_to_tell(robot):
        asked.set()
        await closed.wait()
        return "the base moves for somebody else"

    monkeypatch.setattr(Robot, "other_motion", slow_to_tell)
    async with bench(tmp_path, call("move")) as b:
        await moving(b)
        stopping = {
            "abort": b.pilot.abort,
            "deactivate": lambda: b.pilot.set_active(False),
            "stop phrase": lambda: b.submit("stop"),
        }[route]()
        await asked.wait()
        await b.pilot.close()
        closed.set()
        await asyncio.wait([stopping], timeout=10)
        assert "the base moves for somebody else" in stopping.result().message


async def test_a_stop_of_one_task_does_not_claim_rest_without_evidence(tmp_path):
    async with bench(tmp_path, call("move")) as b:
        b.robot.slow.add("move")
        b.robot.motion = "nothing shows whether the base stands"
        b.submit(task_id="mine")
        await b.reaches("move", CallState.RUNNING)
        report = await b.pilot.abort("mine")
        assert not report.confirmed and b.robot.motion in report.message
