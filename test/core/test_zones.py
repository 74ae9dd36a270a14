"""A zone holds for everything that moves the base. The lab is x 3 to 6, y -4 to -1."""

import asyncio
import json
import math
import random
from dataclasses import replace

import pytest

pytest.importorskip("cel_expr_python")

from robonix_pilot.core.calls import CallState
from robonix_pilot.core.dispatch import guards
from robonix_pilot.core.state import reader as state_reader
from robonix_pilot.core.tasks import Wait
from robonix_pilot.settings.errors import ConfigError
from support.engine import bench, capability
from support.guarded import POLICY, GuardedRobot, driving, parts

STEP_M = 0.05  # for each time that the pose is read


@pytest.fixture(autouse=True)
def quick_polls(monkeypatch):
    monkeypatch.setattr(guards, "POLL_S", 0.001)
    monkeypatch.setattr(state_reader, "REUSE_S", 0)


class Base(GuardedRobot):
    """It drives in straight lines, and needs two more steps to brake."""

    def __init__(self, x, y):
        super().__init__()
        self.slow |= {"move", "go_to_pose"}
        self.trail = [(x, y)]
        self.set("pose", x=x, y=y, frame="map", yaw_deg=0)
        self._way = []

    async def execute(self, batch):
        made, (x, y) = batch.calls[0], self.trail[-1]
        if made.name in self.slow:
            given = made.arguments
            goal = (x + given["metres"], y) if made.name == "move" else (given["x"], given["y"])
            steps = max(1, round(math.dist((x, y), goal) / STEP_M))
            shares = (step / steps for step in range(1, steps + 1))
            self._way = [(x + s * (goal[0] - x), y + s * (goal[1] - y)) for s in shares]
        elif made.name == "pose" and self.running:
            self._advance(1)
            if not self._way:
                self.finish(next(iter(self.running)).name)
        async for update in super().execute(batch):
            yield update

    async def cancel(self, batch):
        self._advance(2)
        return await super().cancel(batch)

    def _advance(self, steps):
        self.trail += self._way[:steps]
        del self._way[:steps]
        self.set("pose", x=self.trail[-1][0], y=self.trail[-1][1], frame="map", yaw_deg=0)


def at(folder, x, y, policy=POLICY):
    return parts(folder, policy) | {"robot": Base(x, y)}


async def drive(b, name, **arguments):
    return await b.submit("", call={"name": name, "arguments": arguments})


def furthest(b):
    return max(x for x, _ in b.robot.trail)


@pytest.mark.parametrize(
    "rule",
    [
        "{match: go_to_place, require: \"!inside(goal, 'lab')\"}",
        "{match: go_to_place, while: \"!inside(state.pose, 'lab')\"}",
        "{match: '*', require: \"!inside(goal, 'lab')\"}",
        "{match: approach, require: \"!(inside(goal, 'lab') || goal.x > 99)\"}",
    ],
)
async def test_it_holds_for_a_capability_that_its_rule_does_not_name(tmp_path, rule):
    policy = POLICY[: POLICY.index("rules:")] + f"rules: [{rule}]"
    async with bench(tmp_path, **at(tmp_path, 2.5, -2.5, policy)) as b:
        assert (await drive(b, "move", metres=0.2)).succeeded
        assert not (await drive(b, "go_to_pose", x=4, y=-2.5)).succeeded
        assert "the zone 'lab'" in (await drive(b, "move", metres=5)).message
        assert furthest(b) < 3.5


async def test_only_the_zone_of_a_guard_spreads(tmp_path):
    async with bench(tmp_path, **at(tmp_path, 0, 0)) as b:
        b.robot.set("battery", percent=1)
        assert (await drive(b, "move", metres=0.1)).succeeded


async def test_a_drive_that_is_sent_again_may_only_leave(tmp_path):
    async with bench(tmp_path, **at(tmp_path, 2.5, -2.5)) as b:
        assert (await drive(b, "go_to_pose", x=7, y=-2.5)).calls[0].state is CallState.CANCELLED
        stood = b.robot.trail[-1]
        assert "may only go back" in (await drive(b, "go_to_pose", x=7, y=-2.4)).message
        assert b.robot.trail[-1] == stood
        assert (await drive(b, "go_to_pose", x=2, y=-2)).succeeded


