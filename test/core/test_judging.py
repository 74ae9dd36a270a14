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


@pytest.mark.parametrize("before", [[], [call("pose")]])
@pytest.mark.parametrize("text", ["go to the office", "Kannst du ins Büro fahren?", "去办公室"])
async def test_a_command_for_which_nothing_was_done_fails(tmp_path, text, before):
    async with bench(tmp_path, *before, LIE) as b:
        b.model.intents[text] = "Act"
        result = await b.submit(text, modality="voice")
        assert (result.error, result.message) == (ErrorCode.GOAL_NOT_MET, "nothing was done")
        assert (result.final_text, b.pilot.status().front.reply) == ("", "")
        assert spoken(b) == "Nothing was done." and not b.bodies(events.FinalText)


@pytest.mark.parametrize("text", ["what is your name", "hallo", "can you move"])
async def test_a_question_or_a_greeting_is_only_answered(tmp_path, text):
    async with bench(tmp_path, "I am Ada.") as b:
        b.model.intents[text] = "Talk."
        result = await b.submit(text, modality="voice")
        assert (result.verdict, result.message, spoken(b)) == ("answered", "", "I am Ada.")


@pytest.mark.parametrize(
    ("text", "succeeds"), [("zum bench, bitte?", False), ("who are you", True)]
)
async def test_if_the_model_cannot_tell_the_robots_own_words_mark_a_command(
    tmp_path, text, succeeds
):
    async with bench(tmp_path, LIE, **parts(tmp_path)) as b:
        assert (await b.submit(text)).succeeded is succeeds


async def test_a_verifier_cannot_confirm_a_command_with_no_call(tmp_path):
    model = ScriptedModel(LIE)
    model.aside.append("Verdict: DONE")
    async with bench(tmp_path, model=model, verifier=ModelVerifier(model)) as b:
        assert (await b.submit("pick it up")).message == "nothing was done"


@pytest.mark.parametrize(
    ("failing", "then", "succeeds"),
    [
        (call("pick", to="cup"), [call("move"), call("pick", to="cup")], True),
        (call("pick", to="cup"), [call("pick", to="ball")], False),
        (call("move", metres=9), [call("move", metres=0)], False),
        (call("pick"), [call("battery"), call("pick")], True),
        (call("pick"), [call("move", to="hall"), call("pick")], False),
        (call("pick", metres="far"), [call("pick", metres=1)], True),
        (call("battery"), [call("pose")], True),
        (call("battery"), [], False),
    ],
)
async def test_a_failure_counts_unless_the_same_thing_is_done_later(
    tmp_path, failing, then, succeeds
):
    def again(_):
        b.robot.results.clear()
        return then or "Done."

    async with bench(tmp_path, failing, again) as b:
        b.robot.results[failing.name] = JAMMED
        assert (await b.submit()).succeeded is succeeds


@pytest.mark.parametrize("further", [True, False])
async def test_progress_resets_the_count_of_failed_rounds(tmp_path, further):
    rounds = [[call("move", metres=n * further), call("pick", metres=n)] for n in range(8)]
    async with bench(tmp_path, *rounds) as b:
        b.robot.results["pick"] = JAMMED
        assert ((await b.submit()).error is ErrorCode.FAILURE_LIMIT) is not further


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
