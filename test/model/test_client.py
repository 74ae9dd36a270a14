"""The real client over real HTTP, against the scripted server."""

import asyncio
import dataclasses
import json
import logging
import re
import subprocess
import sys
import threading
import traceback

import pytest

from robonix_pilot.core.calls import CallState
from robonix_pilot.core.chat import CallClosed, Fault, Request, TextDelta, Tool
from robonix_pilot.core.messages import ToolMessage, UserMessage
from robonix_pilot.core.status import Level
from robonix_pilot.model import transport
from robonix_pilot.model.client import ChatClient
from robonix_pilot.model.endpoint import Endpoint
from robonix_pilot.model.scripted import Call, Fail, Raw, Say
from robonix_pilot.settings.vlm import VlmSettings
from support.model import DONE, REQUEST, connected, delta, error_of, fragment, reply_of
from support.scripted import Cut, Gate, RecordingServer

pytestmark = pytest.mark.usefixtures("either_sender")

GO = Call("go", {"to": "dock"})


def answered(reply):
    results = [ToolMessage(c.id, "", c.name, CallState.SUCCEEDED, "") for c in reply.message.calls]
    return dataclasses.replace(REQUEST, messages=(*REQUEST.messages, reply.message, *results))


async def test_text_and_calls_come_before_the_reply_ends():
    gate = Gate()
    async with connected(Say("Going.", GO, gate, " Bye.")) as (client, _):
        stream = client.stream(REQUEST)
        assert await anext(stream) == TextDelta("Going.")
        closed = await anext(stream)
        assert isinstance(closed, CallClosed)
        gate.open()
        *_, reply = [item async for item in stream]
    assert (reply.message.text, reply.message.calls) == ("Going. Bye.", (closed.call,))
    assert reply.usage.prompt_tokens > 0


async def test_reasoning_goes_back_in_round_two_over_the_same_connection():
    signature = {"google": {"thought_signature": "c2ln"}}
    call = fragment("go", "{}", id="a", extra_content=signature)
    async with connected(Raw(delta(reasoning="Hm."), call, DONE), "Done.") as (client, server):
        reply = await reply_of(client)
        await asyncio.gather(*client._tasks)  # which read past [DONE]
        await reply_of(client, answered(reply))
    first, second = server.requests
    assert second.messages[2]["reasoning"] == "Hm."
    assert second.messages[2]["tool_calls"][0]["extra_content"] == signature
    assert first.connection == second.connection


async def test_a_field_that_the_server_refuses_is_left_out():
    refusal = Fail(422, "Extra inputs are not permitted: reasoning_content, stream_options")
    async with connected(Say(GO, reasoning="Hm."), refusal, "Done.") as (client, server):
        second = answered(await reply_of(client))
        assert (await error_of(client, second)).fault is Fault.TRANSIENT
        await reply_of(client, second)
    assert b"reasoning" not in server.requests[2].raw
    assert "stream_options" not in server.requests[2].body


async def test_only_what_the_user_set_is_sent(monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "ambient")
    options = json.dumps({"seed": 1, "parallel_tool_calls": True, "stream_options": None})
    async with connected("a", "b", options=options) as (client, server):
        await reply_of(client)
        await reply_of(client, Request("", REQUEST.messages))
    always = {"model", "stream", "messages", "seed"}
    assert [set(r.body) - always for r in server.requests] == [
        {"tools", "parallel_tool_calls"},
        set(),
    ]
    headers = server.requests[0].headers
    assert "authorization" not in headers and "ambient" not in str(headers)


async def test_raw_bodies():
    body = {"messages": [{"role": "user", "content": "Hi"}], "grammar": "g", "max_tokens": 9}
    async with connected("B", options='{"max_tokens": 1}') as (client, server):
        answer, _ = await client.complete(body)
    assert answer["message"]["content"] == "B"
    assert all(body.items() <= request.body.items() for request in server.requests)


async def test_too_many_tools():
    tools = tuple(Tool(f"t{n}", "", {}) for n in range(129))
    async with connected() as (client, server):
        error = await error_of(client, dataclasses.replace(REQUEST, tools=tools))
    assert "129 tools" in str(error) and error.fault is Fault.PERMANENT and not server.requests


