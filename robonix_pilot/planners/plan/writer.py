"""One request for a plan, and the steps that are made of its answer."""

from __future__ import annotations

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
from robonix_pilot.planners.plan.named_action import passed_over
from robonix_pilot.planners.plan.notation import CANNOT, GREET, SETTLED, TO, Notation, WrittenCall
from robonix_pilot.planners.plan.prompt import Messages, where
from robonix_pilot.planners.plan.references import (
    lookups,
    pass_on_results,
    places_to_find,
    refer_back,
)
from robonix_pilot.planners.plan.run_on import gives_a_thing_two_places
from robonix_pilot.planners.plan.steps import DeclinedError, PlannedStep
from robonix_pilot.planners.plan.whereabouts import (
    add_forgotten_places,
    check_roles,
    drop_unsaid_places,
    keep_real_places,
)

Plan = tuple[list[PlannedStep], float]  # and the probability that it is what was meant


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
    before: str = ""  # calls that come even before that one

    @property
    def is_a_command(self) -> bool:
        return self.said == self.clause


@dataclass(frozen=True)
class Draft:
    calls: list[WrittenCall]
    answer: Answer
    confidence: float  # before it is weighed against a decline
    is_a_guess: bool  # then a person decides, however sure the model is

    def weighed(self) -> float:
        """Raises DeclinedError."""
        return likelihood.against_declining(self.answer, self.confidence)


@dataclass(frozen=True)
class Writer:
    asker: Asker
    notation: Notation
    prefix: Sequence[Mapping[str, str]]
    drives: DriveFinder

    async def plan(self, asked: Asked) -> Plan:
        """With no second look. Raises DeclinedError."""
        draft = await self.draft(asked)
        return await self.finish(asked, draft, draft.weighed())

    async def draft(self, asked: Asked) -> Draft:
        """Raises DeclinedError."""
        answer, calls = await self._write_as_said(asked)
        hearing, notation = asked.hearing, self.notation
        sought = {} if hearing else places_to_find(notation, calls)
        refer_back(notation, calls, answer)
        await pass_on_results(self.asker, notation, calls)
        if hearing and any(notation.is_fact(call.name) for call in calls):
            earlier = asked.context[-1]["content"] if asked.context else ""
            calls, confidence = likelihood.of_facts(notation, calls, answer, hearing, earlier)
        else:
            calls = likelihood.without_afterthought(notation, calls, answer)
            confidence = likelihood.of_calls(notation, calls, answer, asked.said)
        calls = await self._with_lookups(asked, calls, sought)
        is_a_guess = False
        for call in calls:
            for key, names in call.names.items():
                assert hearing
                full = list(map(hearing.name, names))
                call.arguments[key] = full if names[0].in_list else full[0]
            if near := notation.near_values(call):
                call.arguments.update(near)
                is_a_guess = True  # "the guest bedroom" may not be the bedroom
        return Draft(calls, answer, confidence, is_a_guess or gives_a_thing_two_places(calls))

    def steps(self, asked: Asked, draft: Draft) -> list[PlannedStep]:
        """Raises DeclinedError."""
        tools = self.notation.tools
        return [
            checked_step(tools[call.name], call.arguments, asked.clause, call.unknown)
            for call in draft.calls
        ]

    async def finish(self, asked: Asked, draft: Draft, confidence: float) -> Plan:
        """With the drives to the places that it names. Raises DeclinedError."""
        steps, calls, is_a_guess = self.steps(asked, draft), draft.calls, draft.is_a_guess
        keep_real_places(self.notation, calls, draft.answer, asked.said)
        has_an_unsaid_place = await drop_unsaid_places(self.asker, calls, asked.said)
        if asked.is_a_command:
            await add_forgotten_places(self.asker, self.notation, calls, asked.said)
            await check_roles(self.asker, self.notation, calls, asked.said)
        places = [next(iter(call.places), None) for call in calls]
        if any(places) and (drive := await self.drives.find(self.asker, self.prefix)):
            steps, has_guessed = drive.added_to(
                steps, [(one.name, one.word == TO) if one else ("", False) for one in places]
            )
            is_a_guess |= has_guessed or has_an_unsaid_place
        return steps, 0.0 if is_a_guess else confidence

    async def _with_lookups(
        self, asked: Asked, calls: Sequence[WrittenCall], sought: Mapping[int, str]
    ) -> list[WrittenCall]:
        """Before a drive to a thing comes a call that tells where it is. Raises DeclinedError."""
        made: list[WrittenCall] = []
        tools = [name for name in lookups(self.notation) if name in asked.tools]
        for call in calls:
            if (thing := sought.get(call.start)) and not (made and made[-1].name in tools):
                try:
                    _answer, found = await self._write(Asked(where(thing), asked.clause, tools, []))
                except DeclinedError:
                    raise DeclinedError(unknown_value(thing)) from None
                made.append(WrittenCall(found[0].name, found[0].arguments, {}, {}))
            made.append(call)
        return made

    async def _write_as_said(self, asked: Asked) -> tuple[Answer, list[WrittenCall]]:
        """A model writes `guide` for "follow Eva to the hall", since that has room for the hall."""
        answer, calls = await self._write(asked)
        if asked.first or not asked.is_a_command or asked.hearing:
            return answer, calls
        if passed := passed_over(self.notation, calls, asked.said):
            index, tool = passed
            before = answer.text[: calls[index].start].lstrip()
            answer, calls = await self._write(replace(asked, first=tool, before=before))
            named = calls[index]
            named.labels[SETTLED] = named.start, named.start + len(tool) + 1
        return answer, calls

    async def _write(self, asked: Asked) -> tuple[Answer, list[WrittenCall]]:
        words = [asked.said, *(one["content"] for one in asked.context if one["role"] == "user")]
        tools, hearing = asked.tools, asked.hearing
        answer = await self.asker.ask(
            [*self.prefix, *asked.context, {"role": "user", "content": asked.said}],
            plan_grammar(
                self.notation, words, [*tools, CANNOT], hearing, asked.first, asked.before
            ),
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


def unknown_value(value: object) -> str:
    return _("I do not know {value}.").format(value=repr(value))


def checked_step(
    tool: Tool, arguments: dict[str, object], clause: str, unknown: Sequence[str] = ()
) -> PlannedStep:
    """Raises DeclinedError."""
    required = [name for name in tool.schema.get("required", ()) if name not in unknown]
    validator = Draft202012Validator({**tool.schema, "required": required})
    if error := best_match(validator.iter_errors(arguments)):
        if error.validator == "enum":
            raise DeclinedError(unknown_value(error.instance))
        raise DeclinedError(f"{_('I cannot do that.')} {error.message:.200}.")
    step = PlannedStep(tool.name, arguments, clause, tool.read_only)
    return replace(step, drives=tool.drives, unknown=list(unknown))
