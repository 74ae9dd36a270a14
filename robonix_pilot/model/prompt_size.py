"""A cautious count of a prompt's tokens, for a server that cuts a long prompt without an error."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

from robonix_pilot.core.chat import Request
from robonix_pilot.core.messages import AssistantMessage, ToolMessage, UserMessage
from robonix_pilot.model.schemas import for_tool_list

# Each match is about one token. Bytes are no measure: a digit is a token, and so is a short word.
_TOKEN = re.compile(r" ?(?:[A-Z]?[a-z]{1,6}|[A-Z]{1,2}|[!-/:-@\[-`{-~]{1,2})|\S|\s+")
_TEMPLATE_TOKENS = 150  # what a chat template says about tools
_FRAMING_TOKENS = 12  # around each message, call and tool
_PICTURE_TOKENS = 768  # what Ollama counts when it decides what to cut
_PIXELS_PER_TOKEN = 750


def count_tokens(request: Request) -> int:
    text = sum(len(_TOKEN.findall(one)) + _FRAMING_TOKENS for one in _texts(request))
    return text + count_picture_tokens(request) + (_TEMPLATE_TOKENS if request.tools else 0)


def count_picture_tokens(request: Request) -> int:
    pictures = (one for m in request.messages if isinstance(m, UserMessage) for one in m.images)
    return sum(max(_PICTURE_TOKENS, p.width * p.height // _PIXELS_PER_TOKEN) for p in pictures)


def _texts(request: Request) -> Iterator[str]:
    yield request.system
    for tool in request.tools:
        schema = json.dumps(for_tool_list(tool.schema), ensure_ascii=False, separators=(",", ":"))
        yield f"{tool.name} {tool.description} {schema}"
    for message in request.messages:
        yield message.content if isinstance(message, ToolMessage) else message.text
        if isinstance(message, AssistantMessage):
            yield from (f"{call.name} {call.arguments}" for call in message.calls)
            if isinstance(reasoning := message.extras.get("reasoning"), str):
                yield reasoning
