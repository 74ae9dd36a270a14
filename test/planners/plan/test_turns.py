"""Plan mode in the real engine, with a scripted model."""

import base64
import math
from contextlib import asynccontextmanager

import pytest

from robonix_pilot.core.calls import CallResult, CallState
from robonix_pilot.core.chat import Tool, Usage
from robonix_pilot.core.events import Finished, Planned, StatusChanged
from robonix_pilot.core.policy.rules import Policy, Rule
from robonix_pilot.core.tasks import ErrorCode, Wait
from robonix_pilot.planners.plan.picture_reader import PictureReader
from robonix_pilot.planners.plan.plan_model import PlanModel
from robonix_pilot.planners.plan.planner import PlanMode
from robonix_pilot.settings.turn import TurnSettings
from support.engine import Robot, bench
from support.greenhouse import CAPABILITIES, TOOLS
from support.small import ScriptedWriter

DRY = CallResult(CallState.FAILED, "The soil is too hard. Water the tomatoes first.")
WATER, CUT = 'irrigate("basil")', 'harvest("lettuce")'


@asynccontextmanager
async def greenhouse(folder, *texts, slow=(), results=None, **parts):
    robot = Robot()
    robot.offered, robot.slow, robot.results = CAPABILITIES, set(slow), results or {}
    writer = ScriptedWriter(*texts)
    parts |= {
        "planner": PlanMode([PlanModel(writer)], TurnSettings()),
        "look_model": PictureReader(writer),
    }
    async with bench(folder, robot=robot, **parts) as made:
        made.writer = writer
        yield made
        assert writer.texts == []


def sent(made):
    calls = [call for batch in made.robot.batches for call in batch.calls]
    return [" ".join([call.name, *map(str, call.arguments.values())]) for call in calls]


async def watering(made):
    ticket = made.submit("Water the basil")
    await made.waits_for(Wait.BACKGROUND)
    return ticket


async def test_steps_run_in_order_and_the_reply_is_their_results(tmp_path):
    results = {"harvest": CallResult(CallState.SUCCEEDED, "Cut 3 heads")}
    async with greenhouse(tmp_path, f"{CUT} + {WATER}", slow=["irrigate"], results=results) as made:
        ticket = await watering(made)
        made.robot.finish("irrigate", text="")
        result = await ticket
    assert sent(made) == ["harvest lettuce", "irrigate basil"]
    assert (result.verdict, result.usage.tokens) == ("unverified", 105)
    assert result.final_text == "Cut 3 heads. Done: irrigate (basil)."


async def test_a_greeting_is_answered_and_a_command_that_only_reads_fails(tmp_path):
    async with greenhouse(tmp_path, "cannot()", "read_temperature()") as made:
        made.writer.kinds = {"guten Tag": "Greeting", "warm it up": "Act"}
        assert (await made.submit("guten Tag")).verdict == "answered"
        assert (await made.submit("warm it up")).message == "nothing was done"


async def test_a_failed_job_is_reported_as_failed(tmp_path):
    async with greenhouse(tmp_path, WATER, "cannot()", slow=["irrigate"]) as made:
        ticket = await watering(made)
        made.robot.finish("irrigate", CallState.FAILED, "no water")
        result = await ticket
    assert result.error is ErrorCode.CALL_FAILED
    assert result.final_text == "Irrigate (basil) failed: no water."


async def test_a_failure_is_repaired_once(tmp_path):
    plans = (f"{CUT} + {WATER}", 'irrigate("tomatoes")')
    async with greenhouse(tmp_path, *plans, results={"harvest": DRY}) as made:
        result = await made.submit()
    assert sent(made) == ["harvest lettuce", "irrigate tomatoes", "harvest lettuce"]
    assert "Harvest (lettuce) failed: The soil" in result.final_text
    assert result.final_text.endswith("Not done: irrigate (basil).")


async def test_a_refusal_is_not_worked_around(tmp_path):
    refused = CallResult(CallState.REJECTED, DRY.text)
    async with greenhouse(tmp_path, CUT, results={"harvest": refused}) as made:
        assert "was refused" in (await made.submit()).final_text


