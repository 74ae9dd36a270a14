"""Real processes, each of which starts another that would outlive it."""

import asyncio
import subprocess
import sys
from subprocess import PIPE

import psutil
import pytest

from robonix_pilot.children import Child
from robonix_pilot.core.waits import within

PARENT_OF_A_SLEEPER = "sleep 300 & echo $!; "
STUBBORN = ["sh", "-c", "trap '' TERM; " + PARENT_OF_A_SLEEPER + "wait"]
OWNER = """
import sys
from subprocess import PIPE
from robonix_pilot.children import Child
stdin = {"stdin": PIPE} if sys.argv[2] == "input" else {}
child = Child(sys.argv[3:], grace_s=float(sys.argv[1]), **stdin)
print(child.pid, flush=True)
sys.stdin.read()
"""


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


async def ended(*processes):
    for _ in range(3000):
        if not any(map(is_alive, processes)):
            return True
        await asyncio.sleep(0.01)
    return False


async def with_sleeper(command, **options):
    child = Child(command, stdin=PIPE, stdout=PIPE, **options)
    return child, psutil.Process(int(await child.ask()))


async def test_a_wait_that_is_given_up_leaves_it_running_and_a_kill_takes_its_children():
    child, sleeper = await with_sleeper(STUBBORN)
    with pytest.raises(TimeoutError):
        await within(0.01, child.wait())
    assert child.status is None
    child.kill()
    assert (await child.wait(), child.fate) == (-9, "signal 9")
    assert await ended(sleeper)


async def test_one_that_ends_by_itself_leaves_nothing():
    before = set(psutil.Process().children())
    child, sleeper = await with_sleeper(["sh", "-c", PARENT_OF_A_SLEEPER + "read x; exit 3"])
    assert await child.ask(b"\n") == b""
    assert (await child.wait(), child.fate) == (3, "exit status 3")
    assert await ended(sleeper)
    assert set(psutil.Process().children()) <= before


@pytest.mark.parametrize(
    ("command", "options", "status"),
    [(["cat"], {"stdin": PIPE}, 0), (["sleep", "300"], {}, -15)],
)
def test_it_is_asked_to_end(command, options, status):
    child = Child(command, grace_s=60, **options)
    assert child.end()
    assert child.status == status


async def test_one_that_does_not_obey_is_killed():
    child, sleeper = await with_sleeper(STUBBORN, grace_s=0.05)
    assert not child.end()
    assert await ended(sleeper)


def test_ready_gives_up_on_a_child_that_has_ended_or_is_late():
    with Child(["true"]) as child:
        assert child.ready(lambda: None, 600) is None
    with Child(["sleep", "300"]) as child:
        assert child.ready(lambda: None, 0) is None
        assert child.ready(iter([None, "here"]).__next__, 600) == "here"


def test_a_missing_program_is_an_os_error():
    with pytest.raises(FileNotFoundError):
        Child(["no-such-program-anywhere"])


@pytest.mark.parametrize(
    ("grace_s", "asked_by", "script", "last_words"),
    [
        (0.2, "signal", STUBBORN[2], b""),
        (600, "signal", "trap 'echo bye; exit' TERM; " + PARENT_OF_A_SLEEPER + "wait", b"bye\n"),
        (600, "input", PARENT_OF_A_SLEEPER + "read x; sleep 0.2; echo bye", b"bye\n"),
    ],
)
async def test_nothing_outlives_a_killed_parent(grace_s, asked_by, script, last_words):
    command = [sys.executable, "-c", OWNER, str(grace_s), asked_by, "sh", "-c", script]
    with subprocess.Popen(command, stdin=PIPE, stdout=PIPE) as owner:  # noqa: ASYNC220
        owner.stdout.readline(), owner.stdout.readline()  # the child and its sleeper both run
        family = psutil.Process(owner.pid).children(recursive=True)
        owner.kill()
        assert len(family) == 3  # with the guard
        assert await ended(*family)
        assert owner.stdout.read() == last_words
