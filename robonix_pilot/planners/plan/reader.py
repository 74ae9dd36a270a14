"""Asks the model for a plan, and measures how sure it was."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

from robonix_pilot.core.chat import Tool, Usage
from robonix_pilot.core.language import _
from robonix_pilot.planners.plan import prompt
from robonix_pilot.planners.plan.answer import Answer
from robonix_pilot.planners.plan.hearing import Hearing
from robonix_pilot.planners.plan.notation import CANNOT, GREET, THEN, Notation, WrittenCall
from robonix_pilot.planners.plan.questions import Question
from robonix_pilot.planners.plan.run_on import gives_a_thing_two_places, without_run_on
from robonix_pilot.planners.plan.steps import DeclinedError, PlannedStep

MAX_COMMAND_CHARS = 1000
_MAX_TOKENS = 200
_MAX_CAUSE_CHARS = 300
# A small model declines too readily. So it may only where that is eight times as likely as its best
# plan. If it would rather have declined, the plan is weighed against that.
_DECLINE_BIAS = -math.log(8)
_DECLINE_WEIGHT = 0.25
_WORTH_ASKING = 0.3
_OPENINGS = 5  # how many of the likeliest tokens the server reports


class Completer(Protocol):
    async def complete(self, body: Mapping[str, Any]) -> tuple[dict[str, Any], Usage]:
        """The first choice of a chat completion, and what it used."""


class GreetedError(DeclinedError):
    """The model has taken the words for a greeting."""


class Reader:
    """For one round. `usage` adds up its requests."""

    def __init__(
        self,
        server: Completer,
        notation: Notation,
        prefix: Sequence[Mapping[str, str]],
        tools: Sequence[str],
    ) -> None:
        """`tools` are those that may be called now."""
        self.usage = Usage()
        self.writes_goals = notation.facts is not None
        self._server = server
        self._notation = notation
        self._prefix = prefix
        self._tools = tools

    def tool(self, name: str) -> Tool:
        return self._notation.tools[name]

    def as_calls(self, steps: Sequence[PlannedStep]) -> list[PlannedStep]:
        """What the model has written as facts becomes goals."""
        facts = self._notation.facts
        return facts.as_goals(steps) if facts else list(steps)

    async def read(
        self, command: str, earlier: Sequence[PlannedStep] = ()
    ) -> tuple[list[PlannedStep], float]:
        """The steps, and the probability that they are what was meant. Raises DeclinedError.

        `earlier` are the steps of the last command, to which this one may refer.
        """
        if len(command) > MAX_COMMAND_CHARS:
            raise DeclinedError(_("That is too long for me. Please say it in fewer words."))
        hearing = self._hearing(command)
        # To read the last exchange again costs a CPU two seconds.
        context = [] if hearing and hearing.stands_alone() else self._exchange(earlier)
        return await self._plan(command, context, command, hearing)

    async def remedy(self, failed: PlannedStep, cause: str) -> tuple[list[PlannedStep], float]:
        """Steps that end with another try at the failed one. Raises DeclinedError."""
        call = self._notation.write(failed.tool, failed.arguments)
        question = prompt.failure(call, cause[:_MAX_CAUSE_CHARS])
        examples = prompt.remedies(self._notation)
        return await self._plan(question, examples, failed.clause, self._hearing(question))

    async def choose(self, question: Question, text: str) -> tuple[str, float]:
        """One of the question's words, and its probability."""
        answer = await self._ask(question.messages(text), question.grammar(), 8)
        first = answer.tokens[0][2] if answer.tokens else 0.0
        return answer.text.strip(" .\n").capitalize(), math.exp(first)

    async def warm_up(self) -> None:
        """Have the server read the prompt, so that the first command need not wait for that."""
        await self._ask([*self._prefix, {"role": "user", "content": "."}], 'root ::= "."', 1)

    def _hearing(self, said: str) -> Hearing | None:
        return Hearing(self._notation.facts, said) if self._notation.facts else None

    def _exchange(self, steps: Sequence[PlannedStep]) -> list[dict[str, str]]:
        known = [step for step in steps if step.tool in self._notation.tools]
        calls = THEN.join(self._notation.write(step.tool, step.arguments) for step in known)
        if not known:
            return []
        return [
            {"role": "user", "content": known[0].clause},
            {"role": "assistant", "content": calls},
        ]

    async def _plan(
        self, said: str, context: Sequence[Mapping[str, str]], clause: str, hearing: Hearing | None
    ) -> tuple[list[PlannedStep], float]:
        words = [said, *(turn["content"] for turn in context if turn["role"] == "user")]
        messages = [*self._prefix, *context, {"role": "user", "content": said}]
        grammar = self._notation.grammar(words, [*self._tools, CANNOT], hearing)
        answer = await self._ask(messages, grammar, logit_bias={CANNOT: _DECLINE_BIAS})
        if hearing and answer.text.strip() == f"{GREET}()" and GREET not in self._tools:
            raise (DeclinedError if _declining(answer) else GreetedError)(_("I cannot do that."))
        try:
            calls = self._notation.read(answer.text)
        except ValueError:
            calls = []
        if not calls or any(call.name not in self._tools for call in calls):
            raise DeclinedError(_("I cannot do that."))
        # "The cup" or "my cup" moves the robot alike, so doubt about free text does not count.
        free = [
            span
            for call in calls
            for name, span in call.spans.items()
            if self._notation.is_free_text(call.name, name)
        ]
        # Nor does doubt about a required argument's name, where the grammar leaves no choice.
        labels = [span for call in calls for span in call.labels.values()]
        if hearing and any(self._notation.is_fact(call.name) for call in calls):
            calls, run_on = without_run_on(calls, answer, hearing)
            named = [one for call in calls for names in call.names.values() for one in names]
            endings = [answer.after_first_token(span) for call in calls for span in call.endings]
            earlier = context[-1]["content"] if context else ""
            confidence = hearing.confidence(
                answer, named, [*free, *labels, *endings, *run_on], earlier
            )
        else:
            confidence = answer.probability(without=[*free, *labels])
        confidence = _against_declining(answer, confidence)
        for call in calls:
            for key, names in call.names.items():
                assert hearing
                full = list(map(hearing.name, names))
                call.arguments[key] = full if names[0].in_list else full[0]
            if near := self._notation.near_values(call):
                call.arguments.update(near)
                confidence = 0.0  # "the guest bedroom" may not be the bedroom, so a person decides
        if gives_a_thing_two_places(calls):
            confidence = 0.0
        return [self._step(call, clause) for call in calls], confidence

    def _step(self, call: WrittenCall, clause: str) -> PlannedStep:
        tool = self._notation.tools[call.name]
        if error := best_match(Draft202012Validator(tool.schema).iter_errors(call.arguments)):
            if error.validator == "enum":
                unknown = _("I do not know {value}.").format(value=repr(error.instance))
                raise DeclinedError(unknown)
            raise DeclinedError(f"{_('I cannot do that.')} {error.message:.200}.")
        return PlannedStep(call.name, call.arguments, clause, tool.read_only)

    async def _ask(
        self,
        messages: Sequence[Mapping[str, str]],
        grammar: str,
        limit: int = _MAX_TOKENS,
        **more: object,
    ) -> Answer:
        choice, usage = await self._server.complete(
            {
                "messages": messages,
                "grammar": grammar,
                "temperature": 0,
                "max_tokens": limit,
                "logprobs": True,
                "top_logprobs": _OPENINGS,
                **more,
            }
        )
        self.usage += usage
        return Answer.of(choice)


def _declining(answer: Answer) -> float:
    """The probability of a decline, if that was likeliest before the bias. Otherwise 0."""
    declining = answer.openings.get(CANNOT, 0.0)
    return declining if declining == max(answer.openings.values(), default=0.0) else 0.0


def _against_declining(answer: Answer, confidence: float) -> float:
    """Raises DeclinedError."""
    if not (declining := _declining(answer)):
        return confidence
    confidence = min(confidence, answer.probability_of([(0, 1)]))
    confidence /= 1 - declining + declining * _DECLINE_WEIGHT
    if confidence < _WORTH_ASKING:
        raise DeclinedError(_("I cannot do that."))
    return confidence
