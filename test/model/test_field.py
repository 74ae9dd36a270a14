"""What today's model servers do, scripted from their documents and sources, over real HTTP."""

import contextlib
import json
import re

import pytest

from robonix_pilot.core import events
from robonix_pilot.core.calls import CallResult, CallState
from robonix_pilot.core.capability import Capability
from robonix_pilot.core.chat import Fault, Request, TextDelta, Tool
from robonix_pilot.core.images import Image
from robonix_pilot.core.messages import UserMessage
from robonix_pilot.core.tasks import ErrorCode
from robonix_pilot.model.client import ChatClient
from robonix_pilot.model.endpoint import Endpoint
from robonix_pilot.model.factory import Models
from robonix_pilot.model.scripted import Call, Fail, Raw, Say
from robonix_pilot.model.scripted.received import text_of
from robonix_pilot.model.scripted.server import json_reply
from robonix_pilot.settings.vlm import VlmSettings
from support.engine import bench
from support.model import DONE, PROTOCOLS, REQUEST, connected, delta, error_of, event, reply_of
from support.scripted import RecordingServer


class Camera:
    async def capture(self, newer_than):
        return [Image(b"frame", "camera front", 640, 480)]


@contextlib.asynccontextmanager
async def pilot(folder, server, protocol="chat", settings=None, **parts):
    pytest.importorskip("anthropic" if protocol == "anthropic" else "openai")
    client = ChatClient(
        Endpoint(server.url, server.model, protocol=protocol), settings or VlmSettings()
    )
    client.requests = []
    try:
        async with bench(folder, model=client, **parts) as b:
            yield b
    finally:
        await client.close()
    assert server.refusals == []


def moves(count, **more):
    return [Say(Call("move", {"metres": n}), **more) for n in range(count)]


@PROTOCOLS
@pytest.mark.parametrize("source", ["instruction", "result"])
@pytest.mark.parametrize(
    "refusal", [Say(finish="content_filter"), Fail(400, "It was flagged.", "invalid_prompt")]
)
async def test_a_refused_turn_leaves_the_history(tmp_path, protocol, source, refusal):
    def model(request):
        if b"POISON" in request.raw:
            return refusal
        return Call("move") if request.user_texts[-1].endswith("read the sign") else "Done."

    with RecordingServer(model) as server:
        async with pilot(tmp_path, server, protocol) as b:
            b.robot.results["move"] = CallResult(CallState.SUCCEEDED, "POISON")
            assert (await b.submit("my name is Ada")).succeeded
            refused = await b.submit("POISON" if source == "instruction" else "read the sign")
            assert refused.error is ErrorCode.MODEL_FAILED and "content filter" in refused.message
            assert (await b.submit("what is your battery")).succeeded
        async with pilot(tmp_path, server, protocol) as b:
            assert (await b.submit("and now")).succeeded
            assert b.outcomes() == [("move", "succeeded")] * (source == "result")
    assert "my name is Ada" in server.requests[-1].user_texts


async def test_a_turn_that_the_fallback_took_leaves_the_history_too(tmp_path):
    def model(request):
        return Say(finish="content_filter") if b"POISON" in request.raw else "First."

    async with connected("Second.") as (spare, _):
        with RecordingServer(model) as server:
            async with pilot(tmp_path, server, fallback_model=spare) as b:
                answers = [(await b.submit(text)).final_text for text in ("POISON", "hello")]
    assert answers == ["Second.", "First."]


async def test_claudes_reason_for_a_refusal_is_shown():
    details = {"type": "refusal", "category": "cyber", "explanation": "It looks like malware."}
    stop = {"type": "message_delta", "delta": {"stop_reason": "refusal", "stop_details": details}}
    async with connected(Raw(event(stop)), protocol="anthropic") as (client, _):
        error = await error_of(client)
    assert error.fault is Fault.REFUSED and "It looks like malware." in str(error)


