"""Holds a goal that the model has written against the names in the person's sentence."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from robonix_pilot.core.language import _
from robonix_pilot.planners.plan.answer import Answer, Span
from robonix_pilot.planners.plan.fact_lines import WrittenName
from robonix_pilot.planners.plan.facts import FactTools
from robonix_pilot.planners.plan.spoken_names import Mention, mentions, values_of
from robonix_pilot.planners.plan.steps import DeclinedError

_SAID_WEIGHT = 50  # doubt about a name that was said is mostly about its spelling, or its turn
_FITTING_WEIGHT = 3  # and with just the names that were said, about another way to the same end
_SURE_GUESS = 0.9  # as of "refrigerator" for the fridge
_FORCED = 0.001  # the model wanted to write something that the robot does not know


@dataclass(frozen=True)
class Named:
    """A name in a fact."""

    written: WrittenName
    kind: str
    in_list: bool


class Hearing:
    """For one sentence."""

    def __init__(self, facts: FactTools, said: str) -> None:
        self._facts = facts
        every = sorted({name for names in facts.names.values() for name in names})
        examples = [one for tool in facts.tools for one in tool.examples]
        self._mentions = mentions(every, examples, said)
        self._heard = {name for one in self._mentions for name in one.names}
        # An example's names that it does not say, such as "user" for "hand me the tea".
        self._implied = {
            name
            for one in examples
            for name in values_of(one)
            if not mentions([name], examples, one.instruction)
        }
        self._shown = {name for one in examples for name in values_of(one)}

    def stands_alone(self) -> bool:
        """Whether it has a name for each gap of the longest facts, so needs no earlier sentence."""
        gaps = [self._facts.kinds(tool.name) for tool in self._facts.tools]
        most = max(map(len, gaps), default=0)
        kinds = {kind for one in gaps if len(one) == most for kind in one}
        return bool(kinds) and all(map(self._of_kind, kinds))

    def has(self, name: str) -> bool:
        return name in self._heard

    def choices(self, tool: str) -> list[Iterable[str] | None]:
        """For each parameter, what the model may write. None stands for any words."""
        kinds = self._facts.kinds(tool)
        return [
            self._spellings(kind, in_list=len(kinds) > 1 and not at)
            for at, kind in enumerate(kinds)
        ]

    def name(self, one: Named) -> str:
        spellings = self._spellings(one.kind, in_list=one.in_list) or {}
        return spellings.get(one.written.text, one.written.text)

    def _spellings(self, kind: str, *, in_list: bool) -> dict[str, str] | None:
        """The green apple is the robot's apple. But the guest bedroom need not be its bedroom."""
        if (names := self._facts.names.get(kind)) is None:
            return None
        heard = {
            text: next(name for name in one.names if name in names)
            for one in self._of_kind(kind)
            for text in filter(None, (one.text, one.described * in_list))
        }
        return heard | {self._facts.spoken(name): name for name in names}

    def confidence(
        self, answer: Answer, named: Sequence[Named], free: Sequence[Span], earlier: str
    ) -> float:
        """That the goal is what was meant. Raises DeclinedError.

        `free` is text about which doubt does not count. `earlier` is the last goal, if the model
        was shown it.
        """
        known = [one for one in named if one.kind in self._facts.names]
        free = [*free, *(one.written.span for one in named if one not in known)]
        chosen = set(map(self.name, known))
        whole = (one for one in self._mentions if not one.is_partial)
        unused = [one for one in whole if chosen.isdisjoint(one.names)]
        said = [one for one in known if self.name(one) in self._heard]
        guesses = [one for one in known if one not in said]
        of_the_rest = answer.weakest_choice([*free, *self._sure(answer, said, unused)])
        if of_the_rest < _FORCED:
            raise DeclinedError(_("I cannot do that."))
        listed = {one.kind for one in known if one.in_list}
        leaves_a_thing_out = any(self._is_a(one, kind) for one in unused for kind in listed)
        is_unclear = any(self._is_unclear(one, known) for one in self._mentions)
        if leaves_a_thing_out or is_unclear or self._is_made_up(answer, known, earlier):
            return 0.0
        if listed and not (guesses or unused):
            of_the_rest *= _FITTING_WEIGHT
        of_names = answer.weakest_choice(free) * _SAID_WEIGHT
        of_guesses = answer.probability_of([one.written.span for one in guesses])  # they add up
        return min(of_the_rest, of_names, of_guesses)

    def _sure(
        self, answer: Answer, said: Sequence[Named], unused: Sequence[Mention]
    ) -> Iterator[Span]:
        """With "from the shelf to the table", it matters which of the two the model has taken."""
        gaps = (self._facts.kinds(tool.name) for tool in self._facts.tools)
        things = {kinds[0] for kinds in gaps if len(kinds) > 1}
        for one in said:
            start, end = one.written.span
            own = self._facts.spoken(self.name(one))
            if one.in_list and len(one.written.text.split()) > len(own.split()) + 1:
                continue  # "cup of wine" may as well be "cup and wine"
            if not any(self._is_a(other, one.kind) for other in unused):
                # The token after a thing has the doubt about a further word, as in "coke can".
                yield start, end + (one.kind in things)
            elif one.written.text != own:  # the person's own words
                yield answer.after_first_token((start, end))

    def _is_made_up(self, answer: Answer, known: Sequence[Named], earlier: str) -> bool:
        """The person has the robot's words for some of the goal's names, and not for another."""
        chosen = set(map(self.name, known))
        own = chosen - self._heard - self._implied
        own -= {name for one in mentions(sorted(own), (), earlier) for name in one.names}
        if not own or chosen.isdisjoint(self._heard):
            return False
        spans = [one.written.span for one in known if self.name(one) in own]
        # Asked where the apple is, a model is sure of the place that it has in an example.
        return bool(own & self._shown) or answer.probability_of(spans) < _SURE_GUESS

    def _is_unclear(self, mention: Mention, named: Sequence[Named]) -> bool:
        """It fits several names, and the goal has one of them."""
        return any(
            self.name(one) in mention.names
            and len(set(mention.names) & set(self._facts.names.get(one.kind, ()))) > 1
            for one in named
        )

    def _of_kind(self, kind: str) -> list[Mention]:
        return [one for one in self._mentions if self._is_a(one, kind)]

    def _is_a(self, mention: Mention, kind: str) -> bool:
        return not set(mention.names).isdisjoint(self._facts.names.get(kind, ()))
