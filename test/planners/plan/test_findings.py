"""Plans that say where a thing is, or that use what they find out. The model is scripted."""

import json
import re
from contextlib import asynccontextmanager

import pytest

from robonix_pilot.core.calls import CallResult, CallState
from robonix_pilot.core.capability import Capability, Example, Traits
from robonix_pilot.core.tasks import Wait
from robonix_pilot.planners.plan.plan_model import PlanModel
from robonix_pilot.planners.plan.planner import PlanMode
from robonix_pilot.settings.turn import TurnSettings
from support.engine import Robot, bench
from support.greenhouse import CAPABILITIES
from support.small import ScriptedWriter

BAYS = {"bay": {"type": "string", "enum": ["north_bay", "shed"]}}
ROLL = Capability(
    *("ros", "robonix/ros/roll", "Drive to a bay."),
    {"type": "object", "properties": BAYS, "required": ["bay"]},
    Traits(background=True, resources=("base",)),
    (Example("go to the shed", {"bay": "shed"}),),
)
GAUGE = Capability(
    *("ros", "robonix/ros/gauge", "Read a gauge."),
    {"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]},
    Traits(read_only=True),
)
READ, IF_HOT = "read_temperature()", 'if("it is hot")'
OPEN, CUT = "set_vent(true)", 'harvest("basil")'


@asynccontextmanager
async def greenhouse(folder, *texts, found='{"celsius": 31}', slow=(), more=()):
    robot, writer = Robot(), ScriptedWriter(*texts)
    robot.offered, robot.slow = (*CAPABILITIES, ROLL, *more), set(slow)
    robot.results = {"read_temperature": CallResult(CallState.SUCCEEDED, found)}
    mode = PlanMode([PlanModel(writer, sees=False)], TurnSettings())
    async with bench(folder, robot=robot, planner=mode) as made:
        made.writer = writer
        yield made
        assert writer.texts == []


def sent(made):
    calls = [call for batch in made.robot.batches for call in batch.calls]
    return ", ".join(" ".join([c.name, *map(str, c.arguments.values())]) for c in calls)


@pytest.mark.parametrize(
    ("texts", "calls"),
    [
        (['harvest("basil", at="north bay")', "roll"], "roll north_bay, harvest basil"),
        (['harvest("basil", from="shed")', "roll"], "roll shed, harvest basil"),
        (['roll("shed") + harvest("basil", at="shed")', "roll"], "roll shed, harvest basil"),
        (['read_temperature(at="shed")', "roll"], "roll shed, read_temperature"),
        (['harvest("basil", from="pot")', "roll"], "harvest basil"),  # no place of the robot
        (['harvest("basil", at="shed")', ("roll", 0.5)], "harvest basil"),
        (['harvest("basil", at="shed")', "cannot"], "harvest basil"),
    ],
)
async def test_the_robot_first_goes_where_the_thing_is(tmp_path, texts, calls):
    async with greenhouse(tmp_path, *texts) as made:
        word, place = re.search(r'(at|from)="(.*?)"', texts[0]).groups()
        assert (await made.submit(f"do it {word} {place}")).succeeded
    assert sent(made) == calls


async def test_the_robot_does_not_drive_to_a_place_that_nobody_has_named(tmp_path):
    async with greenhouse(tmp_path, 'harvest("basil", at="shed")', "No") as made:
        assert (await made.submit("cut the basil")).succeeded
    assert sent(made) == "harvest basil"


async def test_a_place_that_may_be_a_translation_waits_for_a_yes(tmp_path):
    async with greenhouse(tmp_path, 'harvest("basil", at="shed")', "Yes", "roll") as made:
        made.submit("ernte das Basilikum im Schuppen")
        asked = await made.waits_for(Wait.ANSWER)
        assert asked.message == "Do you mean: roll (shed), then harvest (basil)?"
        assert sent(made) == ""


@pytest.mark.parametrize(
    ("said", "texts", "calls"),
    [
        ("cut the basil in the shed", [CUT, "Location", "roll"], "roll shed, harvest basil"),
        ("cut the basil for the shed", [CUT, "Destination"], "harvest basil"),
        (
            "cut the basil in the shed",
            [CUT, ("Destination", 0.5), "roll"],
            "roll shed, harvest basil",
        ),
        ("say the shed is shut", ['announce("the shed is shut")'], "announce the shed is shut"),
        ("go to the shed", ['roll("shed")'], "roll shed"),
        (
            "say hi, then cut the basil in the shed",
            [f'announce("hi") + {CUT}', "Location", "roll"],
            "announce hi, roll shed, harvest basil",
        ),
    ],
)
async def test_a_place_that_the_plan_leaves_out_is_asked_about(tmp_path, said, texts, calls):
    async with greenhouse(tmp_path, *texts) as made:
        assert (await made.submit(said)).succeeded
    assert sent(made) == calls


@pytest.mark.parametrize(
    ("said", "texts", "calls"),
    [
        ("cut it and come to the shed", ["Destination", "roll"], "harvest basil, roll shed"),
        ("cut it in the shed", ["Location", "roll"], "roll shed, harvest basil"),
        ("cut it at the shed", ["roll"], "roll shed, harvest basil"),
    ],
)
async def test_a_place_in_other_words_may_be_a_destination(tmp_path, said, texts, calls):
    async with greenhouse(tmp_path, 'harvest("basil", at="shed")', *texts) as made:
        await made.submit(said)
    assert sent(made) == calls


async def test_a_destination_is_not_also_where_the_thing_is(tmp_path):
    async with greenhouse(tmp_path, 'harvest("basil", at="shed") + roll("shed")') as made:
        await made.submit("cut the basil and take it to the shed")
    assert sent(made) == "harvest basil, roll shed"


async def test_a_place_that_is_only_like_a_known_one_waits_for_a_yes(tmp_path):
    async with greenhouse(tmp_path, 'harvest("basil", at="other shed")', "roll") as made:
        made.submit("cut the basil at the other shed")
        asked = await made.waits_for(Wait.ANSWER)
        assert (asked.message, sent(made)) == (
            "Do you mean: roll (shed), then harvest (basil)?",
            "",
        )


@pytest.mark.parametrize(
    ("texts", "calls"),
    [
        ([f"{READ} + {IF_HOT} + {OPEN}", "Yes"], "set_vent True"),
        ([f"{IF_HOT} + {OPEN} + {CUT}", READ, "Yes"], "set_vent True, harvest basil"),
        ([f"{IF_HOT} + {OPEN} + {CUT}", READ, "No"], ""),
        ([f'unless("it is hot") + {CUT}', READ, "No"], "harvest basil"),
        ([f'unless("it is hot") + {CUT}', READ, "Yes"], ""),
        ([f"{IF_HOT} + {OPEN} + else() + {CUT}", READ, "No"], "harvest basil"),
        ([f"{IF_HOT} + {OPEN} + else() + {CUT}", READ, "Yes"], "set_vent True"),
        ([f'{IF_HOT} + if("it is day") + {OPEN}', READ, READ, "No"], ""),
        (
            [f'{IF_HOT} + {OPEN} + if("it is cold") + {CUT}', READ, READ, "No", "Yes"],
            "read_temperature, harvest basil",
        ),
        ([IF_HOT, READ], ""),
    ],
)
async def test_a_condition_is_checked_and_decides(tmp_path, texts, calls):
    async with greenhouse(tmp_path, *texts) as made:
        assert (await made.submit()).succeeded
    assert sent(made) == f"read_temperature, {calls}".rstrip(", ")


async def test_a_false_condition_is_an_answer_and_no_failure(tmp_path):
    async with greenhouse(tmp_path, f"{READ} + {IF_HOT} + {OPEN}", "No") as made:
        made.writer.kinds = {"open it if it is hot": "Act"}
        result = await made.submit("open it if it is hot")
    assert result.verdict == "answered"
    assert result.final_text == "Celsius: 31. So I leave out: set vent (open true)."
    question = made.writer.bodies[-1]["messages"][-1]["content"]
    assert question == "Found: read temperature: Celsius: 31.\nClaim: it is hot"


@pytest.mark.parametrize(
    ("texts", "found", "calls"),
    [
        ([READ, "Unknown"], "31", "read_temperature"),
        ([READ, ("No", 0.6)], "31", "read_temperature"),
        ([READ], "hot " * 600, "read_temperature"),
        (["cannot()"], "", ""),
    ],
    ids=["unknown", "unsure", "too long", "no way to check"],
)
async def test_neither_branch_runs_on_a_guess(tmp_path, texts, found, calls):
    plan = f"{IF_HOT} + {OPEN} + else() + {CUT}"
    async with greenhouse(tmp_path, plan, *texts, found=found) as made:
        result = await made.submit()
    assert (result.verdict, sent(made)) == ("declined", calls)
    assert result.message == "I cannot tell whether it is hot."


@pytest.mark.parametrize(
    "plan", [f"else() + {CUT}", f"{READ} + {IF_HOT} + else() + else() + {CUT}", "roll(result)"]
)
async def test_a_plan_with_nothing_to_refer_to_is_declined(tmp_path, plan):
    async with greenhouse(tmp_path, plan) as made:
        assert ((await made.submit()).verdict, sent(made)) == ("declined", "")


async def test_a_condition_after_its_action_is_put_first_and_asked_about(tmp_path):
    async with greenhouse(tmp_path, f"{OPEN} + {IF_HOT}", READ) as made:
        made.submit()
        asked = await made.waits_for(Wait.ANSWER)
        assert asked.message.index("if it is hot") < asked.message.index("set vent")
        assert sent(made) == ""


@pytest.mark.parametrize(
    ("call", "value", "calls"),
    [
        ("roll(result)", "north_bay", "read_temperature, roll north_bay"),
        ("roll(result)", "north bay", "read_temperature, roll north_bay"),
        ("roll(result)", "roof", "read_temperature"),
        ("roll(result)", None, "read_temperature"),
        ("rotate(result)", 31, "read_temperature, rotate 31"),
    ],
)
async def test_a_value_comes_from_a_result(tmp_path, call, value, calls):
    found = "31 degrees in the north bay, under the roof"
    async with greenhouse(tmp_path, f"{READ} + {call}", json.dumps(value), found=found) as made:
        await made.submit()
    assert sent(made) == calls


async def test_a_value_that_no_result_has_waits_for_a_yes(tmp_path):
    async with greenhouse(tmp_path, f"{READ} + roll(result)", '"shed"') as made:
        made.submit()
        assert (await made.waits_for(Wait.ANSWER)).message == "Do you mean: roll (shed)?"
        assert sent(made) == "read_temperature"


async def test_a_result_is_carried_through_a_drive(tmp_path):
    texts = f'{READ} + announce(result, at="shed")', "roll"
    async with greenhouse(tmp_path, *texts, slow=["roll"]) as made:
        ticket = made.submit("say at the shed how warm it is")
        await made.waits_for(Wait.BACKGROUND)
        made.robot.finish("roll", text="Arrived")
        assert (await ticket).succeeded
    assert sent(made) == "read_temperature, roll shed, announce Celsius: 31."


@pytest.mark.parametrize(("text", "told"), [("the pressure", "2 bar."), ("all done", "all done")])
async def test_a_message_that_names_what_was_read_is_its_result(tmp_path, text, told):
    plan = f'gauge("pressure") + announce("{text}")'
    async with greenhouse(tmp_path, plan, more=[GAUGE]) as made:
        made.robot.results["gauge"] = CallResult(CallState.SUCCEEDED, "2 bar")
        assert (await made.submit()).succeeded
    assert sent(made) == f"gauge pressure, announce {told}"


@pytest.mark.parametrize(
    ("texts", "found", "calls"),
    [
        (['roll("rake")', 'gauge("rake")', '"shed"'], "In the shed", "gauge rake, roll shed"),
        (['gauge("rake") + roll("it")', '"shed"'], "In the shed", "gauge rake, roll shed"),
        (['roll("rake")', 'gauge("rake")', "null"], "Not seen", "gauge rake"),
        (['roll("rake")', "cannot()"], "", ""),
    ],
)
async def test_a_drive_to_a_thing_goes_where_that_is_found_to_be(tmp_path, texts, found, calls):
    async with greenhouse(tmp_path, *texts, more=[GAUGE]) as made:
        made.robot.results["gauge"] = CallResult(CallState.SUCCEEDED, found)
        result = await made.submit("go to where the rake is")
    assert (sent(made), result.verdict == "declined") == (calls, "roll" not in calls)


@pytest.mark.parametrize(
    ("claim", "answers", "calls"),
    [
        ("it is over 30", ["Yes", "More"], "read_temperature, set_vent True"),
        ("it is under 30", ["No", "Less"], "read_temperature, harvest basil"),
        ("it is under 30", ["Yes", "Less"], "read_temperature"),
        ("it is over 30", ["No", "More"], "read_temperature"),
        ("it is at least 31", ["Yes"], "read_temperature, set_vent True"),
    ],
)
async def test_the_model_must_agree_with_the_numbers(tmp_path, claim, answers, calls):
    plan = f'{READ} + if("{claim}") + {OPEN} + else() + {CUT}'
    async with greenhouse(tmp_path, plan, *answers) as made:
        await made.submit()
    assert sent(made) == calls


async def test_an_unless_is_not_taken_for_an_if(tmp_path):
    plans = f"{IF_HOT} + {CUT}", f'unless("it is hot") + {CUT}'
    async with greenhouse(tmp_path, *plans, READ, "Yes") as made:
        await made.submit("cut the basil unless it is hot")
    assert sent(made) == "read_temperature"
