"""The shipped Nav2 files, against servers of the real nav2_msgs types."""

import asyncio
import json
import math
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

pytest.importorskip("nav2_msgs", reason="nav2_msgs is not installed")

from nav2_msgs.action import Spin
from std_msgs.msg import String

from robonix_pilot.core.calls import CallState
from robonix_pilot.core.capability import Capability
from support.executor import Executor, until
from support.executor_nav2 import LATCHED, Nav2Servers

CAPABILITIES = Path(__file__).parents[2] / "config/nav2/capabilities.yaml"
PLACES = "# mine\nplaces:\n  küche: {x: 3, y: -1.5, yaw_deg: 90}  # by the sink\n"


@pytest.fixture(scope="module")
def places(tmp_path_factory):
    path = tmp_path_factory.mktemp("nav2") / "places.yaml"
    path.write_text(PLACES, encoding="utf-8")
    return path


@pytest.fixture(scope="module")
def nav2():
    with Nav2Servers() as servers:
        yield servers


@pytest.fixture(scope="module")
def executor(places, nav2):
    flags = ("--places-file", places)
    with Executor(places.parent, CAPABILITIES, *flags, namespace=nav2.namespace) as executor:
        yield executor


def test_the_model_is_offered_places_traits_and_examples(executor):
    offered = {
        name: Capability.declared("ros", name, "", schema)
        for name, schema in executor.schemas().items()
    }
    assert "küche" in offered["go_to_place"].schema["properties"]["place"]["enum"]
    assert offered["go_to_place"].traits.resources == ("base",)
    assert offered["go_to_place"].examples == ()  # its example names a place that is not here
    assert offered["spin"].examples[0].arguments == {"angle_deg": -90}
    assert {name for name, one in offered.items() if one.traits.read_only} == {
        "where_am_i",
        "battery",
    }


def test_a_place_becomes_a_stamped_pose(executor, nav2):
    assert executor.call("go_to_place", place="küche").outcome is CallState.SUCCEEDED
    goal = nav2.goals[-1].pose
    assert (goal.header.frame_id, goal.pose.position.x, goal.pose.position.y) == ("map", 3, -1.5)
    assert goal.header.stamp.sec > 0
    there = {"x": 3, "y": -1.5, "yaw_deg": 90}
    until(lambda: json.loads(executor.call("where_am_i").text) == there)
    assert executor.call("go_to_place", place="moon").outcome is CallState.REJECTED


def test_spin_back_up_and_battery(executor, nav2):
    executor.call("spin", angle_deg=-90)
    assert nav2.goals[-1].target_yaw == pytest.approx(-math.pi / 2)
    assert nav2.goals[-1].time_allowance.sec == 30
    executor.call("back_up", distance_m=1)
    assert nav2.goals[-1].target.x == -1
    assert executor.call("back_up", distance_m=5).outcome is CallState.REJECTED
    assert json.loads(executor.call("battery").text) == {"percent": 83, "volts": None}


def test_a_drive_shows_progress_and_stops(executor):
    run = executor.start("go_to_pose", x=500, y=0)
    assert json.loads(run.progress()) == {"metres_left": 12.5, "recoveries": 0}
    assert executor.cancel(run.id).completed


@pytest.mark.skipif(not hasattr(Spin.Result, "COLLISION_AHEAD"), reason="no error codes in Humble")
def test_error_codes_come_in_words(executor, nav2):
    try:
        nav2.error_code = Spin.Result.COLLISION_AHEAD
        assert "collision ahead" in executor.call("spin", angle_deg=10).text
        # The navigator's result has no constants for the codes that it passes on.
        assert "collision ahead" in executor.call("go_to_pose", x=1, y=1).text
        nav2.error_code = 65000
        assert "error code 65000" in executor.call("go_to_pose", x=1, y=1).text
    finally:
        nav2.error_code = 0


def test_a_remembered_place_is_offered_and_outlives_a_restart(executor, nav2, places):
    shared = []
    nav2.on_spin_thread(
        lambda: nav2.node.create_subscription(
            String, "pilot_executor/places", lambda m: shared.append(json.loads(m.data)), LATCHED
        )
    )
    nav2.stand_at(7.0, 8.0, math.pi / 2)
    until(lambda: json.loads(executor.call("where_am_i").text)["x"] == 7)
    assert executor.call("remember_place", name="off").outcome is CallState.SUCCEEDED
    assert executor.call("remember_place", name="Küche").outcome is CallState.REJECTED
    assert executor.schemas()["go_to_place"]["properties"]["place"]["enum"] == ["küche", "off"]
    assert until(lambda: shared and shared[-1].get("off"))["y"] == 8

    executor.close()
    executor.launch()
    assert executor.call("go_to_place", place="off").outcome is CallState.SUCCEEDED
    assert nav2.goals[-1].pose.pose.orientation.z == pytest.approx(math.sqrt(0.5))
    assert places.read_text(encoding="utf-8") == PLACES


@pytest.mark.skipif(not shutil.which("ros2"), reason="needs ros2 launch")
def test_the_launch_file_drives_to_a_place(tmp_path, nav2):
    from robonix_pilot.model.scripted import Call, ScriptedServer
    from robonix_pilot.wire.access import Access
    from robonix_pilot.wire.client import PilotClient

    async def ask(address):
        async with PilotClient(address, Access()) as client:
            return await client.run("go to the pier", session_id="test")

    (tmp_path / "my places.yaml").write_text("places: {pier: {x: 4, y: 5}}")
    with ScriptedServer([Call("go_to_place", {"place": "pier"}), "Going.", "There."]) as model:
        arguments = {
            "namespace": nav2.namespace,
            "places_file": tmp_path / "my places.yaml",
            "upstream": model.url,
            "model": model.model,
            "flags": f"--state-dir {tmp_path}",
        }
        command = ["ros2", "launch", "robonix_pilot", "nav2.launch.py"]
        command += [f"{name}:={value}" for name, value in arguments.items()]
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, text=True, start_new_session=True
        ) as launch:
            try:
                assert any("Ready:" in line for line in launch.stdout)
                assert asyncio.run(ask((tmp_path / "address").read_text().strip())).succeeded
            finally:
                os.killpg(launch.pid, signal.SIGINT)
                launch.communicate(timeout=60)
    assert nav2.goals[-1].pose.pose.position.y == 5
