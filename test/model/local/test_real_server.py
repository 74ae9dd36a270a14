"""Each protocol, and plan mode's grammar, on llama.cpp's real server with the smallest model.

The replies differ from one CPU to the next, so only their form is checked.
"""

import contextlib
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from robonix_pilot.core.calls import CallState
from robonix_pilot.core.chat import Fault, Request
from robonix_pilot.core.messages import AssistantMessage, ToolCall, ToolMessage, UserMessage
from robonix_pilot.model.client import ChatClient
from robonix_pilot.model.endpoint import Endpoint
from robonix_pilot.model.local import NoServerError, serve
from robonix_pilot.model.local.cache import cache_dir
from robonix_pilot.model.local.kept_prompts import keeping_prompts
from robonix_pilot.model.local.server import ask_server
from robonix_pilot.model.local.weights import LOOKER
from robonix_pilot.planners.plan.grammar import plan_grammar
from robonix_pilot.planners.plan.notation import Notation
from robonix_pilot.settings.vlm import VlmSettings
from support.greenhouse import TOOLS as GREENHOUSE
from support.model import PROTOCOLS, TOOLS, error_of, reply_of

pytestmark = pytest.mark.timeout(400)
LIMITS = {"chat": "max_tokens", "anthropic": "max_tokens", "responses": "max_output_tokens"}


@pytest.fixture(scope="module")
def local():
    with contextlib.ExitStack() as stack:
        try:
            yield stack.enter_context(serve(print, LOOKER.name, threads=1))
        except NoServerError as error:
            pytest.skip(str(error))


def connect(local, protocol, limit=60):
    pytest.importorskip("anthropic" if protocol == "anthropic" else "openai")
    options = f'{{"temperature": 0, "{LIMITS[protocol]}": {limit}}}'
    endpoint = Endpoint(local.url, local.name, protocol=protocol)
    return contextlib.aclosing(Closable(endpoint, VlmSettings(options=options)))


class Closable(ChatClient):
    aclose = ChatClient.close


def shown(number, place):
    call = ToolCall(f"call{number}", "go", f'{{"to": "{place}"}}')
    result = ToolMessage(call.id, "", "go", CallState.SUCCEEDED, "arrived")
    return (
        UserMessage(f"Go to the {place}."),
        AssistantMessage("", (call,)),
        result,
        AssistantMessage("Done."),
    )


@PROTOCOLS
async def test_a_history_with_calls_is_taken_and_cached(local, protocol):
    history = [m for one in enumerate(("hall", "door", "shed", "lift")) for m in shown(*one)]
    async with connect(local, protocol) as client:
        for place in ("garden", "garage"):
            request = Request("You drive.", (*history, UserMessage(f"Go to the {place}.")), TOOLS)
            reply = await reply_of(client, request)
    assert reply.message.calls or reply.message.text
    assert reply.usage.cached_tokens >= 0.9 * reply.usage.prompt_tokens > 0


@PROTOCOLS
async def test_a_cut_reply_and_an_overflow_are_told_apart(local, protocol):
    async with connect(local, protocol, limit=2) as client:
        long_reply = Request("", (UserMessage("Tell a long story about a robot."),))
        assert (await error_of(client, long_reply)).fault is Fault.TRUNCATED
        too_long = Request("", (UserMessage("robot, " * 6000),))
        assert (await error_of(client, too_long)).fault is Fault.OVERFLOW


def emptied_prompts(local, weights):
    (folder,) = cache_dir().glob(f"prompts/{local.name}-*-{weights.stat().st_mtime_ns}")
    for file in folder.glob("*.prompt"):
        file.unlink(missing_ok=True)
    return folder


async def test_long_prompts_outlive_a_short_one_and_the_server(local, tmp_path):
    ask, reports = partial(ask_server, urlsplit(local.url).port), []
    folder = emptied_prompts(local, Path(ask("/props", None)["model_path"]))
    first, second = (f"{tmp_path.name} {word}, " + "robot, " * 60 for word in ("one", "two"))

    async def say(text):
        async with connect(local, "chat") as client:
            body = {"messages": [{"role": "user", "content": text}], "max_tokens": 1}
            return (await client.complete(body))[1]

    for text in (first, second, "hello", second):
        with keeping_prompts(ask, folder, reports.append):
            await say(text)
    assert len(list(folder.glob("*.prompt"))) == 2
    ask("/slots/0?action=erase", {"id": 0})
    with keeping_prompts(ask, folder, reports.append):
        (slot,) = ask("/slots", None)
    assert slot["n_prompt_tokens"] > 120


@pytest.mark.parametrize("said", ["Water the basil", 'say "hi" \\ [x] | y', "去厨房", "?!"])
async def test_the_grammar_is_valid_and_binds_the_reply(local, said):
    notation = Notation([tool for tool in GREENHOUSE if tool.name in ("announce", "set_vent")])
    grammar = plan_grammar(notation, [said], list(notation.tools))
    body = {"messages": [{"role": "user", "content": said}], "grammar": grammar, "max_tokens": 400}
    async with connect(local, "chat") as client:
        choice, _ = await client.complete(body)
    assert {
        call.name for call in notation.read(choice["message"]["content"])
    } <= notation.tools.keys()