class BoundThinking:
    """Answers 400 to a thinking block if anything before it differs from when it was written."""

    def __init__(self):
        self.prefixes, self.rounds_left, self.kept, self.rejected = {}, 0, [], 0

    def __call__(self, request):
        body = json.loads(re.sub(rb',"cache_control":{[^}]*}', b"", request.raw))
        if "tools" not in body:
            return "A summary."
        blocks = [block for message in body["messages"] for block in message["content"]]
        thoughts = [(i, one["thinking"]) for i, one in enumerate(blocks) if "thinking" in one]
        for index, thought in thoughts:
            if self.prefixes.get(thought) != (body["system"], body["tools"], blocks[:index]):
                self.rejected += 1
                return Fail(400, "Invalid `signature` in `thinking` block.")
        self.kept.append(len(thoughts))
        thought = f"thought {len(self.kept)}"
        self.prefixes[thought] = body["system"], body["tools"], blocks
        self.rounds_left -= 1
        reply = Call("move", {"metres": len(self.kept)}) if self.rounds_left > 0 else "Done."
        return Say(reply, reasoning=thought)


async def test_thinking_goes_back_only_after_the_prompt_that_it_was_written_for(tmp_path):
    claude = BoundThinking()
    parts = {"cameras": Camera(), "turn": {"max_images": 3}}
    with RecordingServer(claude) as server:
        async with pilot(tmp_path, server, "anthropic", **parts) as b:
            claude.rounds_left = 8
            assert (await b.submit()).succeeded
        async with pilot(tmp_path, server, "anthropic", **parts) as b:
            assert (await b.submit("after a restart")).succeeded
            assert claude.kept == [0, 1, 2] * 3  # pictures are pruned in every third round
        async with pilot(tmp_path, server, "anthropic") as b:
            assert (await b.submit("with other system text")).succeeded
            assert (await b.submit("with no change")).succeeded
            b.robot.offered = b.robot.offered[1:]
            assert (await b.submit("with other tools")).succeeded
            assert (await b.submit("", compact=True)).succeeded
            assert (await b.submit("after a summary")).succeeded
    assert (claude.kept[9:], claude.rejected) == ([0, 1, 0, 0], 0)


async def test_reasoning_that_is_refused_all_the_same_is_deleted_for_good(tmp_path):
    claude = BoundThinking()
    with RecordingServer(claude) as server:
        for start in range(3):
            async with pilot(tmp_path, server, "anthropic") as b:
                assert (await b.submit()).succeeded
            if start == 0:
                claude.prefixes.clear()  # as after a change of account
    assert (claude.kept, claude.rejected) == ([0, 0, 1], 1)


async def test_claudes_thinking_through_a_gateway_is_bound_too():
    details = [{"type": "reasoning.text", "format": "anthropic-claude-v1", "signature": "SEAL"}]
    thought = Raw(delta(reasoning_details=details), delta("stop", content="Hi."), DONE)
    async with connected(thought, "a", "b") as (client, server):
        later = (*REQUEST.messages, (await reply_of(client)).message, UserMessage("More."))
        for system in (REQUEST.system, "Another."):
            await reply_of(client, Request(system, later, REQUEST.tools))
    assert [b"SEAL" in sent.raw for sent in server.requests] == [False, True, False]


@PROTOCOLS
async def test_after_an_empty_reply_the_model_is_asked_to_go_on(tmp_path, protocol):
    def model(request):
        return "I am there." if "Go on with the task" in request.user_texts[-1] else Say()

    with RecordingServer(model) as server:
        server.add(Call("move"))
        async with pilot(tmp_path, server, protocol, cameras=Camera()) as b:
            result = await b.submit()
    assert (result.succeeded, result.final_text, len(server.requests)) == (True, "I am there.", 3)


@pytest.mark.parametrize("size", [1, 4, 100])
@pytest.mark.parametrize(
    ("commentary", "answer", "said"),
    [
        ("It is 80%.", "It is 80%.", "It is 80%."),
        ("It is 80%.\n", " It is 80%.\n", "It is 80%."),
        ("It is 80%.", "It is 80%. That will do.", "It is 80%. That will do."),
        ("I will look.", "It is 80%.", "I will look.\nIt is 80%."),
        ("No problem.", "No", "No problem.\nNo"),
    ],
)
async def test_a_final_answer_that_repeats_the_commentary_is_said_once(
    commentary, answer, said, size
):
    stream = []
    for phase, text in (("commentary", commentary), ("final_answer", answer)):
        item = {"type": "message", "phase": phase}
        stream += [
            {"type": "response.output_item.added", "item": item},
            *(
                {"type": "response.output_text.delta", "delta": text[at : at + size]}
                for at in range(0, len(text), size)
            ),
            {"type": "response.output_item.done", "item": item},
        ]
    stream.append({"type": "response.completed", "response": {}})
    async with connected(Raw(*map(event, stream)), protocol="responses") as (client, _):
        *items, reply = [item async for item in client.stream(REQUEST)]
    streamed = "".join(item.text for item in items if isinstance(item, TextDelta))
    assert reply.message.text == streamed.strip() == said


