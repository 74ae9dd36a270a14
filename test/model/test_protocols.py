"""One suite for all three protocols, on a scripted server. The makers' SDKs judge the formats."""

import json

import pytest

from robonix_pilot.core.calls import CallState
from robonix_pilot.core.chat import CallClosed, Fault, Request, TextDelta
from robonix_pilot.core.images import Image
from robonix_pilot.core.messages import AssistantMessage, Origin, ToolCall, ToolMessage, UserMessage
from robonix_pilot.model.client import ChatClient
from robonix_pilot.model.endpoint import Endpoint
from robonix_pilot.model.scripted import Call, Fail, Raw, Say
from robonix_pilot.settings.vlm import VlmSettings
from support.engine import bench
from support.model import PROTOCOLS, REQUEST, TOOLS, connected, error_of, event, reply_of
from support.scripted import Cut, RecordingServer

PLAN = Say("On my way.", Call("go", {"to": "home"}), Call("halt"), reasoning="a secret thought")
FRAME = UserMessage("Now seen.", Origin.FRAME, (Image(b"jpeg", "camera front"),))


def after(reply, *more):
    results = (ToolMessage(c.id, "", c.name, CallState.FAILED, "stuck") for c in reply.calls)
    return Request(REQUEST.system, (*REQUEST.messages, reply, *results, *more), TOOLS)


def validate(kind, value):
    """Also the parts that pydantic would check only when they are read."""
    from pydantic import TypeAdapter

    def read(item):
        if isinstance(item, dict):
            return {key: read(inner) for key, inner in item.items()}
        return [*map(read, item)] if hasattr(item, "__iter__") and type(item) is not str else item

    adapter = TypeAdapter(kind)
    assert read(adapter.validate_python(value)) == value, "a field is unknown to the SDK"


@PROTOCOLS
async def test_text_and_calls_stream_and_thinking_does_not(protocol):
    async with connected(PLAN, protocol=protocol) as (client, _):
        *items, reply = [item async for item in client.stream(REQUEST)]
    assert "".join(item.text for item in items if isinstance(item, TextDelta)) == "On my way."
    closed = [
        (item.call.name, item.call.arguments) for item in items if isinstance(item, CallClosed)
    ]
    assert closed == [("go", '{"to": "home"}'), ("halt", "{}")]
    assert reply.usage.prompt_tokens > 0 < reply.usage.completion_tokens


@pytest.mark.parametrize(
    ("protocol", "kept"),
    [
        ("anthropic", '{"type":"thinking","thinking":"a secret thought","signature":"signed:16"}'),
        ("responses", '"encrypted_content":"sealed:item_0"'),
        ("chat", '"reasoning_content":"a secret thought"'),
    ],
)
async def test_reasoning_and_pictures_go_back(protocol, kept):
    async with connected(PLAN, "Done.", protocol=protocol) as (client, server):
        await reply_of(client, after((await reply_of(client)).message, FRAME))
    sent = server.requests[1]
    assert kept in sent.raw.decode()
    assert (sent.results, len(sent.images), server.refusals) == (["failed: stuck"] * 2, 1, [])


@pytest.mark.parametrize("protocol", ["anthropic", "responses"])
async def test_the_sdk_takes_our_request_and_reads_the_scripted_reply(protocol):
    async with connected(PLAN, "Done.", PLAN, protocol=protocol) as (client, server):
        await reply_of(client, after((await reply_of(client)).message, FRAME))
        body = json.loads(server.requests[1].raw)
        if protocol == "anthropic":
            import anthropic
            from anthropic.types.message_create_params import MessageCreateParamsStreaming as Kind

            sdk = anthropic.Anthropic(base_url=server.url.removesuffix("/v1"), api_key="k")
            create = sdk.messages.create
        else:
            import openai
            from openai.types.responses.response_create_params import (
                ResponseCreateParamsStreaming as Kind,
            )

            sdk = openai.OpenAI(base_url=server.url, api_key="k")
            create = sdk.responses.create
        validate(Kind, body)
        with sdk:
            for seen in (events := list(create(**body))):
                type(seen).model_validate(seen.model_dump(exclude_unset=True))
    assert events[-1].type in ("message_stop", "response.completed")


async def test_cache_marks_stand_before_the_oldest_picture_and_at_the_end():
    async with connected(PLAN, "Done.", protocol="anthropic") as (client, server):
        await reply_of(client, after((await reply_of(client)).message, FRAME))
    body = json.loads(server.requests[1].raw)
    marked = [
        block["type"] for block in body["messages"][-1]["content"] if "cache_control" in block
    ]
    assert (marked, "cache_control" in body["system"][0]) == (["tool_result", "image"], True)


async def test_anthropics_cached_tokens_count_as_prompt():
    usage = {"input_tokens": 5, "cache_read_input_tokens": 90, "cache_creation_input_tokens": 5}
    stream = Raw(
        event({"type": "message_start", "message": {"usage": usage}}),
        event({"type": "content_block_delta", "index": 0, "delta": {"text": "Hi."}}),
        event(
            {
                "type": "message_delta",
                "delta": {"stop_reason": "end_turn"},
                "usage": {"output_tokens": 2},
            }
        ),
    )
    async with connected(stream, protocol="anthropic") as (client, _):
        used = (await reply_of(client)).usage
    assert (used.prompt_tokens, used.cached_tokens, used.cache_write_tokens) == (100, 90, 5)


