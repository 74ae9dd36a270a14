"""Plan mode's notation, grammar and prompt. test/model/local gives them to a real server."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from robonix_pilot.core.capability import Example
from robonix_pilot.core.chat import Tool
from robonix_pilot.planners.plan.grammar import plan_grammar
from robonix_pilot.planners.plan.notation import Notation
from robonix_pilot.planners.plan.prompt import call_prompt
from support.greenhouse import TOOLS

PROPERTIES = {
    "what": {"type": "string"},
    "via": {"type": "array", "items": {"type": "string"}},
    "speed": {"type": "number"},
}
CARRY = Tool("carry", "Carry.", {"properties": PROPERTIES, "required": ["what", "via"]})
NOTATION = Notation([CARRY])


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.text(), st.lists(st.text(), max_size=3), st.none() | st.integers())
def test_what_is_written_is_read_back(what, via, speed):
    arguments = {"what": what, "via": via} | ({} if speed is None else {"speed": speed})
    text = NOTATION.write("carry", arguments)
    assert [call.arguments for call in NOTATION.read(f"{text} + {text}")] == [arguments] * 2


@pytest.mark.parametrize(
    "text", ["", "carry(", 'carry("a", [], 1, 2)', 'carry("a") and more', 'carry("a", what="b")']
)
def test_other_text_is_refused(text):
    with pytest.raises(ValueError, match=r"."):
        NOTATION.read(text)


def test_the_users_text_stays_a_literal_in_the_grammar():
    grammar = plan_grammar(NOTATION, ['a "b"\nroot ::= x', "去厨房"], ["carry"])
    assert [line.split()[0] for line in grammar.splitlines() if line].count("root") == 1
    assert 'w1-1 ::= "厨" ( w1-2)?' in grammar


def test_a_value_that_the_description_quotes_need_not_be_said():
    schema = {"properties": {"to": {"type": "string"}}, "required": ["to"]}
    examples = Example("hand it to me", {"to": "me"}), Example("hand it to Eva", {"to": "Eva"})
    notation = Notation([Tool("hand", "Hand it over. 'me' is the speaker.", schema, examples)])
    assert notation.constants == {"me"}


def test_the_prompt_is_made_of_the_robots_own_examples():
    notation = Notation([tool for tool in TOOLS if not tool.builtin])
    texts = [message["content"] for message in call_prompt(notation).messages()]
    assert 'irrigate(crop: "tomatoes"|"basil"|"sweet_peppers"|"lettuce"): Water one' in texts[0]
    assert texts[texts.index("close the vent") + 1] == "set_vent(false)"
    assert call_prompt(notation).messages() == call_prompt(notation).messages(), (
        "or a server could not cache it"
    )
