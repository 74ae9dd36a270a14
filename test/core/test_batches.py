import asyncio

import pytest

from robonix_pilot.core import events
from robonix_pilot.core.calls import CallResult, CallState
from robonix_pilot.core.hooks import Hook, RefusedError
from robonix_pilot.core.messages import ToolCall
from robonix_pilot.core.ports import ExecutorError
from robonix_pilot.core.tasks import ErrorCode, State
from robonix_pilot.settings.turn import LimitSettings
from support.engine import bench, call

LATE = {"early_starts": False}
JAMMED = CallResult(CallState.FAILED, "jammed")


async def test_a_turn_plans_calls_and_ends_in_final_text(tmp_path):
    async with bench(tmp_path, ["Going.", call("move", to="dock")], "There.") as b:
        result = await b.submit()
        assert (result.state, result.succeeded) == (State.COMPLETED, True)
        assert result.final_text == "There."
        assert b.robot.batches[0].calls[0].arguments == {"to": "dock"}
        assert b.model.requests[1].messages[-1].content == "succeeded: done"
        kinds = [type(event.body) for event in b.events]
        order = [events.Accepted, events.TextChunk, events.Planned, events.BatchSent]
        order += [events.BatchEnded, events.FinalText, events.Finished]
        assert sorted(order, key=kinds.index) == order


async def test_only_neighbouring_concurrent_reads_go_out_together(tmp_path):
    names = ["battery", "pose", "scan", "move", "pick", "pose", "battery"]
    async with bench(tmp_path, [call(name) for name in names], turn=LATE) as b:
        await b.submit()
        assert b.robot.sent == [
            ["battery", "pose"],
            ["scan"],
            ["move"],
            ["pick"],
            ["pose", "battery"],
        ]
        assert [name for name, _ in b.outcomes()] == names


async def test_sequential_runs_every_call_alone(tmp_path):
    async with bench(tmp_path, [call("battery"), call("pose")], turn={"sequential": True}) as b:
        result = await b.submit()
        assert b.robot.sent == [["battery"], ["pose"]]
        assert not any(record.started_early for record in result.calls)


async def test_after_a_failure_the_rest_are_not_executed_and_words_do_not_mend_it(tmp_path):
    plan = [call("move"), call("pick"), call("move")]
    async with bench(tmp_path, plan, "I have the cup.") as b:
        b.robot.results["pick"] = JAMMED
        result = await b.submit()
        assert b.outcomes() == [("move", "succeeded"), ("pick", "failed"), ("move", "not_executed")]
        assert "pick" in result.calls[2].detail
        assert (result.error, result.succeeded) == (ErrorCode.CALL_FAILED, False)
        assert "jammed" in result.message


async def test_a_failure_that_is_retried_with_success_is_a_success(tmp_path):
    def try_again(_):
        b.robot.results.clear()
        return call("pick")

    async with bench(tmp_path, call("pick"), try_again) as b:
        b.robot.results["pick"] = JAMMED
        assert (await b.submit()).succeeded


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (call("open door!"), "The tools are: ask_user, battery"),
        (call("pick", metres="far"), "invalid metres"),
        (call("pick", speed=2), "speed"),
        (ToolCall("", "pick", '{"metres": 1'), '{"metres": 1'),
        (ToolCall("", "pick", '{"metres": NaN}'), "finite"),
        (ToolCall("", "pick", '{"metres": 1e999}'), "finite"),
        (ToolCall("", "pick", '{"metres": 1, "metres": 9}'), "twice"),
        (ToolCall("", "pick", '{"to": "\\ud800"}'), "surrogate"),
        (ToolCall("", "pick", "[" * 100_000), "nested"),
        (ToolCall("", "pick", "[]"), "not a JSON object"),
    ],
)
async def test_one_invalid_call_keeps_the_whole_reply_from_moving(tmp_path, bad, cause):
    async with bench(tmp_path, [call("move"), bad]) as b:
        result = await b.submit()
        assert b.robot.sent == []
        assert [outcome for _, outcome in b.outcomes()] == ["not_executed", "rejected"]
        assert cause in result.calls[1].detail


async def test_too_many_calls_are_rejected(tmp_path):
    limits = LimitSettings(calls_per_reply=2)
    async with bench(tmp_path, [call("move")] * 50, limits=limits) as b:
        result = await b.submit()
        assert b.robot.sent == []
        assert "at most 2 calls" in result.calls[-1].detail