@pytest.mark.parametrize(
    ("texts", "reply"),
    [
        (["cannot()"], "I cannot do that."),
        ([f"{CUT} + cannot()"], "I cannot do that."),
        (['irrigate("roses")'], "I do not know 'roses'."),
        (['irrigate("basil or lettuce")'], "I do not know 'basil or lettuce'."),
        (['irrigate("")'], "I do not know ''."),
        (["Sure! I will water it."], "I cannot do that."),  # a server that ignores the grammar
        (['burn("basil")'], "I cannot do that."),
        (["cancel()"], "I cannot do that."),
        (['rotate("far")'], "I cannot do that. 'far' is not of type 'number'."),
    ],
)
async def test_what_cannot_be_done_is_declined(tmp_path, texts, reply):
    async with greenhouse(tmp_path, *texts) as made:
        result = await made.submit()
    assert (result.verdict, result.final_text, sent(made)) == ("declined", reply, [])


async def first_call(made, said="do the next job"):
    made.submit(said)
    return (await made.until(lambda: made.bodies(Planned)))[0].calls[0].call.name


@pytest.mark.parametrize(
    ("declining", "probability", "call"),
    [(0.5, 0.4, "rotate"), (0.8, 0.15, "ask_user"), (0.8, 0.11, "decline")],
)
async def test_a_plan_that_no_example_can_word_is_weighed_against_a_decline(
    tmp_path, declining, probability, call
):
    async with greenhouse(tmp_path, ("rotate(10)", probability)) as made:
        made.writer.would_decline = declining
        assert await first_call(made) == call
    (body,) = made.writer.bodies
    assert body["logit_bias"]["cannot"] < 0 and made.writer.looked_at == []


@pytest.mark.parametrize(
    ("probability", "declining", "agreement", "call"),
    [
        (0.9, 0, 0.01, "harvest"),
        (0.7, 0, 0.6, "harvest"),
        (0.7, 0, 0.2, "ask_user"),
        (0.3, 0, 0.9, "harvest"),
        (0.3, 0, 0.6, "ask_user"),
        (0.15, 0.8, 0.9, "harvest"),
        (0.15, 0.8, 0.7, "ask_user"),
        (0.15, 0.8, 0.2, "decline"),
        (0.05, 0.9, 0.999, "ask_user"),
    ],
)
async def test_a_second_look_decides_about_a_doubtful_plan(
    tmp_path, probability, declining, agreement, call
):
    async with greenhouse(tmp_path, (CUT, probability)) as made:
        made.writer.would_decline = declining
        made.writer.agrees = {"cut the lettuce": agreement}
        assert await first_call(made) == call
    assert made.writer.looked_at == ["cut the lettuce"] * (probability < 0.8)


@pytest.mark.parametrize(("agreement", "call"), [(0.9, "irrigate"), (0.7, "ask_user")])
async def test_the_next_likeliest_call_is_tried_after_a_no(tmp_path, agreement, call):
    async with greenhouse(tmp_path, (CUT, 0.6), (WATER, 0.3)) as made:
        made.writer.runner_up, made.writer.agrees = ("irr", 0.3), {"water the basil": agreement}
        assert await first_call(made) == call
    assert made.writer.bodies[1]["grammar"].startswith('root ::= " "? "irrigate("')


async def test_a_rival_that_is_rejected_too_is_not_the_plan_to_ask_about(tmp_path):
    async with greenhouse(tmp_path, (CUT, 0.4), (WATER, 0.3)) as made:
        made.writer.runner_up = "irr", 0.3
        made.writer.agrees = {"cut the lettuce": 0.1, "water the basil": 0.3}
        made.submit("do the next job")
        assert (await made.waits_for(Wait.ANSWER)).message == "Do you mean: harvest (lettuce)?"


@pytest.mark.parametrize(("kind", "call"), [("Statement", "ask_user"), ("Request", "harvest")])
async def test_a_remark_moves_nothing(tmp_path, kind, call):
    async with greenhouse(tmp_path, (CUT, 0.9)) as made:
        made.writer.kinds = {"this is the lettuce": kind}
        assert await first_call(made, "this is the lettuce") == call


