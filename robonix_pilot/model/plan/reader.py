"""From a request to steps, one clause at a time. All of it is read before anything moves."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Sequence
from dataclasses import replace

from robonix_pilot.core.capability import JsonObject
from robonix_pilot.model.plan import clauses, subtasks
from robonix_pilot.model.plan.arguments import choose_arguments, is_supported
from robonix_pilot.model.plan.menu import MAX_OPTIONS, NONE, Menu, Option, headline, overlap
from robonix_pilot.model.plan.oracle import Oracle
from robonix_pilot.model.plan.steps import DeclinedError, Step
from robonix_pilot.model.plan.vocabulary import takes

MAX_CLAUSES = 8
MAX_CLAUSE_CHARS = 300
ORDERS = 3  # a tiny model's choice depends on the order of its examples, so several are averaged
LIKENESS_WEIGHT = 4.0  # words shared with an example tip a close choice
CERTAIN = 0.9  # no further order is tried
SURE = 0.6  # below it the user is asked before anything moves


class Reader:
    def __init__(self, menu: Menu, oracle: Oracle, running: Sequence[str] = ()) -> None:
        """`running` holds the clause of each job that is under way."""
        self._menu = menu
        self._vocabulary = menu.vocabulary
        self._oracle = oracle
        self._running = running

    async def read(self, request: str, earlier: str = "") -> list[Step]:
        """`earlier` is what "it" and "there" may refer to. Raises DeclinedError."""
        parts = clauses.split(request)
        if not parts:
            raise DeclinedError(self._abilities())
        if len(parts) > MAX_CLAUSES or max(map(len, parts)) > MAX_CLAUSE_CHARS:
            raise DeclinedError(
                f"That is too much at once. Give me up to {MAX_CLAUSES} short steps."
            )
        steps: list[Step] = []
        for clause in parts:
            last = steps[-1].clause if steps else self._running[-1] if self._running else ""
            for step in await self._clause(self._completed(clause, last), earlier):
                if steps and step.tool == steps[-1].tool == "look":  # a picture is slow to read
                    step = _look(f"{steps.pop().clause} and {step.clause}")
                steps.append(step)
            earlier += f". {clause}"
        if (word := clauses.hedge(request)) and not all(step.read_only for step in steps):
            raise DeclinedError(
                f'I follow only plain steps, and this has "{word}" in it, so I have done nothing.'
            )
        return steps

    async def remedy(self, failed: Step, cause: str) -> Step | None:
        """Another capability's call that would let the failed one work, on a value in the cause."""
        news = {m.value for m in self._vocabulary.mentions(cause)}
        news -= set(map(str, failed.arguments.values()))
        parts = clauses.split(cause)[:MAX_CLAUSES]
        for index in reversed(range(len(parts))):
            clause, earlier = parts[index][:MAX_CLAUSE_CHARS], ". ".join(parts[:index])
            if clauses.hedge(clause) or not news.intersection(self._named(clause, earlier)):
                continue
            with contextlib.suppress(DeclinedError):
                step = await self._step(*await self._choose(clause), clause, earlier)
                uses_news = news.intersection(map(str, step.arguments.values()))
                if step.sure and uses_news and not step.read_only and step.tool != failed.tool:
                    return replace(step, may_repair=False)
        return None

    def _completed(self, clause: str, last: str) -> str:
        """A bare value, as in "visit A and then B", takes the verb of the clause before."""
        own = self._vocabulary.mentions(clause)
        if len(own) == 1:
            alike = [m for m in self._vocabulary.mentions(last) if m.kind == own[0].kind]
            if alike and not clauses.content_words(clause[: own[0].start] + clause[own[0].end :]):
                return last[: alike[-1].start] + clause[own[0].start : own[0].end]
        return clause

    async def _clause(self, clause: str, earlier: str) -> list[Step]:
        option, probability = await self._choose(clause)
        mentions = self._vocabulary.mentions(clause)
        named = {mention.value for mention in mentions}
        if option:
            one_call = option.tool.read_only or all(map(option.accounts_for, mentions))
        else:
            one_call = len({mention.kind for mention in mentions}) < 2
        if one_call or clauses.is_question(clause):
            return [await self._step(option, probability, clause, earlier)]
        simpler = await self._oracle.break_down(subtasks.lessons_for(clause), clause.lower())
        if {mention.value for mention in self._vocabulary.mentions(simpler)} != named:
            raise DeclinedError(f'I could not break "{clause}" into steps. Give them one by one.')
        steps = []
        for part in clauses.split(simpler)[:MAX_CLAUSES]:
            steps.append(await self._step(*await self._choose(part), part, clause))
        sure = (
            subtasks.is_faithful(clause, simpler)
            and not self._strange_nouns(clause, self._menu.options, "")
            and not clauses.numbers(self._vocabulary.masked(clause))
        )
        return [replace(step, sure=step.sure and sure) for step in steps]

    async def _choose(self, clause: str) -> tuple[Option | None, float]:
        """The model's choice of a capability or of none, and its probability."""
        masked = self._vocabulary.masked(self._menu.familiar(clause))
        options = self._menu.shortlist(masked, busy=bool(self._running))
        asks = clauses.is_question(clause)
        totals = {label: 0.0 for label, o in options.items() if o.tool.read_only or not asks}
        totals[NONE] = 0.0
        for order in range(ORDERS):
            lessons = self._menu.lessons(options, order)
            weights = await self._oracle.weigh(lessons, masked, [*options, NONE])
            for label in weights:
                likeness = max(overlap(masked, text) for text, means in lessons if means == label)
                weights[label] *= math.exp(LIKENESS_WEIGHT * likeness)
            weights[NONE] += 1e-6  # it wins if the model names no label at all
            mass = sum(weights[label] for label in totals)
            totals = {label: total + weights[label] / mass for label, total in totals.items()}
            best = max(totals, key=totals.__getitem__)
            probability = totals[best] / (order + 1)
            if probability >= CERTAIN:
                break
        return options.get(best), probability

    async def _step(
        self, option: Option | None, probability: float, clause: str, earlier: str
    ) -> Step:
        if option is None:
            raise DeclinedError(f'I cannot do "{clause}". {self._abilities()}')
        tool = option.tool
        if tool.builtin:
            return _look(clause) if tool.name == "look" else Step(tool.name, {}, clause, True)
        named = self._named(clause, earlier)
        familiar = self._menu.familiar(clause)
        arguments = await choose_arguments(self._oracle, tool, familiar, named)
        # A call without arguments has no value to tie it to the clause, so the words must.
        sure = tool.read_only or (
            probability >= SURE
            and not self._menu.is_anothers_verb(option, familiar)
            and (bool(arguments) or self._menu.is_in_words_of(option, familiar))
            and is_supported(option, familiar, arguments, named)
            and not self._strange_nouns(clause, [option], str(arguments))
            and not self._passes_over(option, clause, arguments)
        )
        about = named[0] if tool.read_only and len(named) == 1 and not arguments else ""
        return Step(tool.name, arguments, clause, tool.read_only, sure, about=about)

    def _named(self, clause: str, earlier: str) -> list[str]:
        """The values in the clause, and the latest of each other kind if it refers back."""
        own = self._vocabulary.mentions(clause)
        latest = {}
        if clauses.refers_back(clause):
            latest = {mention.kind: mention for mention in self._vocabulary.mentions(earlier)}
        kinds = {mention.kind for mention in own}
        return [m.value for m in [*own, *(m for m in latest.values() if m.kind not in kinds)]]

    def _passes_over(self, option: Option, clause: str, arguments: JsonObject) -> bool:
        """Whether the call leaves out a value that the user meant, or uses a starting point."""
        return any(
            not option.accounts_for(mention)
            or (
                takes(option.tool, mention.value)
                and (mention.value in arguments.values())
                == clauses.ends_in_departure(clause[: mention.start])
            )
            for mention in self._vocabulary.mentions(clause)
        )

    def _strange_nouns(self, clause: str, options: Sequence[Option], used: str) -> set[str]:
        """What the clause speaks of that is no value, no argument, and new to the capabilities."""
        kinds = " ".join(mention.kind for mention in self._vocabulary.mentions(clause))
        known = set(clauses.content_words(f"{kinds} {used}")).union(*(o.known for o in options))
        return set(clauses.nouns(self._vocabulary.masked(clause))) - known

    def _abilities(self) -> str:
        tools = [o.tool for o in self._menu.options if not o.tool.builtin]
        tools.sort(key=lambda tool: tool.read_only)
        listing = "; ".join(map(headline, tools[:MAX_OPTIONS]))
        return f"I can: {listing}." if tools else "This robot offers no capabilities."


def _look(clause: str) -> Step:
    return Step("look", {"question": clause[:1].upper() + clause[1:]}, clause, read_only=True)
