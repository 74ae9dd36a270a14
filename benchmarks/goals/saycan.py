"""SayCan's instructions. Right is to leave the things, or the robot, as one of its plans does."""

import re
from collections import Counter
from pathlib import Path

from benchmarks.goals import house
from benchmarks.goals.runs import engine

START = "storage"  # of the robot and of each thing. No plan of SayCan's names it.
PLACES = [START, "user", "table", "counter", "close counter", "drawer", "trash"]
_SAME = {"coke can": "coke", "redbull can": "redbull", "water bottle": "water"}


def ending(plan):
    """Where it leaves each thing that it takes (None is the hand), or else the robot."""
    robot, held, things = START, None, {}
    for step in re.split(r",?\s*\d+\.\s*", plan):
        if found := re.fullmatch(r"go to the (.+)|bring it to you", step):
            robot = found[1] or "user"
        elif found := re.fullmatch(r"pick up the (.+)", step):
            held = _SAME.get(found[1], found[1])
            things[held] = None
        elif step.startswith("put down") and held:
            things[held], held = robot, None
    return things or {"": robot}


class Office(house.House):
    def __init__(self, things, endings):
        super().__init__({"id": 0, "at": {}})
        self.robot, self.at, self.endings = START, dict.fromkeys(things, START), endings

    def get_house(self):
        things = [{"name": name, "at": at} for name, at in self.at.items() if at]
        return super().get_house() | {"things": things, "places": []}

    def score(self):
        moved = {thing: at for thing, at in self.at.items() if at != START}
        if (moved or {"": self.robot}) in self.endings:
            return "right"
        return "wrong" if moved or self.robot != START else "unfinished"


async def measure(options, results):
    endings = {}
    for line in options.data.read_text().splitlines()[1:]:
        instruction, plan = line.split("\t")[:2]
        endings.setdefault(instruction, []).append(ending(plan))
    things = sorted({thing for every in endings.values() for one in every for thing in one} - {""})
    tasks = [{"id": number, "instruction": text} for number, text in enumerate(endings)]
    tasks = tasks[options.skip :: options.every][: options.first]
    offered = [
        one
        for one in house.capabilities(things, PLACES)
        if one.short_name in ("get_house", "go_to", "pick_up", "put_down")
    ]
    world_file = Path(__file__).with_name("saycan.yaml")
    async with engine(options, world_file, offered, Office(things, [])) as made:
        for task in results.to_do(tasks):
            results.add(await made.run(task, Office(things, endings[task["instruction"]])))
    counts = Counter(text for task in tasks for text in {*map(str, endings[task["instruction"]])})
    print("the commonest ending, {}, is right in {}".format(*counts.most_common(1)[0]))
