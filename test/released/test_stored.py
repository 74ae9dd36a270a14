"""What users stored with a release opens whole. The files in format-N are never edited."""

import argparse
import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from robonix_pilot.core.calls import CallState
from robonix_pilot.core.messages import Origin
from robonix_pilot.core.policy.file import load_policy
from robonix_pilot.core.tasks import ErrorCode, State, Wait
from robonix_pilot.executor.capabilities_file import load_capabilities
from robonix_pilot.executor.host import Host
from robonix_pilot.executor.places import Places
from robonix_pilot.executor.sightings import Sightings
from robonix_pilot.journal.reader import read_journal
from robonix_pilot.journal.schema import FILE_NAME, FORMAT_VERSION
from robonix_pilot.journal.sqlite import SqliteJournal
from robonix_pilot.settings.flags import add_flags
from robonix_pilot.settings.load import load
from support.engine import bench, capability
from support.executor import Executor, do, plan_of
from support.guarded import parts
from support.queueing import ended, made

HERE = Path(__file__).parent
STORED = HERE / "format-1"
KILLED_MIGRATION = """
import os, sqlite3, sys
from robonix_pilot.journal.schema import migrate
db = sqlite3.connect(sys.argv[1])
db.set_trace_callback(lambda statement: "TABLE kept" in statement and os.kill(os.getpid(), 9))
migrate(db, 1)
"""


@pytest.fixture
def state_dir(tmp_path):
    """As kill -9 left it: one task ended, one was driving, and one waited for an answer."""
    with closing(sqlite3.connect(tmp_path / FILE_NAME)) as db:
        db.executescript((STORED / "journal.sql").read_text())
    return tmp_path


def test_each_format_has_a_stored_journal():
    assert (HERE / f"format-{FORMAT_VERSION}" / "journal.sql").exists()


def test_its_history_can_be_read(state_dir):
    with read_journal(state_dir) as journal:
        done = journal.tasks()[0]
        assert (done.text, done.state, done.final_text) == ("去厨房", State.COMPLETED, "There.")
        assert [record.state for record in journal.calls(done)] == [CallState.SUCCEEDED] * 2
        shown = next(event for event in journal.events(done) if event.kind == "image")
        assert journal.image(shown).data == b"\xff\xd8 a frame"


async def test_a_pilot_carries_on_from_it(state_dir):
    async with bench(state_dir) as b:
        assert [record.call.name for record in b.pilot.status().unconfirmed] == ["move"]
        assert "robonix-pilot stop --clear" in (await b.pilot.abort("none")).message
        assert b.outcomes("driving") == [("move", "unknown"), ("pick", "not_executed")]
        assert (await b.waits_for(Wait.ANSWER)).message == "Which cup?"
        assert (await b.submit("the red one", session="asking")).succeeded
        assert "robonix-pilot stop --clear" in b.pilot.status().front.message
        assert (await b.submit(task_id="done")).error is ErrorCode.DUPLICATE
        await b.submit()
        messages = b.model.requests[-1].messages
        assert [message.origin for message in messages[:2]] == [Origin.SUMMARY, Origin.LEDGER]
        assert any(getattr(message, "images", ()) for message in messages)


def test_a_migration_that_is_killed_halfway_loses_nothing(state_dir):
    def dump():
        with closing(sqlite3.connect(state_dir / FILE_NAME)) as db:
            return list(db.iterdump()), db.execute("PRAGMA user_version").fetchone()

    before = dump()
    killed = subprocess.run([sys.executable, "-c", KILLED_MIGRATION, state_dir / FILE_NAME])
    assert killed.returncode == -9 and dump() == before
    SqliteJournal(state_dir, 10**9).close()
    assert dump()[1] == (FORMAT_VERSION,)


