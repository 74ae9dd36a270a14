"""Who gets a part of the robot, and what an operator can change about that."""

import pytest

from robonix_pilot.core import events
from robonix_pilot.core.calls import CallState
from robonix_pilot.core.hooks import RefusedError
from robonix_pilot.core.status import Level
from robonix_pilot.core.tasks import ErrorCode, State, Wait
from robonix_pilot.settings.turn import LimitSettings
from support.engine import bench, call
from support.queueing import becomes, direct, finish, is_sent, made, settle, states


async def picking(b, name="pick", **options):
    b.robot.slow.add(name)
    result = direct(b, name, id="first", **options)
    await is_sent(b, 1)
    return result


@pytest.mark.parametrize("limit", [64, 2])
@pytest.mark.parametrize("sessions", ["aaaaaa", "abcdef", "aabbab"])
async def test_tasks_get_a_part_by_priority_and_then_by_arrival(tmp_path, sessions, limit):
    async with bench(tmp_path, limits=LimitSettings(sessions=limit)) as b:
        await picking(b, "dash", session="a")
        results = [
            direct(b, "move", to=f"{n}", id=f"{n}", priority=priority, session=sessions[n])
            for n, priority in enumerate([0, 1, 5, -1, 0, 3])
        ]
        await b.until(lambda: list(states(b).values()).count("waiting") == 6)
        assert list(states(b)) == ["first", *"251043"]
        b.robot.finish("dash")
        assert all([(await result).succeeded for result in results])
        assert made(b) == ["dash", *(f"move {n}" for n in "251043")]


async def test_a_task_keeps_its_part_between_its_calls(tmp_path):
    async with bench(tmp_path, call("move", to="a"), call("scan"), call("move", to="b")) as b:
        b.robot.slow.add("scan")
        b.submit()
        await is_sent(b, 2)
        second = direct(b, "move", to="other", id="second", session="other")
        entry = await becomes(b, "second", "waiting")
        assert entry.whole_reason == 'it waits for base, which is in use by "do it"'
        assert (await direct(b, "pick", session="third")).succeeded  # another part is free
        b.robot.finish("scan")
        assert (await second).succeeded
        assert made(b) == ["move a", "scan", "pick", "move b", "move other"]


async def test_a_task_can_ask_to_be_refused_rather_than_to_wait(tmp_path):
    async with bench(tmp_path) as b:
        await picking(b)
        result = await b.submit("", session="other", when_busy="reject", call={"name": "pick"})
        assert "it waits for arm" in result.message and made(b) == ["pick"]


async def test_two_tasks_that_each_have_what_the_other_needs_both_finish(tmp_path):
    async with bench(tmp_path, call("move", to="a"), call("pick", to="b")) as b:
        b.robot.slow |= {"move", "pick"}
        first = b.submit("first", session="a")
        await is_sent(b, 1)
        second = b.submit("second", session="b", task_id="second")
        await is_sent(b, 2)
        b.model.replies += [call("pick", to="a"), call("move", to="b"), "Done."]
        b.model.replies.append(call("move", to="b"))
        b.robot.slow.clear()
        b.robot.finish("move")
        await b.until(lambda: "waiting" in states(b).values())
        b.robot.finish("pick")
        assert (await first).succeeded and (await second).succeeded
        assert made(b) == ["move a", "pick b", "pick a", "move b"]
        assert "each needed a part" in b.model.requests[-2].messages[-1].text


async def test_nothing_gets_the_robot_while_a_stop_is_unconfirmed(tmp_path):
    async with bench(tmp_path, turn={"stop_timeout_s": 0.01}) as b:
        b.robot.obeys = False
        patrol = await picking(b, "drive")
        behind = direct(b, "move", to="behind", id="behind")
        urgent = direct(b, "move", to="urgent", id="urgent", session="other", priority=1)
        assert (await patrol).state is State.STOP_UNCONFIRMED
        await settle(b)
        assert states(b) == {"urgent": "waiting", "behind": "waiting"} and made(b) == ["drive"]
        b.pilot.clear_stop()
        assert (await urgent).succeeded and (await behind).succeeded
        assert made(b) == ["drive", "move urgent", "move behind"]


async def test_when_another_client_takes_the_robot_the_rest_is_held(tmp_path):
    async with bench(tmp_path) as b:
        first = await picking(b, "drive")
        other = direct(b, "move", id="other", session="other")
        entry = await becomes(b, "other", "waiting")
        b.robot.finish("drive", CallState.CANCELLED, preempted=True)
        assert (await first).error is ErrorCode.PREEMPTED
        await becomes(b, "other", "held")
        b.pilot.queue.resume(entry)
        assert (await other).succeeded


