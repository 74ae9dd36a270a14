"""Plan mode in the real engine, with a scripted model."""

import base64
from contextlib import asynccontextmanager

from robonix_pilot.core.calls import CallResult, CallState
from robonix_pilot.core.messages import Origin
from robonix_pilot.core.tasks import ErrorCode, Wait
from robonix_pilot.model.plan import PictureReader, StepwisePlanner
from support.engine import Robot, bench
from support.greenhouse import CAPABILITIES
from support.small import ScriptedChooser

DRY = CallResult(CallState.FAILED, "The soil is too hard. Water the tomatoes first.")


@asynccontextmanager
async def greenhouse(folder, *texts, slow=(), results=None, **parts):
    robot = Robot()
    robot.offered, robot.slow, robot.results = CAPABILITIES, set(slow), results or {}
    chooser = ScriptedChooser(*texts)
    parts |= {"planners": [StepwisePlanner(chooser)], "look_model": PictureReader(chooser)}
    async with bench(folder, robot=robot, **parts) as made:
        made.chooser = chooser
        yield made


def sent(made):
    calls = [call for batch in made.robot.batches for call in batch.calls]
    return [" ".join([call.name, *map(str, call.arguments.values())]) for call in calls]


async def watering(made, text="Water the basil"):
    ticket = made.submit(text)
    await made.waits_for(Wait.BACKGROUND)
    return ticket


async def test_steps_run_in_order_and_the_reply_is_their_results(tmp_path):
    results = {"harvest": CallResult(CallState.SUCCEEDED, "Cut 3 heads")}
    async with greenhouse(tmp_path, slow=["irrigate"], results=results) as made:
        ticket = await watering(made, "Gather the lettuce and water the basil")
        made.robot.finish("irrigate", text="")
        result = await ticket
    assert sent(made) == ["harvest lettuce", "irrigate basil"]
    assert result.succeeded
    assert result.final_text == "Cut 3 heads. Done: irrigate (basil)."
    assert len(made.chooser.bodies) == 2


async def test_a_failed_job_is_reported_as_failed(tmp_path):
    async with greenhouse(tmp_path, slow=["irrigate"]) as made:
        ticket = await watering(made)
        made.robot.finish("irrigate", CallState.FAILED, "no water")
        result = await ticket
    assert result.error is ErrorCode.CALL_FAILED
    assert result.final_text == "Irrigate (basil) failed: no water."


async def test_a_failure_is_repaired_once(tmp_path):
    async with greenhouse(tmp_path, results={"harvest": DRY}) as made:
        result = await made.submit("Gather the basil, then water the lettuce")
    assert sent(made) == ["harvest basil", "irrigate tomatoes", "harvest basil"]
    assert "Harvest (basil) failed: The soil" in result.final_text
    assert result.final_text.endswith("Not done: irrigate (lettuce).")


async def test_a_refusal_is_not_worked_around(tmp_path):
    refused = CallResult(CallState.REJECTED, DRY.text)
    async with greenhouse(tmp_path, results={"harvest": refused}) as made:
        result = await made.submit("Gather the basil")
    assert sent(made) == ["harvest basil"]
    assert "was refused" in result.final_text


async def test_a_doubtful_plan_waits_for_a_yes(tmp_path):
    async with greenhouse(tmp_path) as made:
        for answer, calls in [("no", []), ("yes, but not yet", []), ("Yes!", ["harvest basil"])]:
            ticket = made.submit("Gather the basil with the shears")
            await made.waits_for(Wait.ANSWER)
            made.submit(answer)
            await ticket
            assert sent(made) == calls


async def test_no_answer_moves_nothing(tmp_path):
    async with greenhouse(tmp_path, turn={"input_timeout_s": 0.01}) as made:
        result = await made.submit("Gather the basil with the shears")
    assert sent(made) == []
    assert result.final_text == "I got no answer. Not done: harvest (basil)."


async def test_a_question_is_answered_while_the_plan_goes_on(tmp_path):
    async with greenhouse(tmp_path, slow=["irrigate"]) as made:
        ticket = made.submit("Water the basil and gather the lettuce")
        await made.reaches("irrigate", CallState.RUNNING)
        made.submit("How warm is it?")
        await made.reaches("read_temperature", CallState.SUCCEEDED)
        made.robot.finish("irrigate")
        assert (await ticket).succeeded
    assert sent(made) == ["irrigate basil", "read_temperature", "harvest lettuce"]


async def test_a_change_of_mind_cancels_the_job(tmp_path):
    async with greenhouse(tmp_path, slow=["irrigate"]) as made:
        ticket = await watering(made)
        made.submit("No, gather the lettuce instead")
        result = await ticket
    assert made.robot.cancels == [["irrigate"]]
    assert result.succeeded
    assert result.final_text == "Cancelled: irrigate (basil). Done."


async def test_a_bare_correction_takes_the_jobs_verb(tmp_path):
    async with greenhouse(tmp_path, slow=["irrigate"]) as made:
        ticket = await watering(made)
        made.robot.slow.clear()
        made.submit("No, the lettuce instead")
        assert (await ticket).succeeded
    assert sent(made) == ["irrigate basil", "irrigate lettuce"]


async def test_a_further_step_waits_for_the_job(tmp_path):
    async with greenhouse(tmp_path, slow=["irrigate"]) as made:
        ticket = await watering(made)
        made.submit("Then gather it")
        await made.until(lambda: "harvest" in str(made.history()[-1]))
        assert sent(made) == ["irrigate basil"]
        made.robot.finish("irrigate")
        assert (await ticket).succeeded
    assert sent(made) == ["irrigate basil", "harvest basil"]


async def test_nothing_of_an_aborted_plan_starts_again(tmp_path):
    async with greenhouse(tmp_path, slow=["irrigate"]) as made:
        ticket = made.submit("Water the basil and gather the lettuce")
        await made.reaches("irrigate", CallState.RUNNING)
        made.submit("", abort_turn=True)
        await ticket
        assert (await made.submit("How warm is it?")).final_text == "Done."
    assert sent(made) == ["irrigate basil", "read_temperature"]


async def test_an_attached_picture_goes_before_the_bare_question(tmp_path):
    attachment = {"dataUrl": "data:image/jpeg;base64," + base64.b64encode(b"jpeg").decode()}
    async with greenhouse(tmp_path) as made:
        result = await made.submit("What colour is it?", attachments=[attachment])
        blind = await made.submit("What is there?")
    assert result.final_text == "Green."
    assert blind.final_text == "I have no picture to look at."
    (request,) = made.chooser.looks
    assert [(m.text, len(m.images)) for m in request.messages] == [
        ("", 1),
        ("What colour is it?", 0),
    ]


async def test_a_summary_needs_no_model(tmp_path):
    async with greenhouse(tmp_path) as made:
        for _ in range(3):
            await made.submit("Sing a song of many, many words.")
        assert (await made.submit("", compact=True)).succeeded
        (summary,) = made.told(Origin.SUMMARY)
        assert "User: Sing a song" in summary.text