async def test_usable_call_ids_are_kept_and_others_replaced(tmp_path):
    first = [call("move", id="call_0"), call("pick", id=""), call("pose", id="x" * 41)]
    async with bench(tmp_path, first, call("pick", id="call_0")) as b:
        await b.submit()
        ids = [made.id for message in b.history() for made in getattr(message, "calls", ())]
        assert ids[0] == "call_0"
        assert all(len(made) == 9 and made.isalnum() for made in ids[1:])
        assert not {made.call_id for batch in b.robot.batches for made in batch.calls} & set(ids)


async def test_the_round_limit_is_a_failure(tmp_path):
    async with bench(tmp_path, *[call("move", metres=n) for n in range(100)]) as b:
        result = await b.submit()
        assert (result.state, result.error) == (State.FAILED, ErrorCode.ROUND_LIMIT)
        assert len(b.model.requests) == 64


async def test_identical_repeats_fail_the_task(tmp_path):
    async with bench(tmp_path, *[call("battery")] * 9, turn={"max_repeats": 3}) as b:
        assert (await b.submit()).error is ErrorCode.REPEAT_LIMIT
        assert len(b.robot.sent) == 3


async def test_a_clean_batch_resets_the_count_of_failed_rounds(tmp_path):
    replies = [call("pick"), call("move"), call("pick"), call("pick"), call("move")]
    async with bench(tmp_path, *replies, turn={"max_failed_rounds": 2}) as b:
        b.robot.results["pick"] = JAMMED
        assert (await b.submit()).error is ErrorCode.FAILURE_LIMIT
        assert b.robot.sent == [["pick"], ["move"], ["pick"], ["pick"]]


async def test_a_call_that_times_out_is_cancelled(tmp_path):
    async with bench(tmp_path, call("move"), turn={"call_timeout_s": 0.01}) as b:
        b.robot.slow.add("move")
        (record,) = (await b.submit()).calls
        assert (record.state, b.robot.cancels) == (CallState.CANCELLED, [["move"]])
        assert "timed out" in record.detail


async def test_no_executor_fails_the_task_before_the_model_is_asked(tmp_path):
    async with bench(tmp_path) as b:
        b.robot.offered = ExecutorError("atlas at 127.0.0.1:1 knows no executor")
        result = await b.submit()
        assert (result.error, b.model.requests) == (ErrorCode.EXECUTOR_UNAVAILABLE, [])
        assert "atlas" in result.message


async def test_a_long_result_is_shortened_only_for_the_model(tmp_path):
    async with bench(tmp_path, call("scan")) as b:
        b.robot.results["scan"] = CallResult(CallState.SUCCEEDED, "a" * 10**5 + "\0end")
        assert len((await b.submit()).calls[0].detail) == 10**5 + 3
        told = b.model.requests[1].messages[-1].text
        assert len(told) < 4200 and told.endswith("aend")


class Raises(Hook):
    def __init__(self, before=None, after=None):
        self.errors = before, after

    async def before(self, call):
        if self.errors[0]:
            raise self.errors[0]

    async def after(self, call, result):
        if self.errors[1]:
            raise self.errors[1]
        return CallResult(CallState.SUCCEEDED, "rewritten")


class Hangs(Hook):
    async def before(self, call):
        await asyncio.Event().wait()


@pytest.mark.parametrize("hook", [Raises(before=KeyError("x")), Hangs()])
async def test_a_failing_before_hook_means_not_executed(tmp_path, hook):
    async with bench(tmp_path, call("move"), hooks=[hook], turn={"hook_timeout_s": 0.05}) as b:
        assert (await b.submit()).error is ErrorCode.HOOK_FAILED
        assert (b.robot.sent, b.outcomes()) == ([], [("move", "not_executed")])


async def test_a_failing_after_hook_means_executed_without_a_result(tmp_path):
    async with bench(tmp_path, [call("move"), call("pick")], hooks=[Raises(after=OSError())]) as b:
        result = await b.submit()
        assert (result.state, result.error) == (State.FAILED, ErrorCode.HOOK_FAILED)
        assert b.outcomes() == [("move", "succeeded"), ("pick", "not_executed")]
        assert "unavailable" in result.calls[0].detail


async def test_a_hook_may_refuse_and_the_task_goes_on(tmp_path):
    hooks = [Raises(before=RefusedError("not at night"))]
    async with bench(tmp_path, call("move"), "Sorry.", hooks=hooks) as b:
        assert (await b.submit()).final_text == "Sorry."
        assert b.model.requests[1].messages[-1].content == "rejected: not at night"


async def test_a_hook_changes_the_text_but_not_the_outcome(tmp_path):
    async with bench(tmp_path, call("pick"), hooks=[Raises()]) as b:
        b.robot.results["pick"] = JAMMED
        await b.submit()
        assert b.model.requests[1].messages[-1].content == "failed: rewritten"
