import asyncio
import os
import sqlite3
import stat
from contextlib import closing

import pytest

from robonix_pilot.core.calls import CallState
from robonix_pilot.core.events import Accepted, Admission, Event, Finished, ImageShown
from robonix_pilot.core.images import Image
from robonix_pilot.core.messages import AssistantMessage, Origin, ToolCall, ToolMessage, UserMessage
from robonix_pilot.core.status import Level
from robonix_pilot.core.storage import JournalError
from robonix_pilot.core.tasks import ErrorCode, Source, State, Task, TaskResult
from robonix_pilot.journal.reader import read_journal
from robonix_pilot.journal.rescue import find_damage, rescue
from robonix_pilot.journal.schema import FILE_NAME
from robonix_pilot.journal.size_cap import used_bytes
from robonix_pilot.journal.sqlite import SqliteJournal
from support.engine import bench, call


def connect(state_dir):
    return closing(sqlite3.connect(state_dir / FILE_NAME, isolation_level=None))


def test_every_kind_of_message_comes_back_as_it_was(tmp_path):
    made = ToolCall("a", "go", '{"to": "厨房"}', {"extra_content": {"signature": "c2ln"}}, "c1")
    messages = [
        UserMessage("去厨房", images=(Image(b"\xff\xd8", "camera", 4, 3),)),
        AssistantMessage("Going.", (made,), {"reasoning": "hm"}),
        ToolMessage("a", "c1", "go", CallState.PENDING, "job c1"),
        UserMessage("ended", Origin.OUTCOME, (), "c1", CallState.FAILED, "blocked"),
    ]
    with closing(SqliteJournal(tmp_path, 10**9)) as journal:
        journal.store("s", dict(enumerate(messages)))
    with closing(SqliteJournal(tmp_path, 10**9)) as journal:
        assert journal.history("s") == (0, messages)
        assert journal.history("other") == (0, [])


def test_two_pilots_cannot_share_a_journal(tmp_path):
    with (
        closing(SqliteJournal(tmp_path, 10**9)),
        pytest.raises(JournalError, match="another pilot"),
    ):
        SqliteJournal(tmp_path, 10**9)


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("PRAGMA user_version = 99", "format 99"),
        ("PRAGMA application_id = 1", "not a robonix_pilot"),
    ],
)
def test_a_newer_or_foreign_file_is_refused_untouched(tmp_path, script, cause):
    SqliteJournal(tmp_path, 10**9).close()
    with connect(tmp_path) as db:
        db.execute(script)
    before = (tmp_path / FILE_NAME).read_bytes()
    with pytest.raises(JournalError, match=cause):
        SqliteJournal(tmp_path, 10**9)
    assert (tmp_path / FILE_NAME).read_bytes() == before


def test_a_damaged_file_gives_one_line(tmp_path):
    (tmp_path / FILE_NAME).write_bytes(b"not a database" * 100)
    with pytest.raises(JournalError, match="cannot be opened: file is not a database"):
        SqliteJournal(tmp_path, 10**9)


async def test_a_damaged_history_is_named_and_its_session_goes_on(tmp_path, caplog):
    async with bench(tmp_path) as b:
        await b.submit()
    with connect(tmp_path) as db:
        db.execute("UPDATE messages SET body = '{'")
    async with bench(tmp_path) as b:
        assert (await b.submit()).succeeded
        assert "default" in caplog.text
    assert find_damage(tmp_path)
    assert "saved 2 tasks" in rescue(tmp_path)
    assert find_damage(tmp_path) == []


async def test_what_lies_beside_a_damaged_page_is_rescued(tmp_path):
    async with bench(tmp_path) as b:
        for number in range(60):
            await b.submit("x" * 500, session=str(number))
    data = bytearray((tmp_path / FILE_NAME).read_bytes())
    page = data.index(b"-30" + b"x" * 100) // 4096 * 4096
    data[page : page + 4096] = b"\xff" * 4096
    (tmp_path / FILE_NAME).write_bytes(data)
    assert find_damage(tmp_path)
    rescue(tmp_path)
    with read_journal(tmp_path) as journal:
        assert 50 <= len(journal.tasks()) < 60


async def test_the_journal_is_private_and_holds_no_auth_token(tmp_path):
    state_dir = tmp_path / "state"
    async with bench(state_dir, call("move")) as b:
        await b.pilot.submit(Task("go", auth_token="s3cret"))
        assert b.robot.batches[0].auth_token == "s3cret"
        for path in [state_dir, *state_dir.iterdir()]:
            assert not path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)
            assert path.is_dir() or b"s3cret" not in path.read_bytes()


async def test_an_unwritable_journal_stops_new_motion_but_not_abort_and_catches_up(tmp_path):
    async with bench(tmp_path, call("move"), call("battery"), call("pick")) as b:
        b.robot.slow.add("move")
        b.submit()
        await b.reaches("move", CallState.RUNNING)
        with connect(tmp_path) as intruder:
            intruder.execute("BEGIN IMMEDIATE")
            assert (await b.pilot.abort()).confirmed
            assert (await b.submit()).error is ErrorCode.JOURNAL_FAILED
            assert b.robot.sent == [["move"], ["battery"]]
            assert b.journal.health()[0].level is Level.ERROR
        b.model.replies.append(call("pick"))
        assert (await b.submit()).succeeded
        assert [o for _, o in b.outcomes()] == [
            "cancelled",
            "succeeded",
            "not_executed",
            "succeeded",
        ]


