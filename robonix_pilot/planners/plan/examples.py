"""The example turns of plan mode's prompt. All are made from the capabilities' own examples."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from robonix_pilot.core.capability import JsonObject
from robonix_pilot.core.chat import Tool
from robonix_pilot.planners.plan.notation import AT, CANNOT, FROM, THEN, Notation
from robonix_pilot.planners.plan.steps import ELSE, IF, UNLESS

Turn = tuple[str, str]  # what the person says, and what the model writes

_EXAMPLES_A_TOOL = 3
_MAX_EXAMPLES = 24  # with more tools than this, each still gets one

_CURT = "go and {}"  # with no article
# How people wrap one instruction, and join two.
_ONE = (
    "hey robot could you {} please",
    "{} over there next to the stairs in the lobby",
    "my hands are full so {}",
    _CURT,
    "do you think you could {}",
    "i need something so can you {}",
)
_SOURCE = "can you {} from the cloakroom"
_TWO = ("{} and {}", "would you {} and then {}", "{}, {}")
_IMPOSSIBLE = ("paint the fence", "could you unscrew the lid of the jar", "it rained in the garden")
_IMPOSSIBLE_WITH = "paint the {}", "could you repair the {}", "there is a {} here"
# Each can be carried, switched, followed or driven to.
_THINGS = ("mower", "projector", "air pump", "drone", "scanner", "sewing machine")
_MORE_THINGS = ("heat lamp", "generator", "scooter")
_MANNERS = ("{} very gently", "quickly {}", "{} slowly")
_MARK = "with the green badge"
_SOMEWHERE = (("{} in the attic", "attic"), ("please {} at the porch", "porch"))


@dataclass(frozen=True)
class _Shown:
    """One example of a capability."""

    notation: Notation
    tool: str
    said: str
    arguments: JsonObject

    def call(self, place: tuple[str, str] | None = None) -> str:
        place = place if self.notation.takes_a_place(self.tool) else None
        return self.notation.write(self.tool, self.arguments, place)

    @property
    def texts(self) -> list[str]:
        """The names of the required arguments that are text."""
        required = self.notation.parameters(self.tool)[0]
        return [name for name in required if isinstance(self.arguments.get(name), str | list)]

    @property
    def last_text(self) -> str | None:
        """The name of the free text with which it ends."""
        free = (name for name in self.texts if self.notation.is_free_text(self.tool, name))
        return next((name for name in free if self.said.endswith(f" {self.arguments[name]}")), None)

    def about(self, thing: str) -> _Shown:
        """With another thing, or a model learns to refuse all that the examples do not name."""
        name = self.texts[0] if self.texts else ""
        value = str(self.arguments.get(name))
        said, count = re.subn(rf"(?<= )(\w{{1,3}}) {re.escape(value)}\b", rf"\1 {thing}", self.said)
        is_a_thing = count == 1 and value.isalpha() and value not in self.notation.constants
        if self.notation.facts or not (is_a_thing and self.notation.is_free_text(self.tool, name)):
            return self
        return replace(self.changed({name: thing}), said=said)

    def changed(self, arguments: JsonObject) -> _Shown:
        return replace(self, arguments={**self.arguments, **arguments})

    def with_words(self, words: str | None) -> _Shown | None:
        """These, or else the bare value, stand for its first value and a short word before that."""
        value = self.arguments[self.texts[0]] if self.texts else None
        if not isinstance(value, str):
            return None
        name = re.escape(value.replace("_", " "))
        said, count = re.subn(
            rf"(?<= )(\w{{1,3}} )?({name})\b", lambda m: words or m[2], self.said, count=1
        )
        return replace(self, said=said) if count else None


def own_turns(notation: Notation, tool: Tool) -> list[Turn]:
    return [(one.said, one.call()) for one in _shown(notation, tool)]


def example_turns(notation: Notation) -> list[Turn]:
    tools = [tool for tool in notation.tools.values() if tool.name not in (IF, UNLESS, ELSE)]
    each = max(1, min(_EXAMPLES_A_TOOL, _MAX_EXAMPLES // max(1, len(tools))))
    by_tool = [_shown(notation, tool)[:each] for tool in tools if tool.examples]
    actions = [shown for shown in by_tool if not notation.tools[shown[0].tool].read_only]
    reads = [shown[0] for shown in by_tool if notation.tools[shown[0].tool].read_only]
    turns = [(one.said, one.call()) for shown in by_tool for one in shown]
    if actions:
        turns += [*_variations(actions), *_conditions(actions, reads)]
    if actions and not notation.facts:
        turns += [*_places(actions, reads), *_references(actions, reads)]
        turns += [*_manners(actions), *_descriptions(actions), *_left_out(actions)]
    return [*turns, *((said, f"{CANNOT}()") for said in _impossible(notation, actions))]


def _shown(notation: Notation, tool: Tool) -> list[_Shown]:
    return [_Shown(notation, tool.name, one.instruction, one.arguments) for one in tool.examples]


def _impossible(notation: Notation, actions: Sequence[Sequence[_Shown]]) -> list[str]:
    """With the things of the other examples, or a model learns to refuse each thing that is new."""
    every = (one for shown in actions for one in shown if one.with_words(None))
    things = list(dict.fromkeys(str(one.arguments[one.texts[0]]) for one in every))
    if notation.facts or not things:
        return list(_IMPOSSIBLE)
    spread = (things[at * len(things) // 3].replace("_", " ") for at in range(3))
    return [form.format(thing) for form, thing in zip(_IMPOSSIBLE_WITH, spread, strict=True)]


def _variations(actions: Sequence[Sequence[_Shown]]) -> Iterator[Turn]:
    each = itertools.cycle(shown[-1] for shown in actions)
    for form, one, thing in zip(_ONE, each, _THINGS, strict=False):
        one = one.about(thing)
        if form == _CURT and not one.notation.facts:
            one = one.with_words(None) or one
        yield form.format(one.said), one.call((AT, "lobby") if "lobby" in form else None)
    # Where a thing comes from must not take the place of a second argument.
    for one in [shown[0] for shown in actions if len(shown[0].texts) > 1][:2]:
        yield _SOURCE.format(one.said), one.call((FROM, "cloakroom"))
    for form, (*_, one) in zip(_TWO, itertools.cycle(actions)):
        then = next(each) if len(actions) == 1 else next(other for other in each if other != one)
        yield form.format(one.said, then.said), one.call() + THEN + then.call()
    yield f"do not {actions[0][0].said}", f"{CANNOT}()"


def _conditions(actions: Sequence[Sequence[_Shown]], reads: Sequence[_Shown]) -> Iterator[Turn]:
    first, last = actions[0][-1], actions[-1][0]
    yield f"if the gate is shut, {first.said}", f'{IF}("the gate is shut"){THEN}{first.call()}'
    yield f"{last.said} unless it snows", f'{UNLESS}("it snows"){THEN}{last.call()}'
    if reads and not first.notation.facts:
        calls = reads[-1].call(), f'{IF}("all is well")', last.call(), f"{ELSE}()", first.call()
        said = f"{reads[-1].said} and {last.said} if all is well, otherwise {first.said}"
        yield said, THEN.join(calls)


def _places(actions: Sequence[Sequence[_Shown]], reads: Sequence[_Shown]) -> Iterator[Turn]:
    every = [shown[0] for shown in actions]
    able = [one for one in every if one.notation.takes_a_place(one.tool)]
    for (form, place), one in zip(_SOMEWHERE, reversed(able), strict=False):
        yield form.format(one.said), one.call((AT, place))
    for one in [one for one in reads if one.texts and one.notation.takes_a_place(one.tool)][-2:]:
        yield f"{one.said.rstrip('?')} in the cellar? let me know", one.call((AT, "cellar"))


def _references(actions: Sequence[Sequence[_Shown]], reads: Sequence[_Shown]) -> Iterator[Turn]:
    """Words that stand for a thing of the call before, or for what that finds out."""
    named = [one for shown in actions if (one := shown[-1].with_words("it"))]
    for first, then in itertools.permutations(named, 2):
        key = first.texts[0]
        whole = next(shown[0] for shown in actions if shown[0].tool == first.tool)
        is_last = whole.said.endswith(str(whole.arguments.get(key)))
        if is_last and len(first.texts) == 1 and then.texts[0] == key:
            same = then.changed({key: whole.arguments.get(key)})
            said = f"{whole.said} from the trolley and {then.said}"
            yield said, whole.call((FROM, "trolley")) + THEN + same.call()
            break
    open_ended = [one for shown in actions if (one := shown[0].with_words("the answer"))]
    open_ended.sort(key=lambda one: -len(one.texts))  # such as telling it to somebody
    for read, one in zip(sorted(reads, key=lambda one: -len(one.texts)), open_ended, strict=False):
        rest = {name: value for name, value in one.arguments.items() if name != one.texts[0]}
        yield (
            f"{read.said} then {one.said}",
            read.call() + THEN + replace(one, arguments=rest).call(),
        )
        break


def _manners(actions: Sequence[Sequence[_Shown]]) -> Iterator[Turn]:
    """With no argument for such a word, a model would make a place of it."""
    plain = [one for one, *_ in actions if not one.notation.parameters(one.tool)[1]]
    for form, one, thing in zip(_MANNERS, plain[::2], _MORE_THINGS, strict=False):
        other = one.about(thing)
        yield form.format(other.said), other.call()


def _descriptions(actions: Sequence[Sequence[_Shown]]) -> Iterator[Turn]:
    """What tells a thing from others belongs to its name. Where it is does not."""
    able = [one for one, *_ in actions if one.notation.takes_a_place(one.tool)]
    for one in [one for one in able if one.texts == [one.last_text]][1:][-1:]:
        marked = {name: f"{one.arguments[name]} {_MARK}" for name in one.texts}
        call = one.changed(marked).call((AT, "foyer"))
        yield f"{one.said} {_MARK} in the foyer", call


def _left_out(actions: Sequence[Sequence[_Shown]]) -> Iterator[Turn]:
    """In "greet Omar and tell the time", the second call is for Omar too."""
    for (first, *_), (then, *_) in itertools.permutations(actions, 2):
        name = then.last_text
        if name and then.texts[1:] == [name] == first.texts:
            short = re.sub(
                rf"( \w{{1,3}}){{0,2}} {re.escape(str(then.arguments[name]))}$", "", then.said
            )
            same = then.changed({name: first.arguments[name]})
            yield f"{first.said} and {short}", first.call() + THEN + same.call()
            return
