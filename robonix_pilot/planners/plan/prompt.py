"""Plan mode's prompt: the capabilities, and a conversation that is made from their examples.

It is the same for each command, so a server reads it only once.
"""

from __future__ import annotations

import itertools
import random
import re
from collections.abc import Iterable, Iterator

from robonix_pilot.core.chat import Tool
from robonix_pilot.planners.plan.notation import CANNOT, THEN, Notation

_TASK = """\
Translate what a person says to a robot, in any language, into calls of these functions:
{functions}
{cannot}(): No function does what is asked, or nothing is asked.
Write one call for each action that is asked for, and no other call. \
Words that say where a thing is, or why it is wanted, ask for no action."""
_GOAL_TASK = """\
Translate what a person says to a robot, in any language, into calls of these functions:
{functions}
{cannot}(): No function does what is asked, or nothing is asked.
{names}
The robot finds the steps by itself. Write only how things must be at the end, with each thing \
that is named. Words that say where a thing is now, or how to get it, ask for nothing."""
_MAX_NAMES = 60  # of one type in the prompt. The grammar has them all.
_EXAMPLES_A_TOOL = 3
_MAX_EXAMPLES = 24  # with more tools than this, each still gets one

# How people wrap one instruction, and join two.
_ONE = (
    "hey robot could you {} please",
    "{} over there next to the stairs in the lobby",
    "my hands are full so {}",
    "go and {} for me",
    "do you think you could {}",
    "i need something so can you {}",
)
_DETAIL = "can you {} from the cloakroom"
_TWO = ("{} and {}", "would you {} and then {}", "{}, {}")
# How people speak of several things: {ask} is an example, with {them} in place of its thing.
_SEVERAL = (
    (2, "{ask}", "{things}"),
    (4, "could you {ask}", "{things}"),
    (3, "look for {things}, they may be upstairs. pick each up and {ask}", "them"),
    (5, "{ask}: {things}", "all of these"),
)
_IMPOSSIBLE = ("paint the fence", "could you unscrew the lid of the jar", "it rained in the garden")

Turn = tuple[str, str]  # what the person says, and what the model writes


def failure(call: str, cause: str) -> str:
    """What the model is told when a call has failed."""
    return f"{call} failed: {cause}\nWhich calls will make it work?"


def messages(notation: Notation) -> list[dict[str, str]]:
    functions = "\n".join(map(notation.describe, notation.tools))
    names = "\n".join(
        f"Each {kind}: {', '.join(known[:_MAX_NAMES])}"
        for kind, known in (notation.facts.names if notation.facts else {}).items()
    )
    task = _GOAL_TASK if notation.facts else _TASK
    return conversation(
        task.format(functions=functions, cannot=CANNOT, names=names), _turns(notation)
    )


def remedies(notation: Notation) -> list[dict[str, str]]:
    """Examples of how to answer a `failure`."""
    actions = [t for t in notation.tools.values() if t.examples and not t.read_only]
    if len(actions) < 2:
        return []
    (said, first), (_, call) = (_examples(notation, tool)[0] for tool in (actions[0], actions[-1]))
    return _exchanges(
        [
            (failure(call, "A motor is too hot."), f"{CANNOT}()"),
            (failure(call, f"It is too early for that: {said} first."), first + THEN + call),
        ]
    )


def conversation(task: str, turns: Iterable[Turn]) -> list[dict[str, str]]:
    return [{"role": "system", "content": task}, *_exchanges(turns)]


def _exchanges(turns: Iterable[Turn]) -> list[dict[str, str]]:
    written = []
    for said, answer in turns:
        written += [{"role": "user", "content": said}, {"role": "assistant", "content": answer}]
    return written


def _examples(notation: Notation, tool: Tool) -> list[Turn]:
    return [(e.instruction, notation.write(tool.name, e.arguments)) for e in tool.examples]


def _turns(notation: Notation) -> list[Turn]:
    each = max(1, min(_EXAMPLES_A_TOOL, _MAX_EXAMPLES // max(1, len(notation.tools))))
    by_tool = [_examples(notation, tool)[:each] for tool in notation.tools.values()]
    turns = [turn for examples in by_tool for turn in examples]
    actions = [
        examples
        for examples, tool in zip(by_tool, notation.tools.values(), strict=True)
        if examples and not tool.read_only
    ]
    turns += [*_variations(actions), *((said, f"{CANNOT}()") for said in _IMPOSSIBLE)]
    turns += [turn for tool in notation.tools.values() for turn in _lists(notation, tool)]
    random.Random(0).shuffle(turns)  # a model follows the last few examples too closely
    return turns


def _variations(actions: list[list[Turn]]) -> Iterator[Turn]:
    if not actions:
        return
    firsts, lasts = (itertools.cycle(examples[at] for examples in actions) for at in (0, -1))
    for form in _ONE:
        said, calls = next(firsts)
        yield form.format(said), calls
    # A further detail must not take the place of a second argument.
    for said, calls in [one[0] for one in actions if one[0][1].count('"') > 2][:2]:
        yield _DETAIL.format(said), calls
    for form in _TWO:
        (said, calls), (then_said, then_calls) = next(lasts), next(firsts)
        yield form.format(said, then_said), calls + THEN + then_calls
    yield f"do not {actions[0][0][0]}", f"{CANNOT}()"


def _lists(notation: Notation, tool: Tool) -> Iterator[Turn]:
    """For a fact that takes a list: its examples, each made to speak of several things."""
    properties = tool.schema.get("properties", {})
    key = next(iter(properties), "")
    schema = properties.get(key, {})
    if not (notation.is_fact(tool.name) and tool.examples and "items" in schema):
        return
    known = schema["items"].get("enum") or sorted({e.arguments[key][0] for e in tool.examples})
    chance = random.Random(0)
    for (count, form, them), example in zip(_SEVERAL, itertools.cycle(tool.examples)):
        thing = re.escape(example.arguments[key][0].replace("_", " "))
        *names, last = chosen = chance.sample(known, min(count, len(known)))
        things = f"the {', the '.join(names)} and the {last}".replace("_", " ")
        parts = re.split(rf"\b(?:the |an? |my )?{thing}\b", example.instruction, maxsplit=1)
        if names and len(parts) == 2:
            said = form.format(ask=them.format(things=things).join(parts), things=things)
            yield said, notation.write(tool.name, {**example.arguments, key: chosen})
