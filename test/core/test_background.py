import re

import pytest

from robonix_pilot.core.calls import CallState
from robonix_pilot.core.messages import Origin
from robonix_pilot.core.tasks import ErrorCode, State, Wait
from support.engine import bench, call


def cancel_the_job(request):
    job_id = re.findall(r"job (\w{12})", " ".join(m.text for m in request.messages))[-1]
    return [call("cancel_job", job_id=job_id), call("move")]


async def driving(b):
    b.robot.slow.add("drive")
    result = b.submit()
    await b.waits_for(Wait.BACKGROUND)
    return result, await b.reaches("drive", CallState.PENDING)


@pytest.mark.parametrize("outcome", [CallState.SUCCEEDED, CallState.FAILED, CallState.CANCELLED])
async def test_a_job_is_pending_and_its_outcome_wakes_the_planner_once(tmp_path, outcome):
    async with bench(tmp_path, call("drive"), "Over.") as b:
        result, job = await driving(b)
        assert (result.done(), len(b.model.requests)) == (False, 1)
        b.robot.finish("drive", outcome)
        assert (await result).succeeded is (outcome is CallState.SUCCEEDED)
        assert b.outcomes() == [("drive", "pending")]
        (told,) = b.told(Origin.OUTCOME)
        assert (told.call_id, told.outcome) == (job.call.call_id, outcome)
        assert b.model.requests[1].messages[-1] == told


async def test_a_call_waits_for_the_real_success_of_a_background_one_before_it(tmp_path):
    async with bench(tmp_path, [call("drive"), call("pick")]) as b:
        b.robot.slow.add("drive")
        result = b.submit()
        await b.reaches("drive", CallState.RUNNING)
        b.robot.finish("drive", CallState.FAILED)
        await result
        assert b.robot.sent == [["drive"]]
        assert b.outcomes() == [("drive", "failed"), ("pick", "not_executed")]


async def test_a_held_resource_names_its_holder_which_the_model_may_cancel(tmp_path):
    replies = [call("drive"), call("move"), cancel_the_job]
    async with bench(tmp_path, *replies) as b:
        _, job = await driving(b)
        result = await b.submit("move")
        assert f"base is held by job {job.call.call_id}" in result.calls[1].detail
        expected = [("move", "rejected"), ("cancel_job", "succeeded"), ("move", "succeeded")]
        assert b.outcomes()[1:] == expected


async def test_the_model_can_query_and_cancel_its_own_job(tmp_path):
    async with bench(tmp_path, call("drive", to="hall"), call("job_status"), cancel_the_job) as b:
        b.robot.slow.add("drive")
        b.submit()
        await b.waits_for(Wait.BACKGROUND)
        result = await b.submit("what are you doing?")
        assert "hall" in result.calls[1].detail
        assert result.succeeded and result.calls[0].state is CallState.CANCELLED


async def test_an_operator_can_cancel_a_job_and_the_task_goes_on(tmp_path):
    async with bench(tmp_path, call("drive"), call("drive"), "I was stopped.") as b:
        result, job = await driving(b)
        assert (await b.pilot.abort(job.call.call_id)).confirmed
        assert (await result).final_text == "I was stopped."
        assert (b.outcomes()[-1], b.robot.sent) == (("drive", "rejected"), [["drive"]])


async def test_cancel_wins_a_race_with_completion_which_is_still_recorded(tmp_path):
    async with bench(tmp_path, call("drive")) as b:
        result, _ = await driving(b)
        b.robot.finish("drive", text="arrived")
        b.pilot.abort()
        (record,) = (await result).calls
        assert record.state is CallState.CANCELLED
        assert "succeeded: arrived" in b.told(Origin.OUTCOME)[0].text


async def test_shutdown_cancels_a_job(tmp_path):
    async with bench(tmp_path, call("drive")) as b:
        result, _ = await driving(b)
        assert (await b.pilot.close()).confirmed
        assert (result.result().error, b.robot.cancels) == (ErrorCode.INTERRUPTED, [["drive"]])


@pytest.mark.parametrize("limit", ["session_idle_s", "task_timeout_s"])
async def test_expiry_cancels_a_job(tmp_path, limit):
    async with bench(tmp_path, call("drive"), turn={limit: 0.3}) as b:
        b.robot.slow.add("drive")
        result = await b.submit()
        assert (result.state, result.error) == (State.FAILED, ErrorCode.TIME_LIMIT)
        assert not b.robot.running


async def test_a_goal_that_another_client_takes_over_ends_the_task(tmp_path):
    async with bench(tmp_path, call("drive"), call("drive")) as b:
        result, _ = await driving(b)
        queued = b.submit(when_busy="queue")
        b.robot.finish("drive", CallState.CANCELLED, preempted=True)
        assert (await result).error is (await queued).error is ErrorCode.PREEMPTED
        assert b.robot.sent == [["drive"]]
