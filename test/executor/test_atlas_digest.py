"""A call's result tells the pilot whether atlas has changed, which saves the round's query."""

import uuid
from contextlib import asynccontextmanager

from robonix_pilot.core.calls import Batch, Call
from robonix_pilot.executor.process import running_executor
from robonix_pilot.robonix.outbound import link
from robonix_pilot.robonix.outbound.atlas import AtlasClient
from robonix_pilot.robonix.outbound.directory import Directory
from robonix_pilot.robonix.outbound.executor import RemoteExecutor
from robonix_pilot.rpc.access import Access


class CountingAtlas(AtlasClient):
    queries = 0

    async def snapshot(self):
        self.queries += 1
        return await super().snapshot()


@asynccontextmanager
async def connected(folder):
    async with running_executor("127.0.0.1:0", Access(), folder) as address:
        atlas = CountingAtlas(address, Access(), "pilot")
        directory = Directory(atlas, Access(), None)
        executor = RemoteExecutor(directory)
        await executor.capabilities()
        atlas.queries = 0
        yield executor, atlas
        await executor.close()
        await directory.close()


async def play_round(executor):
    batch = Batch(uuid.uuid4().hex, "s", 0, (Call("c", "wave", "ros", "robonix/ros/wave", "{}"),))
    assert [update async for update in executor.execute(batch)]
    await executor.capabilities()


async def test_a_result_saves_one_query_unless_atlas_has_changed(tmp_path, monkeypatch):
    monkeypatch.setattr(link, "JUST_NOW_S", 60)
    async with connected(tmp_path) as (executor, atlas):
        await play_round(executor)
        assert atlas.queries == 0
        await executor.capabilities()
        assert atlas.queries == 1
        await atlas.ask("RegisterSkill", id="arm", namespace="robonix/skill/arm")
        await play_round(executor)
        assert atlas.queries == 2


async def test_an_old_result_saves_none(tmp_path, monkeypatch):
    monkeypatch.setattr(link, "JUST_NOW_S", 0)
    async with connected(tmp_path) as (executor, atlas):
        await play_round(executor)
        assert atlas.queries == 1