PINGS = [b": ping\n\n", delta(content=""), 0.01] * 3000


@pytest.mark.parametrize(
    ("reply", "setting"),
    [
        (Raw(*PINGS), "first_token_timeout_s"),
        (Raw(delta(content="a"), *PINGS), "idle_timeout_s"),
        (Say("la " * 3000, tokens_per_s=100), "total_timeout_s"),
    ],
)
async def test_deadlines_close_the_connection(reply, setting):
    async with connected(reply, **{setting: 0.4}) as (client, server):
        error = await error_of(client)
        assert error.fault is Fault.TRANSIENT and f"vlm.{setting}" in str(error)
        await asyncio.to_thread(server.wait_for_disconnects, len(server.requests))


@pytest.mark.parametrize(
    "framing",
    [
        b"HTTP/1.0 200 OK\r\n\r\n%(body)s",
        b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\nContent-Length: %(size)d\r\n\r\n%(body)s",
    ],
)
async def test_a_reply_that_is_not_chunked_from_localhost(framing):
    body = delta("stop", content="a")

    async def answer(reader, writer):
        head = await reader.readuntil(b"\r\n\r\n")
        size = re.search(rb"(?i)content-length: (\d+)", head)
        await reader.readexactly(int(size[1]) if size else 0)
        writer.write(framing % {b"body": body, b"size": len(body)})
        writer.close()

    async with await asyncio.start_server(answer, "127.0.0.1") as server:
        url = f"http://localhost:{server.sockets[0].getsockname()[1]}/v1"
        client = ChatClient(Endpoint(url, "m"), VlmSettings())
        assert [(await reply_of(client)).message.text for _ in range(2)] == ["a", "a"]
        await client.close()


async def test_a_body_that_stays_open_after_done():
    async with connected(Raw(delta("stop", content="a"), DONE, Gate())) as (client, server):
        assert (await reply_of(client)).message.text == "a"
        await asyncio.to_thread(server.wait_for_disconnects, 1)


@pytest.mark.parametrize("how", ["cancel", "close"])
async def test_abort_closes_the_connection(how):
    async with connected(Say("a", Gate()), "b") as (client, server):
        stream = client.stream(REQUEST)
        await anext(stream)
        if how == "close":
            await stream.aclose()
        else:
            waiting = asyncio.ensure_future(anext(stream))
            await asyncio.sleep(0)
            waiting.cancel()
        await asyncio.to_thread(server.wait_for_disconnects, 1)
        assert (await reply_of(client)).message.text == "b"


async def test_abort_does_not_wait_for_the_import(monkeypatch):
    imported, make = threading.Event(), transport.Sender
    monkeypatch.setattr(transport, "Sender", lambda e: imported.wait(30) and make(e))
    async with connected("a") as (client, _):
        waiting = [asyncio.create_task(job) for job in (reply_of(client), client.context_window())]
        await asyncio.sleep(0)
        for task in waiting:
            task.cancel()
        await asyncio.wait(waiting)
        imported.set()
        assert (await reply_of(client)).message.text == "a"


