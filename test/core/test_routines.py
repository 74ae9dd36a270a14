import asyncio
import sqlite3
from contextlib import closing
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

pytest.importorskip("pydantic_monty")

from robonix_pilot.core import events
from robonix_pilot.core.calls import CallState
from robonix_pilot.core.intake import triggers
from robonix_pilot.core.ports import ExecutorError
from robonix_pilot.core.tasks import ErrorCode
from robonix_pilot.journal.schema import FILE_NAME
from robonix_pilot.settings.errors import ConfigError
from support.engine import bench, call
from support.guarded import parts

PATROL = "  - {name: patrol, every_s: 0.1, program: 'go_to_pose(x=1, y=1)'}\n"
GO_HOME = "  - {name: go_home, when: state.battery.percent < 20, program: pick()}\n"
VISIT = """
  - name: visit
    arguments: {room: {type: string}, times: {type: integer, default: 2}}
    program: |
      for _ in range(times):
          move(to=room)
  - {name: tidy, arguments: {room: {type: string}}, task: "tidy the {room}"}
"""


@pytest.fixture(autouse=True)
def quick_polls(monkeypatch):
    monkeypatch.setattr(triggers, "POLL_S", 0.01)


def finished(b):
    return [body.result for body in b.bodies(events.Finished)]


async def readings(b, count):
    """Wait until the battery has been read so many more times."""
    wanted = b.robot.sent.count(["battery"]) + count
    while b.robot.sent.count(["battery"]) < wanted:  # noqa: ASYNC110
        await asyncio.sleep(0.01)


async def skipped(b, cause):
    b.pilot.triggers.last.clear()
    while cause not in b.pilot.triggers.last.get("patrol", ""):  # noqa: ASYNC110
        await asyncio.sleep(0.01)


async def test_a_program_runs_by_name_with_no_model(tmp_path):
    async with bench(tmp_path, planner=None, **parts(tmp_path, routines=VISIT)) as b:
        assert (await b.submit("", routine="visit", arguments={"room": "hall"})).succeeded
        assert b.robot.moves == [("move", {"to": "hall"})] * 2
        assert "visit, tidy" in (await b.submit("", routine="vist")).message


async def test_the_model_has_routines_as_tools_and_gets_their_tasks(tmp_path):
    async with bench(
        tmp_path, call("visit", room="a", times=1), **parts(tmp_path, routines=VISIT)
    ) as b:
        assert (await b.submit("", routine="tidy", arguments={"room": "hall"})).succeeded
        assert "tidy the hall" in b.model.requests[0].messages[0].text
        assert b.robot.moves == [("move", {"to": "a"})]


async def test_a_stop_pauses_the_triggers_across_a_restart(tmp_path):
    async with bench(tmp_path, **parts(tmp_path, routines=PATROL)) as b:
        await b.until(lambda: len(finished(b)) >= 2)
        await b.pilot.abort()
        assert b.pilot.status().triggers_paused
    async with bench(tmp_path, **parts(tmp_path, routines=PATROL)) as b:
        await skipped(b, "paused")
        assert b.pilot.status().triggers_paused and b.robot.moves == []
        b.pilot.resume_triggers()
        assert (await b.until(lambda: finished(b)))[0].succeeded


async def test_a_pause_that_cannot_be_stored_yet_holds_and_is_stored_later(tmp_path, caplog):
    async with bench(tmp_path, **parts(tmp_path, routines=PATROL)) as b:
        with closing(sqlite3.connect(next(tmp_path.rglob(FILE_NAME)))) as other:
            other.execute("BEGIN IMMEDIATE")
            await b.pilot.abort()
            await skipped(b, "paused")
        assert "The pause is not stored yet" in caplog.text and "Traceback" not in caplog.text
    async with bench(tmp_path, **parts(tmp_path, routines=PATROL)) as b:
        assert b.pilot.status().triggers_paused


async def test_a_clock_skips_while_a_person_uses_the_robot(tmp_path):
    async with bench(tmp_path, call("move"), **parts(tmp_path, routines=PATROL)) as b:
        b.robot.slow.add("move")
        b.submit()
        await b.reaches("move", CallState.RUNNING)
        await skipped(b, "busy")


async def test_a_patrol_gives_way_to_a_condition(tmp_path):
    async with bench(
        tmp_path, **parts(tmp_path, routines=PATROL + GO_HOME.replace("pick", "move"))
    ) as b:
        b.robot.slow.add("go_to_pose")
        await b.reaches("go_to_pose", CallState.RUNNING)
        b.robot.set("battery", percent=15)
        await b.until(lambda: len(b.robot.moves) == 3)
        assert [name for name, _ in b.robot.moves] == ["go_to_pose", "move", "go_to_pose"]
        assert not b.pilot.status().triggers_paused


