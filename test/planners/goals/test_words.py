"""Plan mode with a world. The model is scripted, so this is no evidence of how well it reads."""

import math

import pytest

pytest.importorskip("cel_expr_python")

from robonix_pilot.core import events
from robonix_pilot.core.calls import CallState
from robonix_pilot.core.capability import Example
from robonix_pilot.core.tasks import Wait
from robonix_pilot.planners.plan.planner import PlanMode, PlanModel
from robonix_pilot.planners.plan.spoken_names import spoken_names
from robonix_pilot.settings.turn import TurnSettings
from support.house import AT, house, house_bench, loaded
from support.small import ScriptedWriter

TWO = 'thing_at(["apple", "coffee pot"], place="shelf")'


def planning(folder, writer, **options):
    world = loaded(folder, house.world_file(folder))["goals"].world
    mode = PlanMode([PlanModel(writer, world=world)], TurnSettings())
    return house_bench(folder, parts={"planner": mode}, **options)


def goals_of(result):
    return [one.call.arguments["goal"] for one in result.calls if one.call.name == "achieve"]


async def test_one_request_names_the_goal_and_the_model_is_offered_no_step(tmp_path):
    writer = ScriptedWriter(TWO)
    async with planning(tmp_path, writer, offered=house.capabilities(None, None)) as b:
        result = await b.submit("put the apple and the pot on the shelf")
        assert result.verdict == "achieved" and len(b.bodies(events.ModelCalled)) == 1
        assert b.house.at == AT | {"apple": "shelf", "coffee pot": "shelf"}
        assert result.final_text == "The apple and coffee pot are on or in the shelf."
    (body,) = writer.bodies
    shown = body["messages"][0]["content"] + body["grammar"]
    assert "coffee table" in shown and "not_closed" in shown
    assert not any(name in shown for name in ("go_to", "pick_up", "open_door", "get_house"))


async def test_an_unsure_model_asks_about_the_goal(tmp_path):
    writer = ScriptedWriter((TWO, 0.3), "Yes")
    async with planning(tmp_path, writer) as b:
        result = b.submit("tidy up a bit")
        asked = await b.waits_for(Wait.ANSWER)
        assert asked.message == "Do you mean: The apple and coffee pot are on or in the shelf?"
        assert b.robot.steps == []
        b.submit("yes")
        assert (await result).verdict == "achieved" and len(writer.bodies) == 2


async def test_a_goal_that_fails_asks_the_model_nothing_more(tmp_path):
    async with planning(tmp_path, ScriptedWriter('running("shelf")')) as b:
        result = await b.submit("switch on the shelf")
        assert result.verdict == "not_achieved" and "no plan" in result.final_text
        assert len(b.bodies(events.ModelCalled)) == 1


async def test_a_name_that_the_robot_does_not_know_is_declined(tmp_path):
    async with planning(tmp_path, ScriptedWriter('thing_at(["apple", "cat"], place="shelf")')) as b:
        result = await b.submit("put the apple and the cat on the shelf")
        assert (result.verdict, b.robot.steps) == ("declined", []) and "cat" in result.message


@pytest.mark.parametrize(
    ("written", "goals"),
    [
        ('robot_at("fridge") + robot_at("shelf")', ["(robot_at fridge)", "(robot_at shelf)"]),
        ('holding("apple") + thing_at(["apple"], place="shelf")', ["(thing_at apple shelf)"]),
        (
            'closed("fridge") + thing_at(["apple"], place="fridge")',
            ["(and (closed fridge) (thing_at apple fridge))"],
        ),
        ('not_closed("fridge") + closed("fridge")', ["(not (closed fridge))", "(closed fridge)"]),
        (
            'holding("apple") + robot_at("shelf")',
            ["(holding apple)", "(and (holding apple) (robot_at shelf))"],
        ),
    ],
)
async def test_wishes_that_cannot_hold_together_come_in_their_order(tmp_path, written, goals):
    async with planning(tmp_path, ScriptedWriter(written)) as b:
        result = await b.submit()
        assert goals_of(result) == goals and result.verdict == "achieved"


class Doubting(ScriptedWriter):
    """It gives the word "apple" this probability."""

    def __init__(self, probability):
        super().__init__(TWO)
        self._logprob = math.log(probability)

    async def complete(self, body):
        choice, usage = await super().complete(body)
        for token in choice["logprobs"]["content"]:
            token["logprob"] = self._logprob if token["token"] == "apple" else 0
        return choice, usage


@pytest.mark.parametrize(
    ("said", "probability", "first_call"),
    [
        ("2 apples", 0.2, "achieve"),
        ("the fruit", 0.6, "achieve"),
        ("the fruit", 0.2, "ask_user"),
        ("the toy apple", 0.005, "ask_user"),
        ("the cat", 1e-5, "decline"),
    ],
)
async def test_doubt_counts_less_for_a_name_that_was_said(tmp_path, said, probability, first_call):
    async with planning(tmp_path, Doubting(probability)) as b:
        b.submit(f"put {said} and the coffee pot on the shelf")
        planned = await b.until(lambda: b.bodies(events.Planned))
        assert planned[0].calls[0].call.name == first_call


async def test_a_new_instruction_replaces_a_goal_that_is_under_way(tmp_path):
    async with planning(tmp_path, ScriptedWriter(TWO, 'holding("apple")', "Now")) as b:
        b.robot.slow.add("go_to")
        b.submit("put the apple and the coffee pot on the shelf")
        await b.reaches("go_to", CallState.RUNNING)
        b.robot.slow.clear()
        result = await b.submit("no, just hold the apple")
        assert result.verdict == "achieved", result.message
        assert b.robot.cancels == [["go_to"]] and b.house.holding == "apple"


async def test_a_name_can_be_said_by_a_last_word_that_no_other_name_has(tmp_path):
    writer = ScriptedWriter('thing_at(["pot"], place="shelf")')
    async with planning(tmp_path, writer) as b:
        result = await b.submit("put the pot by the glass and the cake")
        assert goals_of(result) == ["(thing_at coffee_pot shelf)"]
    allowed = [
        word
        for word in ("pot", "glass", "cake", "fork")
        if f'\\"{word}\\"' in writer.bodies[0]["grammar"]
    ]
    assert allowed == ["pot"]


def test_an_example_can_teach_a_word_that_goes_with_a_name():
    examples = [Example("clear the dining table", {"place": "table"})]
    said = "from the Dining Room table to the side table"
    assert spoken_names(["table", "desk"], examples, said) == dict.fromkeys(
        ["dining room table", "dining_room_table"], "table"
    )
