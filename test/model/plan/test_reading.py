"""From words to steps, with a scripted model."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from robonix_pilot.core.capability import Example
from robonix_pilot.core.chat import Fault, ModelError, Tool
from robonix_pilot.model.plan import clauses
from robonix_pilot.model.plan.menu import MAX_OPTIONS, Menu
from robonix_pilot.model.plan.oracle import Oracle
from robonix_pilot.model.plan.reader import Reader
from robonix_pilot.model.plan.steps import DeclinedError, as_prose
from support.greenhouse import TOOLS
from support.small import ScriptedChooser


def listing(name, description, argument, values, *examples):
    schema = {"properties": {argument: {"enum": values}}, "required": [argument]}
    return Tool(name, description, schema, examples)


PORTER = (
    listing("go", "Go to a ward.", "ward", ["east_wing", "lab"]),
    listing("lift", "Pick up a load.", "load", ["clean towels", "blood sample"]),
    Tool("release", "Put down the load.", {}),
)
PORTER_LABELS = {"go": "go", "take": "go", "throw": "go", "pick": "pick", "put": "put"}


async def read(text, *texts, tools=TOOLS, earlier="", **script):
    reader = Reader(Menu(tools), Oracle(ScriptedChooser(*texts, **script)))
    steps = await reader.read(text, earlier)
    return [str(step) + ("" if step.sure else "?") for step in steps]


@pytest.mark.parametrize(
    ("request_", "expected"),
    [
        ("Please open it, and then turn 1.5 degrees.", ["open it", "turn 1.5 degrees"]),
        ("Could you wait?", ["wait"]),
        ("Before you leave, wave.", ["wave", "leave"]),
        ("Leave after you wave.", ["wave", "Leave"]),
        ("Wave before you leave. After that, sit.", ["Wave", "leave", "sit"]),
        ("After you wave, leave.", ["wave", "leave"]),
        (
            'Say "first, salt and pepper, please" and sit',
            ['Say "first, salt and pepper, please"', "sit"],
        ),
        ("No, sit instead.", ["sit"]),
        ("Thanks!", []),
    ],
)
def test_clauses_come_in_the_order_of_doing(request_, expected):
    assert clauses.split(request_) == expected


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text(max_size=60))
def test_any_text_splits_into_clauses_with_words(text):
    vocabulary = Menu(TOOLS).vocabulary
    assert all(clauses.words(vocabulary.masked(clause)) for clause in clauses.split(text))


async def test_the_model_and_not_the_wording_chooses():
    assert await read("Water the basil", labels={"water": "harvest"}) == ["harvest (basil)"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Water the Sweet Peppers", ["irrigate (sweet peppers)"]),
        ("Water the peppers", ["irrigate (sweet peppers)"]),
        ("Water the basil and the lettuce", ["irrigate (basil)", "irrigate (lettuce)"]),
        ("Water the basil, then gather it", ["irrigate (basil)", "harvest (basil)"]),
    ],
)
async def test_values_come_from_the_users_words(text, expected):
    assert await read(text) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Water the roses", "names no crop that I know. I know: tomatoes, basil"),
        ("Water the hot peppers", "names no crop"),
        ("Water it", "names no crop"),
        ("Water the basil and juggle", 'cannot do "juggle". I can: '),
        ("Water the basil unless it rains", '"unless"'),
        ("Water the basil, " * 9, "too much at once"),
        ("?!", "I can: "),
    ],
)
async def test_what_cannot_be_served_whole_is_declined(text, cause):
    with pytest.raises(DeclinedError, match=cause):
        await read(text)


@pytest.mark.parametrize("text", ["Don't water the basil", "Is the basil watered?"])
async def test_a_denial_or_a_question_moves_nothing_whatever_the_model_says(text):
    with pytest.raises(DeclinedError):
        await read(text, labels={"don": "water", "is": "water"})


@pytest.mark.parametrize(
    ("text", "written", "expected"),
    [
        ("Turn left 90 degrees", {"degrees": 90}, "rotate (degrees 90)"),
        ("Turn right ten degrees", {"degrees": -10}, "rotate (degrees -10)"),
        ("Turn right 90 degrees", {"degrees": 90}, "rotate (degrees 90)?"),
        ("Turn left 2 radians", {"degrees": 2}, "rotate (degrees 2)?"),
        ("Turn left", {"degrees": 45}, "rotate (degrees 45)?"),
        ("Say hello", {"text": "hello"}, "announce (hello)"),
        ("Say hello", {"text": "fire"}, "announce (fire)?"),
        ("Open the vent", {"open": False}, "set vent (open false)?"),
        ("Open the door", {"open": True}, "set vent (open true)?"),
        ("Water the basil in 5 minutes", None, "irrigate (basil)?"),
        ("Water the basil beside the lettuce", {"crop": "lettuce"}, "irrigate (lettuce)?"),
    ],
)
async def test_what_the_user_did_not_say_needs_confirming(text, written, expected):
    assert await read(text, written) == [expected]


async def test_an_unsure_choice_is_asked_in_several_orders_and_needs_confirming():
    model = ScriptedChooser(probability=0.55, labels={"soak": "water"})
    (step,) = await Reader(Menu(TOOLS), Oracle(model)).read("Soak basil")
    assert not step.sure
    assert len({body["messages"][-1]["content"] for body in model.bodies}) == 3


async def test_unfinished_arguments_are_declined():
    with pytest.raises(DeclinedError, match="could not work out"):
        await read("Say hello", '{"text": "hel')


async def test_a_request_is_broken_down_by_the_model():
    steps = "pick up the clean towels, go to the lab, put it down"
    porter = {"tools": PORTER, "labels": PORTER_LABELS}
    expected = ["lift (clean towels)", "go (lab)", "release"]
    assert await read("Take the towels to the lab", steps, **porter) == expected
    assert await read("Carry the towels to the lab", steps, **porter) == expected
    assert await read("Throw the towels to the lab", steps, **porter) == [f"{s}?" for s in expected]
    with pytest.raises(DeclinedError, match="could not break"):
        await read("Take the towels to the east wing", steps, **porter)


@pytest.mark.parametrize(
    ("clause", "expected"),
    [
        ("Drop the towels", "put down the towels"),
        ("drop it there", "put it down there"),
        ("Get hold of the blood sample", "pick up the blood sample"),
        ("Get back to the lab", "go to the lab"),
        ("Pick up the towels", None),
        ("Take the towels apart", None),
        ("Take a break", None),
        ("Move the towels", None),
        ("Burn the towels", None),
    ],
)
def test_a_verb_gives_way_to_the_authors_only_in_the_authors_sense(clause, expected):
    assert Menu(PORTER).familiar(clause) == (expected or clause)


def test_a_verb_that_the_author_used_keeps_its_meaning():
    tools = (*PORTER, Tool("dump", "Drop the load into the chute.", {}))
    assert Menu(tools).familiar("Drop the towels") == "Drop the towels"


async def test_the_model_chooses_for_the_familiar_verb():
    assert await read("Shut the vent", {"open": False}, labels={"close": "open"}) == [
        "set vent (open false)"
    ]
    with pytest.raises(DeclinedError, match='cannot do "Shut the vent"'):
        await read("Shut the vent", labels={})


async def test_a_choice_against_the_authors_verb_needs_confirming():
    steps = await read("Drop the towels", tools=PORTER, labels={"put": "pick"})
    assert steps == ["lift (clean towels)?"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [("Put it down", "release"), ("Sit down", "release?"), ("Put me down", "release?")],
)
async def test_a_call_without_arguments_needs_the_authors_words(text, expected):
    assert await read(text, tools=PORTER, labels={"put": "put", "sit": "put"}) == [expected]


async def test_a_starting_point_is_no_destination():
    assert await read("Go out of the lab", tools=PORTER, labels=PORTER_LABELS) == ["go (lab)?"]


async def test_an_example_teaches_another_word_for_a_value():
    tools = (
        listing("go", "Go.", "ward", ["bay_7"], Example("go to your charger", {"ward": "bay_7"})),
    )
    assert await read("Go to the charger", tools=tools, labels=PORTER_LABELS) == ["go (bay 7)"]


async def test_prompts_share_all_but_the_clause():
    model = ScriptedChooser()
    await Reader(Menu(TOOLS), Oracle(model)).read("Water the basil. How warm is it?")
    first, second = (body["messages"][-1]["content"].splitlines() for body in model.bodies)
    assert first[:-1] == second[:-1]


def test_a_large_robot_gets_a_short_list_with_distinct_labels():
    many = [Tool(f"set_{n}", f"Set lamp {n}.", {"properties": {"x": True}}) for n in range(300)]
    options = Menu((*many, *TOOLS)).shortlist("water the crop", busy=False)
    assert len({label[:3] for label in options}) == MAX_OPTIONS
    assert "irrigate" in {option.tool.name for option in options.values()}


@pytest.mark.parametrize(
    ("answer", "fault"),
    [({"choices": [{"logprobs": None}]}, Fault.PERMANENT), ({"choices": []}, Fault.TRANSIENT)],
)
async def test_an_unfit_server_is_named(answer, fault):
    class Server:
        async def complete(self, body):
            return answer

    with pytest.raises(ModelError) as raised:
        await Oracle(Server()).weigh([], "x", ["none"])
    assert raised.value.fault is fault


def test_results_become_sentences():
    assert as_prose('{"air_celsius": 21.456, "success": true}') == "Air celsius: 21.46."
    assert as_prose("") == ""
