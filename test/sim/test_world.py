import itertools
import random

import pytest

from robonix_pilot.core.geometry import Point, points_along
from robonix_pilot.sim import flat
from robonix_pilot.sim.flat import OBJECTS, ROOMS, WALLS
from robonix_pilot.sim.world import SimulatedWorld


def world_with(**given):
    world = SimulatedWorld()
    world.reset(given)
    return world


def clearance(x, y):
    return min(max(x0 - x, x - x1, y0 - y, y - y1) for x0, y0, x1, y1 in WALLS)


@pytest.mark.parametrize(("start", "goal"), list(itertools.product(ROOMS, repeat=2)))
def test_every_room_is_reached_from_every_other(start, goal):
    world = world_with(robot_at=start)
    world.navigate(goal)
    assert world.advance(60).succeeded
    assert (world.room, world.yaw, world.goal) == (goal, ROOMS[goal].yaw, None)


def test_drives_that_are_changed_at_any_moment_go_through_doors():
    chance, world = random.Random(1), SimulatedWorld()
    for _ in range(100):
        world.navigate(chance.choice(list(ROOMS)))
        for _ in range(chance.randrange(120)):
            world.advance(0.07)
            assert clearance(*world.position) >= 0.4
        world.halt("preempted", "")


def test_a_drive_takes_time_and_charge_and_a_halt_ends_it():
    world = SimulatedWorld()
    world.navigate("kitchen")
    distance = world.distance_remaining
    assert world.advance(3) is None
    assert 0 < world.distance_remaining < distance
    assert world.battery < 87
    assert world.halt("cancelled", "Cancelled.").message == "Cancelled. Stopped in the hall."
    position = world.position
    world.advance(60)
    assert world.position == position
    assert [entry["event"] for entry in world.snapshot()["log"]] == ["started", "cancelled"]


def test_an_empty_battery_fails_the_drive_and_the_dock_recharges():
    world = world_with(battery=0.2)
    world.navigate("kitchen")
    assert "battery is empty" in world.advance(60).message
    assert world.room == "hall"
    world = world_with(battery=5, robot_at="office")
    world.navigate("dock")
    world.advance(60)
    assert world.battery == 100


def test_an_object_is_carried_to_another_room():
    world = world_with(robot_at="kitchen")
    assert world.pick("red cup").succeeded
    assert "red cup" not in world.spots()
    world.navigate("office")
    assert "while driving" in world.place().message
    world.advance(60)
    assert world.place().succeeded
    assert (world.holding, world.object_at["red cup"]) == (None, "office")


@pytest.mark.parametrize(
    ("given", "act", "words"),
    [
        ({}, lambda w: w.pick("red cup"), "It is in the kitchen"),
        ({}, lambda w: w.pick("cat"), "The objects are red cup"),
        ({"holding": "blue box"}, lambda w: w.pick("red cup"), "Already holding the blue box"),
        ({}, lambda w: w.place(), "Not holding"),
        ({}, lambda w: w.navigate("garden"), "The rooms are kitchen"),
    ],
)
def test_what_cannot_be_done_fails_in_helpful_words(given, act, words):
    world = world_with(**given)
    before = dict(world.object_at)
    outcome = act(world)
    assert outcome.event == "failed"
    assert words in outcome.message
    assert (world.object_at, world.goal) == (before, None)


@pytest.mark.parametrize(
    "given",
    [
        [],
        {"robot": "dock"},
        {"robot_at": ["dock"]},
        {"holding": "cat"},
        {"object_at": {"red cup": "garden"}},
        {"object_at": "kitchen"},
        {"battery": float("nan")},
    ],
)
def test_a_bad_state_changes_nothing(given):
    world = world_with(robot_at="office")
    with pytest.raises(ValueError, match=r"must be|is not one of"):
        world.reset(given)
    assert world.room == "office"


@pytest.mark.parametrize("room", ROOMS)
def test_the_camera_shows_the_objects_of_this_room_and_no_other(room):
    from robonix_pilot.sim.picture import draw

    world = world_with(robot_at=room)
    pixels = draw(world.position, world.yaw, world.spots()).astype(int)
    for thing in OBJECTS.values():
        area = (abs(pixels - thing.rgb).max(axis=2) < 25).sum()
        assert area > 1500 if thing.home == room else area == 0


def test_a_drive_to_any_free_point_passes_no_wall():
    chance, world = random.Random(1), SimulatedWorld()
    for _ in range(200):
        world.battery, point = 100.0, (chance.uniform(-1, 10), chance.uniform(-1, 9))
        if world.navigate(f"{point[0]} {point[1]}").event == "failed":
            assert not flat.is_free(point)
            continue
        for start, end in itertools.pairwise(world.way_ahead):
            way = points_along(Point(*start), Point(*end), 0.1, 200)
            assert all(flat.is_free((one.x, one.y)) for one in way), (start, end)
        assert world.advance(1000).succeeded and world.position == point
