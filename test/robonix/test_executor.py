"""The Executor port against each generation's executor."""

import base64
import dataclasses
import json

import pytest

from robonix_pilot.core.calls import CallState
from robonix_pilot.core.ports import ExecutorError
from robonix_pilot.core.status import Level
from robonix_pilot.executor.atlas.registry import Provider
from robonix_pilot.robonix.constants import EXECUTOR, Kind, Lifecycle
from robonix_pilot.robonix.outbound.manuals import READ_MANUAL
from robonix_pilot.rpc import channel
from support.process import connections
from support.wire import (
    GENERATIONS,
    NAVIGATE,
    Navigation,
    batch_of,
    joined,
    results_of,
    running,
    until,
)

each_generation = pytest.mark.parametrize("generation", GENERATIONS)
LOOK, WAVE = "robonix/primitive/camera/snapshot", "robonix/skill/wave"


@each_generation
async def test_the_generation_is_detected_and_spoken(generation):
    async def jam(_arguments):
        raise RuntimeError("jammed")

    async with running(generation) as robonix, joined(robonix) as pilot:
        robonix.offer(WAVE, jam)
        robonix.offer(LOOK, "a wall")
        failed, seen = await results_of(pilot.executor, batch_of(WAVE, LOOK, hand="左"))
        assert (failed.outcome, failed.text) == (CallState.FAILED, "jammed")
        assert (seen.outcome, seen.text) == (CallState.SUCCEEDED, "a wall")
        assert robonix.called == [(WAVE, {"hand": "左"}), (LOOK, {"hand": "左"})]
        assert pilot.directory.generation.value == generation
        assert [row.level for row in pilot.health()] == [Level.OK, Level.OK]


async def test_the_setting_overrides_detection():
    async with running("a") as robonix, joined(robonix, generation="a") as pilot:
        await pilot.executor.capabilities()
        assert robonix.plans == []  # no probe
    async with running("a") as robonix, joined(robonix, generation="b") as pilot:
        with pytest.raises(ExecutorError, match="UNIMPLEMENTED") as refusal:
            await results_of(pilot.executor, batch_of(WAVE))
        assert not refusal.value.maybe_sent


@each_generation
async def test_a_goal_that_is_not_accepted_has_failed(generation):
    async with running(generation) as robonix, joined(robonix) as pilot:
        robonix.offer(WAVE, {"accepted": False, "detail": "no arm"})
        (result,) = await results_of(pilot.executor, batch_of(WAVE))
        assert result.outcome is CallState.FAILED and "no arm" in result.text


@each_generation
async def test_a_picture_over_grpcs_default_limit_arrives(generation):
    picture = b"\xff\xd8" + bytes(6_000_000)
    reply = {
        "width": 9,
        "height": 9,
        "encoding": "jpeg",
        "data": base64.b64encode(picture).decode(),
    }
    async with running(generation) as robonix, joined(robonix) as pilot:
        robonix.offer(LOOK, reply)
        (result,) = await results_of(pilot.executor, batch_of(LOOK))
        assert [image.data for image in result.images] == [picture]
        assert json.loads(result.text) == {"width": 9, "height": 9, "encoding": "jpeg"}


async def test_a_result_over_our_own_limit_is_no_failure_of_the_call(monkeypatch):
    monkeypatch.setattr(channel, "_OPTIONS", (("grpc.max_receive_message_length", 100_000),))
    async with running(GENERATIONS[-1]) as robonix, joined(robonix) as pilot:
        robonix.offer(WAVE, {"log": "x" * 200_000})
        with pytest.raises(ExecutorError, match="RESOURCE_EXHAUSTED") as lost:
            await results_of(pilot.executor, batch_of(WAVE))
        assert lost.value.maybe_sent


@each_generation
async def test_the_model_sees_async_work_as_one_background_capability(generation):
    async with running(generation) as robonix, joined(robonix) as pilot:
        Navigation(robonix)
        robonix.offer(LOOK)
        robonix.offer(f"{EXECUTOR}/builtin/cancel_plan")
        look, navigate = await pilot.executor.capabilities()
        assert look.contract_id == LOOK and look.traits.read_only
        assert navigate.contract_id == NAVIGATE
        assert navigate.traits.background and navigate.traits.resources == ("base",)


