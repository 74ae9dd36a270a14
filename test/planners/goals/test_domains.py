"""What of PDDL works, and how a mistake in the domain or the world file is reported."""

import json
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

pytest.importorskip("cel_expr_python")

from robonix_pilot.core.calls import CallResult, CallState
from robonix_pilot.planners.goals.check import problems
from robonix_pilot.planners.goals.pddl.domain_reader import read_domain
from robonix_pilot.planners.goals.pddl.syntax import PddlError
from robonix_pilot.settings.errors import ConfigError
from support.commands import ROOT
from support.engine import bench
from support.house import WorldRobot, house, loaded

DOMAIN = house.WORLD_FILE.with_name("house.pddl").read_text()
WORLD = house.WORLD_FILE.read_text()
GO = ":precondition (robot_at ?from)"
ARRIVE = "(not (robot_at ?from))"


def world_of(folder, domain=DOMAIN, world=WORLD, **files):
    (folder / "house.pddl").write_text(domain)
    (folder / "world.yaml").write_text(world)
    return loaded(folder, folder / "world.yaml", **files)


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        (GO, ":precondition (robot_in ?from)", 16, "did you mean 'robot_at'"),
        (GO, ":precondition (robot_at ?form)", 16, "no parameter '?form'"),
        (GO, ":precondition (robot_at)", 16, "it must be (robot_at ?place)"),
        (GO, ":precondition (holding ?from)", 16, "type place, and must be of thing"),
        (GO, ":precondition (robot_at hall)", 16, "no constant 'hall'"),
        (GO, ":precondtion (robot_at ?from)", 16, "one of :parameters"),
        (GO, ":precondition (> (battery) 5)", 16, "numeric conditions are not supported"),
        (GO, ":precondition (preference p (robot_at ?from))", 16, "preferences are not"),
        (ARRIVE, "(decrease (battery) 5)", 17, "`decrease`: numeric effects are not supported"),
        (ARRIVE, "(increase (total-cost) -1)", 17, "a number from 0"),
        (ARRIVE, "(oneof (hand_empty))", 17, "`oneof` is not supported"),
        ("?from - place", "?from - plaec", 15, "did you mean 'place'"),
        ("?from - place", "?from - (either place thing)", 15, "`either` is not supported"),
        (":typing", ":timed-initial-literals", 2, "':timed-initial-literals' is not supported"),
        ("(:action go_to", "(:process go_to", 14, "':process' is not supported"),
        ("(:action close_door", "(:action go_to", 24, "already an action"),
        ("thing place)", "thing - place place - thing)", 3, "a kind of itself"),
        ("(domain house)", "(problem house)", 1, "a domain begins"),
        (GO, f"{GO}))", 42, "closes nothing"),
        (GO, ":precondition (robot_at ?from", 1, "never closed"),
    ],
)
def test_a_mistake_in_the_domain_has_its_line(tmp_path, old, new, line, cause):
    with pytest.raises(ConfigError) as raised:
        world_of(tmp_path, DOMAIN.replace(old, new, 1))
    where, _, message = str(raised.value).partition(": ")
    assert cause in message and where.startswith(f"{tmp_path}/house.pddl:")
    assert where.endswith(f":{line}") or "closes" in cause


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("house.pddl", "hose.pddl", 1, "cannot read"),
        ("  has_door:", "  has_dor:", 28, "did you mean 'has_door'"),
        ("  has_door:", "  #", 4, "how the domain's has_door is read"),
        ("size(state.house.holding)", "size(state.hose.holding)", 27, "did you mean 'house'"),
        ("size(state.house.holding)", "size(state.house.holding", 27, "hand_empty: "),
        ("{thing: pudding}", "{what: pudding}", 19, "must be: thing"),
        ("", "actions: {fly: go_to}", 30, "no action 'fly'"),
        ("", "actions: {go_to: {arguments: {place: $to}}}", 30, "there are: $from, $place"),
        ("", "never: [(thing_at apple)]", 30, "it must be (thing_at ?thing ?place)"),
        ("", "never: [(has_door shelf)]", 30, "does nothing"),
        ("", "search: {fact: holding, visible: (robot_at ?place)}", 30, "two parameters"),
        ("", "search: {fact: thing_at, visible: (robot_at ?p)}", 30, "no parameter '?p'"),
        ("", "objects: {room: '[]'}", 30, "no type 'room'"),
        ("", "nevr: []", 30, "did you mean 'never'"),
    ],
)
def test_a_mistake_in_the_world_file_has_its_line(tmp_path, old, new, line, cause):
    with pytest.raises(ConfigError) as raised:
        world_of(tmp_path, world=WORLD.replace(old, new, 1) if old else WORLD + new)
    assert f"world.yaml:{line}: " in str(raised.value) and cause in str(raised.value)


@pytest.mark.parametrize(
    ("goal", "cause"),
    [("(thing_at {wat} shelf)", "did you mean 'what'"), ("(at {what})", "no predicate 'at'")],
)
def test_a_routines_goal_is_checked_at_the_start(tmp_path, goal, cause):
    routine = f"routines:\n- {{name: a, arguments: {{what: {{type: string}}}}, goal: '{goal}'}}"
    with pytest.raises(ConfigError, match=rf"routines\.yaml:2: .*{cause}"):
        world_of(tmp_path, routines=routine)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("; nothing", "it is empty"), ("(define (domain d))\noops", "'oops' is outside")],
)
def test_what_is_not_one_list_is_named(text, cause):
    with pytest.raises(PddlError, match=cause):
        read_domain(text)


