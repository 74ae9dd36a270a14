"""Calls on the shared stream behave as gRPC's own do. Over real gRPC."""

import asyncio
from contextlib import asynccontextmanager

import grpc
import pytest
from grpc import StatusCode

from robonix_pilot.rpc.access import Access
from robonix_pilot.rpc.channel import Channel
from robonix_pilot.rpc.multiplex import client
from robonix_pilot.rpc.multiplex.client import CarriedCall
from robonix_pilot.rpc.schema import MAX_MESSAGE_BYTES, schema
from robonix_pilot.rpc.server import Server

pb = schema()
SERVICE = pb.services["RobonixSystemExecutorExecute"]


class Rig:
    """A plan's id tells the handler what to do."""

    def __init__(self):
        self.cancelled = asyncio.Event()

    def call(self, order, timeout=None):
        return self.channel.call(SERVICE.methods["Execute"], pb.Plan(plan_id=order), timeout)

    async def replies(self, order, timeout=None):
        return [event.event_kind async for event in self.call(order, timeout)]

    async def code(self, order, timeout=None):
        with pytest.raises(grpc.aio.AioRpcError) as failure:
            await self.replies(order, timeout)
        return failure.value.code()

    async def waiting(self):
        call = self.call("wait")
        replies = aiter(call)
        await anext(replies)
        return call, replies

    async def execute(self, plan, context):
        if plan.plan_id == "refuse":
            await context.abort(StatusCode.INVALID_ARGUMENT, "no")
        if plan.plan_id == "fail":
            raise RuntimeError("a bug")
        yield pb.RtdlEvent(event_kind=1)
        if plan.plan_id == "wait":
            try:
                await asyncio.Future()
            finally:
                self.cancelled.set()
        size = MAX_MESSAGE_BYTES if plan.plan_id == "huge" else 0
        yield pb.RtdlEvent(event_kind=2, atlas_digest=bytes(size))


@asynccontextmanager
async def connected(*, offered=True, token="secret"):
    rig = Rig()
    rig.server = Server("127.0.0.1:0", Access(token="secret"), watchful=True)
    rig.server.add(SERVICE, Execute=rig.execute)
    if offered:
        rig.server.multiplex()
    await rig.server.start()
    rig.channel = Channel(rig.server.address, Access(token=token))
    await rig.channel.multiplex(30)
    try:
        yield rig
    finally:
        await rig.channel.close()
        await rig.server.close(0)


@pytest.mark.parametrize("offered", [True, False])
async def test_a_call_ends_in_the_same_way_on_either_route_and_harms_no_other(offered):
    async with connected(offered=offered) as rig:
        call, _ = await rig.waiting()
        assert isinstance(call, CarriedCall) is offered
        assert await rig.code("refuse") is StatusCode.INVALID_ARGUMENT
        assert await rig.code("fail") is StatusCode.UNKNOWN
        assert await rig.code("huge") is StatusCode.RESOURCE_EXHAUSTED
        assert await asyncio.gather(*(rig.replies("") for _ in range(20))) == [[1, 2]] * 20
        assert not rig.cancelled.is_set()
        call.cancel()
        await rig.cancelled.wait()
        assert await rig.code("wait", 0.05) is StatusCode.DEADLINE_EXCEEDED


async def test_the_calls_of_a_lost_client_are_cancelled():
    async with connected() as rig:
        await rig.waiting()
        await rig.channel.close()
        await rig.cancelled.wait()


async def test_a_call_to_a_lost_server_is_not_taken_for_refused():
    async with connected() as rig:
        _, replies = await rig.waiting()
        await rig.server.close(0)
        with pytest.raises(grpc.aio.AioRpcError) as failure:
            await anext(replies)
        assert failure.value.code() is StatusCode.UNAVAILABLE


async def test_an_idle_stream_does_not_hold_up_the_servers_end():
    async with connected() as rig:
        await rig.replies("")
        await rig.server.close(grace_s=3600)
        assert await rig.code("") is StatusCode.UNAVAILABLE


async def test_only_an_idle_stream_closes_and_the_next_call_opens_another(monkeypatch):
    monkeypatch.setattr(client, "IDLE_S", 0.01)
    async with connected() as rig:
        assert await rig.code("wait", 0.1) is StatusCode.DEADLINE_EXCEEDED
        await asyncio.wait([rig.channel._shared._reading])
        assert await rig.replies("") == [1, 2]


async def test_the_stream_needs_the_token():
    async with connected(token="wrong") as rig:
        assert await rig.code("") is StatusCode.UNAUTHENTICATED
