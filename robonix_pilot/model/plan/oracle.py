"""The three questions that plan mode puts to the model."""

from __future__ import annotations

import json
import math
from collections.abc import Collection, Mapping, Sequence
from typing import Any, Protocol

from robonix_pilot.core.capability import JsonObject
from robonix_pilot.core.chat import Fault, ModelError, Tool, Usage

_TOP_TOKENS = 20
_MAX_EXAMPLES = 6


class Completer(Protocol):
    async def complete(self, body: Mapping[str, Any]) -> dict[str, Any]:
        """A chat completion, not streamed. Raises ModelError."""


class Oracle:
    """Asks for one reply of the planner, and adds up what that costs."""

    def __init__(self, server: Completer) -> None:
        self._server = server
        self.usage = Usage()

    async def weigh(
        self, lessons: Sequence[tuple[str, str]], clause: str, labels: Collection[str]
    ) -> dict[str, float]:
        """The probability that the model's next word is each label. It writes one token."""
        messages = _list_to_continue("Say what each request means.", lessons, clause)
        choice = await self._ask(messages, max_tokens=1, logprobs=True, top_logprobs=_TOP_TOKENS)
        weights = dict.fromkeys(labels, 0.0)
        try:
            for entry in choice["logprobs"]["content"][0]["top_logprobs"]:
                token = entry["token"].strip().lower()
                begun = [label for label in labels if token and label.startswith(token)]
                if len(begun) == 1:
                    weights[begun[0]] += math.exp(min(0.0, entry["logprob"]))
        except (LookupError, TypeError, AttributeError):
            raise ModelError(
                "vlm.mode plan needs a server that returns logprobs, such as llama-server",
                Fault.PERMANENT,
            ) from None
        return weights

    async def break_down(self, lessons: Sequence[tuple[str, str]], clause: str) -> str:
        """The clause as simple steps, in the model's words."""
        messages = _list_to_continue("Break each request into steps.", lessons, clause)
        return _text(await self._ask(messages, max_tokens=32, stop=["\n"]))

    async def fill(self, tool: Tool, clause: str, schema: JsonObject) -> dict[str, Any] | None:
        """Arguments, decoded under the schema. None if the model did not finish them."""
        task = f"Write the arguments of {tool.name} as JSON. {tool.description}"
        messages = [{"role": "system", "content": task}]
        for example in tool.examples[:_MAX_EXAMPLES]:
            messages.append({"role": "user", "content": example.instruction})
            messages.append({"role": "assistant", "content": json.dumps(dict(example.arguments))})
        messages.append({"role": "user", "content": clause})
        shape = {"type": "json_schema", "json_schema": {"name": "arguments", "schema": schema}}
        text = _text(await self._ask(messages, max_tokens=160, response_format=shape))
        try:
            arguments = json.loads(text)
        except ValueError:
            return None
        return arguments if isinstance(arguments, dict) else None

    async def _ask(self, messages: Sequence[JsonObject], **fields: Any) -> JsonObject:
        answer = await self._server.complete({"messages": messages, "temperature": 0, **fields})
        try:
            usage = answer.get("usage") or {}
            cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0
            self.usage = Usage(
                self.usage.prompt_tokens + usage.get("prompt_tokens", 0),
                self.usage.completion_tokens + usage.get("completion_tokens", 0),
                self.usage.cached_tokens + cached,
            )
            return dict(answer["choices"][0])
        except (LookupError, TypeError, AttributeError, ValueError):
            raise ModelError("the server's answer is no chat completion", Fault.TRANSIENT) from None


def _list_to_continue(
    task: str, lessons: Sequence[tuple[str, str]], clause: str
) -> list[JsonObject]:
    """A tiny model continues a list of its own far better than it answers a chat."""
    lines = [f'"{phrase}" means: {meaning}' for phrase, meaning in lessons]
    begun = "\n".join([*lines, f'"{clause}" means:'])
    return [{"role": "user", "content": task}, {"role": "assistant", "content": begun}]


def _text(choice: JsonObject) -> str:
    message = choice.get("message")
    content = message.get("content") if isinstance(message, Mapping) else None
    # Some servers repeat the begun reply.
    return content.rpartition('" means:')[2].strip() if isinstance(content, str) else ""