def test_a_world_is_checked_against_the_capabilities(tmp_path):
    parts = world_of(tmp_path, world=WORLD + "actions: {open_door: {arguments: {door: $place}}}")
    offered = [one for one in house.capabilities() if one.short_name not in ("go_to", "get_house")]
    found = problems(parts["goals"].world, parts["policy"], offered, ())
    assert [one.message.removeprefix(f"{tmp_path}/").partition(";")[0] for one in found] == [
        "world.yaml:3: state.house needs one capability 'get_house', and there are 0",
        "house.pddl:14: the robot has no capability 'go_to'",
        "world.yaml:30: open_door has no argument 'door'",
        "world.yaml:30: open_door needs the argument 'place': name a parameter ?place, or give "
        "`arguments`",
    ]


@settings(max_examples=150, deadline=None)
@given(st.data())
def test_no_damage_to_a_domain_raises_anything_else(data):
    words = data.draw(st.sampled_from([DOMAIN, ROVER])).replace("(", " ( ").replace(")", " ) ")
    words = words.split()
    for _ in range(data.draw(st.integers(1, 3))):
        at, length = data.draw(st.integers(0, len(words) - 1)), data.draw(st.integers(0, 3))
        words[at : at + length] = [data.draw(st.sampled_from([*words, "", "()", "(())", '"']))]
    with suppress(PddlError):
        assert read_domain(" ".join(words)).actions


@pytest.mark.parametrize(
    "path",
    ["config/nav2/world.yaml", "config/pyrobosim/world.yaml", "robonix_pilot/sim/world.yaml"],
)
def test_the_shipped_worlds_load(tmp_path, path):
    assert loaded(tmp_path, Path(ROOT, path))["goals"].manual


ROVER = """
(define (domain rover)
  (:requirements :adl :fluents :durative-actions :derived-predicates)
  (:types site)
  (:constants Base - site)
  (:predicates (at ?s - site) (idle) (road ?a ?b - site) (lit ?s - site) (dark ?s - site)
               (powered ?s - site) (wire ?a ?b - site))
  (:functions (minutes ?a ?b - site) - number)
  (:derived (dark ?s - site) (not (lit ?s)))
  (:derived (powered ?s - site)
    (or (= ?s base) (exists (?o - site) (and (wire ?o ?s) (lit ?o) (powered ?o)))))
  (:durative-action drive
    :parameters (?from ?to - site)
    :duration (= ?duration (minutes ?from ?to))
    :condition (and (at start (at ?from)) (at start (idle)) (over all (not (idle))))
    :effect (and (at start (not (idle))) (at start (not (at ?from)))
                 (at end (at ?to)) (at end (idle))))
  (:action flip
    :parameters (?site - site)
    :precondition (and (at ?site) (powered ?site))
    :effect (and (when (dark ?site) (lit ?site)) (when (lit ?site) (not (lit ?site))))))
"""
ROVER_WORLD = """
domain: house.pddl
state: {r: status}
facts:
  at: {from: state.r.at, description: The rover is at the site.}
  lit: {from: state.r.lit, description: The lamp is on.}
  dark: {description: The lamp is off.}
  idle: "true"
  road: "[]"
  wire: "[['BASE', 'Mast 1'], ['Mast 1', 'Mast 2']]"
  minutes: state.r.roads + state.r.roads.map(r, [r[1], r[0], r[2]])
actions:
  drive: {capability: move, arguments: {site: $to}}
"""


class Rover:
    def __init__(self):
        self.at, self.lit = "BASE", set()
        self.roads = [["BASE", "Mast 2", 9], ["BASE", "Mast 1", 2.5], ["Mast 1", "Mast 2", 3]]

    def answer(self, call):
        if call.name.endswith("move"):
            self.at = call.arguments["site"]
        elif call.name.endswith("flip"):
            self.lit ^= {self.at}
        state = {"at": self.at, "lit": sorted(self.lit), "roads": self.roads}
        return CallResult(CallState.SUCCEEDED, json.dumps(state))


async def test_durations_conditions_and_recursion_decide_the_steps(tmp_path):
    """Its capabilities have longer contract ids, of which the world names the last part."""
    offered = (
        house.capability("rover/status", read_only=True),
        house.capability("rover/move", site=None),
        house.capability("rover/flip"),
    )
    robot = WorldRobot(Rover(), offered)
    async with bench(tmp_path, robot=robot, **world_of(tmp_path, ROVER, ROVER_WORLD)) as b:
        result = await b.submit("", goal="(at mast_2)")
        assert robot.steps == ["rover_move Mast 1", "rover_move Mast 2"], result.message
        robot.batches.clear()
        robot.world.at = "BASE"
        result = await b.submit("", goal="(and (lit mast_2) (dark mast_1))")
        assert result.verdict == "achieved" and robot.world.lit == {"BASE", "Mast 2"}
        assert robot.steps.count("rover_flip") == 4
