"""PlanSys2's simple example as it is: its domain, and the problem in its `commands` file.

The robot here is Python, and is not made from the domain. It refuses a drive through a wall.
"""

import json
import re
import tempfile
from pathlib import Path

from benchmarks.goals.house import CannotError, House, capability
from benchmarks.goals.runs import engine
from robonix_pilot.core.commands import Achieve
from robonix_pilot.core.tasks import Task

OFFERED = (
    capability("status", read_only=True),
    capability("move", r2=None),
    capability("askcharge", r2=None),
    capability("charge"),
    capability("patrol"),
)


class Robot(House):
    def __init__(self, facts):
        super().__init__({"id": 0, "at": {}})
        ((self.name, self.robot),) = facts["robot_at"]
        self.facts, self.is_charged, self.patrolled = facts, "battery_full" in facts, []

    def status(self):
        return self.facts | {
            "robot_at": [[self.name, self.robot]],
            "battery_full": [self.name] * self.is_charged,
            "battery_low": [self.name] * (not self.is_charged),
            "patrolled": self.patrolled,
        }

    def move(self, r2):
        if not (self.is_charged and [self.robot, r2] in self.facts["connected"]):
            raise CannotError("the battery is low, or there is a wall")
        self.robot = r2

    def askcharge(self, r2):
        self.robot = r2

    def charge(self):
        self.is_charged |= [self.robot] in self.facts["charging_point_at"]

    def patrol(self):
        self.patrolled.append(self.robot)


async def measure(options, results):
    domain = (options.data / "pddl" / "simple_example.pddl").absolute()
    commands = (options.data / "launch" / "commands").read_text()
    (goal,), facts = re.findall(r"set goal (.*)", commands), {}
    for name, *names in map(str.split, re.findall(r"set predicate \((.*)\)", commands)):
        facts.setdefault(name, []).append(names)
    robot = Robot(facts)
    read = [name for name in robot.status() if f"({name} " in domain.read_text()]
    world = {
        "domain": str(domain),
        "state": {"robot": "status"},
        "facts": {name: {"from": f"state.robot.{name}", "description": name} for name in read},
    }
    options.no_warm_up = True  # no model is asked
    with tempfile.TemporaryDirectory() as folder:
        async with engine(options, _written(world, folder), OFFERED, robot) as made:
            result = await made.pilot.submit(Task(command=Achieve(goal)))
    steps = [str(record.call) for record in result.calls[1:]]
    results.add(
        {
            "id": len(results.rows),
            "instruction": goal,
            "score": "right" if f" {robot.robot})" in goal else "unfinished",
            "verdict": result.verdict,
            "said": result.message or ", ".join(steps),
            "requests": made.model.requests,
            "calls": len(steps),
        }
    )


def _written(world, folder):
    (path := Path(folder, "world.yaml")).write_text(json.dumps(world))
    return path