async def test_format_2_keeps_verdicts_routines_and_the_pause(tmp_path):
    with closing(sqlite3.connect(tmp_path / FILE_NAME)) as db:
        db.executescript((HERE / "format-2" / "journal.sql").read_text())
    async with bench(tmp_path) as b:
        assert b.pilot.routines.find("nudge").program == "move(metres=1)"
        assert [task.text for task in b.pilot.scheduled.all()] == ["go to the door"]
        assert b.pilot.status().triggers_paused
        (later,) = b.pilot.queue.entries()
        assert (later.task_id, later.state, later.due) == ("later-1", "held", 4e9)
        b.pilot.resume_triggers()
        assert b.pilot.queue.entries()[0].state == "scheduled"
    with read_journal(tmp_path) as journal:
        assert [task.verdict for task in journal.tasks()] == ["answered", "declined"]


async def test_format_3_keeps_its_queue_and_how_far_a_program_had_come(tmp_path):
    pytest.importorskip("pydantic_monty")
    with closing(sqlite3.connect(tmp_path / FILE_NAME)) as db:
        db.executescript((HERE / "format-3" / "journal.sql").read_text())
    given = parts(tmp_path, routines="  - {name: fetch, program: \"pick(); drive(to='b')\"}")
    given["robot"].confirms = True
    async with bench(tmp_path, **given) as b:
        listed = [(one.task_id[:6], one.priority, one.state) for one in b.pilot.queue.entries()]
        assert listed == [("fetch", 2, "held"), ("words", 0, "held"), ("later-", 0, "scheduled")]
        await b.until(lambda: not b.pilot.status().unconfirmed)
        b.pilot.queue.resume_all()
        assert (await ended(b, "words")).succeeded and made(b) == ["drive b"]
    with read_journal(tmp_path) as journal:
        assert journal.find("words").given_by == "anna"


async def test_format_2_keeps_sightings(tmp_path):
    with closing(sqlite3.connect(tmp_path / "s")) as db:
        db.executescript((HERE / "format-2" / "sightings.sql").read_text())
    with closing(Sightings(tmp_path / "s")) as store:
        (bag,) = await store.find("bag")
        assert (bag.x, await store.pictures([bag])) == (3, {bag.id: b"jpeg"})


def test_its_settings_policy_and_places_load():
    parser = argparse.ArgumentParser()
    add_flags(parser)
    loaded = load(parser.parse_args(["--config", str(STORED / "pilot.yaml")]), environ={})
    assert (loaded.settings.vlm.model, loaded.settings.turn.max_rounds) == ("my-model", 20)
    assert not loaded.warnings

    policy = load_policy(str(STORED / "policy.yaml"))
    assert policy.target(capability("find_objects")).denied
    assert policy.target(capability("navigate")).limits["room"].violation("bedroom")

    places = Places(STORED / "remembered.yaml")
    places.load(STORED / "places.yaml")
    assert places.all()["窗 window"].y == -2
    assert (places.all()["kitchen"].x, places.all()["front door"].frame) == (3.2, "map")


@pytest.mark.parametrize(
    ("name", "needs"), [("capabilities.yaml", "robonix_pilot.msg"), ("nav2.yaml", "nav2_msgs")]
)
async def test_its_capabilities_load(tmp_path, name, needs):
    pytest.importorskip(needs)
    host = Host(Places(tmp_path / "remembered.yaml"))
    try:
        entries = load_capabilities(STORED / name, host)
        assert len(entries) == (STORED / name).read_text().count("\n  - name: ")
    finally:
        await host.close()


def test_an_executor_stops_what_one_of_that_release_left_running(tmp_path):
    pytest.importorskip("robonix_pilot.msg")
    from support.executor_robot import CAPABILITIES

    folder = tmp_path / "state" / "executor"
    folder.mkdir(parents=True)
    with closing(sqlite3.connect(folder / "executor.sqlite3")) as db:
        db.executescript((STORED / "executor.sql").read_text())
    with Executor(tmp_path, CAPABILITIES, namespace="/released") as executor:
        assert sorted(re.findall(r"Stopping robonix/ros/(\w+)", executor.log)) == [
            "drive",
            "go",
            "slow",
        ]
        assert executor.cancel("done").completed
        barred = executor.execute(plan_of(do("say"), plan_id="barred")).result()
        assert barred.outcome is CallState.NOT_EXECUTED
        executor.crash()  # there is no robot whose stop it could wait for
