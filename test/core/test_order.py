"""The order of stops and tasks across routes, and what an abort's data can name."""

import asyncio
import json
import time
import uuid
from collections import deque
from dataclasses import replace

import pytest

from robonix_pilot.core.calls import CallState
from robonix_pilot.core.context_json import with_context
from robonix_pilot.core.status import Level
from robonix_pilot.core.tasks import Delivery, ErrorCode, State, Task, Wait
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
        stop, *_ = b.pilot.health()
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
        result = await b.pilot.submit(with_context(Task("go"), context, b.pilot.limits))
        assert result.error is ErrorCode.INVALID_TASK and "context_json" in result.message


async def test_an_approval_outlasts_a_step_of_the_wall_clock(tmp_path, monkeypatch):
    async with bench(tmp_path, call("discard")) as b:
        result = b.submit()
        waiting = (await b.waits_for(Wait.APPROVAL)).waiting_call
        now = time.time
        monkeypatch.setattr(time, "time", lambda: now() + 3600)
        assert b.pilot.approve(waiting.call.call_id, allow=True)
        assert (await result).succeeded


class Clock:
    """Both of the clocks that order stops and tasks. It moves only when it is told to."""

    def __init__(self):
        self._now, self.set_wrong_by = 1000.0, 0.0

    def monotonic(self):
        return self._now

    def time(self):
        return self._now + 1.8e9 + self.set_wrong_by

    def stamp(self, error=0):
        """What a sender's clock says, which is a moment apart from all else that happens."""
        self.skip(0.001)
        stamp = self.time() + error
        self.skip(0.001)
        return stamp

    def skip(self, seconds):
        self._now += seconds


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    for module in ("stops", "send_times"):
        monkeypatch.setattr(f"robonix_pilot.core.intake.{module}.time", clock)
    return clock


def deliver(b, clock, stamp, text="go", *, session="default", channel="task", **context):
    """A task that arrives now, with the stamp of its sender's clock."""
    delivery = Delivery(stamp, clock.time())
    task = with_context(Task(text, uuid.uuid4().hex, session), json.dumps(context), LimitSettings())
    return b.pilot.submit(replace(task, delivery=delivery), channel=channel)


async def is_covered(b, clock, stamp, **fields):
    return (await deliver(b, clock, stamp, **fields)).error is ErrorCode.ABORTED


@pytest.mark.parametrize("delay", [0.2, 2.9, 45, 900])
@pytest.mark.parametrize("error", [0, -0.3, -30, -7200])
async def test_a_late_task_is_covered_and_new_ones_soon_run(tmp_path, clock, delay, error):
    async with bench(tmp_path) as b:
        for _ in range(2):  # the same mishap again must not pass for a wrong clock
            clock.skip(10_000)
            sent = clock.stamp(error)
            await b.pilot.abort()
            clock.skip(delay)
            assert await is_covered(b, clock, sent)
            assert await is_covered(b, clock, sent - 0.01)
        await b.pilot.abort()
        clock.skip(2)
        assert await is_covered(b, clock, clock.stamp(error)) == (error < -2)
        clock.skip(2)
        assert not await is_covered(b, clock, clock.stamp(error))


@pytest.mark.parametrize(("error", "delay"), [(0.3, 0.4), (5, 0.2), (5, 9), (7200, 20)])
async def test_a_clock_that_is_ahead_hides_no_late_task(tmp_path, clock, error, delay):
    async with bench(tmp_path) as b:
        assert not await is_covered(b, clock, clock.stamp(error))
        clock.skip(30)
        sent = clock.stamp(error)
        await b.pilot.abort()
        clock.skip(delay)
        assert await is_covered(b, clock, sent)
        assert not await is_covered(b, clock, clock.stamp()), (
            "a sender with the right time is not held up"
        )
        clock.skip(4)
        assert not await is_covered(b, clock, clock.stamp(error))


@pytest.mark.parametrize("stamp", [1.9e9, 1000.0, 0.0], ids=["ahead", "1970", "none"])
async def test_a_stamp_that_cannot_be_right_is_covered_for_some_seconds(tmp_path, clock, stamp):
    async with bench(tmp_path) as b:
        await b.pilot.abort()
        clock.skip(1)
        assert await is_covered(b, clock, stamp)
        clock.skip(3)
        assert not await is_covered(b, clock, stamp)


@pytest.mark.parametrize("error", [-90, 90])
async def test_a_sender_may_follow_its_own_stop_at_once_whatever_its_clock(tmp_path, clock, error):
    async with bench(tmp_path) as b:
        clock.skip(1000)
        before = clock.stamp(error)
        await deliver(b, clock, clock.stamp(error), "stop", channel="voice")
        assert not await is_covered(b, clock, clock.stamp(error))
        assert await is_covered(b, clock, before)


async def test_a_late_stop_does_not_hide_a_newer_one_from_the_task_behind_it(tmp_path, clock):
    async with bench(tmp_path) as b:
        sent = clock.stamp()
        clock.skip(1)
        await b.pilot.abort()
        await deliver(b, clock, sent, "stop")
        assert await is_covered(b, clock, sent + 0.001)


async def test_a_late_task_is_covered_only_by_a_stop_that_names_it(tmp_path, clock):
    async with bench(tmp_path) as b:
        sent = clock.stamp()
        await b.pilot.abort("a")
        assert [await is_covered(b, clock, sent, session=name) for name in "ab"] == [True, False]


async def test_the_pilots_own_clock_may_be_set_back_after_a_stop(tmp_path, clock):
    async with bench(tmp_path) as b:
        await b.pilot.abort()
        clock.set_wrong_by = -3600
        assert not await is_covered(b, clock, clock.stamp())


@pytest.mark.parametrize("key", ["resume_triggers", "clear_stop"])
async def test_a_late_request_lifts_no_restraint(tmp_path, clock, key):
    async with bench(tmp_path) as b:
        sent = clock.stamp()
        await b.pilot.abort()
        assert await is_covered(b, clock, sent, text="", **{key: True})
        assert (await deliver(b, clock, clock.stamp(), "", **{key: True})).succeeded