async def test_a_disk_that_hangs_does_not_hold_up_an_abort(tmp_path, monkeypatch):
    reader, writer = os.pipe()
    loop, stuck = asyncio.get_running_loop(), asyncio.Event()

    def hang(_):
        loop.call_soon_threadsafe(stuck.set)
        os.read(reader, 1)

    async with bench(tmp_path, call("move")) as b:
        monkeypatch.setattr(os, "fdatasync", hang)
        b.submit()
        await stuck.wait()
        assert (await b.pilot.abort()).confirmed
        os.close(writer)
        assert (b.robot.sent, b.outcomes()) == ([], [("move", "not_executed")])


@pytest.mark.parametrize("picture_bytes", [0, 30_000])
def test_the_size_cap_takes_old_pictures_first_and_then_old_tasks(tmp_path, picture_bytes):
    cap = 1_000_000
    with closing(SqliteJournal(tmp_path, cap)) as journal:
        for n in range(200):
            text = "words " * (10 if picture_bytes else 1000)
            bodies = [Accepted(text, Source.TEXT, Admission.STARTED)]
            bodies += [ImageShown(Image(os.urandom(picture_bytes)))]
            bodies += [Finished(TaskResult("t", f"s{n}", State.COMPLETED))]
            journal.store(f"s{n}", {0: UserMessage(text)})
            for body in bodies:
                journal.record(Event("t", f"s{n}", "t", n, body))
        assert journal.history("s199")[1]
        assert bool(journal.history("s0")[1]) is bool(picture_bytes)
    with connect(tmp_path) as db:
        assert used_bytes(db) <= cap
    with read_journal(tmp_path) as past:
        first, *_, last = past.tasks()
        assert not picture_bytes or past.image(past.events(last)[0])
        assert (first.session_id == "s0") is bool(picture_bytes)


def test_no_task_goes_while_the_journal_has_a_picture(tmp_path):
    with closing(SqliteJournal(tmp_path, 1_000_000)) as journal, connect(tmp_path) as db:
        for n in range(150):
            bodies = [Accepted("words " * 1500, Source.TEXT, Admission.STARTED)]
            bodies += [ImageShown(Image(os.urandom(30_000)))] if n < 10 else []
            for body in (*bodies, Finished(TaskResult("t", f"s{n}", State.COMPLETED))):
                journal.record(Event("t", f"s{n}", "t", n, body))
            tasks, frames = (
                db.execute(f"SELECT count(*) FROM {table}").fetchone()[0]
                for table in ("tasks", "frames")
            )
            assert tasks == n + 1 or not frames
        assert tasks < 150 and used_bytes(db) <= 1_000_000


async def test_a_reader_sees_tasks_calls_and_timings_while_the_pilot_runs(tmp_path):
    async with bench(tmp_path, call("move", to="dock"), "There.") as b:
        await b.submit("go home")
        with read_journal(tmp_path) as past:
            (task,) = past.tasks(session_id="default", last=5)
            (record,) = past.calls(task)
            assert (task.text, task.state, task.final_text) == (
                "go home",
                State.COMPLETED,
                "There.",
            )
            assert task.accepted <= record.started <= record.finished <= task.finished
            assert [event.kind for event in past.events(task)] == ["model", "model"]


def test_only_the_unbroken_end_of_a_history_is_loaded(tmp_path):
    with closing(SqliteJournal(tmp_path, 10**9)) as journal:
        journal.store("s", {n: UserMessage(str(n)) for n in (1, 4, 6, 7)})
        assert journal.history("s") == (6, [UserMessage("6"), UserMessage("7")])


def test_a_record_that_can_never_be_written_does_not_block_the_rest(tmp_path):
    with closing(SqliteJournal(tmp_path, 10**9)) as journal:
        journal.close_batch("b", "half a pair \ud800")
        journal.store("s", {0: UserMessage("next")})
        assert (journal.backlog, journal.history("s")[1]) == (0, [UserMessage("next")])


async def test_writes_that_wait_share_a_commit_and_a_bad_one_costs_only_itself(tmp_path):
    def stored():
        with connect(tmp_path) as db:
            return db.execute("SELECT count(*) FROM messages").fetchone()[0]

    with closing(SqliteJournal(tmp_path, 10**9)) as journal:
        journal.store("s", {0: UserMessage("first")})
        journal.store("half a pair \ud800", {0: UserMessage("bad")})
        journal.store("s", {1: UserMessage("second")})
        assert stored() == 0
        await journal.sync()
        assert stored() == 2
        journal.store("s", {2: UserMessage("no other write follows this")})
        while stored() < 3:  # noqa: ASYNC110 - a commit has no event
            await asyncio.sleep(0.01)
