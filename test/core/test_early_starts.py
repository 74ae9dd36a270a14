import asyncio

import pytest

from robonix_pilot.core import events
from robonix_pilot.core.calls import CallState
from robonix_pilot.core.chat import Fault, ModelError
from robonix_pilot.core.ports import ExecutorError
from robonix_pilot.core.tasks import State
from support.engine import bench, call

BROKEN = ModelError("the stream broke", Fault.TRANSIENT)


def heard(b, text):
    return b.until(lambda: any(chunk.text == text for chunk in b.bodies(events.TextChunk)))


async def test_reads_start_while_the_model_writes_and_run_once(tmp_path):
    more = asyncio.Event()
    async with bench(tmp_path, [call("battery"), call("pose"), more, call("move")]) as b:
        result = b.submit()
        await b.reaches("pose", CallState.SUCCEEDED)
        more.set()
        assert [record.started_early for record in (await result).calls] == [True, True, False]
        assert b.robot.sent == [["battery"], ["pose"], ["move"]]


@pytest.mark.parametrize(
    ("names", "turn"),
    [
        (["move", "battery"], {}),
        (["scan", "battery"], {}),
        (["discard"], {}),
        (["ask_user", "battery"], {}),
        (["move", "dash"], {}),
        (["battery", "dash"], {"early_starts": False}),
    ],
)
async def test_what_must_not_start_early(tmp_path, names, turn):
    calls = [call(n, question="?") if n == "ask_user" else call(n) for n in names]
    async with bench(tmp_path, [*calls, "…", asyncio.Event()], turn=turn) as b:
        result = b.submit()
        await heard(b, "…")
        await b.pilot.abort()
        assert b.robot.sent == []
        assert {record.state for record in (await result).calls} == {CallState.NOT_EXECUTED}


async def test_start_early_waits_for_the_success_of_all_before_it(tmp_path):
    async with bench(tmp_path, [call("battery"), call("dash"), "…", asyncio.Event()]) as b:
        b.robot.slow.add("battery")
        b.submit()
        await b.reaches("battery", CallState.RUNNING)
        assert b.robot.sent == [["battery"]]
        b.robot.finish("battery")
        assert (await b.reaches("dash", CallState.SUCCEEDED)).started_early


@pytest.mark.parametrize("ending", [BROKEN, ModelError("cut", Fault.TRUNCATED), call("nonsense")])
async def test_start_early_is_cancelled_by_a_bad_reply_and_stays_in_the_history(tmp_path, ending):
    more = asyncio.Event()
    async with bench(tmp_path, [call("dash"), more, ending]) as b:
        b.robot.slow.add("dash")
        result = b.submit()
        await b.reaches("dash", CallState.RUNNING)
        more.set()
        await result
        assert (b.robot.sent, b.robot.cancels) == ([["dash"]], [["dash"]])
        assert b.outcomes()[0] == ("dash", "cancelled")
        assert b.model.requests[1].messages[2].outcome is CallState.CANCELLED


async def test_a_retry_shares_nothing_with_the_attempt_before(tmp_path):
    more = asyncio.Event()
    async with bench(
        tmp_path, [call("battery", id="a"), more, BROKEN], call("battery", id="a")
    ) as b:
        result = b.submit()
        await b.reaches("battery", CallState.SUCCEEDED)
        more.set()
        first, second = (await result).calls
        assert b.model.requests[0].messages == b.model.requests[1].messages
        assert first.call.call_id != second.call.call_id
        assert b.robot.sent == [["battery"], ["battery"]]


async def test_an_abort_keeps_early_results_and_marks_the_rest(tmp_path):
    reply = [call("battery"), call("pose"), call("move"), asyncio.Event()]
    async with bench(tmp_path, reply) as b:
        b.robot.slow |= {"battery", "pose"}
        result = b.submit()
        await b.reaches("pose", CallState.RUNNING)
        stopping = b.pilot.abort()
        b.robot.finish("battery")
        assert (await stopping).confirmed
        assert (await result).state is State.STOPPED
        assert b.outcomes() == [
            ("battery", "succeeded"),
            ("pose", "unknown"),
            ("move", "not_executed"),
        ]


@pytest.mark.parametrize(
    ("name", "error"), [("battery", RuntimeError("bug")), ("dash", ExecutorError("away"))]
)
async def test_an_early_start_that_misfires_falls_back(tmp_path, name, error):
    more = asyncio.Event()
    async with bench(tmp_path, [call(name), more]) as b:
        b.robot.errors.append(error)
        result = b.submit()
        await b.reaches(name, CallState.PLANNED)
        more.set()
        (record,) = (await result).calls
        assert (record.state, record.started_early) == (CallState.SUCCEEDED, False)
        assert b.robot.sent == [[name]]


async def test_an_early_call_that_became_a_job_ends_when_its_stream_is_lost(tmp_path):
    lost = asyncio.Event()

    async def execute(batch):
        await lost.wait()
        raise ExecutorError("lost", maybe_sent=True)
        yield

    async with bench(tmp_path, [call("battery"), asyncio.Event()]) as b:
        b.robot.execute = execute
        b.submit()
        await b.reaches("battery", CallState.RUNNING)
        result = b.submit("and then?")
        await b.reaches("battery", CallState.PENDING)
        lost.set()
        assert (await result).calls[0].state is CallState.UNKNOWN
