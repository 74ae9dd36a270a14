"""The cost of a reply, by the real `genai-prices`."""

import sys

import pytest

from robonix_pilot.core.chat import Usage
from robonix_pilot.model.client import ChatClient
from robonix_pilot.model.endpoint import Endpoint
from robonix_pilot.model.prices import Prices
from robonix_pilot.model.scripted import Raw
from robonix_pilot.settings.vlm import VlmSettings
from support.model import DONE, connected, delta, error_of, event, reply_of
from support.scripted import RecordingServer

pytest.importorskip("genai_prices")

USED = Usage(1000, 20, 500, 100)
# Anthropic's list price in dollars a million tokens: input, cache read, cache write and output.
SONNET = (400 * 3 + 500 * 0.3 + 100 * 3.75 + 20 * 15) / 1e6


@pytest.mark.parametrize(
    ("url", "model", "cost"),
    [
        ("https://api.anthropic.com/v1", "claude-sonnet-4-5", SONNET),
        ("http://127.0.0.1:4000/v1", "anthropic/claude-sonnet-4-5", SONNET),
        ("https://api.anthropic.com/v1", "no-such-model", None),
        ("https://models.example/v1", "mistral-small-latest", None),
        ("http://127.0.0.1:11434/v1", "gpt-oss-20b", None),
    ],
)
async def test_the_price_follows_from_the_server_or_from_a_name_that_only_its_maker_serves(
    url, model, cost
):
    usage = await Prices(Endpoint(url, model)).priced(USED)  # no request is sent
    assert usage.cost_usd == (cost and pytest.approx(cost))


async def test_there_is_no_cost_without_the_library_or_without_counts(monkeypatch):
    endpoint = Endpoint("http://127.0.0.1:4000/v1", "gpt-4o")
    for usage in (Usage(), Usage(10, 1, 500)):
        assert await Prices(endpoint).priced(usage) == usage
    monkeypatch.setitem(sys.modules, "genai_prices", None)
    assert await Prices(endpoint).priced(USED) == USED


async def test_a_cost_that_the_server_states_is_kept():
    used = event({"usage": {"prompt_tokens": 9, "completion_tokens": 2, "cost": 0.25}})
    async with connected(Raw(delta("stop", content="Hi."), used, DONE)) as (client, _):
        assert (await reply_of(client)).usage == Usage(9, 2, cost_usd=0.25)


async def test_a_reply_that_was_cut_is_paid_for():
    used = event({"usage": {"prompt_tokens": 1000, "completion_tokens": 100}})
    with RecordingServer([Raw(delta("length", content="Well"), used, DONE)]) as server:
        client = ChatClient(Endpoint(server.url, "gpt-4o"), VlmSettings())
        error = await error_of(client)
        await client.close()
    assert error.usage.cost_usd == pytest.approx((1000 * 2.5 + 100 * 10) / 1e6)