async def test_null_or_empty_text_for_an_optional_argument_is_its_default(tmp_path):
    properties = {
        "to": {"type": "string", "minLength": 1},
        "speed": {"type": "number", "default": 0.2},
        "gait": {"enum": ["walk", "trot"], "default": "walk"},
        "via": {"type": "array"},
        "frame": {"type": "string", "pattern": "^[a-z]+$"},
        "stop": {"type": "object", "properties": {"within": {"type": "number"}}},
        "label": {"type": "string"},
        "limit": {"anyOf": [{"type": "number"}, {"type": "null"}]},
    }
    schema = {"type": "object", "properties": properties, "required": ["to"]}
    calls = [
        Call("go", {**dict.fromkeys(properties, nothing), "to": "a", "stop": {"within": nothing}})
        for nothing in (None, "")
    ]
    with RecordingServer([*calls, Call("go", {"to": None}), "Done."]) as server:
        async with pilot(tmp_path, server) as b:
            b.robot.offered = (Capability("robot", "robonix/ros/go", "Go.", schema),)
            await b.submit()
    assert [batch.calls[0].arguments for batch in b.robot.batches] == [
        {"to": "a", "stop": {}, "limit": None},  # where it is a real value, it stays
        {"to": "a", "stop": {}, "label": ""},
    ]
    assert "invalid to" in server.requests[-1].results[0]


@PROTOCOLS
async def test_bounds_and_defaults_are_in_the_descriptions_too(protocol):
    speed = {"type": "number", "maximum": 0.3, "exclusiveMinimum": 0}
    properties = {
        "metres": {"type": "number", "description": "Back.", "maximum": 1, "default": 0.5},
        "speed": {"description": "m/s", "anyOf": [speed, {"type": "null"}]},
        "angles": {"type": "array", "maxItems": 6, "items": {"type": "number", "minimum": -3}},
    }
    tools = (Tool("back_up", "Back up.", {"type": "object", "properties": properties}),)
    async with connected("a", protocol=protocol) as (client, server):
        await reply_of(client, Request("", REQUEST.messages, tools))
    sent = server.requests[0].body["tools"][0]["function"]["parameters"]["properties"]
    assert [one["description"] for one in sent.values()] == [
        "Back. (maximum 1, default 0.5)",
        "m/s (exclusiveMinimum 0) (maximum 0.3)",
        "(maxItems 6, each item: minimum -3)",
    ]


class Ollama(RecordingServer):
    """It tells its window only once the model is loaded. `cut` counts the prompts it would cut."""

    def __init__(self, script, window=4096):
        super().__init__(script)
        self.window, self.cut = window, 0
        listed = {"data": [{"id": f"{self.model}:latest", "owned_by": "library"}]}
        self.pages = {"/v1/models": listed, "/api/ps": {"models": []}, "/api/show": {}}

    def _route(self, request):
        if request.path != "/api/generate":
            return super()._route(request)
        loaded = {"name": f"{self.model}:latest", "context_length": self.window}
        self.pages["/api/ps"] = {"models": [loaded]}
        return json_reply({"done": True, "done_reason": "load"})

    def _next(self, received):
        text = json.dumps(received.body.get("tools")) + "".join(map(text_of, received.messages))
        digits = sum(map(str.isdigit, text))
        tokens = digits + (len(text) - digits) // 4 + 768 * len(received.images)
        self.cut += tokens > self.window
        return super()._next(received) if received.tools else "A summary."


@pytest.mark.parametrize("window", [2600, 4096])
@pytest.mark.parametrize("result", ["done", "1.23, " * 600], ids=["short", "numbers"])
@pytest.mark.parametrize("stated", [0, 32768])
async def test_the_prompt_always_fits_ollamas_window(tmp_path, window, result, stated):
    settings = VlmSettings(context_window_tokens=stated)
    with Ollama([*moves(12), "Done."], window) as server:
        async with pilot(tmp_path, server, settings=settings, cameras=Camera()) as b:
            b.robot.results["move"] = CallResult(CallState.SUCCEEDED, result)
            assert (await b.submit("fetch the cup")).final_text == "Done."
            assert not [one for one in b.bodies(events.Notice) if "Ollama" in one.text]
    assert (server.cut, len(b.robot.sent)) == (0, 12)
    assert all(b"fetch the cup" in sent.raw and sent.images for sent in server.requests)