@pytest.mark.parametrize(("kind", "call"), [("Act", "ask_user"), ("Talk", "harvest")])
async def test_the_camera_does_not_stand_in_for_a_missing_capability(tmp_path, kind, call):
    async with greenhouse(tmp_path, f'{CUT} + see("wash it")') as made:
        made.writer.kinds = {"wash it": kind}
        assert await first_call(made, "cut the lettuce and wash it") == call


@pytest.mark.parametrize(("doubt", "confidence"), [({"+": 0.85}, 0.85), ({"basil": 0.3}, 0.3)])
async def test_confidence_is_that_of_the_weakest_choice(doubt, confidence):
    writer = ScriptedWriter(" + ".join([WATER] * 8))
    writer.doubt = doubt
    writer.agrees = {", then ".join(["water the basil"] * 8): 1}  # it cannot vouch for a value
    assert (await PlanModel(writer).reader(TOOLS).read("go on"))[1] == pytest.approx(confidence)


@pytest.mark.parametrize(
    ("then", "calls"),
    [
        (["Yes"], ["harvest lettuce"]),
        ([("Yes", 0.4)], []),
        (["No"], []),
        (["Other", WATER], ["irrigate basil"]),
    ],
)
async def test_a_doubtful_plan_waits_for_a_yes(tmp_path, then, calls):
    async with greenhouse(tmp_path, (CUT, 0.3), *then) as made:
        ticket = made.submit()
        assert (await made.waits_for(Wait.ANSWER)).message == "Do you mean: harvest (lettuce)?"
        made.submit("ja, bitte")
        await ticket
    assert sent(made) == calls


@pytest.mark.parametrize("said", ["young basil", "Basil", "basil_bed"])
async def test_other_words_for_a_known_value_wait_for_a_yes(tmp_path, said):
    async with greenhouse(tmp_path, f'irrigate("{said}")', "Yes") as made:
        ticket = made.submit()
        assert (await made.waits_for(Wait.ANSWER)).message == "Do you mean: irrigate (basil)?"
        assert sent(made) == []
        made.submit("yes")
        await ticket
    assert sent(made) == ["irrigate basil"]


async def test_doubt_that_moves_nothing_asks_nothing(tmp_path):
    async with greenhouse(tmp_path, ("read_temperature()", 0.1)) as made:
        assert (await made.submit()).verdict == "answered"


async def test_no_answer_moves_nothing(tmp_path):
    async with greenhouse(tmp_path, (CUT, 0.3), turn={"input_timeout_s": 0.01}) as made:
        result = await made.submit()
    assert (result.final_text, sent(made)) == ("I got no answer. Not done: harvest (lettuce).", [])


async def test_a_question_is_answered_while_the_plan_goes_on(tmp_path):
    plans = (f"{WATER} + {CUT}", "read_temperature()")
    async with greenhouse(tmp_path, *plans, slow=["irrigate"]) as made:
        ticket = made.submit()
        await made.reaches("irrigate", CallState.RUNNING)
        made.submit("How warm is it?")
        await made.reaches("read_temperature", CallState.SUCCEEDED)
        made.robot.finish("irrigate")
        assert (await ticket).succeeded
    assert sent(made) == ["irrigate basil", "read_temperature", "harvest lettuce"]


@pytest.mark.parametrize("change", [[CUT, "Now"], [f"cancel() + {CUT}"]])
async def test_a_change_of_mind_cancels_the_job(tmp_path, change):
    async with greenhouse(tmp_path, WATER, *change, slow=["irrigate"]) as made:
        ticket = await watering(made)
        made.submit("No, the lettuce")
        result = await ticket
    assert (made.robot.cancels, result.succeeded) == ([["irrigate"]], True)
    assert result.final_text == "Cancelled: irrigate (basil). Done."
    earlier = [message["content"] for message in made.writer.bodies[1]["messages"][-3:]]
    assert earlier == ["Water the basil", WATER, "No, the lettuce"]


