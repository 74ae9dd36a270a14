"""Plan mode's prompt: the capabilities, and a conversation that is made from their examples.

It is the same for each command, so a server reads it only once.
"""

from __future__ import annotations

import itertools
import random
from collections.abc import Iterable, Iterator

from robonix_pilot.core.chat import Tool
from robonix_pilot.planners.plan.fact_lines import TO
from robonix_pilot.planners.plan.notation import CANNOT, THEN, Notation

_TASK = """\
Translate what a person says to a robot, in any language, into calls of these functions:
{functions}
{cannot}(): No function does what is asked, or nothing is asked.
Write one call for each action that is asked for, and no other call. \
Words that say where a thing is, or why it is wanted, ask for no action."""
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
_IMPOSSIBLE = ("paint the fence", "could you unscrew the lid of the jar", "it rained in the garden")

Turn = tuple[str, str]  # what the person says, and what the model writes


def failure(call: str, cause: str) -> str:
    """What the model is told when a call has failed."""
    return f"{call} failed: {cause}\nWhich calls will make it work?"


def messages(notation: Notation) -> list[dict[str, str]]:
    functions = "\n".join(map(notation.describe, notation.tools))
    turns = example_turns(notation)
    random.Random(0).shuffle(turns)  # a model follows the last few examples too closely
    return conversation(_TASK.format(functions=functions, cannot=CANNOT), turns)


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


def example_turns(notation: Notation) -> list[Turn]:
    each = max(1, min(_EXAMPLES_A_TOOL, _MAX_EXAMPLES // max(1, len(notation.tools))))
    by_tool = [_examples(notation, tool)[:each] for tool in notation.tools.values()]
    turns = [turn for examples in by_tool for turn in examples]
    actions = [
        examples
        for examples, tool in zip(by_tool, notation.tools.values(), strict=True)
        if examples and not tool.read_only
    ]
    return [*turns, *_variations(actions), *((said, f"{CANNOT}()") for said in _IMPOSSIBLE)]


def _variations(actions: list[list[Turn]]) -> Iterator[Turn]:
    if not actions:
        return
    firsts, lasts = (itertools.cycle(examples[at] for examples in actions) for at in (0, -1))
    for form in _ONE:
        said, calls = next(firsts)
        yield form.format(said), calls
    # A further detail must not take the place of a second argument.
    for said, calls in [one[0] for one in actions if _has_two_values(one[0][1])][:2]:
        yield _DETAIL.format(said), calls
    for form in _TWO:
        (said, calls), (then_said, then_calls) = next(lasts), next(firsts)
        yield form.format(said, then_said), calls + THEN + then_calls
    yield f"do not {actions[0][0][0]}", f"{CANNOT}()"


def _has_two_values(call: str) -> bool:
    return call.count('"') > 2 or TO in call
