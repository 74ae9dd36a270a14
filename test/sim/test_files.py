"""The files that describe the robot to the pilot agree with the flat."""

import math

import yaml

from robonix_pilot.sim import CAPABILITIES_FILE
from robonix_pilot.sim.flat import OBJECTS, ROOMS

DECLARED = yaml.safe_load(CAPABILITIES_FILE.read_text())


def test_the_enums_name_every_room_and_object():
    arguments = {entry["name"]: entry.get("arguments") for entry in DECLARED["capabilities"]}
    assert arguments["navigate"]["room"]["enum"] == list(ROOMS)
    assert arguments["pick"]["object"]["enum"] == list(OBJECTS)


def test_the_places_are_where_the_robot_stops():
    places = yaml.safe_load(CAPABILITIES_FILE.with_name(DECLARED["places_file"]).read_text())
    assert places["places"] == {
        name: {"x": room.stand[0], "y": room.stand[1], "yaw_deg": math.degrees(room.yaw)}
        for name, room in ROOMS.items()
    }
