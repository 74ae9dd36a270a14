"""Plan mode's prompt where there is a world: the facts, examples, and last the robot's names."""

from __future__ import annotations

import itertools
import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from robonix_pilot.core.capability import Example
from robonix_pilot.core.chat import Tool
from robonix_pilot.planners.plan.examples import Turn, example_turns
from robonix_pilot.planners.plan.facts import FactTools
from robonix_pilot.planners.plan.notation import CANNOT, GREET, Notation
from robonix_pilot.planners.plan.prompt import Prompt

_TASK = """\
Translate what a person says to a robot, in any language, into these facts and functions:
{functions}
{greet}(): The person only greets or thanks the robot, or asks who it is.
{cannot}(): Nothing above does what is asked, or nothing is asked.
The robot finds the steps by itself. Write only how things must be at the end, with each thing \
that is named. Words that say where a thing is now, or how to get it, ask for nothing."""


@dataclass(frozen=True)
class _Listing:
    """A way to speak of several things. {ask} is an example, with `them` in place of its thing."""

    form: str
    them: str
    items: tuple[str, ...]
    gaps: tuple[str, str] = (", ", " and ")  # between the items, and before the last


_LISTINGS = (
    _Listing("could you {ask}", "{things}", ("the {}", "2 {}", "a box of {}", "one {}")),
    _Listing(
        "look for {things}, they may be upstairs. {ask}",
        "each",
        ("the {}", "a {}", "the {} packet"),
    ),
    _Listing("hello there. {ask}:\n{things}", "all of these", ("* {}",) * 4, ("\n", "\n")),
    _Listing(
        "{things}",
        "the {}",
        ("walk over to the {}\nlift it\n{ask}", "fetch the {}\n{ask}", "find a {}\n{ask}"),
        ("\n", "\n"),
    ),
)
_QUESTION = "who has moved the {}?"
_GREETINGS = ("good morning", "qui es-tu", "thank you so much")


def goal_prompt(notation: Notation, facts: FactTools) -> Prompt:
    turns = example_turns(notation)
    turns += [(said, f"{GREET}()") for said in _GREETINGS]
    turns += [turn for tool in facts.tools for turn in _lists(notation, facts, tool)]
    random.Random(0).shuffle(turns)  # a model follows the last few examples too closely
    # The names go before an example, so that the person's sentence follows a fact and no list.
    last = max(range(len(turns)), key=lambda at: (turns[at][1].split(":")[0] in facts, at))
    turns.append(turns.pop(last))
    names = {kind: list(map(facts.spoken, known)) for kind, known in facts.names.items()}
    return Prompt.of(_TASK, notation, turns, names)


def _lists(notation: Notation, facts: FactTools, tool: Tool) -> Iterator[Turn]:
    """For a fact that takes a list: its examples, each made to speak of several things."""
    properties = tool.schema.get("properties", {})
    key = next(iter(properties), "")
    examples = [one for one in tool.examples if "items" in properties.get(key, {})]
    every = (one.arguments.get(key) for fact in facts.tools for one in fact.examples)
    things = sorted({one[0] if isinstance(one, list) else one for one in every if one})
    chance = random.Random(0)
    for listing, example in zip(_LISTINGS, itertools.cycle(examples)):
        chosen = chance.sample(things, len(things))[: len(listing.items)]
        if len(chosen) > 1 and (parts := _around(example, key)):
            written = notation.write(tool.name, {**example.arguments, key: chosen})
            yield _sentence(listing, parts, list(map(facts.spoken, chosen))), written
    if examples:  # or a question about a thing is taken for the example that has it
        yield _QUESTION.format(facts.spoken(things[0])), f"{CANNOT}()"


def _around(example: Example, key: str) -> list[str]:
    """Its words before and after the thing. None at all, if it calls the thing otherwise."""
    thing = re.escape(example.arguments[key][0].replace("_", " "))
    parts = re.split(rf"\b(?:the |an? |my )?{thing}\b", example.instruction, maxsplit=1)
    return parts if len(parts) == 2 else []


def _sentence(listing: _Listing, around: Sequence[str], names: Sequence[str]) -> str:
    ask, (between, before_last) = listing.them.join(around), listing.gaps
    *items, last = (
        item.replace("{ask}", ask).replace("{}", name)
        for item, name in zip(listing.items, names, strict=False)
    )
    things = between.join(items) + before_last + last
    return listing.form.replace("{ask}", ask).replace("{things}", things)
