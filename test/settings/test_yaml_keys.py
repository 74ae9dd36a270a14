"""One declaration gives both the values of a mapping and its JSON Schema."""

import pytest

from robonix_pilot.settings import yaml_file
from robonix_pilot.settings.errors import ConfigError
from robonix_pilot.settings.yaml_keys import Keys, keys_of, optional, required
from robonix_pilot.settings.yaml_kinds import TEXT, TEXTS, listed, number


class NamedKeys(Keys):
    name = required(TEXT, "Its name.")


class WheelKeys(NamedKeys):
    speed = optional(number(0, 2), "In m/s.", default=0.5)
    for_ = optional(TEXTS, "Floors.")


def wheels(text):
    return listed(keys_of(WheelKeys)).read(yaml_file.parse(text, "f"))


def test_values_have_their_declared_type_or_the_default():
    first, second = wheels("- {name: off, speed: '1e-1', for: tiles}\n- name: 7")
    assert (first.name, first.speed, first.for_) == ("off", 0.1, ("tiles",))
    assert (second.name, second.speed, second.for_) == ("7", 0.5, None)
    assert "for" in first and "speed" not in second
    assert second["name"].where == "f:2"


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("- name: a\n  speed: 3", "f:2: speed must be at most 2, not 3"),
        ("- name: a\n  sped: 1", "f:2: unknown key 'sped'; did you mean 'speed'?"),
        ("- name: a\n  for_: b", "f:2: unknown key 'for_'; did you mean 'for'?"),
        ("- name: a\n- speed: 1", "f:2: an item of the file needs the key 'name'"),
    ],
)
def test_a_mistake_gives_its_line(text, error):
    with pytest.raises(ConfigError) as refusal:
        wheels(text)
    assert str(refusal.value) == error


def test_the_schema_has_what_was_declared():
    schema = keys_of(WheelKeys).schema
    assert (list(schema["properties"]), schema["required"]) == (["name", "speed", "for"], ["name"])
    assert schema["properties"]["speed"] == {
        "description": "In m/s.",
        "type": "number",
        "minimum": 0,
        "maximum": 2,
        "default": 0.5,
    }
