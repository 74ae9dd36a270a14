"""What the client needs of a model API, and what the APIs share."""

from __future__ import annotations

import base64
import json
import typing
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from robonix_pilot.core.chat import Purpose, Request, Tool
from robonix_pilot.core.images import Image
from robonix_pilot.core.messages import AssistantMessage, Message, ToolCall, UserMessage
from robonix_pilot.model.schemas import for_tool_list

Json = dict[str, Any]
SEALED = "sealed_reasoning"
"""A key of a reply's extras: signed or encrypted reasoning, which must go back unchanged."""


@dataclass(frozen=True)
class ServerDialect:
    """What is particular to one server. The client learns most of it from refusals."""

    issuer: str = ""  # the protocol, server and model; only they can read their sealed reasoning
    strict_roles: bool = False
    refused: frozenset[str] = frozenset()  # optional fields
    signs_calls: bool = False  # every call in the history needs a thought signature


@dataclass(frozen=True)
class Body:
    data: bytes
    text_bytes: int  # the messages without their pictures
    tools: Mapping[str, bool]  # by name, whether the tool takes arguments


class Renderer(typing.Protocol):
    def render(self, request: Request, fields: Mapping[str, Any]) -> Body:
        """`fields` are the body's other members, and include the model."""


Translator = Callable[[Json], Iterable[Json]]
"""Turns each event of one response into chunks of Chat Completions, which the Assembler checks."""


@dataclass(frozen=True)
class Protocol:
    path: str
    sdk: str
    fields: Mapping[str, Any]  # of each request, unless `vlm.options` has them
    optional: frozenset[str]  # what is left out from the time that a server refuses it
    renderer: Callable[[ServerDialect], Renderer]
    translator: Callable[[str], Translator]  # given the issuer


class ToolLists:
    """Each list of tools is written only once."""

    KEPT = 4

    def __init__(self, write: Callable[[Tool, Json], Json]) -> None:
        self._write = write
        self._known: list[tuple[tuple[Tool, ...], bytes, dict[str, bool]]] = []

    def body(self, request: Request, fields: Mapping[str, Any], rest: bytes, text: int) -> Body:
        """`rest` is the body's last member."""
        tools = request.tools
        known = next((k for k in self._known if k[0] is tools or k[0] == tools), None)
        if known is None:
            listed = encode([self._write(tool, for_tool_list(tool.schema)) for tool in tools])
            takes_arguments = {tool.name: _takes_arguments(tool.schema) for tool in tools}
            known = tools, b',"tools":' + listed if tools else b"", takes_arguments
            self._known = [known, *self._known[: self.KEPT - 1]]
        return Body(b"".join([encode(fields)[:-1], known[1], b",", rest, b"}"]), text, known[2])


def encode(value: object) -> bytes:
    # "replace": half a surrogate pair would make a server refuse every later request.
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


def base64_of(image: Image) -> str:
    return base64.b64encode(image.data).decode()


def text_bytes(data: bytes, messages: Iterable[Message]) -> int:
    pictures = (image for m in messages if isinstance(m, UserMessage) for image in m.images)
    return len(data) - sum(len(image.data) for image in pictures) * 4 // 3


def messages_of(request: Request) -> tuple[Message, ...]:
    """A small model only captions a picture that follows the question, so a look has it first."""
    if request.purpose is not Purpose.LOOK:
        return request.messages
    return tuple(
        part
        for m in request.messages
        for part in (
            (replace(m, text=""), replace(m, images=()))
            if isinstance(m, UserMessage) and m.images
            else (m,)
        )
    )


def user_parts(message: UserMessage) -> Iterator[str | Image]:
    if message.text:
        yield message.text
    for image in message.images:
        if image.label:
            yield f"{image.label}:"
        yield image


def sealed(issuer: str, calls_before: int, after_text: bool, block: Json) -> Json:
    """The chunk that keeps a block of reasoning, with its place in the reply."""
    place = calls_before + (after_text or calls_before > 0)
    return delta(**{SEALED: [{"issuer": issuer, "place": place, "block": block}]})


def assistant_parts(message: AssistantMessage, issuer: str) -> Iterator[str | ToolCall | Json]:
    """Its text, its calls and this issuer's sealed reasoning, in the order of their writing."""
    kept = [one for one in message.extras.get(SEALED, ()) if one.get("issuer") == issuer]
    text = message.text or ("" if message.calls else "(no reply)")
    parts: Sequence[str | ToolCall] = [text, *message.calls]
    for place, part in enumerate(parts):
        yield from (one["block"] for one in kept if min(one["place"], len(parts) - 1) == place)
        if part:
            yield part


def delta(**fields: Any) -> Json:
    return {"choices": [{"delta": fields}]}


def call_delta(index: object, call_id: object = "", name: object = "", text: object = "") -> Json:
    function = {"name": name, "arguments": text}
    return delta(tool_calls=[{"index": index, "id": call_id, "function": function}])


def ending(reason: object, prompt: object, completion: object, details: Json) -> Json:
    usage = {"prompt_tokens": prompt, "completion_tokens": completion}
    return {
        "choices": [{"finish_reason": reason}],
        "usage": usage | {"prompt_tokens_details": details},
    }


def member(value: Json, key: str) -> Json:
    """An inner object, or an empty one if a server has sent something else."""
    inner = value.get(key)
    return inner if isinstance(inner, dict) else {}


def _takes_arguments(schema: Mapping[str, Any]) -> bool:
    keys = ("properties", "additionalProperties", "$ref", "allOf", "anyOf", "oneOf")
    return any(schema.get(key) for key in keys)