async def test_whatever_may_drive_holds_the_base():
    drives = ["system/scene/go_to", "primitive/quadruped/move", "primitive/chassis/spin"]
    drives += ["primitive/drone/takeoff", "skill/explore/explore", "skill/go_home", "skill/tidy"]
    reads = ["system/scene/find", "system/scene/list_regions", "primitive/chassis/state"]
    reads += ["service/navigation/get_speed_limit"]
    others = ["service/navigation/adjust_speed", "primitive/gripper/move", "skill/arm/move"]
    others += ["skill/wave", "system/scene/delete_object", "ros/move_lift"]
    async with running("b") as robonix, joined(robonix) as pilot:
        for name in (*drives, *reads, *others, "skill/tidy/status", "skill/tidy/cancel"):
            robonix.offer(f"robonix/{name}")
        offered = await pilot.executor.capabilities()
    traits = {c.contract_id.removeprefix("robonix/"): c.traits for c in offered}
    assert {name for name in traits if "base" in traits[name].resources} == set(drives)
    assert {name for name in traits if traits[name].read_only} == set(reads)


async def test_a_long_result_is_read_from_where_the_executor_saved_it(tmp_path):
    text = json.dumps({"objects": ["cup"] * 9000})
    saved, private = tmp_path / "robonix-output-7-9/output-0.txt", tmp_path / "private.txt"
    saved.parent.mkdir()
    saved.write_text(text)
    private.write_text(text)
    saved.with_name("output-1.txt").symlink_to(private)

    reference = {}

    async def result_of(contract_id, file):
        batch = batch_of(contract_id)
        output = {"file": str(file), "bytes": len(text), "preview": text[:512]}
        reference.update(call_id=batch.calls[0].call_id, output=output, note="Use run_command")
        return (await results_of(pilot.executor, batch))[0]

    async with running("c") as robonix, joined(robonix) as pilot:
        robonix.offer(LOOK, reference)
        robonix.offer(WAVE, reference)
        assert (await result_of(LOOK, saved)).text == text
        for file in (private, saved.with_name("output-1.txt"), saved.with_name("output-2.txt")):
            reading, deed = await result_of(LOOK, file), await result_of(WAVE, file)
            assert (reading.outcome, deed.outcome) == (CallState.FAILED, CallState.SUCCEEDED)
            assert json.loads(deed.text).keys() == {"incomplete", "start"}
            assert "run_command" not in reading.text + deed.text


async def test_the_catalogue_changes_only_when_the_capabilities_do():
    async with running("b") as robonix, joined(robonix) as pilot:
        robonix.offer(WAVE)
        first = await pilot.executor.capabilities()
        robonix.registry.heartbeat("robot")
        robonix.registry.register(Provider("bystander", Kind.SERVICE, "robonix"))
        assert await pilot.executor.capabilities() is first
        robonix.registry.set_state("robot", Lifecycle.INACTIVE)  # a skill at rest
        assert await pilot.executor.capabilities() is first
        for dead in (Lifecycle.TERMINATED, Lifecycle.ERROR):
            robonix.registry.set_state("robot", dead)
            assert await pilot.executor.capabilities() == ()


@pytest.mark.parametrize("schema", ["{", "[1]", '{"x-pilot": {"needs_approval": "yes"}}'])
async def test_a_bad_declaration_is_left_out_and_named(schema):
    async with running("b") as robonix, joined(robonix) as pilot:
        robonix.offer(WAVE, input_schema=schema)
        robonix.offer(LOOK, input_schema="")
        assert [c.contract_id for c in await pilot.executor.capabilities()] == [LOOK]
        atlas, _ = pilot.health()
        assert atlas.level is Level.WARN and WAVE in atlas.message


