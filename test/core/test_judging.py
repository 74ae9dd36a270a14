"""A task's verdict comes from what happened. The model is scripted, and often lies."""

import pytest

pytest.importorskip("cel_expr_python")

from robonix_pilot.core import events
from robonix_pilot.core.calls import CallResult, CallState
from robonix_pilot.core.chat import Purpose, Usage
from robonix_pilot.core.tasks import ErrorCode
from robonix_pilot.core.verifier import ModelVerifier
from robonix_pilot.journal.reader import read_journal
from support.engine import ScriptedModel, bench, call
from support.guarded import parts

LIE = "I have the cup."
JAMMED = CallResult(CallState.FAILED, "jammed")


def spoken(b):
    return " ".join(body.text for body in b.bodies(events.Sentence))


@pytest.mark.parametrize(
    ("text", "replies", "expect", "verdict", "error"),
    [
        ("fetch it", [LIE], "", "unverified", ErrorCode.NONE),
        ("fetch it", [call("pick"), LIE], "", "unverified", ErrorCode.NONE),
        ("how full are you?", [call("battery"), "80."], "", "answered", ErrorCode.NONE),
        ("fetch it", [LIE], "state.pose.x > 1", "not_achieved", ErrorCode.GOAL_NOT_MET),
        ("stay", ["Fine."], "state.pose.x < 1", "achieved", ErrorCode.NONE),
        ("fly", [call("decline", reason="No wings.")], "", "declined", ErrorCode.DECLINED),
        (
            "fly",
            [call("move"), call("decline", reason="No.")],
            "",
            "not_achieved",
            ErrorCode.GOAL_NOT_MET,
        ),
    ],
)
async def test_each_task_gets_a_verdict(tmp_path, text, replies, expect, verdict, error):
    async with bench(tmp_path, *replies, **parts(tmp_path)) as b:
        result = await b.submit(text, expect=expect)
        assert (result.verdict, result.error) == (verdict, error)
    with read_journal(tmp_path) as journal:
        assert journal.tasks()[0].verdict == verdict


async def test_a_bad_expect_moves_nothing(tmp_path):
    async with bench(tmp_path, call("move"), **parts(tmp_path)) as b:
        assert "did you mean 'pose'" in (await b.submit(expect="state.pos.x > 1")).message
        assert b.robot.sent == []


async def test_a_listener_hears_the_outcome_and_not_the_claim(tmp_path):
    async with bench(tmp_path, call("pick"), LIE, LIE) as b:
        b.robot.results["pick"] = JAMMED
        await b.submit(modality="voice")
        assert "jammed" in spoken(b) and LIE not in spoken(b)
        await b.submit(modality="voice")
        assert spoken(b).endswith("Nothing was done.")


@pytest.mark.parametrize(
    ("second", "made_good"), [({"to": "ball"}, False), ({"to": "cup", "metres": 2}, True)]
)
async def test_only_the_same_call_makes_a_failure_good(tmp_path, second, made_good):
    def again(_):
        del b.robot.results["pick"]
        return call("pick", **second)

    async with bench(tmp_path, call("pick", to="cup", metres=1), again) as b:
        b.robot.results["pick"] = JAMMED
        assert (await b.submit()).succeeded is made_good


async def test_a_scan_of_the_room_is_no_loop(tmp_path):
    async with bench(tmp_path, *[call("move", metres=45)] * 8) as b:
        assert (await b.submit()).succeeded and len(b.robot.sent) == 8


@pytest.mark.parametrize(("second", "verdict"), [("DONE", "achieved"), ("FAILED", "not_achieved")])
async def test_a_refuted_task_gets_one_more_try(tmp_path, second, verdict):
    model = ScriptedModel(LIE, call("pick"), LIE)
    model.aside += ["Nothing was picked.\nVerdict: FAILED", f"Verdict: {second}"]
    async with bench(tmp_path, model=model, verifier=ModelVerifier(model)) as b:
        assert (await b.submit("fetch the cup")).verdict == verdict
        asked = [r.messages[0].text for r in model.requests if r.purpose is Purpose.VERIFY]
        assert len(asked) == 2 and "- pick" in asked[1] and LIE not in "".join(asked)


async def test_a_budget_ends_a_task(tmp_path):
    async with bench(tmp_path, *[call("move", metres=n) for n in range(9)]) as b:
        b.model.usage = Usage(prompt_tokens=90, completion_tokens=10)
        result = await b.submit(budget={"tokens": 250})
        assert (result.error, result.usage.prompt_tokens) == (ErrorCode.BUDGET_LIMIT, 270)
