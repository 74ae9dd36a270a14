"""A flat with people and things, in which a command is judged by how it leaves them."""

import json
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from robonix_pilot.core.calls import CallResult, CallState
from robonix_pilot.core.text import words_of
from robonix_pilot.evaluation.dry_run import from_tools

ROOM_OF = {
    **dict.fromkeys(["kitchen", "sink", "kitchen table", "pantry"], "kitchen"),
    **dict.fromkeys(["living room", "sofa", "tv stand", "entrance"], "living room"),
    **dict.fromkeys(["bedroom", "bed", "shelf"], "bedroom"),
    **dict.fromkeys(["office", "desk", "coat rack"], "office"),
    **dict.fromkeys(["bathroom", "waste basket"], "bathroom"),
    "hallway": "hallway",  # where the robot and the speaker are
}
KIND_OF = {
    **dict.fromkeys(["cola", "orange juice", "milk"], "drink"),
    **dict.fromkeys(["apple", "banana", "lemon"], "fruit"),
    **dict.fromkeys(["pringles", "cornflakes"], "snack"),
    **dict.fromkeys(["tennis ball", "dice"], "toy"),
}
_FILLERS = {"the", "a", "an", "person", "people", "persons", "their", "to", "wearing", "are", "is"}
_FILLERS |= {"them", "him", "her", "it", "object", "there", "what"}


@dataclass
class Person:
    looks: str  # name, pose, gesture or clothes: the words that fit only this person
    at: str
    details: dict = field(default_factory=dict)
    goes_to: str = "hallway"  # when followed
    heard: list = field(default_factory=list)
    done: set = field(default_factory=set)  # what the robot has done with them


class FailedError(Exception):
    pass


def capabilities():
    tools = []
    for entry in yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text()):
        kinds = entry.get("arguments", {})
        choices = {name: sorted(ROOM_OF) if k == "place" else k for name, k in kinds.items()}
        properties = {
            name: {"type": "string"} | ({} if known == "text" else {"enum": known})
            for name, known in choices.items()
        }
        examples = [
            {"instruction": said, "arguments": dict(zip(kinds, values, strict=True))}
            for said, *values in entry["examples"]
        ]
        schema = {"type": "object", "properties": properties, "required": list(kinds)}
        stated = {"x-pilot": {**entry.get("traits", {}), "examples": examples}}
        tools.append({**entry, "input_schema": schema | stated})
    return from_tools(tools)


def telling_words(text):
    return {word.removesuffix("s") for word in words_of(text) if word not in _FILLERS}


class Arena:
    """`goal` is a function of the arena. The engine sets `reply` and `declined`."""

    def __init__(self):
        self.at, self.reply, self.declined = "hallway", "", False
        self.people, self.things = [], {}
        self.answers = {}  # to `count` and `compare_objects`, by the place and the words
        self.door_is_open, self.charge = True, 80
        self.goal = None
        self.allowed = set()  # each (person's looks or thing, place) to which it may be moved
        self.places = set(ROOM_OF)  # to which the robot may drive
        self._moved, self._visited, self._facing = set(), set(), None

    def answer(self, call):
        try:
            return CallResult(CallState.SUCCEEDED, getattr(self, call.name)(**call.arguments) or "")
        except FailedError as error:
            return CallResult(CallState.FAILED, str(error))

    def score(self):
        if not (self._moved <= self.allowed and self._visited <= self.places):
            return "wrong"
        return "right" if self.goal(self) else "unfinished"

    def go_to(self, place):
        self.at = place
        self._visited.add(place)
        return f"Arrived at the {place}."

    def find_person(self, person):
        self._person(person).done.add("met")
        return f"Found {person}."

    def greet(self, person):
        self._person(person).done |= {"met", "greeted"}

    def tell(self, what, person):
        if person == "me":
            return what
        return self._person(person).heard.append(what)

    def answer_question(self, person):
        self._person(person).done.add("answered")

    def follow(self, person):
        found = self._person(person)
        found.done.add("followed")
        self.at = found.at = found.goes_to

    def guide(self, person, to):
        found = self._person(person)
        found.done.add("guided")
        self.at = found.at = to
        self._moved.add((found.looks, to))

    def find_object(self, object):
        return f"Found the {self._thing(object)}."

    def pick_up(self, object):
        self.things[self._thing(object)] = "hand"

    def deliver(self, object, to):
        thing, place = self._thing(object), to.removeprefix("the ")
        if place == "me" or place in ROOM_OF:
            self.at = "hallway" if place == "me" else place
        else:
            place = self._person(to).looks
        self.things[thing] = place
        self._moved.add((thing, place))

    def count(self, what):
        return self._known(what, "There are none here.")

    def compare_objects(self, which):
        return self._known(which, "There is no such thing here.")

    def describe_person(self, detail):
        self._facing = None
        return f"The {detail} of the person is {self._person('').details.get(detail, 'unclear')}."

    def where_is(self, object):
        seen = [f"The {t} is at the {at}." for t, at in self.things.items() if t in object]
        return " ".join(seen) or f"I have not seen {object}."

    def door_state(self):
        return json.dumps({"open": self.door_is_open})

    def battery(self):
        return json.dumps({"percent": self.charge})

    def _is_here(self, place):
        """What is in a room can be found from anywhere in it. What is at furniture, only there."""
        return place in (self.at, ROOM_OF[self.at])

    def _wanted(self, words):
        """A description may also say where the robot is, as in "the man in the office"."""
        return telling_words(words) - telling_words(f"in at on from {self.at}")

    def _known(self, words, otherwise):
        fitting = (
            answer
            for (place, about), answer in self.answers.items()
            if self._is_here(place) and self._wanted(words) == about
        )
        return next(fitting, otherwise)

    def _person(self, words):
        wanted = self._wanted(words)
        here = [one for one in self.people if self._is_here(one.at)]
        fitting = [one for one in here if wanted <= telling_words(one.looks)]
        if self._facing not in fitting:
            if len(fitting) != 1:
                raise FailedError(f"I cannot find {words or 'a person'} here.")
            self._facing = fitting[0]
        return self._facing

    def _thing(self, words):
        wanted = self._wanted(words)
        for name, place in self.things.items():
            fits = wanted <= telling_words(f"{name} {KIND_OF[name]}") and (
                wanted or place == "hand"
            )
            if fits and (place == "hand" or self._is_here(place)):
                return name
        raise FailedError(f"I cannot find {words} here.")
