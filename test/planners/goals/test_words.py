"""Plan mode with a world. The model is scripted, so this is no evidence of how well it reads."""

import json
import math
import time

import pytest

pytest.importorskip("cel_expr_python")

from robonix_pilot.core import events
from robonix_pilot.core.calls import CallState
from robonix_pilot.core.capability import Example
from robonix_pilot.core.tasks import Wait
from robonix_pilot.planners.plan.plan_model import PlanModel
from robonix_pilot.planners.plan.planner import PlanMode
from robonix_pilot.planners.plan.spoken_names import mentions
from robonix_pilot.settings.turn import TurnSettings
from support.house import AT, house, house_bench, loaded
from support.small import ScriptedWriter

TWO = "thing_at: apple, coffee pot -> shelf"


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
    shown = str(body["messages"]) + body["grammar"]
    assert "coffee table" in shown and "The opposite of closed" in shown
    assert not any(name in shown for name in ("go_to", "pick_up", "close_door", "get_house"))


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
    async with planning(tmp_path, ScriptedWriter("running: shelf")) as b:
        result = await b.submit("switch on the shelf")
        assert result.verdict == "not_achieved" and "no plan" in result.final_text
        assert len(b.bodies(events.ModelCalled)) == 1


async def test_a_name_that_the_robot_does_not_know_is_declined(tmp_path):
    async with planning(tmp_path, ScriptedWriter("thing_at: apple, cat -> shelf")) as b:
        result = await b.submit("put the apple and the cat on the shelf")
        assert (result.verdict, b.robot.steps) == ("declined", []) and "cat" in result.message


@pytest.mark.parametrize(
    ("written", "goals"),
    [
        ("robot_at: fridge + robot_at: shelf", ["(robot_at fridge)", "(robot_at shelf)"]),
        ("holding: apple + thing_at: apple -> shelf", ["(thing_at apple shelf)"]),
        (
            "closed: fridge + thing_at: apple -> fridge",
            ["(and (closed fridge) (thing_at apple fridge))"],
        ),
        ("open_door: fridge + closed: fridge", ["(not (closed fridge))", "(closed fridge)"]),
        (
            "open_door: dishwasher + running: dishwasher",
            ["(not (closed dishwasher))", "(running dishwasher)"],
        ),
        (
            "holding: apple + robot_at: shelf",
            ["(holding apple)", "(and (holding apple) (robot_at shelf))"],
        ),
    ],
)
async def test_wishes_that_cannot_hold_together_come_in_their_order(tmp_path, written, goals):
    async with planning(tmp_path, ScriptedWriter(written)) as b:
        result = await b.submit()
        assert goals_of(result) == goals and result.verdict == "achieved"


class Doubting(ScriptedWriter):
    """It gives one word this probability."""

    def __init__(self, probability, word="apple", text=TWO):
        super().__init__(text)
        self._word = word
        self._logprob = math.log(probability)

    async def complete(self, body):
        choice, usage = await super().complete(body)
        for token in choice["logprobs"]["content"]:
            token["logprob"] = self._logprob if token["token"] == self._word else 0
        return choice, usage


@pytest.mark.parametrize(
    ("said", "probability", "first_call"),
    [
        ("2 apples", 0.2, "achieve"),
        ("the fruit", 0.95, "ask_user"),  # an example has the apple
        ("the apple pie", 0.005, "ask_user"),
        ("the cat", 1e-5, "decline"),
    ],
)
async def test_doubt_counts_less_for_a_name_that_was_said(tmp_path, said, probability, first_call):
    async with planning(tmp_path, Doubting(probability)) as b:
        b.submit(f"put {said} and the coffee pot on the shelf")
        planned = await b.until(lambda: b.bodies(events.Planned))
        assert planned[0].calls[0].call.name == first_call


@pytest.mark.parametrize(
    ("more", "going_on", "goal"),
    [
        ("plate -> shelf", 0.4, "(thing_at plate fridge)"),
        ("plate -> shelf", 0.9, None),
        ("juice -> shelf", 0.4, "(and (thing_at plate fridge) (thing_at juice shelf))"),
    ],
)
async def test_a_doubted_fact_with_no_new_thing_does_not_count(tmp_path, more, going_on, goal):
    writer = Doubting(going_on, "+", f"thing_at: plate -> fridge + thing_at: {more}")
    async with planning(tmp_path, writer) as b:
        b.submit(f"the plate in the fridge, {more.replace('->', 'on a')}")
        planned = await b.until(lambda: b.bodies(events.Planned))
        assert planned[0].calls[0].call.arguments.get("goal") == goal


async def test_a_new_instruction_replaces_a_goal_that_is_under_way(tmp_path):
    async with planning(tmp_path, ScriptedWriter(TWO, "holding: apple", "Now")) as b:
        b.robot.slow.add("go_to")
        b.submit("put the apple and the coffee pot on the shelf")
        await b.reaches("go_to", CallState.RUNNING)
        b.robot.slow.clear()
        result = await b.submit("no, just hold the apple")
        assert result.verdict == "achieved", result.message
        assert b.robot.cancels == [["go_to"]] and b.house.holding == "apple"


