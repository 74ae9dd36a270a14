"""Tasks for later: what stops them, what they inherit, and a disk that is full."""

import sqlite3
import time
from contextlib import ExitStack, closing
from datetime import datetime, timedelta

import pytest

from robonix_pilot.core import events
from robonix_pilot.core.calls import CallState
from robonix_pilot.core.chat import Usage
from robonix_pilot.core.queue import scheduled
from robonix_pilot.core.tasks import ErrorCode, Task, Wait
from robonix_pilot.journal.schema import FILE_NAME
from support.engine import bench, call
from support.queueing import becomes, direct, ended, states

FAR, SOON = call("schedule", task="far", in_s=900), call("schedule", task="soon", in_s=0)


def later_results(b):
    results = (body.result for body in b.bodies(events.Finished))
    return [result for result in results if result.task_id.startswith("later-")]


async def test_it_runs_and_can_be_listed_and_cancelled(tmp_path):
    async with bench(tmp_path, [FAR, SOON], "Set.", call("move")) as b:
        await b.submit()
        await b.reaches("move", CallState.SUCCEEDED)
    async with bench(tmp_path) as b:
        (far,) = b.pilot.scheduled.all()
        assert "'far' is set for" in (await b.submit("", call={"name": "job_status"})).final_text
        await b.submit("", call={"name": "cancel_job", "arguments": {"job_id": far.id}})
        assert b.pilot.scheduled.all() == []


@pytest.fixture
def set_clock(monkeypatch):
    real, offset = time.time, [0.0]
    monkeypatch.setattr(time, "time", lambda: real() + offset[0])
    monkeypatch.setattr(scheduled, "LONGEST_SLEEP_S", 0.01)
    return lambda ahead_s: offset.__setitem__(0, ahead_s)


async def test_what_was_missed_while_the_pilot_was_down_is_held(tmp_path, set_clock):
    async with bench(tmp_path, FAR) as b:
        await b.submit()
        (task_id,) = states(b)
    set_clock(1000)
    async with bench(tmp_path, call("move")) as b:
        entry = await becomes(b, task_id, "held")
        assert "its time passed" in entry.reason and b.robot.sent == []
        b.pilot.queue.resume(entry)
        assert (await ended(b, task_id)).succeeded


@pytest.mark.parametrize("ahead_s", [7200, -7200])
async def test_in_so_many_seconds_holds_when_the_clock_is_set(tmp_path, set_clock, ahead_s):
    async with bench(tmp_path, [call("schedule", task="soon", in_s=0.5), FAR]) as b:
        await b.submit()
        set_clock(ahead_s)
        assert (await b.until(lambda: later_results(b)))[0].succeeded
    async with bench(tmp_path) as b:
        (far,) = b.pilot.scheduled.all()
        assert 800 < far.due - time.time() <= 900 and list(states(b).values()) == ["scheduled"]


@pytest.mark.parametrize("how", ["stop", "pause", "deactivate"])
async def test_what_comes_due_while_it_may_not_start_is_held(tmp_path, set_clock, how):
    at = (datetime.now() + timedelta(seconds=1000)).isoformat()
    async with bench(tmp_path, call("schedule", task="go", at=at)) as b:
        await b.submit()
        (task_id,) = states(b)
        pilot = b.pilot
        acts = {"stop": pilot.abort, "pause": pilot.pause_triggers}
        acts.get(how, lambda: pilot.set_active(False))()
        set_clock(1001)
        await b.until(lambda: not pilot.scheduled.all())
        pilot.set_active(True)
        pilot.resume_triggers()
        assert states(b) == {task_id: "held"} and "its time came" in pilot.queue.entries()[0].reason
        pilot.queue.resume_all()
        assert (await ended(b, task_id)).succeeded