async def test_a_further_step_waits_for_the_job(tmp_path):
    async with greenhouse(tmp_path, WATER, CUT, "Later", slow=["irrigate"]) as made:
        ticket = await watering(made)
        made.submit("Then the lettuce")
        await made.until(lambda: any("harvest" in t.reply for t in made.pilot.status().tasks))
        assert sent(made) == ["irrigate basil"]
        made.robot.finish("irrigate")
        assert (await ticket).succeeded
    assert sent(made) == ["irrigate basil", "harvest lettuce"]


async def test_nothing_of_an_aborted_plan_starts_again(tmp_path):
    plans = (f"{WATER} + {CUT}", "read_temperature()")
    async with greenhouse(tmp_path, *plans, slow=["irrigate"]) as made:
        ticket = made.submit()
        await made.reaches("irrigate", CallState.RUNNING)
        made.submit("", abort_turn=True)
        await ticket
        assert (await made.submit("How warm is it?")).final_text == "Done."
    assert sent(made) == ["irrigate basil", "read_temperature"]


async def test_an_attached_picture_goes_before_the_bare_question(tmp_path):
    attachment = {"dataUrl": "data:image/jpeg;base64," + base64.b64encode(b"jpeg").decode()}
    async with greenhouse(tmp_path, 'see("What colour")') as made:
        result = await made.submit("What colour is it?", attachments=[attachment])
    (request,) = made.writer.looks
    assert result.final_text == "Green."
    assert [(m.text, len(m.images)) for m in request.messages] == [("", 1), ("What colour", 0)]


async def test_a_plan_goes_on_after_an_approval_that_outlasts_a_restart(tmp_path):
    policy = Policy([Rule("irrigate", traits={"needs_approval": True})])
    async with greenhouse(tmp_path, f"{CUT} + {WATER} + {CUT}", policy=policy) as made:
        made.submit()
        waiting = (await made.waits_for(Wait.APPROVAL)).waiting_call.call
    async with greenhouse(tmp_path, policy=policy) as made:
        assert made.pilot.approve(waiting.call_id, allow=True)
        (finished,) = await made.until(lambda: made.bodies(Finished))
    assert finished.result.succeeded and sent(made) == ["irrigate basil", "harvest lettuce"]


async def test_only_a_task_that_waits_for_a_new_prompt_says_so(tmp_path):
    async with greenhouse(tmp_path, CUT, CUT) as made:
        await made.submit()
        await made.submit()
        told = [s.message for s in made.bodies(StatusChanged) if s.waiting_for is Wait.MODEL]
    assert [index for index, text in enumerate(told) if "can take minutes" in text] == [1]


@pytest.mark.parametrize(
    ("remedy", "calls"),
    [
        (f"{WATER} + {CUT}", ["harvest lettuce", "irrigate basil", "harvest lettuce"]),
        ('harvest("basil")', ["harvest lettuce"]),  # not what was asked for
    ],
)
async def test_a_repair_is_one_other_call(tmp_path, remedy, calls):
    async with greenhouse(tmp_path, CUT, remedy, results={"harvest": DRY}) as made:
        await made.submit()
    assert sent(made) == calls


async def test_doubt_about_a_name_that_the_grammar_forces_asks_nothing():
    both = {"type": "object", "properties": {"x": {}, "y": {}}, "required": ["x", "y"]}
    tokens = [("go(1,", 0), (" ", -1), ("y", -9), ("=-", -0.1), ("2)", 0)]

    class Server:
        async def complete(self, body):
            content = [{"token": token, "logprob": logprob} for token, logprob in tokens]
            text = "".join(token for token, _ in tokens)
            return {"message": {"content": text}, "logprobs": {"content": content}}, Usage()

    reader = PlanModel(Server()).reader((Tool("go", "Go.", both),))
    (step,), confidence = await reader.read("go to 1, -2")
    assert step.arguments == {"x": 1, "y": -2}
    assert confidence == pytest.approx(math.exp(-0.1))  # the sign still counts
