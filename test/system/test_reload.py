"""`reload` on a real pilot, with its embedded executor and the simulator."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

pytest.importorskip("rclpy")
pytest.importorskip("pydantic_monty")

from std_srvs.srv import Trigger

from robonix_pilot.client import PilotError
from robonix_pilot.core.tasks import State
from robonix_pilot.sim import CAPABILITIES_FILE
from support.stack import FAR_ROOM, Stack

SIM = Path(CAPABILITIES_FILE).parent
POLICY = """\
state: {battery: {match: get_battery, max_age_s: 30}}
rules:
  - {match: navigate, while: state.battery.battery_percent > 1}
"""
MORE = """\
include: [base.yaml]
capabilities:
  - name: where
    description: Tell where the robot is.
    service: {name: get_status, type: std_srvs/srv/Trigger}
    read_only: true
"""
FIRST = {
    "robot.yaml": "include: [base.yaml]\n",
    "base.yaml": Path(CAPABILITIES_FILE).read_text(),
    "places.yaml": (SIM / "places.yaml").read_text(),
    "policy.yaml": POLICY,
    "routines.yaml": "routines: []\n",
}


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reload")
    for name, text in FIRST.items():
        (folder / name).write_text(text)
    robot = ("--atlas", "embedded", "--capabilities-file", folder / "robot.yaml")
    files = ("--policy-file", folder / "policy.yaml", "--routines-file", folder / "routines.yaml")
    with Stack(folder, *files, robot=robot) as stack, stack.client() as client:
        stack.write = lambda **texts: [
            (folder / f"{name}.yaml").write_text(text) for name, text in texts.items()
        ]
        stack.folder, stack.api = folder, client
        yield stack


@pytest.fixture
def stack(running):
    yield running
    running.reset()
    for name, text in FIRST.items():
        (running.folder / name).write_text(text)
    running.api.reload()


def names(stack):
    return {one.name for one in stack.api.capabilities()}


def test_the_command_says_what_has_changed_and_it_can_be_used_at_once(stack):
    places = FIRST["places.yaml"] + "  porch: {x: 1, y: 2}\n"
    stack.write(robot=MORE, places=places, routines="routines: [{name: ask, program: where()}]")
    command = [sys.executable, "-m", "robonix_pilot", "reload", "--pilot", stack.address]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stdout == "capabilities: added where\nplaces: added porch\nroutines: added ask\n"
    assert stack.api.run(routine="ask").succeeded
    assert "porch" in [place.name for place in stack.api.scene().places]
    assert stack.api.reload() == "nothing has changed"


def test_a_mistake_in_any_file_keeps_all_the_old_ones(stack):
    good = {"robot": MORE, "routines": "routines: [{name: ask, program: where()}]"}
    mistakes = {
        r"base.yaml:\d+: .*has no srv SimPik": {
            "base": FIRST["base.yaml"].replace("Pick}", "Pik}")
        },
        r"places.yaml:1: ": {"places": "places: {porch: {x: here, y: 2}}"},
        r"policy.yaml:3: .*mean 'navigate'": {"policy": POLICY.replace("navig", "nabig")},
        r"policy.yaml:3: the rule 'navigate' matches no": {
            "base": FIRST["base.yaml"].replace("- name: navigate", "- name: go")
        },
    }
    for cause, files in mistakes.items():
        stack.write(**{name[:-5]: text for name, text in FIRST.items()} | good | files)
        with pytest.raises(PilotError, match=cause):
            stack.api.reload()
        assert names(stack) >= {"navigate", "pick"} and names(stack).isdisjoint({"ask", "where"})

    refused = stack.probe.call(Trigger, "reload")
    assert not refused.success and "The old files stay in force" in refused.message

    # A new executor does not take up the edits that were refused.
    since = len(stack.pilot.lines)
    stack.pilot.executor().kill()
    stack.pilot.wait_for_log("The embedded executor is back", since)
    stack.write(base=FIRST["base.yaml"])
    stack.probe.wait(lambda: is_back(stack), "the executor")
    assert "navigate" in names(stack) and "where" not in names(stack)
    accepted = stack.probe.call(Trigger, "reload")
    assert accepted.success and "added where" in accepted.message


def is_back(stack):
    try:
        return names(stack)
    except PilotError:
        return False


def test_a_drive_goes_on_and_can_be_stopped_when_its_capability_is_removed(stack):
    with ThreadPoolExecutor() as pool:
        drive = pool.submit(stack.api.call, "navigate", room=FAR_ROOM)
        stack.wait_for_world(moving=True)
        stack.write(robot=MORE.replace("include: [base.yaml]\n", ""), policy="rules: []")
        assert "removed navigate, pick" in stack.api.reload()
        assert names(stack).isdisjoint({"navigate", "get_battery"})
        # Its guard has had many readings by then, from a capability that is no longer offered.
        began = stack.wait_for_world(moving=True)
        while abs(stack.wait_for_world()["x"] - began["x"]) < 0.2 and not drive.done():
            pass
        assert not drive.done()
        assert stack.api.stop().confirmed
        assert drive.result().state is State.STOPPED
    assert not stack.wait_for_world()["moving"]