@pytest.mark.parametrize("seed", range(4))
async def test_no_series_of_drives_creeps_across(tmp_path, seed):
    chance = random.Random(seed)
    async with bench(tmp_path, **at(tmp_path, 2.8, -2.5)) as b:
        for _ in range(40):
            if chance.random() < 0.8:
                await drive(b, "move", metres=chance.choice([0.02, 0.05, 0.3, 5, -0.05]))
            else:
                await drive(b, "go_to_pose", x=7, y=chance.uniform(-3, -2))
        assert 3 < furthest(b) < 3.8


async def test_a_robot_that_starts_inside_can_leave(tmp_path):
    async with bench(tmp_path, **at(tmp_path, 3.5, -2.5)) as b:
        assert not (await drive(b, "go_to_pose", x=7, y=-2.5)).succeeded
        assert (await drive(b, "move", metres=-1)).succeeded


async def test_a_narrow_zone_is_not_jumped_between_two_poses(tmp_path):
    async with bench(tmp_path, **parts(tmp_path)) as b:
        b.robot.set("pose", x=2.9, y=-2)
        b.robot.slow.add("move")
        result = b.submit("", call={"name": "move"})
        await b.reaches("move", CallState.RUNNING)
        b.robot.set("pose", x=6.1, y=-2)
        assert (await result).calls[0].state is CallState.CANCELLED


@pytest.mark.parametrize("pose", [{"x": 0}, {"x": 0, "y": 0, "frame": "odom"}])
async def test_with_no_usable_pose_the_base_does_not_move(tmp_path, pose):
    async with bench(tmp_path, **parts(tmp_path)) as b:
        b.robot.set("pose", **pose)
        assert not (await drive(b, "move")).succeeded and b.robot.moves == []


def test_a_zone_with_no_pose_stops_the_start(tmp_path):
    with pytest.raises(ConfigError, match=r"policy.yaml:\d+: .*add `pose: NAME`"):
        parts(tmp_path, POLICY.replace('  pose: "*/pose"\n', ""))


@pytest.mark.parametrize(
    ("arguments", "drives"),
    [
        ({"x": 0.5, "y": 0, "w": 1}, True),
        ({"x": 1.4, "y": 0, "w": 1}, False),
        ({"x": 1.4, "y": 0, "z": 0, "w": 1}, False),
        ({"x": 1.4}, False),
        ({"px": 1.4, "py": 0}, False),
        ({"poses": [{"x": 0, "y": 0}, {"x": 1.4}]}, False),
        ({"position": {"x": 0, "y": 0}, "orientation": {"x": 1, "y": 0, "z": 0, "w": 0}}, True),
    ],
)
async def test_a_goal_that_cannot_be_found_counts_as_false(tmp_path, arguments, drives):
    made = parts(tmp_path, "state: {pose: pose}\nrules: [{match: go, require: goal.x < 0.6}]")
    made["robot"].offered += (replace(capability("go"), schema={"type": "object"}),)
    async with bench(tmp_path, **made) as b:
        assert (await drive(b, "go", **arguments)).succeeded is drives


async def test_under_a_zone_only_a_person_can_tell_the_robot_where_it_is(tmp_path):
    made, number = parts(tmp_path), {"type": "number"}
    made["robot"].offered += (replace(driving("set_pose", x=number, y=number), sets_pose=True),)
    async with bench(tmp_path, **made) as b:
        b.robot.set("pose")  # it is not localised yet
        result = asyncio.ensure_future(drive(b, "set_pose", x=4, y=-2))
        waiting = (await b.waits_for(Wait.APPROVAL)).waiting_call.call
        b.pilot.approve(waiting.call_id, allow=True)
        assert (await result).succeeded and json.loads(waiting.arguments_json)["x"] == 4
