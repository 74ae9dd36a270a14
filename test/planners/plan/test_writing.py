"""What is made of the calls that a scripted model has written, by its doubt about each token."""

import math

import pytest

from robonix_pilot.core.capability import Example
from robonix_pilot.core.chat import Tool
from robonix_pilot.planners.plan.notation import Notation
from robonix_pilot.planners.plan.own_tools import CAMERA, real_name
from robonix_pilot.planners.plan.paraphrase import in_words
from robonix_pilot.planners.plan.plan_model import PlanModel
from support.small import ScriptedWriter


def tool(name, said, **arguments):
    properties = {key: {"type": "string"} for key in arguments}
    schema = {"type": "object", "properties": properties, "required": list(arguments)}
    return Tool(name, "'me' is the speaker.", schema, (Example(said, arguments),))


TOOLS = (
    tool("greet", "welcome Omar", person="Omar"),
    tool("follow", "walk behind the nurse", person="nurse"),
    tool("escort", "come with me", person="me"),
    tool("guide", "show Omar the way to the yard", person="Omar", to="yard"),
    tool("deliver", "put the candle on the shelf", object="candle", to="shelf"),
)


async def read(said, *plans, **doubt):
    writer = ScriptedWriter(*plans)
    writer.doubt = doubt
    steps, confidence = await PlanModel(writer).reader(TOOLS).read(said)
    return ", ".join(map(str, steps)), confidence


@pytest.mark.parametrize(
    ("second", "doubt", "whom"),
    [("along", 0.1, "tall man"), ("man", 1, "tall man"), ("Li", 1, "Li")],
)
async def test_a_name_that_is_forced_or_short_means_the_one_before(second, doubt, whom):
    plan = f'greet("tall man") + follow("{second}")'
    steps, confidence = await read("greet the tall man and go along", plan, **{second: doubt})
    assert (steps, confidence) == (f"greet (tall man), follow ({whom})", 1)


@pytest.mark.parametrize(("goes_on", "count"), [(0.55, 1), (0.95, 2)])
async def test_a_doubtful_call_after_a_likely_end_is_left_out(goes_on, count):
    plan = 'follow("Li") + greet("pace")'
    steps, _ = await read("follow Li and keep pace", plan, **{"+": goes_on, "greet": 0.2})
    assert len(steps.split(", ")) == count


async def test_an_action_that_is_called_by_its_name_is_not_passed_over():
    plans = 'greet("Li") + guide("Li", to="hall")', 'greet("Li") + follow("Li", to="hall")'
    meant = await read("greet Li and follow her to the hall", *plans, follow=0.01)
    assert meant == ("greet (Li), follow (Li)", 1)
    assert (await read("greet Li and take her to the hall", plans[0]))[0].endswith("(Li, hall)")


async def test_a_speaker_whom_nobody_has_named_is_in_doubt():
    plan = 'deliver("kettle", to="me")'
    assert (await read("hand me the kettle", plan))[1] == 1
    assert (await read("put the kettle on", plan))[1] == pytest.approx(0.5)


async def test_doubt_about_a_text_counts_less_than_doubt_about_a_call():
    of_text = (await read("follow Li", 'follow("Li")', Li=0.7))[1]
    assert of_text == pytest.approx(math.sqrt(0.7))


@pytest.mark.parametrize(
    ("said", "plan", "words"),
    [
        ("tail that man", 'follow("that man")', "walk behind that man"),
        ("tail a man", 'follow("man")', "walk behind a man"),
        ("carry my bag upstairs", 'deliver("bag", to="upstairs")', "put my bag on upstairs"),
        ("meet Li, go along", 'greet("Li") + follow("Li")', "welcome Li, then walk behind Li"),
        ("print it", 'see("print it")', ""),
    ],
)
def test_a_plan_is_put_into_the_words_of_the_examples(said, plan, words):
    notation = Notation([*TOOLS, CAMERA])
    assert in_words(notation, notation.read(plan), said) == words


def test_a_capability_with_the_name_of_the_camera_keeps_it():
    assert real_name("see", TOOLS) == "look"
    assert real_name("see", [tool("see", "see to Omar", person="Omar")]) == "see"