async def test_a_name_can_be_said_by_a_last_word_that_no_other_name_has(tmp_path):
    writer = ScriptedWriter("thing_at: pot -> shelf")
    async with planning(tmp_path, writer) as b:
        result = await b.submit("put the pot on the shelf, by the glass and the cake")
        assert goals_of(result) == ["(thing_at coffee_pot shelf)"]
    grammar = writer.bodies[0]["grammar"]
    (rule,) = [line for line in grammar.splitlines() if line.startswith("call ::=")]
    assert [word for word in ("pot", "glass", "cake", "fork") if f'"{word}"' in rule] == ["pot"]


NAMES = ["wine", "wine glass", "water glass", "cutlery fork", "dishwasher", "room_101", "厨房"]


@pytest.mark.parametrize(
    ("said", "found"),
    [
        ("the Wine Glasses and the wine", {"Wine Glasses": ["wine glass"], "wine": ["wine"]}),
        (
            "a glass of water, 2 forks",
            {"glass of water": ["water glass"], "forks": ["cutlery fork"]},
        ),
        ("a glass of wine", {"glass of wine": ["wine", "wine glass"]}),
        ("a glass, wine", {"wine": ["wine"]}),
        (
            "waterglass in the diswasher",
            {"waterglass": ["water glass"], "diswasher": ["dishwasher"]},
        ),
        ("room 101, not room 102 or room 1011", {"room 101": ["room_101"]}),
        ("去厨房吧", {"厨房": ["厨房"]}),
        ("a line of winemakers", {}),
    ],
)
def test_the_ways_to_say_a_name(said, found):
    assert {one.text: list(one.names) for one in mentions(NAMES, [], said)} == found


def test_an_example_can_teach_a_word_that_goes_with_a_name():
    examples = [
        Example("clear the dining table", {"place": "table"}),
        Example("go to the desk", {"place": "desk"}),
    ]
    said = "from the Dining Room table to the side table"
    found = mentions(["table", "desk"], examples, said)
    assert [one.text for one in found] == ["Dining Room table", "table"]


@pytest.mark.parametrize(
    ("said", "written", "first_call"),
    [
        ("the green apple to the shelf", "thing_at: green apple -> shelf", "achieve"),
        ("the apple to the top shelf", "thing_at: apple -> top shelf", "ask_user"),
        ("a cup of wine to the shelf", "thing_at: cup of wine -> shelf", "achieve"),
        ("a glass of water to the shelf", "thing_at: glass of water -> shelf", "achieve"),
        ("a glass of wine to the shelf", "thing_at: wine glass -> shelf", "ask_user"),
        ("a glass of wine to the shelf", "thing_at: wine -> shelf", "ask_user"),
        ("the plate and the juice to the shelf", "thing_at: plate -> shelf", "ask_user"),
        ("at the fork, take the plate to the shelf", "thing_at: plate -> shelf", "achieve"),
        ("the plate from the counter to the shelf", "thing_at: plate -> shelf", "achieve"),
        (
            "the plate in the fridge, on a shelf",
            "thing_at: plate -> fridge + thing_at: plate -> shelf",
            "ask_user",
        ),
        ("the plate to the icebox", "thing_at: plate -> fridge", "achieve"),
        ("the plate away", ("thing_at: plate -> fridge", 0.4), "ask_user"),
        ("where is the apple", "thing_at: apple -> counter", "ask_user"),  # as in an example
        ("den Apfel auf die Theke", "thing_at: apple -> counter", "achieve"),
    ],
)
async def test_a_sure_model_is_held_against_the_sentence(tmp_path, said, written, first_call):
    async with planning(tmp_path, ScriptedWriter(written)) as b:
        b.submit(said)
        planned = await b.until(lambda: b.bodies(events.Planned))
        assert planned[0].calls[0].call.name == first_call


@pytest.mark.parametrize(
    ("written", "verdict"), [("cannot()", "declined"), ("greet()", "answered")]
)
async def test_a_decline_and_a_greeting_take_one_request(tmp_path, written, verdict):
    writer = ScriptedWriter(written)
    async with planning(tmp_path, writer) as b:
        assert (await b.submit("well then")).verdict == verdict
    assert writer.requests == 1


async def test_the_last_goal_is_shown_only_for_a_sentence_that_may_need_it(tmp_path):
    writer = ScriptedWriter(*(f"thing_at: apple -> {to}" for to in ("shelf", "fridge", "shelf")))
    async with planning(tmp_path, writer) as b:
        for said in ("the apple to the shelf", "the apple to the fridge", "put it on the shelf"):
            assert (await b.submit(said)).verdict == "achieved"
    first, second, third = (body["messages"][:-1] for body in writer.bodies)
    assert first == second == third[:-2] and third[-1]["content"] == "thing_at: apple -> fridge"


async def test_a_new_name_changes_only_the_end_of_the_prompt(tmp_path):
    odd = 'a+b, "c" -> d'
    writer = ScriptedWriter("cannot()", f"thing_at: apple, {json.dumps(odd)} -> shelf")
    async with planning(tmp_path, writer, offered=house.capabilities(None, None)) as b:
        await b.submit()
        b.house.at[odd] = "counter"
        await b.pilot.state.read(["house"], time.monotonic())
        assert (await b.submit(f"put the apple and {odd} on the shelf")).verdict == "achieved"
        assert b.house.at[odd] == "shelf"
    before, after = (body["messages"] for body in writer.bodies)
    assert before[:-3] == after[:-3] and odd in after[-3]["content"]
