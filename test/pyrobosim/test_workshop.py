"""config/pyrobosim on PyRoboSim, judged by the simulator's own state. See docs/pyrobosim.md."""

import contextlib
import json
import os
import random
from collections import Counter
from pathlib import Path

import pytest
import yaml

pytest.importorskip("robonix_pilot.msg")
pytest.importorskip("pyrobosim_ros", reason="PyRoboSim is not installed")
pytest.importorskip("pyrobosim_msgs", reason="PyRoboSim's messages are not built")

from robonix_pilot.client import Client
from robonix_pilot.core.calls import CallState
from support.commands import ROOT
from support.executor import until
from support.process import Process
from support.pyrobosim_world import World

WORLDS = os.environ.get("ROBONIX_TEST_WORKSHOP")
EXAMPLE = ROOT / "config" / "pyrobosim"
CALLS = 500
SNACKS = {"snacks0": "table"}, []
WASTE = {"waste0": "dumpster", "waste1": "dumpster"}, ["dumpster"]
BREAKFAST = {"bread0": "table", "butter0": "table"}, ["fridge", "pantry"]
GOALS = {1: [SNACKS], 2: [WASTE], 3: [BREAKFAST], 4: [WASTE, BREAKFAST]}  # where, and what is shut

pytestmark = [
    pytest.mark.skipif(not WORLDS, reason="ROBONIX_TEST_WORKSHOP names no folder of worlds"),
    pytest.mark.timeout(3000),
]


def world_of(problem):
    return World(Path(WORLDS, f"world{problem}.yaml"))


@contextlib.contextmanager
def pilot_of(world, folder, *flags, robot="capabilities.yaml"):
    robot = ("--atlas", "embedded", "--capabilities-file", EXAMPLE / robot)
    model = ("--vlm-upstream", "http://127.0.0.1:9/v1", "--vlm-model", "never-asked")
    where = ("--state-dir", folder, "--ros-args", "-r", f"__ns:={world.namespace}")
    with (
        contextlib.closing(Process(*robot, *model, *flags, *where)) as pilot,
        Client(pilot.wait_for_log(r"Ready: .*gRPC at (\S+),")[1]) as client,
    ):
        until(lambda: "read_robot_state" in [one.name for one in client.capabilities()])
        yield client


def test_the_example_is_what_init_drafts_and_40_lines_more():
    with world_of(1) as world:
        init = Process("init", "--ros-args", "-r", f"__ns:={world.namespace}")
        assert init.wait() == 0
    drafted = init.log[init.log.index("# Drafted") :]
    assert yaml.safe_load(drafted) == yaml.safe_load((EXAMPLE / "draft.yaml").read_text())
    assert "PRECONDITION_FAILURE=1" in drafted and "robot/cmd_vel" in drafted
    own = "".join((EXAMPLE / name).read_text() for name in ("capabilities.yaml", "policy.yaml"))
    assert len(own.splitlines()) <= 40 and "ensure" not in own and "succeeded_if" not in own


def next_call(chance, now):
    """A call whose success changes the state, and a test of whether it did. Some cannot succeed."""
    within_reach = [name for name, place in now.things.items() if place == now.at]
    can_work = now.is_open.get(now.at) and (now.holding or within_reach)
    (kind,) = chance.choices(["navigate", "lid", "hand"], [3, 2, 5 if can_work else 0.5])
    if kind == "navigate" or now.at not in now.is_open:
        target = chance.choice(sorted(now.is_open.keys() - {now.at}))
        return "navigate", {"target": target}, lambda then: then.at == target
    if kind == "lid":
        name = "close_here" if now.is_open[now.at] else "open_here"
        return name, {}, lambda then: then.is_open[now.at] != now.is_open[now.at]
    if now.holding:
        return "place", {}, lambda then: then.things[now.holding] == now.at
    thing = chance.choice(within_reach or sorted(now.things))
    return "pick", {"thing": thing}, lambda then: then.holding == thing


def test_each_call_has_the_outcome_that_the_simulator_shows(tmp_path):
    """With no policy, so that no failure is hidden by a second try."""
    chance, seen, wrong, stale = random.Random(0), Counter(), [], []
    with world_of(3) as world, pilot_of(world, tmp_path) as pilot:
        state = world.state()
        for _ in range(CALLS):
            name, arguments, happened = next_call(chance, state)
            (call,) = pilot.call(name, **arguments).calls
            told = json.loads(pilot.call("read_robot_state").calls[0].detail)
            state = world.state()
            true = CallState.SUCCEEDED if happened(state) else CallState.FAILED
            seen[name, true] += 1
            if call.state is not true:
                wrong.append(call.describe())
            read = told["last_visited_location"], told["manipulated_object"]
            if read != (state.spot, state.holding):
                stale.append(read)
    successes = sum(count for (_, true), count in seen.items() if true is CallState.SUCCEEDED)
    print(f"\nright outcomes: {CALLS - len(wrong)} of {CALLS}")
    print(f"by calling every call a success: {successes} of {CALLS}")
    print(f"right readings after a call: {CALLS - len(stale)} of {CALLS}")
    print(*(f"{name} {true.value}: {count}" for (name, true), count in seen.items()), sep="\n")
    assert wrong == stale == []
    assert 0 < successes < CALLS


@pytest.mark.parametrize("problem", GOALS)
def test_a_routine_solves_the_problem(tmp_path, problem):
    pytest.importorskip("pydantic_monty")
    files = ("--policy-file", EXAMPLE / "policy.yaml", "--routines-file", EXAMPLE / "routines.yaml")
    with world_of(problem) as world, pilot_of(world, tmp_path, *files) as pilot:
        result = pilot.run(routine=f"problem_{problem}")
        state = world.state()
    failures = sum(call.state is CallState.FAILED for call in result.calls)
    print(f"\nproblem {problem}: {len(result.calls)} calls, of which {failures} failed")
    for places, shut in GOALS[problem]:
        assert places.items() <= state.things.items(), result.message
        assert not any(state.is_open[name] for name in shut), result.message
    assert result.succeeded and state.battery > 0, result.message


@pytest.mark.parametrize("problem", [2, 3])
def test_a_written_goal_solves_the_problem(tmp_path, problem):
    ((places, shut),) = GOALS[problem]
    facts = {f"(all_at {thing.rstrip('01')} {place})" for thing, place in places.items()}
    goal = f"(and {' '.join(sorted(facts))} {' '.join(f'(closed {name})' for name in shut)})"
    files = ("--policy-file", EXAMPLE / "policy.yaml", "--world-file", EXAMPLE / "world.yaml")
    with world_of(problem) as world, pilot_of(world, tmp_path, *files, robot="goals.yaml") as pilot:
        wanted = world.state().things | places
        result = pilot.run(goal=goal)
        state = world.state()
    print(f"\nproblem {problem}:", *(call.call for call in result.calls), sep="\n")
    assert (result.verdict, state.things) == ("achieved", wanted), result.message
    assert not any(state.is_open[name] for name in shut)
