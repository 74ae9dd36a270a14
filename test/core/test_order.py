"""The order of stops and tasks across routes, and what an abort's data can name."""

import asyncio
import json
import time
from collections import deque

import pytest

from robonix_pilot.core.calls import CallState
from robonix_pilot.core.status import Level
from robonix_pilot.core.tasks import ErrorCode, State, Task, Wait
from robonix_pilot.settings.turn import LimitSettings
from support.engine import bench, call


class Route:
    """Holds what has reached the computer until the pilot polls it, one request a poll."""

    def __init__(self, pilot, *unread, channel=""):
        self.unread, self.results = deque(unread), []
        self._pilot, self._channel = pilot, channel
        pilot.add_route(self.poll)

    async def poll(self):
        await asyncio.sleep(0)
        if self.unread:
            self.results.append(self._pilot.submit(self.unread.popleft(), channel=self._channel))


def tasks(count, session="default"):
    return [Task("go", f"{session}{number}", session) for number in range(count)]


async def driving(b, name="move", **task):
    b.robot.slow.add(name)
    result = b.submit(**task)
    await b.until(lambda: b.robot.running)
    return result


async def test_a_stop_covers_what_lies_unread_on_another_route_and_no_later_task(tmp_path):
    async with bench(tmp_path, call("move")) as b:
        route = Route(b.pilot, *tasks(30))
        assert (await b.pilot.abort()).message == "stopped"
        assert [result.result().error for result in route.results] == [ErrorCode.ABORTED] * 30
        assert b.model.requests == []
        assert (await b.submit()).succeeded


async def test_a_stop_of_one_session_covers_only_that_session(tmp_path):
    async with bench(tmp_path) as b:
        route = Route(b.pilot, *tasks(1, "a"), *tasks(1, "b"))
        await b.pilot.abort("a")
        assert [(await result).succeeded for result in route.results] == [False, True]


async def test_a_task_behind_a_stop_on_the_same_channel_runs(tmp_path):
    async with bench(tmp_path) as b:
        route = Route(b.pilot, *tasks(1), channel="text")
        await b.pilot.submit(Task("stop"), channel="text")
        assert (await route.results[0]).succeeded


async def test_no_side_effect_is_sent_while_a_stop_lies_unread(tmp_path):
    async with bench(tmp_path, call("move")) as b:
        Route(b.pilot, *tasks(5, "other"), Task("stop"))
        assert ((await b.submit()).state, b.robot.sent) == (State.STOPPED, [])


async def test_a_stop_gets_past_a_flood_that_was_read_before_it(tmp_path):
    async with bench(tmp_path, call("move")) as b:
        flood = [b.submit(when_busy="queue") for _ in range(500)]
        await b.pilot.abort()
        assert {result.error for result in await asyncio.gather(*flood)} == {ErrorCode.ABORTED}
        assert b.robot.sent == []


async def test_a_flooded_topic_is_refused_but_for_its_stop_and_blocks_no_other(tmp_path):
    async with bench(tmp_path, call("move")) as b:
        driven = await driving(b)
        flood = [b.pilot.submit(Task("go", f"t{n}", "flood"), channel="task") for n in range(300)]
        other = b.pilot.submit(Task("go", "other", "other"), channel="text")
        stop = b.pilot.submit(Task("stop"), channel="task")
        assert "within a second" in (await flood[-1]).message
        assert not b.journal.knows("flood", "t299")
        assert (await stop).succeeded
        assert {(await one).error for one in (driven, other)} == {ErrorCode.ABORTED}


@pytest.mark.parametrize("data", ["stop", "Stop it!", "0123abcd", "0123"])
async def test_an_aborts_data_may_be_a_stop_phrase_or_the_start_of_an_id(tmp_path, data):
    async with bench(tmp_path, call("move")) as b:
        result = await driving(b, task_id="0123abcd4567")
        assert (await b.pilot.abort(data)).message == "stopped"
        assert result.result().state is State.STOPPED


@pytest.mark.parametrize("data", ["kitchen", "t", "task1"])
async def test_other_data_stops_nothing_and_an_operator_is_warned(tmp_path, caplog, data):
    async with bench(tmp_path, "Done.", call("move")) as b:
        await b.submit(task_id="task1")
        result = await driving(b, task_id="task10")
        await b.pilot.abort(data)
        assert not result.done() and "stopped nothing" in caplog.text
        stop, _ = b.pilot.health()
        assert stop.level is Level.WARN and data in stop.message


async def test_a_correction_replaces_the_drive_that_it_corrects(tmp_path):
    replies = call("drive", to="kitchen"), call("drive", to="office")
    async with bench(tmp_path, *replies) as b:
        result = await driving(b, "drive")
        await b.waits_for(Wait.BACKGROUND)
        b.submit("no, go to the office")
        await b.until(lambda: len(b.robot.batches) == 2)
        b.robot.finish("drive")
        assert (await result).succeeded
        assert [(r.call.arguments["to"], r.state) for r in result.result().calls] == [
            ("kitchen", CallState.CANCELLED),
            ("office", CallState.SUCCEEDED),
        ]


async def test_without_a_new_instruction_a_second_drive_is_refused(tmp_path):
    async with bench(
        tmp_path, [call("battery"), call("drive", to="kitchen")], call("drive", to="office")
    ) as b:
        await driving(b, "drive")
        await b.reaches("drive", CallState.REJECTED)
        assert b.robot.cancels == []


async def test_a_task_that_was_refused_as_busy_can_be_sent_again(tmp_path):
    async with bench(tmp_path, call("move")) as b:
        first = await driving(b)
        assert (await b.submit(task_id="again", when_busy="reject")).error is ErrorCode.BUSY
        b.robot.finish("move")
        await first
        assert (await b.submit(task_id="again")).succeeded
        assert (await b.submit(task_id="again")).error is ErrorCode.DUPLICATE


@pytest.mark.parametrize("value", [[{}] * 1_700_000, "x" * 7_000_000], ids=["values", "text"])
async def test_a_huge_context_is_refused_by_its_size(tmp_path, value):
    context = json.dumps({"x": value})
    assert len(context) < LimitSettings().context_chars
    async with bench(tmp_path) as b:
        result = await b.pilot.submit(Task("go", context_json=context))
        assert result.error is ErrorCode.INVALID_TASK and "context_json" in result.message


async def test_an_approval_outlasts_a_step_of_the_wall_clock(tmp_path, monkeypatch):
    async with bench(tmp_path, call("discard")) as b:
        result = b.submit()
        waiting = (await b.waits_for(Wait.APPROVAL)).waiting_call
        now = time.time
        monkeypatch.setattr(time, "time", lambda: now() + 3600)
        assert b.pilot.approve(waiting.call.call_id, allow=True)
        assert (await result).succeeded
