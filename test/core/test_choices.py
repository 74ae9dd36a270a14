import pytest

from robonix_pilot.core.schemas import decode_by_schema

ROOM = {"type": "string", "enum": ["living_room", "küche", "Lab", "LAB"]}


@pytest.mark.parametrize(
    ("schema", "given", "taken"),
    [
        (ROOM, " Living Room", "living_room"),
        (ROOM, "KÜCHE", "küche"),
        ({"type": "array", "items": ROOM}, ["Küche"], ["küche"]),
        (ROOM, "LAB", "LAB"),
        (ROOM, "lab", "lab"),  # two fit, so it is left to be refused
        (ROOM, "living", "living"),
        ({"anyOf": [ROOM, {"type": "string"}]}, "Küche", "Küche"),
    ],
)
def test_case_does_not_matter_if_only_one_choice_fits(schema, given, taken):
    assert decode_by_schema(given, schema, schema) == taken
