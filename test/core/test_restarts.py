"""After a restart, work is held. It goes on when an operator says so, and repeats nothing."""

import shutil
from contextlib import asynccontextmanager

import pytest

pytest.importorskip("pydantic_monty")

from robonix_pilot.core.calls import CallState
from robonix_pilot.core.commands import Instruct, attachment
from robonix_pilot.core.tasks import ErrorCode, Task, Wait
from robonix_pilot.journal.reader import read_journal
from robonix_pilot.journal.schema import FILE_NAME
from support.engine import bench, call
from support.guarded import parts
from support.queueing import becomes, direct, ended, is_sent, made, settle, states

ROUND = """
  - {name: count, program: "pick(to='counted'); 2"}
  - name: round
    program: |
      for n in range(count()):
          drive(to=f"room {n}")
          pick(metres=battery()["percent"])
      scan()
      move(to="home")
"""


@pytest.fixture(params=["kill", "shutdown"])
def lives(request, tmp_path):
    """Each use is one life of a pilot, on the journal that the last one has left."""
    folders = [tmp_path / "0"]

    @asynccontextmanager
    async def live(*replies, routines=ROUND):
        folder = folders[-1]
        folder.mkdir(exist_ok=True)
        given = parts(folder, routines=routines)
        given["robot"].confirms = True
        async with bench(folder, *replies, **given) as b:
            b.folder = folder
            await b.until(lambda: not b.pilot.status().unconfirmed)
            yield b
            if request.param == "kill":
                await b.journal.sync()
                folders.append(shutil.copytree(folder, tmp_path / str(len(folders))))

    return live


async def resumed(b, task_id):
    b.pilot.queue.resume(await becomes(b, task_id, "held"))
    return await ended(b, task_id)


async def test_what_waited_is_held_whole_and_in_its_order(lives):
    async with lives() as b:
        b.robot.slow.add("pick")
        direct(b, "pick", id="first")
        await is_sent(b, 1)
        b.submit("", task_id="low", call={"name": "move"}, expect="state.pose.x > 1")
        direct(b, "pick", to="high", id="high", session="other", priority=3)
        picture = Instruct((attachment("a", b"jpeg"),))
        b.pilot.submit(Task("see this", "words", command=picture, auth_token="s3cret", priority=-1))
        await b.until(lambda: len(states(b)) == 4)
    for _ in range(2):
        async with lives() as b:
            await settle(b)
            assert states(b) == dict.fromkeys(["high", "first", "low", "words"], "held")
            assert list(states(b)) == ["high", "first", "low", "words"] and not made(b)
            assert "held" in b.pilot.health()[2].message
            await b.pilot.abort()
    async with lives() as b:
        b.pilot.queue.resume_all()
        assert (await ended(b, "words")).succeeded and made(b) == ["pick high", "move"]
        assert not (await ended(b, "first")).succeeded  # a pick is never made twice
        assert (await ended(b, "low")).error is ErrorCode.GOAL_NOT_MET
        assert any(getattr(one, "images", ()) for one in b.model.requests[0].messages)
        assert all(b"s3cret" not in one.read_bytes() for one in b.folder.glob(f"{FILE_NAME}*"))
        with read_journal(b.folder) as journal:
            assert all(task.finished for task in journal.tasks())


async def test_a_program_goes_on_from_the_drive_that_it_was_in(lives):
    async with lives() as b:
        b.robot.slow.add("drive")
        b.submit("", routine="round", task_id="r")
        await is_sent(b, 2)
    async with lives() as b:
        b.robot.slow.add("drive")
        b.pilot.queue.resume_all()
        await is_sent(b, 1)
        b.robot.finish("drive")
        await is_sent(b, 4)
        assert made(b) == ["drive room 0", "battery", "pick 80", "drive room 1"]
    async with lives() as b:
        b.robot.set("battery", percent=60)
        assert (await resumed(b, "r")).succeeded
        assert made(b) == ["drive room 1", "battery", "pick 60", "scan", "move home"]


@pytest.mark.parametrize("displaced", [True, False])
async def test_a_program_first_goes_back_if_the_robot_was_used_meanwhile(lives, displaced):
    async with lives() as b:
        b.robot.slow.add("scan")
        b.submit("", routine="round", task_id="r")
        await b.reaches("scan", CallState.RUNNING)
    async with lives() as b:
        await direct(b, "move" if displaced else "pose")
    async with lives() as b:
        assert (await resumed(b, "r")).succeeded
        assert made(b) == [*["drive room 1"] * displaced, "scan", "move home"]


async def test_a_program_that_has_changed_does_not_start_over(lives):
    async with lives() as b:
        b.robot.slow.add("scan")
        b.submit("", routine="round", task_id="r")
        await b.reaches("scan", CallState.RUNNING)
    async with lives(routines=ROUND.replace("room {n}", "hall {n}")) as b:
        assert "another course" in (await resumed(b, "r")).message and not made(b)


async def test_a_model_is_told_what_was_done_and_cannot_repeat_it_unawares(lives):
    plan = [call("pick"), call("drive", to="table")]
    async with lives(plan) as b:
        b.robot.slow.add("drive")
        b.submit("fetch it", task_id="t")
        await b.waits_for(Wait.BACKGROUND)
        b.submit("and be quick")
        await b.until(lambda: len(b.model.requests) == 2)
    async with lives(plan) as b:
        assert (await resumed(b, "t")).succeeded and made(b) == ["drive table"]
        told = "\n".join(one.text for one in b.model.requests[0].messages[-3:])
        assert "pick {}: succeeded" in told and "fetch it\nand be quick" in told


async def test_a_held_task_can_be_cancelled(lives):
    async with lives() as b:
        b.robot.slow.add("drive")
        direct(b, "drive", id="t")
        await is_sent(b, 1)
    async with lives() as b:
        assert (await b.pilot.abort("t")).message == "stopped"
    async with lives() as b:
        assert states(b) == {}


async def test_a_held_firing_does_not_keep_its_trigger_from_firing(lives):
    low = "  - {name: low, when: state.battery.percent < 20, program: drive()}"
    async with lives(routines=low) as b:
        b.robot.slow.add("drive")
        b.robot.set("battery", percent=15)
        await is_sent(b, 1)
        (first,) = states(b)
    async with lives(routines=low) as b:
        b.robot.set("battery", percent=15)
        assert (await ended(b, first)).error is ErrorCode.REPLACED
        await b.reaches("drive", CallState.SUCCEEDED)
