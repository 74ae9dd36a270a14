"""Solvers that hang, die, lie or are missing."""

import asyncio
import shlex
import sys

import psutil
import pytest

pytest.importorskip("cel_expr_python")

from robonix_pilot.core.tasks import ErrorCode, State
from support.house import house_bench

GOAL = "(robot_at shelf)"


def script(folder, text):
    (path := folder / "solver.sh").write_text(text)
    return f"sh {shlex.quote(str(path))}"


def hanging(folder):
    """It has a child of its own, and both ignore SIGTERM."""
    pids = shlex.quote(str(folder / "pids"))
    return script(
        folder, f"trap '' TERM; sleep 600 & echo $$ $! > {pids}~; mv {pids}~ {pids}; wait"
    )


async def running(folder):
    while not (folder / "pids").exists():  # noqa: ASYNC110 - another process writes it
        await asyncio.sleep(0.01)
    return (folder / "pids").read_text().split()


async def ended(pids):
    def lives(pid):
        try:
            return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    while any(map(lives, pids)):  # noqa: ASYNC110
        await asyncio.sleep(0.01)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("echo out of memory; exit 22", "ended with exit status 22, and no plan. out of memory"),
        ("kill -9 $$", "ended with signal 9"),
        ("echo all is well", "and no plan. all is well"),
        ("echo '(step0) (step99999)' > sas_plan", "a plan that does not reach the goal"),
        ("echo 'No solution could be found'", "no plan: nothing can make it so"),
    ],
)
async def test_a_solver_that_gives_no_sound_plan_moves_nothing(tmp_path, text, cause):
    async with house_bench(tmp_path, solver=script(tmp_path, text)) as b:
        result = await b.submit("", goal=GOAL)
        assert result.error is ErrorCode.GOAL_NOT_MET and cause in result.message
        assert b.robot.steps == []


async def test_a_missing_solver_is_named(tmp_path):
    async with house_bench(tmp_path, solver="no-such-solver {domain} {problem}") as b:
        assert "'no-such-solver' is not installed" in (await b.submit("", goal=GOAL)).message


async def test_a_solver_that_hangs_is_ended_with_its_children(tmp_path):
    async with house_bench(tmp_path, solver=hanging(tmp_path), solver_timeout_s=1) as b:
        assert "no plan in 1 s" in (await b.submit("", goal=GOAL)).message
        if (tmp_path / "pids").exists():  # on a busy machine it may not have come so far
            await ended(await running(tmp_path))


async def test_a_stop_does_not_wait_for_the_solver(tmp_path):
    async with house_bench(tmp_path, solver=hanging(tmp_path), solver_timeout_s=600) as b:
        result = b.submit("", goal=GOAL)
        pids = await running(tmp_path)
        assert (await b.pilot.abort()).confirmed and (await result).state is State.STOPPED
        await ended(pids)


async def test_another_solver_gets_plain_strips_and_may_print_its_plan(tmp_path):
    each_step = "grep -q '(:requirements :strips)' $1 && grep -o 'step[0-9]*' $1 | sed 's/.*/(&)/'"
    # Of all steps in their order, these two go from the counter by the fridge to the shelf.
    async with house_bench(
        tmp_path, solver=script(tmp_path, f"{each_step} | sed -n '19p;35p'")
    ) as b:
        assert (await b.submit("", goal=GOAL)).verdict == "achieved"
        assert b.robot.steps == ["go_to fridge", "go_to shelf"]


async def test_fast_downward_is_never_imported(tmp_path):
    async with house_bench(tmp_path) as b:
        result = await b.submit("", goal=GOAL)
        assert result.verdict == "achieved", result.message
        assert not [name for name in sys.modules if "fast_downward" in name]
