"""Asks the model for a plan, and measures how sure it was."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

from robonix_pilot.core.chat import Fault, ModelError, Tool, Usage
from robonix_pilot.core.language import _
from robonix_pilot.planners.plan import prompt
from robonix_pilot.planners.plan.notation import (
    CANNOT,
    THEN,
    Notation,
    WrittenCall,
    names_said,
    without_names,
)
from robonix_pilot.planners.plan.questions import Question
from robonix_pilot.planners.plan.steps import DeclinedError, PlannedStep

MAX_COMMAND_CHARS = 1000
_MAX_TOKENS = 200
_MAX_CAUSE_CHARS = 300
# A small model declines too readily. Unless it is sure, its best plan is weighed against that.
_SURE_TO_DECLINE = 0.85
_DECLINE_WEIGHT = 0.25
_WORTH_ASKING = 0.3
_SAID_WEIGHT = 50
_FORCED = 0.001  # the model wanted to write something that the robot does not know


class Completer(Protocol):
    async def complete(self, body: Mapping[str, Any]) -> tuple[dict[str, Any], Usage]:
        """The first choice of a chat completion, and what it used."""


@dataclass(frozen=True)
class _Answer:
    text: str
    tokens: Sequence[tuple[int, int, float]]  # where each begins and ends in bytes, and its logprob

    def probability(self, without: Sequence[tuple[int, int]] = ()) -> float:
        """`without` are runs of characters whose tokens do not count."""
        return math.exp(sum(self._logprobs(without)))

    def weakest_choice(self, without: Sequence[tuple[int, int]] = ()) -> float:
        """The probability of its least likely token, which does not fall as a list grows."""
        return math.exp(min(self._logprobs(without), default=0.0))

    def _logprobs(self, without: Sequence[tuple[int, int]]) -> list[float]:
        runs = [[len(self.text[:at].encode()) for at in run] for run in without]
        return [
            logprob
            for start, end, logprob in self.tokens
            if not any(start < last and end > first for first, last in runs)
        ]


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
        return await self._plan(command, self._exchange(earlier), command)

    async def remedy(self, failed: PlannedStep, cause: str) -> tuple[list[PlannedStep], float]:
        """Steps that end with another try at the failed one. Raises DeclinedError."""
        call = self._notation.write(failed.tool, failed.arguments)
        question = prompt.failure(call, cause[:_MAX_CAUSE_CHARS])
        examples = prompt.remedies(self._notation)
        return await self._plan(question, examples, failed.clause)

    async def choose(self, question: Question, text: str) -> tuple[str, float]:
        """One of the question's words, and its probability."""
        answer = await self._ask(question.messages(text), question.grammar(), 8)
        first = answer.tokens[0][2] if answer.tokens else 0.0
        return answer.text.strip(" .\n").capitalize(), math.exp(first)

    async def warm_up(self) -> None:
        """Have the server read the prompt, so that the first command need not wait for that."""
        await self._ask([*self._prefix, {"role": "user", "content": "."}], 'root ::= "."', 1)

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
        self, said: str, context: Sequence[Mapping[str, str]], clause: str
    ) -> tuple[list[PlannedStep], float]:
        words = [said, *(turn["content"] for turn in context if turn["role"] == "user")]
        tools = self._tools
        messages = [*self._prefix, *context, {"role": "user", "content": said}]
        answer = await self._ask(messages, self._notation.grammar(words, [*tools, CANNOT]))
        weight = 1.0
        declines = answer.text.strip().startswith(f"{CANNOT}(")
        if declines and tools and (confidence := answer.probability()) < _SURE_TO_DECLINE:
            answer = await self._ask(messages, self._notation.grammar(words, tools))
            weight = 1 - confidence + confidence * _DECLINE_WEIGHT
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
        if any(self._notation.is_fact(call.name) for call in calls):
            confidence = _goal_confidence(answer, said, [*free, *labels]) / weight
        else:
            confidence = answer.probability(without=[*free, *labels]) / weight
        if declines and confidence < _WORTH_ASKING:
            raise DeclinedError(_("I cannot do that."))
        for call in calls:
            if self._notation.is_fact(call.name):
                call.arguments.update(self._notation.with_full_names(call, words))
            if near := self._notation.near_values(call):
                call.arguments.update(near)
                confidence = 0.0  # "the guest bedroom" may not be the bedroom, so a person decides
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
        self, messages: Sequence[Mapping[str, str]], grammar: str, limit: int = _MAX_TOKENS
    ) -> _Answer:
        choice, usage = await self._server.complete(
            {
                "messages": messages,
                "grammar": grammar,
                "temperature": 0,
                "max_tokens": limit,
                "logprobs": True,
                "top_logprobs": 1,
            }
        )
        self.usage += usage
        try:
            tokens, at = [], 0
            for token in (choice.get("logprobs") or {}).get("content") or ():
                size = len(token.get("bytes") or token["token"].encode())
                tokens.append((at, at + size, float(token["logprob"])))
                at += size
            # A plan that the limit has cut must not pass for a shorter one.
            cut = choice.get("finish_reason") == "length"
            return _Answer("" if cut else str(choice["message"]["content"] or ""), tokens)
        except (KeyError, TypeError, ValueError, AttributeError):
            raise ModelError("the server's answer has no message", Fault.TRANSIENT) from None


def _goal_confidence(answer: _Answer, said: str, without: Sequence[tuple[int, int]]) -> float:
    """Doubt about a name that was said is mostly about its spelling. Raises DeclinedError."""
    known = [*without, *names_said(answer.text, said)]
    of_the_rest = answer.weakest_choice(known)
    if of_the_rest < _FORCED:
        raise DeclinedError(_("I cannot do that."))
    # Each name that was not said is a guess, and guesses add up.
    guessed = answer.probability([*known, *without_names(answer.text)])
    return min(of_the_rest, guessed, answer.weakest_choice(without) * _SAID_WEIGHT)
