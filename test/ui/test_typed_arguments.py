"""A value is read by its declared type, and not by its looks."""

import json

import pytest

from robonix_pilot.settings import yaml_file
from robonix_pilot.settings.errors import ConfigError
from robonix_pilot.ui.declared_values import Declared
from support.terminal import command, pilot_in

TEXT, FLAG, NUMBER = ({"type": kind} for kind in ("string", "boolean", "number"))
MAYBE_TEXT = {"anyOf": [TEXT, {"type": "null"}]}


def declared(schema):
    definitions = {"Goal": {"properties": {"room": TEXT, "fast": FLAG}}}
    return Declared.by({"properties": {"x": schema}, "$defs": definitions}).field("x")


@pytest.mark.parametrize(
    ("schema", "typed", "meant"),
    [
        *((TEXT, text, text) for text in ("101", "007", "1.10", "1,5", "true", "off", "1e3")),
        (TEXT, '"101"', "101"),
        (FLAG, "off", False),
        (FLAG, "Yes", True),
        (FLAG, "0", False),
        (NUMBER, ".5", 0.5),
        (NUMBER, "2", 2),
        ({"type": "integer"}, "3.0", 3),
        (MAYBE_TEXT, "101", "101"),
        (MAYBE_TEXT, "null", None),
        ({"type": ["boolean", "null"]}, "on", True),
        ({"enum": ["1", "2"]}, "1", "1"),
        ({"type": "array", "items": TEXT}, "[101, hall]", ["101", "hall"]),
        ({"$ref": "#/$defs/Goal"}, "{room: 101, fast: no}", {"room": "101", "fast": False}),
        ({}, "101", 101),
        ({}, "off", "off"),
    ],
)
def test_a_file_and_a_command_line_read_it_alike(schema, typed, meant):
    in_file = declared(schema).read(yaml_file.parse(typed, "suite"))
    assert repr(in_file) == repr(declared(schema).read_text(typed, "x")) == repr(meant)


def test_json_on_a_command_line_keeps_its_escapes():
    texts = declared({"type": "array", "items": TEXT})
    assert texts.read_text('[1,\t"\\ud83d\\ude00"]', "x") == ["1", "😀"]


async def test_call_asks_the_pilot_for_the_types(tmp_path):
    async with pilot_in(tmp_path):
        moved = await command(tmp_path, "call", "move", "to=101", "metres=.5", "--json")
        refused = await command(tmp_path, "call", "move", "metres=far")
    assert json.loads(moved.output)["calls"][0]["arguments"] == {"to": "101", "metres": 0.5}
    assert refused.status == 2 and "metres must be a finite number" in refused.errors


@pytest.mark.parametrize("text", ["a: b # c", "[1]", "null", "", " NaN "])
def test_text_on_a_command_line_stays_whole(text):
    assert declared(TEXT).read_text(text, "x") == text


@pytest.mark.parametrize(
    ("schema", "typed", "cause"),
    [(FLAG, "maybe", "true or false"), (NUMBER, "1,5", "comma"), ({"type": "array"}, "1", "list")],
)
def test_what_does_not_have_the_type_is_refused(schema, typed, cause):
    with pytest.raises(ConfigError, match=cause):
        declared(schema).read_text(typed, "x")
