"""With Robonix's login on, a stop and a reading find a valid token. Nothing else borrows one."""

import asyncio
import dataclasses

import pytest

from robonix_pilot.core.calls import CallState
from robonix_pilot.core.policy.file import load_policy
from robonix_pilot.core.ports import ExecutorError
from robonix_pilot.rpc.access import Access
from support.engine import bench
from support.wire import NAVIGATE, Navigation, batch_of, joined, results_of, running, until
from support.wire_pilot import serving

LOOK = "robonix/primitive/camera/snapshot"
CONFIGURED = Access(session_token="robot-s3cret")


async def driving(robonix, pilot):
    navigation, batch = Navigation(robonix), batch_of(NAVIGATE, token="ada-s3cret")
    results = asyncio.create_task(results_of(pilot.executor, batch))
    await navigation.followed.wait()
    return navigation, batch, results


@pytest.mark.parametrize("login_left", ["robot-s3cret", ""])
async def test_a_stop_works_after_the_tasks_session_has_ended(login_left, caplog):
    async with running("c") as robonix, joined(robonix, CONFIGURED) as pilot:
        navigation, batch, results = await driving(robonix, pilot)
        robonix.login = login_left
        robonix.ended_sessions = {"ada-s3cret", "robot-s3cret"} - {login_left}
        assert await pilot.executor.cancel(batch) and navigation.state == "CANCELED"
        assert (await results)[0].outcome is CallState.CANCELLED
    assert "s3cret" not in caplog.text


async def test_a_restarted_pilot_stops_with_the_configured_token():
    async with running("c", login="ada-s3cret") as robonix:
        async with joined(robonix) as pilot:
            navigation, batch, results = await driving(robonix, pilot)
        await asyncio.gather(results, return_exceptions=True)
        robonix.login = "robot-s3cret"
        async with joined(robonix, CONFIGURED) as pilot:
            assert await pilot.executor.cancel(dataclasses.replace(batch, auth_token=""))
        assert navigation.state == "CANCELED"


async def test_a_stop_brings_its_callers_token(tmp_path, caplog):
    async with running("c", login="ada-s3cret") as robonix, serving(robonix, tmp_path) as served:
        navigation = Navigation(robonix)
        served.model.replies.append([("navigation_navigate", {})])
        task = asyncio.create_task(served.events("drive", auth_session_token="ada-s3cret"))
        await navigation.followed.wait()
        robonix.login = "bob-s3cret"
        await served.events(context={"abort_turn": True}, auth_session_token="bob-s3cret")
        await until(lambda: navigation.state == "CANCELED")
        shown = str(await task)
    stored = b"".join(path.read_bytes() for path in tmp_path.iterdir() if path.is_file())
    assert "s3cret" not in shown + caplog.text and b"s3cret" not in stored


async def test_a_stop_with_no_valid_token_names_the_remedy(caplog):
    async with running("c", login="ada-s3cret") as robonix, joined(robonix) as pilot:
        navigation, batch, results = await driving(robonix, pilot)
        robonix.login = "bob-s3cret"
        stopping = asyncio.create_task(pilot.executor.cancel(batch))
        await until(lambda: "grpc.session_token" in pilot.health()[1].message)
        assert not stopping.done() and navigation.state == "RUNNING"
        stopping.cancel()
    await asyncio.gather(results, return_exceptions=True)
    assert "s3cret" not in caplog.text


@pytest.mark.parametrize("token", ["", "old-s3cret"])
@pytest.mark.parametrize("configured", [True, False])
async def test_only_the_pilots_own_calls_borrow_a_token(token, configured):
    access = CONFIGURED if configured else Access()
    async with running("c", login="robot-s3cret") as robonix, joined(robonix, access) as pilot:
        navigation = Navigation(robonix)
        robonix.offer(LOOK, "a wall")
        if not configured:
            await results_of(pilot.executor, batch_of(LOOK, token="robot-s3cret"))
        reading = dataclasses.replace(batch_of(LOOK, token=token), is_own=True)
        assert (await results_of(pilot.executor, reading))[0].text == "a wall"
        for contract_id in (NAVIGATE, LOOK):
            with pytest.raises(ExecutorError, match="UNAUTHENTICATED") as refusal:
                await results_of(pilot.executor, batch_of(contract_id, token=token))
            assert not refusal.value.maybe_sent and "s3cret" not in str(refusal.value)
        assert not navigation.state


async def test_a_guards_reading_and_a_camera_frame_have_a_token(tmp_path):
    pytest.importorskip("cel_expr_python")
    (tmp_path / "policy.yaml").write_text(
        "state: {battery: skill_battery}\n"
        "rules:\n"
        "  - {match: skill_battery, read_only: true}\n"
        "  - {match: skill_wave, require: state.battery.percent > 10}\n"
    )
    async with running("c", login="robot-s3cret") as robonix, joined(robonix, CONFIGURED) as pilot:
        robonix.offer("robonix/skill/battery", {"percent": 5})
        robonix.offer("robonix/skill/wave", "waved")
        robonix.offer(LOOK, {"image_base64": "/9g="})
        parts = {"robot": pilot.executor, "deployment": pilot.context}
        async with bench(tmp_path, policy=load_policy(tmp_path / "policy.yaml"), **parts) as b:
            await b.submit()
            assert len(b.model.requests[0].messages[-1].images) == 1
            (wave,) = (await b.submit("", call={"name": "skill_wave"})).calls
            assert wave.state is CallState.REJECTED and "percent is 5" in wave.detail