def test_building_the_models_imports_nothing_heavy():
    program = (
        "import sys, robonix_pilot.speech.factory; from robonix_pilot.model import factory;"
        "factory.Models(factory.VlmSettings(upstream='http://127.0.0.1:1/v1', model='m'));"
        "print({'openai', 'numpy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


async def test_one_attempt_for_each_call_and_health_follows():
    busy = Fail(429, "Slow down.", headers={"Retry-After": "2"})
    async with connected(busy, Say(GO, Cut()), "a") as (client, server):
        assert (await error_of(client)).retry_after_s == 2 and len(server.requests) == 1
        assert (await error_of(client)).fault is Fault.TRANSIENT
        assert client.health()[0].level is Level.ERROR
        await reply_of(client)
        assert client.health()[0].level is Level.OK


async def test_a_wrong_endpoint_or_key_names_the_setting_and_no_secret(caplog):
    caplog.set_level(logging.DEBUG)
    moved = Fail(308, headers={"Location": "/elsewhere?key=sk-secret"})
    with RecordingServer([moved, Raw(b"<html>")], api_key="sk-secret") as server:
        with RecordingServer() as gone:
            pass
        for url, key, words in [
            (gone.url, "sk-secret", "connection refused"),
            (server.url.removesuffix("/v1"), "sk-secret", "ends in /v1"),
            (server.url + "?key=sk-secret", "sk-secret", "moved to /elsewhere"),
            (server.url + "/chat/completions", "sk-secret", "does not answer like"),
            (server.url, "sk-wrong", "vlm.api_key"),
        ]:
            client = ChatClient(Endpoint(url, "m", key), VlmSettings())
            error = await error_of(client)
            await client.close()
            assert words in str(error)
            assert key not in "".join(traceback.format_exception(error)[-1:]) + repr(
                client.endpoint
            )
    assert "sk-" not in caplog.text


async def test_an_error_that_never_ends():
    async with connected(Raw(b"x" * 100_000, Gate(), status=502)) as (client, server):
        assert "HTTP 502" in str(await error_of(client))
        await asyncio.to_thread(server.wait_for_disconnects, 1)


async def test_silent_truncation_is_warned_of():
    long = Request("", (UserMessage("word " * 7200),))
    async with connected("a", Say("b", prompt_tokens=2050)) as (client, _):
        await reply_of(client, long)
        assert client.health()[0].level is Level.OK
        await reply_of(client, long)
        assert "OLLAMA_CONTEXT_LENGTH" in client.health()[0].message


async def test_thinking_without_an_opening_tag_is_learnt():
    thought = Raw(delta(content="Maybe left.</th"), delta("stop", content="ink>Right."), DONE)
    async with connected(thought, thought) as (client, _):
        assert (await reply_of(client)).message.text == "Right."
        assert [item async for item in client.stream(REQUEST)][:-1] == [TextDelta("Right.")]
        assert "vlm.starts_thinking" in client.health()[0].message


def listing(**fields):
    return {"/v1/models": {"data": [{"id": "scripted", **fields}]}}


@pytest.mark.parametrize(
    ("pages", "window"),
    [
        (listing(max_model_len=9000), 9000),
        (
            listing(owned_by="llamacpp", meta={"n_ctx_train": 8192})
            | {"/props": {"default_generation_settings": {"n_ctx": 2048}}},
            2048,
        ),
        (
            listing(id="scripted:latest")
            | {"/api/ps": {"models": [{"name": "scripted:latest", "context_length": 16384}]}},
            16384,
        ),
        (listing() | {"/api/ps": {"models": []}, "/api/show": {"parameters": "num_ctx 777"}}, 777),
        (listing() | {"/api/ps": {"models": []}}, 4096),
        (
            listing()
            | {"/api/v0/models": {"data": [{"id": "scripted", "loaded_context_length": 6000}]}},
            6000,
        ),
        (listing(max_model_len="many"), 32768),
        ({"/v1/models": [1]}, 32768),
        ({}, 32768),
    ],
)
async def test_the_context_window_is_asked(pages, window):
    async with connected() as (client, server):
        server.pages = pages
        assert await client.context_window() == window


async def test_the_window_is_corrected_by_what_happens():
    overflow = Fail(400, "This model's maximum context length is 5000 tokens.")
    async with connected("a", overflow) as (client, server):
        server.pages = listing() | {"/api/ps": {"models": []}}
        assert await client.context_window() == 4096
        server.pages["/api/ps"] = {"models": [{"name": "scripted", "context_length": 8192}]}
        await reply_of(client)
        assert await client.context_window() == 8192
        assert (await error_of(client)).fault is Fault.OVERFLOW
        assert await client.context_window() == 5000


async def test_a_later_request_differs_from_the_first_only_in_its_body():
    with RecordingServer(["One.", "Two."], api_key="sk-secret") as server:
        client = ChatClient(Endpoint(server.url, server.model, "sk-secret"), VlmSettings())
        await reply_of(client)
        longer = dataclasses.replace(REQUEST, messages=(UserMessage("far longer " * 50),))
        assert (await reply_of(client, longer)).message.text == "Two."
        await client.close()
    first, second = ({**request.headers, "content-length": ""} for request in server.requests)
    assert first == second
    assert "far longer" in server.requests[1].instruction
