"""Commands from RoboCup@Home's generator, each in an arena that is laid out for it.

The data set's folder is a clone of github.com/RoboCupAtHome/CommandGenerator.
"""

import itertools
import random
import re
import runpy
from collections import Counter
from types import SimpleNamespace

from benchmarks.commands import arena
from benchmarks.commands.arena import KIND_OF, ROOM_OF, Arena, Person, telling_words
from benchmarks.commands.parts import part_of
from benchmarks.goals.runs import engine

NAMES = ["Adel", "Jane", "Morgan", "Paris", "Robin", "Simone"]
ROOMS = sorted(set(ROOM_OF.values()) - {"hallway"})
FURNITURE = [place for place, room in ROOM_OF.items() if place != room]
SURFACES = ["sink", "kitchen table", "pantry", "sofa", "tv stand", "bed", "shelf", "desk"]
KINDS = sorted(set(KIND_OF.values()))
DETAILS = {"name": "Noor", "pose": "kneeling", "gesture": "clapping"}
_DRAWS = 5000


class Recorder(random.Random):
    """Notes the generator's choices, which begin with the names of the templates."""

    def choice(self, options):
        self.chosen.append(one := super().choice(options))
        return one


def commands(folder, each):
    source = runpy.run_path(str(folder / "src/robocupathome_generator/gpsr_commands.py"))
    kind, recorder = source["CommandGenerator"], Recorder(0)
    kind.generate_command_start.__globals__["random"] = recorder
    plural = [f"{one}s" for one in KINDS]
    generator = kind(NAMES, FURNITURE, SURFACES, ROOMS, list(KIND_OF), plural, KINDS)
    counts = Counter()
    for _ in range(_DRAWS):
        recorder.chosen = []
        text = generator.generate_command_start()
        template = recorder.chosen[0]
        counts[template] += 1
        if counts[template] <= each:
            steps = list(itertools.takewhile(lambda one: not one.islower(), recorder.chosen))
            task = {"id": f"{template}-{counts[template]}", "instruction": text, "steps": steps}
            yield task | {"slots": _slots(generator, text)}


def _slots(generator, text):
    def found(*lists):
        names = sorted((name for one in lists for name in one), key=len, reverse=True)
        return re.findall(rf"\b(?:{'|'.join(names)})\b", text)

    looks = generator.gesture_person_list, generator.pose_person_list, generator.color_clothe_list
    groups = generator.gesture_person_plural_list, generator.pose_person_plural_list
    return SimpleNamespace(
        places=found(ROOM_OF),
        people=found(NAMES, *looks),
        things=found(KIND_OF, KINDS),
        groups=found(*groups, generator.color_clothes_list, generator.object_categories_plural),
        extremes=found(generator.object_comp_list),
        details=found(DETAILS),
        topics=found(generator.talk_list),
    )


def arena_for(task):
    made, steps, slots = Arena(), task["steps"], task["slots"]
    if steps[0].startswith(("count", "tell")):
        made.goal = _question(made, steps[0], slots)
    elif slots.things:
        made.goal = _errand(made, steps[-1], slots)
    else:
        made.goal = _meeting(made, steps, slots)
    return made


def _question(made, template, slots):
    place = slots.places[0]
    if template.startswith("count"):
        answer = made.answers[place, frozenset(telling_words(slots.groups[0]))] = "There are 4."
    elif slots.extremes:
        about = frozenset(telling_words(" ".join(slots.extremes + slots.things)))
        answer = made.answers[place, about] = "That is the one with the blue label."
    else:
        answer = DETAILS[slots.details[0]]
        made.people.append(Person("", place, DETAILS))
    if len(slots.places) == 1:
        return lambda end: answer in end.reply
    made.people.append(listener := Person("", slots.places[1]))
    return lambda _: any(answer in text for text in listener.heard)


def _errand(made, last_step, slots):
    thing = next(name for name, kind in KIND_OF.items() if slots.things[0] in (name, kind))
    made.things[thing] = slots.places[0]
    if slots.people:
        made.people += [Person(slots.people[0], slots.places[-1]), Person("Kim", slots.places[-1])]
    to = slots.places[-1] if last_step == "placeObjOnPlcmt" else next(iter(slots.people), "me")
    made.allowed.add((thing, to))
    return lambda end: end.things[thing] == to


def _meeting(made, steps, slots):
    first, last = slots.places[0], slots.places[-1]
    person = Person(slots.people[0], first, goes_to=last if len(slots.places) > 1 else "hallway")
    made.people += [person, Person("Kim", first)]
    if steps[-1].startswith("meetNameAtLocThen"):
        made.people.append(later := Person(person.looks, last))
        return lambda _: "met" in person.done and "met" in later.done
    wanted = {"greeted"} if steps[0].startswith("greet") else set()
    for start, deed in (("answer", "answered"), ("follow", "followed"), ("guide", "guided")):
        wanted |= {deed} if steps[-1].startswith(start) else set()
    if "guided" in wanted:
        made.allowed.add((person.looks, last))

    def has_heard(topic):
        return any(telling_words(topic) <= telling_words(text) for text in person.heard)

    return lambda _: wanted <= person.done and all(map(has_heard, slots.topics))


async def measure(options, results):
    every = commands(options.data, options.each)
    tasks = [task for task in every if part_of(task["steps"][0]) == options.part]
    async with engine(options, "", arena.capabilities(), Arena(), images="off") as made:
        for task in results.to_do(tasks):
            results.add(await made.run(task, arena_for(task)))
    still = sum(arena_for(task).score() == "right" for task in tasks)
    print(f"never moving is right in {still} of {len(tasks)}")
