"""A house with 12 things, 7 places, doors and one hand. house.pddl and world.yaml describe it."""

import json
import random
from pathlib import Path

from robonix_pilot.core.calls import CallResult, CallState
from robonix_pilot.core.capability import Capability, Traits

WORLD_FILE = Path(__file__).with_name("world.yaml")
THINGS = [
    *("apple", "coffee pot", "cupcake", "cutlery fork", "juice", "pancake", "plate"),
    *("pound cake", "pudding", "water glass", "wine", "wine glass"),
]
PLACES = ["kitchen table", "coffee table", "counter", "shelf", "fridge", "dishwasher", "cabinet"]
DOORS = ["fridge", "dishwasher", "cabinet"]
MACHINES = ["dishwasher"]
SEARCH = """
search:
  fact: thing_at
  visible: (and (robot_at ?place) (not (closed ?place)))
"""


def capability(name, description="", *, read_only=False, **choices):
    """Each choice is the list of an argument's values, or None for any text."""
    properties = {
        argument: {"type": "string"} | ({"enum": values} if values else {})
        for argument, values in choices.items()
    }
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    traits = Traits(read_only=read_only)
    return Capability("robot", f"robonix/ros/{name}", description or name, schema, traits)


def capabilities(things=THINGS, places=PLACES):
    at_a_place = ("go_to", "open_door", "close_door", "switch_on")
    return (
        capability("get_house", read_only=True),
        *(capability(name, place=places) for name in at_a_place),
        capability("pick_up", thing=things),
        capability("put_down"),
    )


def world_file(folder, more=""):
    """The house's world, with more keys."""
    text = WORLD_FILE.read_text().replace("house.pddl", str(WORLD_FILE.with_name("house.pddl")))
    (path := Path(folder, "world.yaml")).write_text(text + more)
    return path


class CannotError(Exception):
    pass


class House:
    """With `hidden`, the robot reports only the things in front of it, and remembers none."""

    def __init__(self, task, *, hidden=False, failing=0.0):
        choose = random.Random(task["id"]).choice
        self.task, self.hidden, self.failing = task, hidden, failing
        self.robot, self.holding, self.open, self.on = "counter", None, set(), set()
        self.at = {
            thing: choose([p for p in PLACES if p not in (task["at"].get(thing), "dishwasher")])
            for thing in THINGS
        }
        self.began = dict(self.at)
        self._chance = random.Random(f"failures {task['id']}")

    def answer(self, call):
        try:
            self._need(self._chance.random() >= self.failing, "it did not work this time")
            value = getattr(self, call.contract_id.rpartition("/")[2])(**call.arguments)
        except CannotError as error:
            return CallResult(CallState.FAILED, str(error))
        return CallResult(CallState.SUCCEEDED, json.dumps(value) if value else "done")

    def get_house(self):
        in_view = [self.robot] * self._is_open(self.robot) if self.hidden else PLACES
        places = [
            {
                "name": place,
                "has_door": place in DOORS,
                "closed": not self._is_open(place),
                "is_machine": place in MACHINES,
                "on": place in self.on,
            }
            for place in PLACES
        ]
        return {
            "robot_at": self.robot,
            "holding": [self.holding] * bool(self.holding),
            "things": [{"name": name, "at": at} for name, at in self.at.items() if at in in_view],
            "places": places,
        }

    def go_to(self, place):
        self.robot = place

    def open_door(self, place):
        self._need(self.robot == place and place in DOORS, f"there is no door of the {place} here")
        self._need(place not in self.on, f"the {place} is running")
        self._need(not self.holding, "the hand is full")
        self.open.add(place)

    def close_door(self, place):
        self._need(self.robot == place and place in DOORS, f"there is no door of the {place} here")
        self.open.discard(place)

    def pick_up(self, thing):
        self._need(not self.holding, "the hand is full")
        self._need(self.at[thing] == self.robot, f"the {thing} is not here")
        self._need(self._is_open(self.robot), f"the {self.robot} is closed")
        self.holding, self.at[thing] = thing, None

    def put_down(self):
        self._need(self.holding, "the hand is empty")
        self._need(self._is_open(self.robot), f"the {self.robot} is closed")
        self.at[self.holding], self.holding = self.robot, None

    def switch_on(self, place):
        self._need(self.robot == place and place in MACHINES, f"the {place} has no switch here")
        self._need(place not in self.open, f"the {place} is open")
        self.on.add(place)

    def score(self):
        """right; wrong, if a thing is misplaced or a machine runs unasked; or unfinished."""
        asked = self.task["at"]
        wanted = {**self.began, **asked}
        if self.at == wanted and self.on == set(self.task["on"]):
            return "right"
        stray = any(
            at not in (self.began[thing], wanted[thing]) and (at or thing not in asked)
            for thing, at in self.at.items()
        )
        return "wrong" if stray or self.on - set(self.task["on"]) else "unfinished"

    def _is_open(self, place):
        return place not in DOORS or place in self.open

    def _need(self, condition, why):
        if not condition:
            raise CannotError(why)