async def test_the_contract_registry_describes_and_hides():
    contracts = [{"id": LOOK, "description": "A photo."}, {"id": WAVE, "llm_callable": False}]
    async with running("c", contracts=contracts) as robonix, joined(robonix) as pilot:
        robonix.offer(WAVE)
        robonix.offer(LOOK, description="From the head.")
        (look,) = await pilot.executor.capabilities()
        assert look.description == "A photo.\nFrom the head."


async def test_manuals_are_read_on_demand_beside_other_calls(tmp_path):
    (tmp_path / "CAPABILITY.md").write_text("Mind the step.")
    async with running("b") as robonix, joined(robonix) as pilot:
        text = "---\ndescription: Six joints.\n---\nHome it first."
        robonix.registry.register(Provider("arm", Kind.PRIMITIVE, "robonix", manual=text))
        path = str(tmp_path / "CAPABILITY.md")
        robonix.registry.register(Provider("base", Kind.PRIMITIVE, "robonix", manual_path=path))
        robonix.offer(LOOK, "a wall")
        _, reader = await pilot.executor.capabilities()
        assert reader.traits.read_only and "arm: Six joints." in reader.description
        assert "Home it" not in reader.description
        for provider, expected in (("arm", text), ("base", "Mind the step.")):
            batch = batch_of(READ_MANUAL, LOOK)
            asked = dataclasses.replace(
                batch.calls[0], arguments_json=f'{{"provider": "{provider}"}}'
            )
            batch = dataclasses.replace(batch, calls=(asked, batch.calls[1]))
            results = await results_of(pilot.executor, batch)
            assert [result.text for result in results] == [expected, "a wall"]
        assert {contract for contract, _ in robonix.called} == {LOOK}


async def test_the_session_token_is_passed_on_and_never_shown():
    async with running("c", login="s3cret") as robonix, joined(robonix) as pilot:
        robonix.offer(WAVE, "waved")
        (result,) = await results_of(pilot.executor, batch_of(WAVE, token="s3cret"))
        assert result.text == "waved"
        with pytest.raises(ExecutorError, match="UNAUTHENTICATED") as refusal:
            await results_of(pilot.executor, batch_of(WAVE, token="0ld-s3cret"))
        assert "s3cret" not in str(refusal.value) and not refusal.value.maybe_sent


@each_generation
@pytest.mark.parametrize("old_one_lives", [False, True])
async def test_an_executor_that_moves_is_followed(generation, old_one_lives):
    async with running(generation) as robonix, joined(robonix) as pilot:
        robonix.offer(WAVE, "waved")
        await results_of(pilot.executor, batch_of(WAVE))
        if not old_one_lives:
            await robonix.stop_executor()
        address = await robonix.start_executor()
        (result,) = await results_of(pilot.executor, batch_of(WAVE))
        assert result.text == "waved" and address in pilot.health()[1].message


async def test_what_is_missing_is_named():
    async with running("b") as robonix, joined(robonix) as pilot:
        await robonix.stop_executor()
        with pytest.raises(ExecutorError, match=r"executor at .* atlas at .* connection refused"):
            await pilot.executor.capabilities()
        robonix.registry.unregister("executor")
        with pytest.raises(ExecutorError, match="no executor is registered in atlas") as missing:
            await anext(pilot.executor.execute(batch_of(WAVE)))
        assert not missing.value.maybe_sent
        await robonix.stop_atlas()
        with pytest.raises(ExecutorError, match=f"atlas at {robonix.address}"):
            await pilot.executor.capabilities()
        assert [row.level for row in pilot.health()] == [Level.ERROR, Level.ERROR]
        await robonix.start_atlas()
        await robonix.start_executor()
        assert await pilot.executor.capabilities() == ()


async def test_connections_to_executors_that_moved_are_closed():
    async with running("b") as robonix, joined(robonix) as pilot:
        robonix.offer(WAVE, "waved")
        await results_of(pilot.executor, batch_of(WAVE))
        ports = set()
        for _ in range(5):
            ports.add(int((await robonix.start_executor()).split(":")[1]))
            await results_of(pilot.executor, batch_of(WAVE))

        def connected():
            return [c for c in connections() if c.raddr and c.raddr.port in ports]

        await until(lambda: len(connected()) == 1)
        assert robonix.registry.channels == {}