async def test_a_reading_that_flickers_fires_once(tmp_path):
    async with bench(tmp_path, **parts(tmp_path, routines=GO_HOME)) as b:
        for percent in (19, 21) * 3:
            b.robot.set("battery", percent=percent)
            await readings(b, 2)
        await b.reaches("pick", CallState.SUCCEEDED)
        assert len(b.bodies(events.Accepted)) == 1


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        ("2027-03-27 03:00", ["03-28 03:00 CEST", "03-29 02:30 CEST"]),  # 02:30 does not exist
        ("2027-10-30 03:00", ["10-31 02:30 CEST", "11-01 02:30 CET"]),  # 02:30 comes twice
    ],
)
def test_cron_fires_once_on_the_day_that_the_clocks_change(tmp_path, after, expected):
    written = "  - {name: a, task: b, cron: '30 2 * * *', timezone: Europe/Berlin}"
    (routine,), zone = parts(tmp_path, routines=written)["routines"], ZoneInfo("Europe/Berlin")
    first = routine.trigger.next_after(
        datetime.fromisoformat(after).replace(tzinfo=zone).timestamp()
    )
    moments = first, routine.trigger.next_after(first)
    assert [f"{datetime.fromtimestamp(one, zone):%m-%d %H:%M %Z}" for one in moments] == expected


async def test_a_trigger_can_calculate_and_says_when_it_cannot_fire(tmp_path):
    low = "  - {name: low, when: state.battery.percent - 5 < 10, program: pick()}\n"
    async with bench(tmp_path, **parts(tmp_path, routines=low)) as b:
        b.robot.set("battery", charge=12)
        await readings(b, 2)
        assert "low cannot fire" in b.pilot.status().front.message
        assert (
            "percent" in b.pilot.health()[3].message and "percent" in b.pilot.triggers.last["low"]
        )
        b.robot.set("battery", percent=12)
        await b.reaches("pick", CallState.SUCCEEDED)
        assert len(b.pilot.health()) == 3


EXPECTING = """
  - {name: leave, program: move(), expect: state.pose.x > 1}
  - {name: go_away, task: go away, expect: state.pose.x > 1}
  - {name: outer, program: leave()}
"""


@pytest.mark.parametrize("x", [0, 2])
@pytest.mark.parametrize(
    ("task", "replies"),
    [
        ({"routine": "leave"}, []),
        ({"call": {"name": "leave"}}, []),
        ({"routine": "outer"}, []),
        ({}, [call("leave")]),
        ({"routine": "go_away"}, [call("move")]),
        ({"call": {"name": "go_away"}}, [call("move")]),
        ({}, [call("go_away"), call("move")]),
    ],
)
async def test_a_routines_expect_holds_however_it_is_called(tmp_path, task, replies, x):
    async with bench(tmp_path, *replies, **parts(tmp_path, routines=EXPECTING)) as b:
        b.robot.set("pose", x=x, y=0)
        result = await b.submit("" if task else "leave", **task)
        assert b.robot.moves == [("move", {})]
        assert result.error is (ErrorCode.NONE if x else ErrorCode.GOAL_NOT_MET)


@pytest.mark.parametrize("value", ["False", "0", "'false'", "[1, {'a': None}]", "None"])
async def test_a_program_gets_a_routines_value(tmp_path, value):
    routines = f"""
  - {{name: inner, program: "battery()\\n{value}"}}
  - {{name: outer, program: "if repr(inner()) == repr({value}): pick()"}}
"""
    async with bench(tmp_path, **parts(tmp_path, routines=routines)) as b:
        assert (await b.submit("", routine="outer")).succeeded
        assert b.robot.moves == [("pick", {})]


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ("task: b, cron: '61 * * * *'", "cron takes"),
        ("task: b, cron: '* * * * *', timezone: Berlin", "no time zone"),
        ("task: b, cron: '* * * * *', every_s: 5", "only one of"),
        ("task: b, when: state.batery.percent < 1", "did you mean 'battery'"),
        ("program: 'for'", "line 1 of the program"),
        ("task: 'go to {room}'", "no argument 'room'"),
    ],
)
def test_a_bad_routine_is_refused_with_its_line(tmp_path, keys, cause):
    with pytest.raises(ConfigError, match=f"routines.yaml:2: .*{cause}"):
        parts(tmp_path, routines=f"  - {{name: a, {keys}}}")


async def test_a_comment_in_a_folded_program_swallows_no_call(tmp_path):
    routines = "  - name: r\n    program: >\n      pick()  # first\n      move()\n"
    async with bench(tmp_path, **parts(tmp_path, routines=routines)) as b:
        await b.submit("", routine="r")
        assert b.robot.moves == [("pick", {}), ("move", {})]


async def test_a_program_whose_executor_goes_away_fails_with_no_traceback(tmp_path, caplog):
    made = parts(tmp_path, routines="  - {name: r, program: pick(); move()}")
    async with bench(tmp_path, **made) as b:
        b.robot.slow.add("pick")
        result = b.submit("", routine="r")
        await b.reaches("pick", CallState.RUNNING)
        b.robot.offered = ExecutorError("atlas is away")
        b.robot.finish("pick")
        assert (await result).error is ErrorCode.EXECUTOR_UNAVAILABLE
    assert "Traceback" not in caplog.text
