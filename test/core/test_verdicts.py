"""How a task ends is decided by what happened, not by what the planner says."""

import pytest

from robonix_pilot.core.calls import CallResult, CallState
from robonix_pilot.core.events import Sentence
from robonix_pilot.core.tasks import ErrorCode, State, Wait
from support.engine import bench, call

NO = call("decline", reason="I cannot cook.")


@pytest.mark.parametrize(
    ("replies", "error", "sent"),
    [
        ([NO], ErrorCode.DECLINED, []),
        ([[NO, call("move")]], ErrorCode.DECLINED, []),
        ([call("battery"), NO], ErrorCode.DECLINED, [["battery"]]),
        ([[call("drive"), NO]], ErrorCode.GOAL_NOT_MET, [["drive"]]),
        ([call("pick"), NO], ErrorCode.GOAL_NOT_MET, [["pick"]]),
    ],
)
async def test_decline_ends_the_task_with_its_reason(tmp_path, replies, error, sent):
    async with bench(tmp_path, *replies) as b:
        b.robot.results["pick"] = CallResult(CallState.FAILED, "slipped")
        result = await b.submit("cook", modality="voice")
        assert (result.state, result.error, b.robot.sent) == (State.COMPLETED, error, sent)
        assert (result.final_text, len(b.model.requests)) == ("I cannot cook.", len(replies))
        assert b.bodies(Sentence)[-1].text == "I cannot cook."
        assert (await b.submit("hello")).succeeded


async def test_to_decline_a_second_instruction_leaves_the_drive_running(tmp_path):
    async with bench(tmp_path, call("drive"), NO, "Arrived.") as b:
        b.robot.slow.add("drive")
        b.submit("drive")
        await b.waits_for(Wait.BACKGROUND)
        second = b.submit("and cook")
        await b.reaches("decline", CallState.SUCCEEDED)
        await b.waits_for(Wait.BACKGROUND)
        b.robot.finish("drive")
        assert ((await second).error, b.robot.cancels) == (ErrorCode.GOAL_NOT_MET, [])
