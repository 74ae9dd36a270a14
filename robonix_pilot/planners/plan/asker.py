"""Plan mode's requests to the server."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from robonix_pilot.core.chat import Usage
from robonix_pilot.planners.plan.answer import Answer
from robonix_pilot.planners.plan.questions import Question

_MAX_TOKENS = 200
_OPENINGS = 5  # how many of the likeliest tokens the server reports


class Completer(Protocol):
    async def complete(self, body: Mapping[str, Any]) -> tuple[dict[str, Any], Usage]:
        """The first choice of a chat completion, and what it used."""


def request(messages: Sequence[Mapping[str, str]], grammar: str, limit: int) -> dict[str, object]:
    return {
        "messages": messages,
        "grammar": grammar,
        "temperature": 0,
        "max_tokens": limit,
        "logprobs": True,
        "top_logprobs": _OPENINGS,
        # A template that opens a thought would have the server take the plan for that thought.
        "chat_template_kwargs": {"enable_thinking": False},
    }


class Asker:
    """For one round. `usage` adds up its requests."""

    def __init__(self, server: Completer) -> None:
        self.usage = Usage()
        self._server = server

    async def ask(
        self,
        messages: Sequence[Mapping[str, str]],
        grammar: str,
        limit: int = _MAX_TOKENS,
        **more: object,
    ) -> Answer:
        choice, usage = await self._server.complete(request(messages, grammar, limit) | more)
        self.usage += usage
        return Answer.of(choice)

    async def choose(self, question: Question, text: str) -> tuple[str, float]:
        """One of the question's words, and its probability."""
        answer = await self.ask(question.messages(text), question.grammar(), 8)
        first = answer.tokens[0][2] if answer.tokens else 0.0
        return answer.text.strip(" .\n").capitalize(), math.exp(first)

    async def probability(self, word: str, question: Question, text: str) -> float:
        """That this one of the question's words is the answer. It costs only one token."""
        answer = await self.ask(question.messages(text), question.grammar(), 1)
        return sum(p for token, p in answer.openings.items() if token and word.startswith(token))
