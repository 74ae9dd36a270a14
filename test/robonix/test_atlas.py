"""The embedded atlas keeps the rules of Robonix's."""

import asyncio
import json
import subprocess
import sys
from importlib.util import find_spec

import pytest
from grpc import StatusCode

from robonix_pilot.executor.atlas.registry import Edge, Provider, Registry
from robonix_pilot.robonix.constants import Kind, Lifecycle, Transport
from robonix_pilot.robonix.offer import Offer
from robonix_pilot.robonix.outbound.atlas import AtlasError
from support.wire import joined, running

# It runs apart, because importing robonix_api takes over the process's logging.
REAL_CLIENT = """
import json
from robonix_api import ATLAS, McpParams, Ros2Params, Transport

lamp = ATLAS.register_skill("lamp", "robonix/skill/lamp", "/opt/lamp/CAPABILITY.md")
on, light = "robonix/skill/lamp/on", "robonix/skill/lamp/light"
schema = McpParams(input_schema_json='{"type": "object"}')
ATLAS.declare_capability(lamp, on, Transport.MCP, "http://127.0.0.1:1/mcp/", schema, "Turn it on.")
topic = ATLAS.declare_capability(lamp, light, Transport.ROS2, "/light", Ros2Params("reliable"))
ATLAS.heartbeat(lamp)
found = ATLAS.find_unique_capability(contract_id=on, transport=Transport.MCP)
channel = ATLAS.connect_capability(
    consumer_id="me", provider_id=lamp, contract_id=on, transport=Transport.MCP
)
channel.close()
ATLAS.register_primitive("guest", "robonix/primitive/guest")
print(json.dumps([
    topic, found.description, channel.endpoint, [p.id for p in ATLAS.query_skills()],
    ATLAS.query_contract(on), ATLAS.list_contracts(), ATLAS.unregister("guest"),
]))
"""


@pytest.mark.skipif(not find_spec("robonix_api"), reason="robonix-api is not installed")
async def test_robonixs_own_python_client_works(monkeypatch):
    async with running("b") as robonix:
        monkeypatch.setenv("ROBONIX_ATLAS", robonix.address)
        output = await asyncio.to_thread(
            subprocess.check_output, [sys.executable, "-c", REAL_CLIENT], timeout=60
        )
        assert json.loads(output) == [
            "/light",
            "Turn it on.",
            "http://127.0.0.1:1/mcp/",
            ["lamp"],
            None,
            [],
            True,
        ]
        assert robonix.registry.channels == {}
        async with joined(robonix) as pilot:
            assert (await pilot.executor.capabilities())[0].contract_id == "robonix/skill/lamp/on"


def declaration(**changes):
    return {
        "provider_id": "robot",
        "contract_id": "robonix/new",
        "transport": Transport.MCP,
        "endpoint": "http://robot/mcp/",
        "params": {"mcp": {}},
        **changes,
    }


async def test_what_atlas_refuses():
    async with running("b") as robonix, joined(robonix) as pilot:
        robonix.offer("robonix/old")
        robonix.offer("robonix/driver")
        robonix.registry.register(Provider("ros", Kind.SERVICE, "robonix/ros", resident=True))
        edge = {"provider_id": "robot", "contract_id": "robonix/old", "transport": Transport.MCP}
        declare = "DeclareCapability"
        for code, method, fields in (
            ("INVALID_ARGUMENT", "RegisterService", {"id": "new"}),
            ("ALREADY_EXISTS", "RegisterSkill", {"id": "robot", "namespace": "n"}),
            ("ALREADY_EXISTS", "RegisterService", {"id": "ros", "namespace": "n"}),
            ("PERMISSION_DENIED", "Unregister", {"id": "ros"}),
            ("NOT_FOUND", "Heartbeat", {"id": "nobody"}),
            ("INVALID_ARGUMENT", "SetLifecycleState", {"id": "robot"}),
            ("INVALID_ARGUMENT", "SetLifecycleState", {"id": "robot", "state": 99}),
            ("NOT_FOUND", declare, declaration(provider_id="nobody")),
            ("ALREADY_EXISTS", declare, declaration(contract_id="robonix/old")),
            ("ALREADY_EXISTS", declare, declaration(provider_id="executor")),
            ("INVALID_ARGUMENT", declare, declaration(params={"grpc": {}})),
            ("INVALID_ARGUMENT", declare, declaration(endpoint="")),
            ("FAILED_PRECONDITION", declare, declaration(contract_id="robonix/b/driver")),
            ("INVALID_ARGUMENT", "ConnectCapability", edge),
            ("NOT_FOUND", "ConnectCapability", {**edge, "consumer_id": "me", "transport": 1}),
        ):
            with pytest.raises(AtlasError) as refusal:
                await pilot.atlas.ask(method, **fields)
            assert refusal.value.code is StatusCode[code], (method, fields)


async def test_queries_filter_and_see_each_change():
    async def query(**filters):
        providers = (await pilot.atlas.ask("Query", **filters)).providers
        return {provider.id: len(provider.capabilities) for provider in providers}

    async with running("b") as robonix, joined(robonix) as pilot:
        assert await query(transport=Transport.MCP) == {"robot": 0, "executor": 0}
        await pilot.atlas.ask("DeclareCapability", **declaration(contract_id="elsewhere/x"))
        assert await query(transport=Transport.MCP) == {"robot": 1, "executor": 0}
        assert await query(contract_id="elsewhere/x") == {"robot": 1}
        assert await query(namespace_prefix="robonix/system") == {"executor": 2}
        assert await query(kind=Kind.SERVICE, id="robot") == {}
        (robot,) = (await pilot.atlas.ask("Query", id="robot")).providers
        assert robot.capabilities[0].namespace_mismatch
        await pilot.atlas.ask("RegisterPrimitive", id="robot", namespace="robonix")
        assert await query(id="robot") == {"robot": 0}
        assert (await pilot.atlas.ask("RegisterSkill", namespace="robonix")).id
        assert "robot" in json.loads((await pilot.atlas.ask("InspectAtlas")).json)["providers"]


def test_a_silent_provider_is_terminated_and_then_forgotten():
    now = [0.0]
    registry = Registry(clock=lambda: now[0])
    registry.register(Provider("ros", Kind.SERVICE, "robonix/ros", resident=True))
    registry.register(Provider("arm", Kind.PRIMITIVE, "robonix"))
    registry.declare("arm", Offer.mcp("robonix/wave", "http://arm/mcp/", "", ""))
    registry.connect(Edge("me", "arm", "robonix/wave"), Transport.MCP)
    first, changes = registry.revision, []
    for now[0] in (89, 91, 92):
        registry.sweep()
        changes.append(registry.revision - first)
    assert changes == [0, 1, 1]
    assert registry.providers["arm"].state is Lifecycle.TERMINATED and not registry.channels
    now[0] = 691
    registry.sweep()
    assert list(registry.providers) == ["ros"] and registry.revision == first + 2
