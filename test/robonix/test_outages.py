"""Links that break between two calls, with nobody told."""

import asyncio
import contextlib
import dataclasses
import socket

import pytest

from robonix_pilot.core.calls import CallState
from robonix_pilot.core.ports import ExecutorError
from robonix_pilot.robonix.outbound import directory, link
from robonix_pilot.robonix.outbound.atlas import AtlasClient
from robonix_pilot.robonix.outbound.deployment import Deployment
from robonix_pilot.rpc.access import Access
from robonix_pilot.settings.wire import WireSettings
from support.wire import Relay, batch_of, joined, running

WAVE = "robonix/skill/wave"


@contextlib.asynccontextmanager
async def relayed(monkeypatch):
    monkeypatch.setattr(link, "FRESH_S", 0)
    async with running("b") as robonix, Relay(robonix.executor_address) as relay:
        robonix.offer(WAVE, "waved")
        offers = robonix.registry.providers["executor"].offers
        offers.update(
            {k: dataclasses.replace(o, endpoint=relay.address) for k, o in offers.items()}
        )
        async with joined(robonix) as pilot:
            await pilot.executor.capabilities()
            yield robonix, relay, pilot.executor


async def outcomes(executor, batch):
    return [ended.result.outcome async for ended in executor.execute(batch)]


async def test_a_dead_connection_to_atlas_costs_no_task():
    async with running("b") as robonix, Relay(robonix.address) as relay:
        atlas = AtlasClient(relay.address, Access(), "pilot")
        before = await atlas.snapshot()
        relay.spoil()
        assert await atlas.snapshot() == before
        await atlas.close()


async def test_a_plan_is_not_sent_into_a_dead_connection(monkeypatch):
    async with relayed(monkeypatch) as (robonix, relay, executor):
        relay.spoil()
        assert await outcomes(executor, batch_of(WAVE)) == [CallState.SUCCEEDED]
        assert len(robonix.plans) == 1


async def test_a_plan_is_not_sent_into_a_cut_link(monkeypatch):
    async with relayed(monkeypatch) as (robonix, relay, executor):
        for module in (link, directory):
            monkeypatch.setattr(module, "ANSWER_S", 0.1)
        relay.flowing.clear()
        with pytest.raises(ExecutorError, match="no answer in time") as lost:
            await outcomes(executor, batch_of(WAVE))
        relay.flowing.set()
        assert not lost.value.maybe_sent and robonix.plans == []


async def test_a_stop_does_not_wait_for_a_link_that_the_plan_has_not_taken(monkeypatch):
    async with relayed(monkeypatch) as (robonix, relay, executor):
        monkeypatch.setattr(link, "ANSWER_S", 60)
        relay.flowing.clear()
        batch = batch_of(WAVE)
        running_it = asyncio.create_task(outcomes(executor, batch))
        await asyncio.sleep(0.01)
        assert await executor.cancel(batch)
        assert await running_it == [CallState.NOT_EXECUTED]
        relay.flowing.set()
        assert await outcomes(executor, batch_of(WAVE)) == [CallState.SUCCEEDED]
        assert len(robonix.plans) == 1


async def test_an_atlas_that_was_never_reached_is_named_with_the_remedy():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        settings = WireSettings(atlas=f"127.0.0.1:{unheard.getsockname()[1]}")
        deployment = Deployment(settings, Access())
        with pytest.raises(ExecutorError, match=r"connection refused; start Robonix, .*`embedded`"):
            await deployment.executor.capabilities()
        await deployment.close()
