"""The engine with a world and the real solver, on the benchmark's house."""

import sys
from contextlib import asynccontextmanager

from robonix_pilot.core.calls import CallEnded
from robonix_pilot.core.policy.file import load_policy
from robonix_pilot.core.routines.file import load_routines
from robonix_pilot.planners.by_settings import goals_for
from robonix_pilot.settings.schema import Settings
from support.commands import ROOT
from support.engine import Robot, bench

sys.path.append(str(ROOT))

from benchmarks.goals import house

AT = dict.fromkeys(house.THINGS, "kitchen table") | {"apple": "counter", "juice": "cabinet"}


def made_house(**options):
    """Nothing is on the shelf or the coffee table."""
    made = house.House({"id": 1, "at": {}, "on": []}, **options)
    made.at = dict(AT)
    return made


class WorldRobot(Robot):
    """`world.answer` gives each result, unless `before` has a function that gives one."""

    def __init__(self, world, offered):
        super().__init__()
        self.world, self.offered, self.before = world, offered, {}

    @property
    def steps(self):
        calls = (batch.calls[0] for batch in self.batches if not batch.is_own)
        return [" ".join([one.name, *map(str, one.arguments.values())]) for one in calls]

    async def execute(self, batch):
        (made,) = batch.calls
        if made.name in self.slow:
            async for update in super().execute(batch):
                yield update
            return
        self.batches.append(batch)
        instead = self.before.get(made.name, lambda _: None)(made)
        yield CallEnded(made.call_id, instead or self.world.answer(made))


def loaded(folder, world_file, policy="", routines="", **settings):
    """The parts of a bench."""
    files = {"policy": policy, "routines": routines}
    for name, text in files.items():
        (folder / f"{name}.yaml").write_text(text)
    rules = load_policy(folder / "policy.yaml" if policy else "")
    goals, rules = goals_for(Settings(world_file=str(world_file), **settings), rules)
    listed = load_routines(folder / "routines.yaml" if routines else "", rules.world, goals)
    return {"goals": goals, "policy": rules, "routines": listed}


@asynccontextmanager
async def house_bench(folder, *replies, more="", home=None, offered=None, parts=None, **files):
    robot = WorldRobot(home or made_house(), offered or house.capabilities())
    made = loaded(folder, house.world_file(folder, more), **files)
    async with bench(folder, *replies, robot=robot, **made, **(parts or {})) as b:
        b.house = robot.world
        yield b
