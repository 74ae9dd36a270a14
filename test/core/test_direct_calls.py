"""A direct call passes the same checks as a model's, and needs no model."""

import pytest

from robonix_pilot.core.calls import CallResult, CallState
from robonix_pilot.core.policy.rules import Limit, Policy, Rule
from robonix_pilot.core.tasks import ErrorCode, State, Wait
from support.engine import bench, call


def direct(b, name, **arguments):
    return b.submit("", call={"name": name, "arguments": arguments})


async def test_a_pilot_without_a_model_serves_a_call_and_refuses_words(tmp_path):
    async with bench(tmp_path, planner=None) as b:
        b.robot.results["battery"] = CallResult(CallState.SUCCEEDED, "87%")
        result = await direct(b, "battery")
        assert (result.succeeded, result.final_text, b.robot.sent) == (True, "87%", [["battery"]])
        assert "battery" in [tool.name for tool in await b.pilot.capabilities()]
        refused = await b.submit("go")
        assert refused.error is ErrorCode.MODEL_FAILED and "--vlm-upstream" in refused.message


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [("move", {"metres": 9}, "metres"), ("move", {"to": 1}, "invalid to"), ("fly", {}, "no tool")],
)
async def test_it_is_checked_as_any_call(tmp_path, name, arguments, cause):
    async with bench(tmp_path, policy=Policy([Rule("*", limits={"metres": Limit(max=1)})])) as b:
        result = await direct(b, name, **arguments)
        assert result.error is ErrorCode.CALL_FAILED and cause in result.message
        assert (b.robot.sent, b.model.requests) == ([], [])


@pytest.mark.parametrize("value", ["move", {"arguments": {}}, {"name": "move", "arguments": []}])
async def test_a_malformed_call_is_refused(tmp_path, value):
    async with bench(tmp_path) as b:
        assert (await b.submit("go", call=value)).error is ErrorCode.INVALID_TASK


async def test_words_wait_for_a_direct_drive_and_the_model_then_knows_of_it(tmp_path):
    async with bench(tmp_path) as b:
        b.robot.slow.add("drive")
        drive = direct(b, "drive", to="hall")
        await b.waits_for(Wait.BACKGROUND)
        words = b.submit("where are you?")
        b.robot.finish("drive", text="arrived")
        assert ((await drive).final_text, (await words).succeeded) == ("arrived", True)
        assert any("arrived" in message.text for message in b.model.requests[0].messages)


async def test_it_waits_behind_a_task_and_a_stop_ends_both(tmp_path):
    async with bench(tmp_path, call("move")) as b:
        b.robot.slow.add("move")
        words = b.submit()
        await b.reaches("move", CallState.RUNNING)
        pick = direct(b, "pick")
        await b.pilot.abort()
        assert {words.result().state, pick.result().state} == {State.STOPPED}
        assert b.robot.sent == [["move"]]


async def test_its_approval_survives_a_restart_without_a_model(tmp_path):
    async with bench(tmp_path, planner=None) as b:
        direct(b, "discard")
        call_id = (await b.waits_for(Wait.APPROVAL)).waiting_call.call.call_id
    async with bench(tmp_path, planner=None) as b:
        await b.waits_for(Wait.APPROVAL)
        assert (await b.submit("", approve=call_id)).succeeded
        assert b.robot.sent == [["discard"]]