@PROTOCOLS
@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        (Say(Call("go", '{"to": "ho'), finish="length"), Fault.TRUNCATED),
        (Say("No.", finish="content_filter"), Fault.REFUSED),
        (Say("On my", Cut()), Fault.TRANSIENT),
        (Say(), Fault.EMPTY),
        (Fail(400, "Not verified.", "invalid_encrypted_content"), Fault.STALE_REASONING),
        (Fail(529, "Overloaded"), Fault.TRANSIENT),
        (Fail(400, "Failed to call a function.", "tool_use_failed"), Fault.TRANSIENT),
        (Fail(400, "prompt is too long: 210000 tokens > 200000 maximum"), Fault.OVERFLOW),
        (Fail(400, "Your input exceeds the context window of this model."), Fault.OVERFLOW),
        (Raw(event({"type": "error", "error": {"type": "overloaded_error"}})), Fault.TRANSIENT),
    ],
)
async def test_each_ending_has_its_fault(protocol, reply, fault):
    async with connected(reply, protocol=protocol) as (client, _):
        assert (await error_of(client)).fault is fault


@PROTOCOLS
async def test_the_key_goes_in_the_protocols_own_header(protocol, monkeypatch):
    pytest.importorskip("anthropic")
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "not-for-this-server")
    with RecordingServer(["Hello."], api_key="sk-right") as server:
        client = ChatClient(
            Endpoint(server.url, "scripted", "sk-right", protocol=protocol), VlmSettings()
        )
        await client.condition.ask()
        assert client.condition.offer.listed
        await reply_of(client)
        await client.close()
    assert "not-for-this-server" not in str(server.requests[0].headers)


async def test_a_session_survives_restarts_and_each_change_of_protocol(tmp_path):
    pytest.importorskip("anthropic")
    with RecordingServer([Say(Call("move"), reasoning="hm"), "Done."] * 4) as server:
        for protocol in ("anthropic", "anthropic", "responses", "chat"):
            client = ChatClient(Endpoint(server.url, "m", protocol=protocol), VlmSettings())
            client.requests = []
            async with bench(tmp_path, model=client) as b:
                assert (await b.submit(task_id=str(len(server.requests)))).succeeded
            await client.close()
    signed = [request.raw.count(b'"signature"') for request in server.requests[::2]]
    assert (signed, server.refusals) == ([0, 1, 0, 0], [])
    assert [message["role"] for message in server.requests[-1].messages].count("tool") == 4


async def test_a_model_that_needs_responses_names_the_setting():
    refusal = Fail(
        400, "Function tools with reasoning_effort are not supported. Please use /v1/responses"
    )
    async with connected(refusal) as (client, _):
        assert "set vlm.protocol to responses" in str(await error_of(client))


async def test_calls_of_another_model_get_a_signature_once_gemini_asks():
    request = after(AssistantMessage("", (ToolCall("call1", "go", "{}"),)))
    refusal = Fail(400, "Function call is missing a thought_signature in functionCall parts.")
    async with connected(refusal, "Done.") as (client, server):
        assert (await error_of(client, request)).fault is Fault.TRANSIENT
        await reply_of(client, request)
    assert [b"skip_thought_signature" in sent.raw for sent in server.requests] == [False, True]


def in_pieces(text, size):
    return Say(*(text[at : at + size] for at in range(0, len(text), size)))


@pytest.mark.parametrize("size", [1, 7, 500])
@pytest.mark.parametrize(
    "leak",
    [
        '<minimax:tool_call><invoke name="go"></invoke></minimax:tool_call>',
        '<｜DSML｜tool_calls><｜DSML｜invoke name="go">',
        '<|tool_call>call:go{to:<|"|>home<|"|>}<tool_call|>',
        "<seed:tool_call><function=go></function>",
        "<|channel|>commentary to=functions.go<|message|>{}",
    ],
)
async def test_a_call_that_leaks_as_text_names_the_parser(leak, size):
    async with connected(in_pieces(f"On my way.{leak}", size)) as (client, _):
        assert "tool-call parser" in str(await error_of(client))


@pytest.mark.parametrize("call", [Call("go<|channel|>commentary"), Call("go", {"to": '<|"|>home'})])
async def test_a_token_in_a_call_names_the_parser(call):
    async with connected(call) as (client, _):
        assert "tool-call parser" in str(await error_of(client))


@pytest.mark.parametrize("size", [1, 7, 500])
@pytest.mark.parametrize(
    "text",
    [
        "<|channel>thought\nWhere am I?<channel|>{}",
        "<mm:think>Where am I?</mm:think>{}<|im_end|>",
        "<|START_THINKING|>Hm.<|END_THINKING|><|START_RESPONSE|>{}<|END_RESPONSE|>",
        "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>{}",
    ],
)
async def test_only_the_answer_is_said(text, size):
    async with connected(in_pieces(text.format("We are in the hall."), size)) as (client, _):
        *items, reply = [item async for item in client.stream(REQUEST)]
    assert reply.message.text == "".join(item.text for item in items) == "We are in the hall."
