"""One request for a plan, and the steps that are made of its answer."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

from robonix_pilot.core.chat import Tool
from robonix_pilot.core.language import _
from robonix_pilot.planners.plan import confidence as likelihood
from robonix_pilot.planners.plan.answer import Answer
from robonix_pilot.planners.plan.asker import Asker
from robonix_pilot.planners.plan.drive_finder import DriveFinder
from robonix_pilot.planners.plan.grammar import plan_grammar
from robonix_pilot.planners.plan.hearing import Hearing
from robonix_pilot.planners.plan.notation import CANNOT, GREET, TO, Notation, WrittenCall
from robonix_pilot.planners.plan.prompt import Messages
from robonix_pilot.planners.plan.run_on import gives_a_thing_two_places
from robonix_pilot.planners.plan.steps import DeclinedError, PlannedStep
from robonix_pilot.planners.plan.whereabouts import (
    add_forgotten_places,
    find_destinations,
    keep_real_places,
)

_FORCED = 0.1


class GreetedError(DeclinedError):
    """The model has taken the words for a greeting."""


@dataclass(frozen=True)
class Asked:
    said: str  # what the model is told
    clause: str  # the command that it serves
    tools: Sequence[str]
    context: Messages
    hearing: Hearing | None = None
    first: str = ""  # the tool that it must begin with

    @property
    def is_a_command(self) -> bool:
        return self.said == self.clause


@dataclass(frozen=True)
class Draft:
    steps: list[PlannedStep]
    calls: list[WrittenCall]
    answer: Answer
    confidence: float  # before it is weighed against a decline
    is_a_guess: bool  # then a person decides, however sure the model is

    def weighed(self) -> tuple[list[PlannedStep], float]:
        """Raises DeclinedError."""
        confidence = likelihood.against_declining(self.answer, self.confidence)
        return self.steps, 0.0 if self.is_a_guess else confidence


@dataclass(frozen=True)
class Writer:
    asker: Asker
    notation: Notation
    prefix: Sequence[Mapping[str, str]]
    drives: DriveFinder

    async def draft(self, asked: Asked) -> Draft:
        """Raises DeclinedError."""
        answer, calls = await self._write(asked)
        hearing, notation = asked.hearing, self.notation
        if hearing and any(notation.is_fact(call.name) for call in calls):
            earlier = asked.context[-1]["content"] if asked.context else ""
            calls, confidence = likelihood.of_facts(notation, calls, answer, hearing, earlier)
        else:
            confidence = likelihood.of_calls(notation, calls, answer)
        _refer_back(notation, calls, answer)
        is_a_guess = False
        for call in calls:
            for key, names in call.names.items():
                assert hearing
                full = list(map(hearing.name, names))
                call.arguments[key] = full if names[0].in_list else full[0]
            if near := notation.near_values(call):
                call.arguments.update(near)
                is_a_guess = True  # "the guest bedroom" may not be the bedroom
        is_a_guess |= gives_a_thing_two_places(calls)
        steps = [
            checked_step(notation.tools[call.name], call.arguments, asked.clause, call.unknown)
            for call in calls
        ]
        keep_real_places(calls, answer, asked.said)
        if asked.is_a_command:
            await add_forgotten_places(self.asker, notation, calls, asked.said)
            await find_destinations(self.asker, notation, calls, asked.said)
        places = [next(iter(call.places), None) for call in calls]
        if any(places) and (drive := await self.drives.find(self.asker, self.prefix)):
            steps, has_guessed = drive.added_to(
                steps, [(one.name, one.word == TO) if one else ("", False) for one in places]
            )
            is_a_guess |= has_guessed
        return Draft(steps, calls, answer, confidence, is_a_guess)

    async def _write(self, asked: Asked) -> tuple[Answer, list[WrittenCall]]:
        words = [asked.said, *(one["content"] for one in asked.context if one["role"] == "user")]
        tools, hearing = asked.tools, asked.hearing
        answer = await self.asker.ask(
            [*self.prefix, *asked.context, {"role": "user", "content": asked.said}],
            plan_grammar(self.notation, words, [*tools, CANNOT], hearing, asked.first),
            logit_bias={CANNOT: likelihood.DECLINE_BIAS},
        )
        if hearing and answer.text.strip() == f"{GREET}()" and GREET not in tools:
            error = DeclinedError if likelihood.declining(answer) else GreetedError
            raise error(_("I cannot do that."))
        try:
            calls = self.notation.read(answer.text)
        except ValueError:
            calls = []
        if not calls or any(call.name not in tools for call in calls):
            raise DeclinedError(_("I cannot do that."))
        return answer, calls


def checked_step(
    tool: Tool, arguments: dict[str, object], clause: str, unknown: Sequence[str] = ()
) -> PlannedStep:
    """Raises DeclinedError."""
    required = [name for name in tool.schema.get("required", ()) if name not in unknown]
    validator = Draft202012Validator({**tool.schema, "required": required})
    if error := best_match(validator.iter_errors(arguments)):
        if error.validator == "enum":
            raise DeclinedError(_("I do not know {value}.").format(value=repr(error.instance)))
        raise DeclinedError(f"{_('I cannot do that.')} {error.message:.200}.")
    step = PlannedStep(tool.name, arguments, clause, tool.read_only)
    return replace(step, drives=tool.drives, unknown=list(unknown))


def _refer_back(notation: Notation, calls: Sequence[WrittenCall], answer: Answer) -> None:
    """For "greet Eva and answer a question" the model wants a name, and has to take any word."""
    for before, call in itertools.pairwise(calls):
        for name, (start, _end) in list(call.spans.items()):
            is_forced = answer.probability_of([(start + 1, start + 2)]) < _FORCED
            is_text = name in call.arguments and notation.is_free_text(call.name, name)
            if is_forced and is_text and isinstance(before.arguments.get(name), str):
                call.arguments[name] = before.arguments[name]
                call.labels[f"{name}="] = call.spans.pop(name)  # doubt about it no longer counts