@pytest.mark.parametrize("running", [True, False])
@pytest.mark.parametrize("by", ["id", "start of id", "task id", "session", "own session", "setter"])
async def test_a_stop_that_names_it_cancels_it(tmp_path, by, running):
    async with bench(tmp_path, [FAR, call("move")], "Set.", FAR) as b:
        b.robot.slow |= {"move"} if running else set()
        setter = b.submit(session="ada", task_id="setter")
        await (b.reaches("move", CallState.RUNNING) if running else setter)
        (far,) = b.pilot.scheduled.all()
        b.model.replies.clear()
        b.model.replies.append(FAR)
        await b.submit(session="bob")
        names = {
            "id": far.id,
            "start of id": far.id[:6],
            "task id": f"later-{far.id}",
            "session": "ada",
        }
        stop = (
            b.pilot.abort(session_id="ada")
            if by == "own session"
            else b.pilot.abort(names.get(by, by))
        )
        assert ((await stop).confirmed, stop.result().message) == (True, "stopped")
        assert [task.session_id for task in b.pilot.scheduled.all()] == ["bob"]


@pytest.mark.parametrize("by", ["id", "setter"])
async def test_it_keeps_its_names_once_it_has_started(tmp_path, by):
    async with bench(tmp_path, SOON, "Set.", call("move")) as b:
        b.robot.slow.add("move")
        job_id = (await b.submit(task_id="setter")).calls[0].detail.split()[1].rstrip(":")
        await b.reaches("move", CallState.RUNNING)
        assert (await b.pilot.abort(job_id if by == "id" else by)).message == "stopped"
        assert b.robot.cancels == [["move"]]


async def test_it_never_answers_a_question(tmp_path):
    async with bench(tmp_path, [SOON, call("ask_user", question="Which?")]) as b:
        asking = b.submit()
        await b.waits_for(Wait.ANSWER)
        b.pilot.submit(Task("by a trigger", "t", automatic=True))
        await b.submit("hello", session="other")  # by now it is long due
        await b.submit("the red one")
        assert (await asking).calls[1].detail == "the red one"
        assert (await b.until(lambda: later_results(b)))[0].succeeded


async def test_tasks_that_set_further_tasks_share_one_budget(tmp_path):
    async with bench(tmp_path, *[[SOON, SOON], "Set."] * 20) as b:
        b.model.usage = Usage(prompt_tokens=100)
        await b.submit(budget={"tokens": 500})
        await b.until(lambda: later_results(b) and not states(b))
        assert len(b.model.requests) == 5
        assert later_results(b)[-1].error is ErrorCode.BUDGET_LIMIT


@pytest.mark.parametrize("automatic", [True, False])
async def test_it_gives_way_to_a_person_if_a_trigger_has_set_it(tmp_path, automatic):
    async with bench(tmp_path, SOON, "Set.", call("drive")) as b:
        b.robot.slow.add("drive")
        b.pilot.submit(Task("go", "t", "first", automatic=automatic))
        await b.reaches("drive", CallState.PENDING)
        direct(b, "move", id="person")
        await (ended(b, "person") if automatic else becomes(b, "person", "waiting"))
        assert b.robot.cancels == [["drive"]] * automatic


def blocked(folder):
    """As on a full disk, no write succeeds for as long as this is open."""
    other = sqlite3.connect(folder / FILE_NAME)
    other.execute("BEGIN IMMEDIATE")
    return closing(other)


@pytest.mark.parametrize("how", ["stop", "cancel"])
async def test_a_stop_that_was_never_written_holds_after_a_restart(tmp_path, how):
    with ExitStack() as disk:
        async with bench(tmp_path, FAR) as b:
            await b.submit()
            (far,) = b.pilot.scheduled.all()
            disk.enter_context(blocked(tmp_path))
            await b.pilot.abort("" if how == "stop" else far.id)
    async with bench(tmp_path, FAR) as b:
        b.pilot.resume_triggers()
        (entry,) = b.pilot.queue.entries()
        assert entry.state == "held" and "may be cancelled" in entry.reason
        await b.submit()
    async with bench(tmp_path) as b:
        assert list(states(b).values()) == ["held", "scheduled"]


async def test_nothing_is_reported_as_set_that_was_not_stored(tmp_path):
    async with bench(tmp_path, FAR) as b:
        with blocked(tmp_path):
            assert "it was not set" in (await b.submit()).message
        assert b.pilot.scheduled.all() == []
