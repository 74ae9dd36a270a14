"""Which pilot a command line means. Nothing is dialled."""

import contextlib

import pytest

from robonix_pilot.journal.sqlite import SqliteJournal
from robonix_pilot.settings.errors import ConfigError
from robonix_pilot.settings.schema import Settings
from robonix_pilot.ui.terminal.finding import NotRunningError, find_journal, find_pilot
from robonix_pilot.ui.terminal.options import Parser


@pytest.fixture
def pilot(tmp_path, monkeypatch):
    """Leaves what a pilot does: its address, and a journal that is locked while it lives."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    with contextlib.ExitStack() as stack:

        def make(name, address, *, alive=True):
            folder = tmp_path / "robonix_pilot" / name
            journal = SqliteJournal(folder, 10**7)
            (folder / "address").write_text(f"{address}\n")
            stack.callback(journal.close) if alive else journal.close()
            return folder

        yield make


def options(line):
    return Parser("ask", "").read(line.split())


@pytest.mark.parametrize(
    ("line", "address"),
    [
        ("--pilot /", "bare:1"),
        ("--pilot pilot", "bare:1"),
        ("--pilot r1", "one:1"),
        ("--pilot /r1/pilot", "one:1"),
        ("--ros-args -r __ns:=/r1", "one:1"),
        ("--pilot /lab/r2/brain", "two:1"),
        ("--state-dir {folder}", "two:1"),
        ("--pilot far:9", "far:9"),
        ("--listen far:9", "far:9"),
        ("--listen far:9 --state-dir {folder}/unreadable", "far:9"),
    ],
)
def test_ways_to_name_a_pilot(pilot, line, address):
    pilot("pilot", "bare:1")
    pilot("r1.pilot", "one:1")
    folder = pilot("lab.r2.brain", "two:1")
    assert find_pilot(options(line.format(folder=folder))).address == address


def test_the_address_of_a_killed_pilot_is_never_used(pilot):
    pilot("r1.pilot", "dead:1", alive=False)
    assert find_pilot(options("")).address == Settings().listen
    pilot("r2.pilot", "alive:1")
    assert find_pilot(options("")).address == "alive:1"
    with pytest.raises(NotRunningError, match="running here: /r2/pilot"):
        find_pilot(options("--pilot r1"))


def test_a_journal_is_found_whether_or_not_its_pilot_runs(pilot):
    folder = pilot("r1.pilot", "dead:1", alive=False)
    assert find_journal(options("")) == folder
    pilot("r2.pilot", "alive:1")
    assert find_journal(options("--pilot r1")) == folder
    with pytest.raises(ConfigError, match="several pilots"):
        find_journal(options(""))


@pytest.mark.parametrize("line", ["--grpc-tokn=s3cret", "--pilot no-such", "--pilot host:port"])
def test_a_bad_line_is_one_error_without_secrets(pilot, line):
    with pytest.raises(ConfigError) as error:
        find_pilot(options(line))
    assert "s3cret" not in str(error.value)