async def test_a_stop_of_everything_ends_what_runs_waits_or_is_paused(tmp_path):
    async with bench(tmp_path, call("schedule", task="later", in_s=900)) as b:
        await b.submit()
        results = [await picking(b, "drive"), direct(b, "move"), direct(b, "move", session="b")]
        b.robot.slow.add("dash")
        results.append(direct(b, "dash", priority=1))
        await becomes(b, "first", "paused")
        report = await b.pilot.abort()
        assert {(await result).error for result in results} == {ErrorCode.ABORTED}
        assert "ended: 1" in report.message and "tasks for later are held" in report.message
        assert list(states(b).values()) == ["held"] and "move" not in made(b)
        b.pilot.resume_triggers()
        assert list(states(b).values()) == ["scheduled"]


async def test_an_operator_pauses_a_drive_and_the_session_is_free_meanwhile(tmp_path):
    async with bench(tmp_path, call("move")) as b:
        result = await picking(b, "drive")
        entry = b.pilot.queue.find("firs")
        assert await b.pilot.queue.pause(entry) == "drive is paused"
        assert b.robot.running == {} and b.pilot.status().front.waiting_for is Wait.PAUSED
        assert (await b.submit("another task")).succeeded
        assert states(b) == {"first": "paused"}
        b.pilot.queue.resume(entry)
        await finish(b, "drive", 3)
        assert (await result).succeeded and made(b) == ["drive", "move", "drive"]


async def test_an_operator_pauses_and_reorders_what_waits(tmp_path):
    async with bench(tmp_path) as b:
        await picking(b, "dash")
        queue, sessions = b.pilot.queue, ["default", "x", "x", "y", "default"]
        results = [direct(b, "move", to=f"{n}", id=f"{n}", session=sessions[n]) for n in range(5)]
        await b.until(lambda: len(states(b)) == 6)
        await queue.pause(queue.find("0"))
        queue.move_before(queue.find("2"), queue.find("1"))
        queue.set_priority(queue.find("4"), 2)
        await b.until(lambda: list(states(b).values()).count("waiting") == 4)
        assert list(states(b)) == ["first", *"40213"]
        b.robot.finish("dash")
        await results[3]
        assert made(b) == ["dash", *(f"move {n}" for n in "4213")]
        queue.resume_all()
        assert (await results[0]).succeeded


async def test_a_stop_overtakes_the_resuming_of_a_long_queue(tmp_path):
    async with bench(tmp_path) as b:
        await picking(b, "move")
        for _ in range(99):
            direct(b, "move")
        await b.until(lambda: len(states(b)) == 100)
    async with bench(tmp_path) as b:
        b.pilot.queue.resume_all()
        await b.pilot.abort()
        await settle(b)
        assert set(states(b).values()) == {"held"} and not made(b)
        b.pilot.queue.resume_all()
        await b.until(lambda: not states(b))


async def test_an_id_must_name_one_task(tmp_path):
    async with bench(tmp_path) as b:
        await picking(b)
        direct(b, "pick", id="first", session="other")
        await b.until(lambda: len(b.pilot.queue.entries()) == 2)
        for id_, cause in [("first", "2 tasks match"), ("fir", "no task"), ("", "no task")]:
            with pytest.raises(RefusedError, match=cause):
                b.pilot.queue.find(id_)
        with pytest.raises(RefusedError, match="is not held"):
            b.pilot.queue.resume(b.pilot.queue.find("first", "other"))


async def test_a_long_wait_is_reported_and_is_no_part_of_the_time_limit(tmp_path):
    async with bench(tmp_path, turn={"overdue_s": 0.6, "task_timeout_s": 0.5}) as b:
        await picking(b, "drive")
        await b.pilot.queue.pause(b.pilot.queue.find("first"))
        b.robot.obeys = False
        blocker = direct(b, "drive", id="blocker", session="other", priority=1)
        await is_sent(b, 2)
        b.pilot.queue.resume_all()
        await b.until(lambda: b.bodies(events.Overdue))
        (row,) = [row for row in b.pilot.health() if row.name == "queue"]
        assert row.level is Level.WARN and "too long: 1" in row.message
        assert b.pilot.queue.find("first").listed().overdue
        b.robot.obeys = True
        b.robot.finish("drive", CallState.CANCELLED)
        assert (await blocker).error is ErrorCode.TIME_LIMIT
        await is_sent(b, 3)


@pytest.mark.parametrize("priority", ["high", 1.5, True, 10**7])
async def test_a_bad_priority_is_refused(tmp_path, priority):
    async with bench(tmp_path) as b:
        result = await direct(b, "move", priority=priority)
        assert (result.error, made(b)) == (ErrorCode.INVALID_TASK, [])
        assert "priority must be" in result.message
