import asyncio
from contextlib import asynccontextmanager

import pytest

from robonix_pilot.core.policy.rules import Policy, Rule
from robonix_pilot.executor.atlas.registry import Provider
from robonix_pilot.robonix.constants import SOMA_YAML, Kind
from robonix_pilot.robonix.offer import Offer
from robonix_pilot.robonix.outbound import deployment_context
from robonix_pilot.rpc.access import Access
from robonix_pilot.rpc.schema import schema
from robonix_pilot.rpc.server import Server
from support.engine import bench
from support.wire import joined, running

SCENE = "robonix/system/scene/get_robot_context"


@asynccontextmanager
async def piloted(folder, robonix, **parts):
    async with (
        joined(robonix) as deployment,
        bench(folder, robot=deployment.executor, deployment=deployment.context, **parts) as b,
    ):
        yield b


async def told(b, text):
    """What the model is given with this instruction."""
    await b.submit(text, session=text)
    return str(b.model.requests[-1].messages)


@pytest.mark.parametrize(("generation", "home"), [("a", "system"), ("b", "service")])
async def test_memory_is_searched_and_compacted(tmp_path, generation, home):
    async def search(arguments):
        return {"data": "In the sink." if "cup" in arguments["data"] else "No relevant memories."}

    async with running(generation) as robonix:
        robonix.offer(f"robonix/{home}/memory/search", search)
        robonix.offer(f"robonix/{home}/memory/compact", {"data": "done"})
        async with piloted(tmp_path, robonix) as b:
            assert "Memories" not in await told(b, "Hello!")
            assert robonix.called == []
            assert "In the sink." in await told(b, "where is the cup")
            assert "Memories" not in await told(b, "where is the book")
            await b.submit("", session_end=True)
        assert robonix.called[-1] == (f"robonix/{home}/memory/compact", {})
        assert [plan.session_id for plan in robonix.plans[-2:]] == [
            "memory-prefetch",
            "memory-compact",
        ]


async def test_personality_and_body_stand_while_soma_is_away(tmp_path):
    async def get_yaml(_request, _context):
        return schema().GetYaml_Response(yaml_text="wheels: 2")

    (tmp_path / "SOUL.md").write_text("Be brief.\r\n", encoding="utf-8-sig")
    soma, service = Server("127.0.0.1:0", Access()), schema().services["RobonixSystemSomaGetYaml"]
    soma.add(service, GetYaml=get_yaml)
    await soma.start()
    async with running("b") as robonix:
        robonix.registry.register(Provider("soma", Kind.SERVICE, "robonix/system/soma"))
        robonix.registry.declare("soma", Offer.grpc(SOMA_YAML, soma.address, service))
        async with joined(robonix, soul=str(tmp_path / "SOUL.md")) as pilot:
            standing = await pilot.context.system_text()
            assert standing == "Be brief.\n\nThe robot's body:\nwheels: 2"
            await soma.close(0)
            assert await pilot.context.system_text() == standing


async def test_a_personality_file_that_is_not_utf8_is_left_out_with_the_cause(tmp_path, caplog):
    soul = tmp_path / "SOUL.md"
    soul.write_text("Be brief.", encoding="utf-16")
    async with running("b") as robonix, joined(robonix, soul=str(soul)) as pilot:
        assert await pilot.context.system_text() == ""
    assert f"{soul} is left out: 'utf-8' codec can't decode" in caplog.text


async def test_the_scene_is_told_unless_it_is_slow(tmp_path, monkeypatch):
    answering = asyncio.Event()

    async def scene(_arguments):
        await answering.wait()
        return {"room_name": "hall"}

    async with running("b") as robonix, piloted(tmp_path, robonix) as b:
        robonix.offer(SCENE, scene)
        await b.pilot.capabilities()
        with monkeypatch.context() as patch:
            patch.setattr(deployment_context, "DEADLINE_S", 0.05)
            assert "hall" not in await told(b, "hi")
        answering.set()
        assert "hall" in await told(b, "hello")


async def test_nothing_raises_without_atlas(tmp_path):
    async with running("b") as robonix:
        await robonix.stop_atlas()
        async with joined(robonix, soul=str(tmp_path)) as pilot:
            assert await pilot.context.system_text() == ""
            assert await pilot.context.recall("find the cup", calls=None) == ""
            assert await pilot.context.situation(calls=None) == ""
            await pilot.context.end_session(calls=None)


@pytest.mark.parametrize("rule", [{"deny": True}, {"traits": {"needs_approval": True}}])
async def test_the_policy_holds_for_the_pilots_own_calls(tmp_path, rule):
    async with running("b") as robonix:
        robonix.offer("robonix/service/memory/search", {"data": "private"})
        async with piloted(tmp_path, robonix, policy=Policy([Rule("*/memory/*", **rule)])) as b:
            assert "private" not in await told(b, "find the cup")
        assert robonix.called == []
