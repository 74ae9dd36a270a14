"""Goals in the queue, with the real solver."""

from dataclasses import replace

import pytest

pytest.importorskip("cel_expr_python")

from robonix_pilot.core.calls import CallState
from support.house import AT, house, house_bench
from support.queueing import becomes, direct, ended

APPLE_ON_SHELF = "(thing_at apple shelf)"


def with_drives():
    drive = {"background": True, "resources": ("base",)}
    return tuple(
        replace(one, traits=replace(one.traits, **drive)) if one.description == "go_to" else one
        for one in house.capabilities()
    )


async def test_a_goal_is_planned_again_after_a_pause_however_often(tmp_path):
    async with house_bench(tmp_path, offered=with_drives()) as b:
        b.robot.slow.add("go_to")
        result = b.submit("", goal=APPLE_ON_SHELF, task_id="goal")
        for _ in range(6):  # a step that failed so often would be left out
            await b.until(lambda: b.robot.running)
            await b.pilot.queue.pause(b.pilot.queue.find("goal"))
            b.pilot.queue.resume_all()
        await b.until(lambda: b.robot.running)
        b.robot.slow.clear()
        urgent = b.submit("", goal="(thing_at apple cabinet)", priority=1)
        assert (await urgent).verdict == "achieved"
        assert (await result).verdict == "achieved" and b.house.at == AT | {"apple": "shelf"}


async def test_two_goals_take_turns_on_a_robot_that_names_no_parts(tmp_path):
    async with house_bench(tmp_path) as b:
        goals = {"a": APPLE_ON_SHELF, "b": "(thing_at juice shelf)"}
        results = [b.submit("", goal=goal, session=name) for name, goal in goals.items()]
        assert [(await result).verdict for result in results] == ["achieved"] * 2
        ran = [one.session_id for one in b.robot.batches if not one.is_own]
        assert ran == sorted(ran)


async def test_a_goal_that_was_interrupted_is_planned_from_what_is_so_now(tmp_path):
    async with house_bench(tmp_path, offered=with_drives()) as b:
        b.robot.slow.add("go_to")
        b.submit("", goal=APPLE_ON_SHELF, task_id="goal")
        await b.reaches("go_to", CallState.RUNNING)
    async with house_bench(tmp_path, offered=with_drives(), home=b.house) as b:
        await direct(b, "go_to", place="fridge")
        b.pilot.queue.resume(await becomes(b, "goal", "held"))
        assert (await ended(b, "goal")).verdict == "achieved"
        assert b.robot.steps == ["go_to fridge", "go_to shelf", "put_down"]
