import json
import random

import pytest

from robonix_pilot.core.calls import CallState
from robonix_pilot.core.chat import Purpose, Request
from robonix_pilot.core.images import Image
from robonix_pilot.core.messages import AssistantMessage, ToolCall, ToolMessage, UserMessage
from robonix_pilot.model.protocols import chat
from robonix_pilot.model.protocols.protocol import ServerDialect
from robonix_pilot.model.schemas import simplify
from robonix_pilot.model.scripted import strictness
from support.model import TOOLS

FRAME = UserMessage("Now:", images=(Image(b"jpeg", "camera front"),))


def step(number):
    call = ToolCall(f"call_{number}", "go", "{}")
    result = ToolMessage(call.id, "own", "go", CallState.SUCCEEDED, "there")
    return AssistantMessage("", (call,), {"plan": "not for a server"}), result


def new_renderer(**dialect):
    return chat.ChatRenderer(ServerDialect(**dialect))


def render(messages, renderer=None, tools=TOOLS):
    request = Request("System.", tuple(messages), tools)
    return (renderer or new_renderer()).render(request, {"model": "m"}).data


def test_results_are_text_and_pictures_follow_in_one_user_message():
    body = json.loads(render([UserMessage("Go."), UserMessage("Note."), *step(1), FRAME, FRAME]))
    strictness.check(body)
    _, task, call, result, frames = body["messages"]
    assert set(call) == {"role", "content", "tool_calls"}
    assert task == {"role": "user", "content": "Go.\n\nNote."}
    assert result == {"role": "tool", "tool_call_id": "call_1", "content": "succeeded: there"}
    assert [part["type"] for part in frames["content"]] == ["text", "image_url"] * 2
    assert frames["content"][1]["image_url"]["url"] == "data:image/jpeg;base64,anBlZw=="


def test_a_look_has_its_picture_before_its_question():
    request = Request("", (FRAME,), purpose=Purpose.LOOK)
    (message,) = json.loads(new_renderer().render(request, {"model": "m"}).data)["messages"]
    assert [part.get("text") for part in message["content"]] == ["camera front:", None, "Now:"]


def test_strict_roles():
    body = json.loads(
        render([UserMessage("Go."), *step(1), FRAME], new_renderer(strict_roles=True))
    )
    strictness.check(body)
    roles = [message["role"] for message in body["messages"]]
    assert roles == ["system", "user", "assistant", "tool", "assistant", "user"]
    call_id = body["messages"][3]["tool_call_id"]
    assert len(call_id) == 9 and call_id.isalnum()


def test_no_tools_and_no_system_prompt_are_left_out():
    body = new_renderer().render(Request("", (UserMessage("a\ud800"),)), {"model": "m"})
    assert json.loads(body.data) == {"model": "m", "messages": [{"role": "user", "content": "a?"}]}


@pytest.mark.parametrize("strict_roles", [False, True])
def test_the_cache_never_shows_and_the_start_never_changes(strict_roles):
    rng = random.Random(1)
    renderer, history, before = new_renderer(strict_roles=strict_roles), [UserMessage("Go.")], b""
    for number in range(120):
        history += rng.choice([step(number), step(number), [FRAME], [UserMessage("More.")]])
        if rng.random() < 0.1:  # pruning or compaction
            history = [UserMessage("Gone.") if m is FRAME else m for m in history]
            history, before = history[: rng.choice([1, None])], b""
        data = render([*history, UserMessage(f"Passing note {number}")], renderer)
        fresh = new_renderer(strict_roles=strict_roles)
        assert data == render([*history, UserMessage(f"Passing note {number}")], fresh)
        assert data.startswith(before)
        strictness.check(json.loads(data))
        before = data[: data.rindex(b'{"role":"user"')].removesuffix(
            b'{"role":"assistant","content":"Noted."},'
        )


def test_a_round_serialises_only_what_is_new(monkeypatch):
    renderer = new_renderer()
    history = [UserMessage("Go."), *(message for n in range(200) for message in step(n))]
    render(history, renderer)
    encoded = []
    monkeypatch.setattr(chat, "encode", lambda value: encoded.append(value) or b"{}")
    render([*history, *step(200)], renderer)
    assert len(encoded) == 3  # the system prompt, the call and its result


@pytest.mark.parametrize(
    ("given", "sent"),
    [
        ({"type": "array"}, {"type": "array", "items": {"type": "string"}}),
        (
            {"type": "string", "pattern": "[a-z]+", "maxLength": 65536, "title": "T"},
            {"type": "string", "description": '(pattern "[a-z]+")'},
        ),
        (
            {"type": ["array", "null"], "items": {"type": ["number", "null"]}, "maxItems": 9999},
            {"type": "array", "items": {"type": "number"}},
        ),
        (
            {"oneOf": [{"const": 1}, {"const": 2}]},
            {"anyOf": [{"description": f"(one of [{n}])"} for n in (1, 2)]},
        ),
        ({"type": "number", "minimum": 0, "maximum": 3.4e38}, {"type": "number", "minimum": 0}),
        ({"type": "string", "enum": []}, {"type": "string"}),
        (
            {"$ref": "#/$defs/Tree"},
            {"type": "object", "properties": {"child": {"type": "object"}}},
        ),
        (
            {"allOf": [{"properties": {n: {}}, "required": [n]} for n in "ab"]},
            {"properties": {"a": {}, "b": {}}, "required": ["a", "b"]},
        ),
        (True, {}),
    ],
)
def test_schemas_are_simplified(given, sent):
    tree = {"type": "object", "properties": {"child": {"$ref": "#/$defs/Tree"}}}
    schema = {"$defs": {"Tree": tree}, "properties": {"pattern": given}}
    original = json.dumps(schema)
    assert simplify(schema) == {"type": "object", "properties": {"pattern": sent}}
    assert json.dumps(schema) == original


def test_references_cannot_blow_a_schema_up():
    levels = {
        str(n): {"properties": {key: {"$ref": f"#/$defs/{n + 1}"} for key in "abcdefgh"}}
        for n in range(12)
    }
    assert len(json.dumps(simplify({"$defs": levels, "$ref": "#/$defs/0"}))) < 100_000
