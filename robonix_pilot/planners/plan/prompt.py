"""Plan mode's prompt: the capabilities, a conversation of examples, and last the robot's names.

A server reads again only what follows a change. So the names, which come and go, stand at the end.
"""

from __future__ import annotations

import hashlib
import random
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from robonix_pilot.planners.plan.drive import PLACE
from robonix_pilot.planners.plan.examples import Turn, example_turns, own_turns
from robonix_pilot.planners.plan.notation import CANNOT, GREET, THEN, Notation

Messages = list[dict[str, str]]

_TASK = """\
Translate what a person says to a robot, in any language, into calls of these functions:
{functions}
{cannot}(): No function does what is asked, or nothing is asked.
An argument can name any thing, place or person. \
People have many words for one action, so go by its effect. \
Write one call for each action that is asked for, and no other call. \
at= or from= says where a thing is now. The value result is what the call before has found out. \
The person is told all results, so that needs no call."""
_MAX_NAMES = 60  # of one kind in the prompt. The grammar has them all.
_NEW_EXAMPLES = 2  # of a tool, in an amendment
_MAX_AMENDMENT = 1 / 3  # of the whole prompt


@dataclass(frozen=True)
class Prompt:
    task: str
    turns: tuple[Turn, ...]
    names: tuple[str, ...]  # lines
    tools: Mapping[str, tuple[str, tuple[Turn, ...]]]  # each one's line, and its own examples
    amendment: tuple[Turn, ...] = ()

    @classmethod
    def of(
        cls, task: str, notation: Notation, turns: Sequence[Turn], names: Mapping[str, list[str]]
    ) -> Prompt:
        tools = {
            name: (notation.describe(name), tuple(own_turns(notation, tool)))
            for name, tool in notation.tools.items()
        }
        functions = "\n".join(line for line, _ in tools.values())
        task = task.format(functions=functions, cannot=CANNOT, greet=GREET)
        # llama.cpp keeps two prompts side by side only if they differ from the start.
        mark = hashlib.sha256(ascii((task, turns)).encode()).hexdigest()[:4]
        names = {PLACE: notation.places, **names}
        lines = (
            f"Each {kind}: {', '.join(known[:_MAX_NAMES])}"
            for kind, known in names.items()
            if known
        )
        return cls(f"[{mark}] {task}", tuple(turns), tuple(lines), tools)

    def messages(self) -> Messages:
        last = _after(self.names, self.turns[-1])
        return conversation(self.task, [*self.turns[:-1], last, *self.amendment])

    def amended(self, new: Prompt) -> Prompt | None:
        """This one, with what the new one has changed at its end. None if that is too much."""
        if new.task == self.task:
            return new
        lines = [f"{name} is gone." for name in self.tools if name not in new.tools]
        turns: list[Turn] = []
        for name, (line, examples) in new.tools.items():
            old_line, old_examples = self.tools.get(name, ("", ()))
            lines += [f"New: {line}"] * (line != old_line)
            turns += [one for one in examples if one not in old_examples][:_NEW_EXAMPLES]
        if len(str((lines, turns))) > _MAX_AMENDMENT * len(str((new.task, new.turns))):
            return None
        first, *rest = turns or self.turns[-1:]
        return replace(self, names=new.names, amendment=(_after(lines, first), *rest))


def call_prompt(notation: Notation, places: Sequence[str] = ()) -> Prompt:
    """`places` are the notation's, in the order in which they are listed."""
    turns = example_turns(notation)
    random.Random(0).shuffle(turns)  # a model follows the last few examples too closely
    refusals = [turn for turn in turns if turn[1].startswith(CANNOT)]
    turns = [turn for turn in turns if turn not in refusals]
    for index, refusal in enumerate(refusals):  # and a late refusal makes it refuse too much
        turns.insert(1 + 3 * index, refusal)
    made = Prompt.of(_TASK, notation, turns, {PLACE: list(places or notation.places)})
    if not made.names:
        return made
    # The example after the names is read again with each new one.
    able = [turn for turn in turns if not turn[1].startswith(CANNOT)] or turns
    return replace(made, turns=(*turns, min(able, key=lambda turn: len(str(turn)))))


def failure(call: str, cause: str) -> str:
    """What the model is told when a call has failed."""
    return f"{call} failed: {cause}\nWhich calls will make it work?"


def whether(claim: str) -> str:
    """What the model is told, to find the call that can check a condition."""
    return f"find out: {claim}?"


def where(thing: str) -> str:
    """What the model is told, to find the call that knows a thing's place."""
    return f"where is the {thing}?"


def remedies(notation: Notation) -> Messages:
    """Examples of how to answer a `failure`."""
    actions = [t for t in notation.tools.values() if t.examples and not t.read_only]
    if len(actions) < 2:
        return []
    (said, first), (_, call) = (own_turns(notation, tool)[0] for tool in (actions[0], actions[-1]))
    return exchanges(
        [
            (failure(call, "A motor is too hot."), f"{CANNOT}()"),
            (failure(call, f"It is too early for that: {said} first."), first + THEN + call),
        ]
    )


def conversation(task: str, turns: Iterable[Turn]) -> Messages:
    return [{"role": "system", "content": task}, *exchanges(turns)]


def exchanges(turns: Iterable[Turn]) -> Messages:
    written = []
    for said, answer in turns:
        written += [{"role": "user", "content": said}, {"role": "assistant", "content": answer}]
    return written


def _after(lines: Sequence[str], turn: Turn) -> Turn:
    return ("\n".join([*lines, "", turn[0]]), turn[1]) if lines else turn
