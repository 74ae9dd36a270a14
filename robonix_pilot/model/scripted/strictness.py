"""The rules by which strict servers refuse a request."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from typing import Any

_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")
_ID = re.compile(r"[A-Za-z0-9_.:-]{1,40}")


class RefusalError(Exception):
    """Why a strict server would answer 400."""


def check(body: Any, as_chat: Callable[[Any], Any] = dict) -> None:
    try:
        body = as_chat(body)
        if "tools" in body:
            _check_tools(body["tools"])
        _check_messages(body["messages"])
    except (KeyError, TypeError, AttributeError) as error:
        raise RefusalError(f"malformed request: {error!r}") from None


def require(condition: object, reason: str) -> None:
    if not condition:
        raise RefusalError(reason)


def _check_tools(tools: Any) -> None:
    require(tools, "`tools` must not be empty")
    names = [tool["function"]["name"] for tool in tools]
    require(len(set(names)) == len(names), "tool names must be unique")
    for name, tool in zip(names, tools, strict=True):
        require(_NAME.fullmatch(name), f"bad tool name {name!r}")
        schema = tool["function"].get("parameters", {"type": "object"})
        require(schema.get("type") == "object", f"the parameters of {name} are not an object")


def _check_messages(messages: Any) -> None:
    seen: set[str] = set()
    unanswered: set[str] = set()
    previous = ""
    for message in messages:
        role = message["role"]
        if role == "tool":
            call_id = message["tool_call_id"]
            require(call_id in unanswered, f"the result for {call_id!r} answers no open call")
            require(isinstance(message["content"], str), "a tool message must be text")
            unanswered.remove(call_id)
        elif unanswered:
            break
        elif role == "system":
            require(not previous, "a system message must come first")
        elif role == "user":
            require(previous != "user", "roles must alternate: two user messages in a row")
            require(message["content"], "a user message is empty")
        else:
            require(role == "assistant", f"unknown role {role!r}")
            calls = message.get("tool_calls")
            require(calls != [], "`tool_calls` must not be empty")
            require(calls or message.get("content"), "an assistant message is empty")
            for call in calls or ():
                _check_call(call)
                require(call["id"] not in seen, f"the call id {call['id']!r} is used twice")
                seen.add(call["id"])
                unanswered.add(call["id"])
        previous = role
    require(not unanswered, f"calls without a result: {sorted(unanswered)}")
    require(any(message["role"] == "user" for message in messages), "no user message")


def _check_call(call: Any) -> None:
    name = call["function"]["name"]
    require(_ID.fullmatch(call["id"]), f"bad call id {call['id']!r}")
    require(_NAME.fullmatch(name), f"bad tool name {name!r} in a call")
    try:
        arguments = json.loads(call["function"]["arguments"], parse_constant=int)  # refuses NaN
    except (ValueError, RecursionError):
        arguments = None
    require(isinstance(arguments, dict), f"the arguments of {name} are not a JSON object")