@pytest.mark.parametrize(("window", "fits"), [(4096, False), (32768, True)])
async def test_an_instruction_that_ollama_would_cut_is_not_sent(tmp_path, window, fits):
    with Ollama(["Done.", "Done."], window) as server:
        async with pilot(tmp_path, server) as b:
            result = await b.submit("go to " + "7" * 3900)
            assert (result.succeeded, "OLLAMA_CONTEXT_LENGTH" in result.message) == (fits, not fits)
            assert (await b.submit("go home")).succeeded
    assert server.cut == 0


async def test_a_reply_during_which_ollama_dropped_the_prompts_start_is_not_used():
    with Ollama([Say(Call("go"), "and so on " * 40, prompt_tokens=4000)]) as server:
        client = ChatClient(Endpoint(server.url, server.model), VlmSettings())
        await client.context_window()
        assert (await error_of(client)).fault is Fault.OVERFLOW
        await client.close()


def quota(message="You exceeded your current quota.", **fields):
    return {"error": {"code": 429, "message": message, "status": "RESOURCE_EXHAUSTED", **fields}}


RETRY_INFO = [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "37s"}]


@pytest.mark.parametrize(
    ("body", "seconds"),
    [
        (quota(details=RETRY_INFO), 37),
        ([quota(details=[{"violations": ["x" * 9000]}, *RETRY_INFO])], 37),
        (quota(json.dumps(quota(details=RETRY_INFO))), 37),  # as a gateway wraps it
        (quota("Please retry in 37.5s.", details=RETRY_INFO), 37.5),
        (quota("Please try again in 1m2.5s."), 62.5),
        (quota("Please try again in 250ms."), 0.25),
        (quota(), None),
    ],
)
async def test_a_delay_in_the_body_is_honoured(body, seconds):
    async with connected(json_reply(body, 429)) as (client, _):
        error = await error_of(client)
    assert (error.fault, error.retry_after_s) == (Fault.TRANSIENT, seconds)


async def test_of_openais_stream_errors_only_the_servers_own_are_retried():
    errors = pytest.importorskip("openai.types.responses.response_error")
    codes = errors.ResponseError.model_fields["code"].annotation.__args__
    failures = [{"type": "response.failed", "response": {"error": {"code": one}}} for one in codes]
    async with connected(*(Raw(event(f)) for f in failures), protocol="responses") as (client, _):
        faults = {code: (await error_of(client)).fault for code in codes}
    retried = {code for code, fault in faults.items() if fault is Fault.TRANSIENT}
    assert retried == {"server_error", "rate_limit_exceeded", "vector_store_timeout"}
    assert faults["invalid_prompt"] is faults["image_content_policy_violation"] is Fault.REFUSED


@pytest.mark.parametrize(
    ("kind", "fault"),
    [
        ("invalid_request_error", Fault.PERMANENT),
        ("billing_error", Fault.PERMANENT),
        ("permission_error", Fault.PERMANENT),
        ("rate_limit_error", Fault.TRANSIENT),
        ("api_error", Fault.TRANSIENT),
    ],
)
async def test_anthropics_stream_errors_are_told_apart(kind, fault):
    failure = Raw(event({"type": "error", "error": {"type": kind, "message": "No."}}))
    async with connected(failure, protocol="anthropic") as (client, _):
        assert (await error_of(client)).fault is fault


async def test_each_model_has_its_own_options():
    pytest.importorskip("anthropic")
    with RecordingServer(["a", "b", Fail(400, "No.", "unsupported_parameter")]) as server:
        models = Models(
            VlmSettings(
                upstream=server.url,
                model="first",
                options='{"temperature": 0}',
                look_options='{"top_p": 0.5}',
                fallback_model="spare",
                fallback_protocol="anthropic",
                fallback_options='{"max_tokens": 900}',
            )
        )
        await reply_of(models.planner)
        await reply_of(models.look)
        assert "change vlm.fallback_options" in str(await error_of(models.fallback))
        await models.close()
    names = ("temperature", "top_p", "max_tokens")
    assert [[json.loads(sent.raw).get(name) for name in names] for sent in server.requests] == [
        [0, None, None],
        [None, 0.5, None],
        [None, None, 900],
    ]
