"""Guards, verdicts, sightings and routines on real Nav2. Model and detector are scripted."""

import contextlib
import json
import math
import sys

import pytest
import yaml

from robonix_pilot.core.calls import CallState
from support.commands import ROOT
from support.process import Process

NAV2 = ROOT / "config" / "nav2"
GUARDED = f"--policy-file={NAV2}/policy.yaml"
PATROL = """
routines:
  - {name: patrol, every_s: 2, program: "go_to_pose(x=3.5, y=0)\\ngo_to_pose(x=0, y=0)"}
  - {name: go_home, when: state.battery.percent < 20, program: go_to_place(place="door")}
"""
LOOKING = f"""
include: {NAV2}/seeing.yaml
capabilities:
  - name: locate
    description: Find it.
    locate:
      image: camera/image_raw
      depth: camera/depth
      camera_info: camera/camera_info
      detector: {{python: DETECTOR}}
      keep_looking: {{every_s: 0.5, for: [red bag]}}
"""


@pytest.fixture
def restart(rig):
    with contextlib.ExitStack() as clients:

        def with_files(*flags, capabilities=NAV2 / "capabilities.yaml"):
            rig.pilot.close()
            rig.start_pilot(capabilities, *flags)
            return clients.enter_context(rig.client())

        yield with_files
        rig.stop()  # or the next test would find its tasks held
        rig.set_battery(0.9)
        with_files()


def test_a_zone_a_falling_battery_and_a_lie(rig, restart, tmp_path):
    (tmp_path / "places.yaml").write_text("places: {bench: {x: 4, y: -2}}")
    client = restart(GUARDED, f"--places-file={tmp_path}/places.yaml")
    for refused in (rig.do("go_to_place", place="bench"), rig.do("go_to_pose", x=4, y=-2)):
        assert "inside(goal, 'lab')` is false" in refused.detail
    assert rig.metres_moved_from_now() == 0

    task = rig.drive()
    rig.set_battery(0.04)
    assert "percent >= 5` is false" in rig.answer(task).result.message
    assert rig.metres_moved_from_now() < 0.01

    lie = client.run("[]", expect="state.pose.y > 2")
    assert (lie.final_text, lie.verdict, lie.error_code) == ("Done.", "not_achieved", 405)


@pytest.mark.timeout(300)
def test_it_sees_a_bag_in_passing_and_drives_to_it_after_a_restart(rig, restart, tmp_path):
    from benchmarks.nav2.camera import BAG

    detector = tmp_path / "detector"
    detector.write_text(f"#!/bin/sh\ncd {ROOT} && exec {sys.executable} -m benchmarks.nav2.camera")
    detector.chmod(0o700)
    (tmp_path / "looking.yaml").write_text(LOOKING.replace("DETECTOR", str(detector)))
    assert rig.do("go_to_pose", x=0, y=0, yaw_deg=180).detail
    client = restart(capabilities=tmp_path / "looking.yaml")
    # The camera and the detector are ready after this. The robot has its back to the bag.
    assert "in view" in client.call("locate", what="red bag").calls[0].detail
    assert client.call("go_to_pose", x=2.0, y=0.3, yaw_deg=-90).succeeded
    assert client.call("go_to_pose", x=2.0, y=-1.5, yaw_deg=180).succeeded

    client = restart(GUARDED, capabilities=NAV2 / "seeing.yaml")
    (seen,) = json.loads(client.call("recall", what="bag").calls[0].detail)["sightings"]
    assert math.dist((seen["x"], seen["y"]), BAG) < 0.25
    result = client.call("approach", what="bag")
    assert result.succeeded, result.message
    goal, here = result.calls[-1].call.arguments, rig.pose
    assert math.dist((here.x, here.y), (goal["x"], goal["y"])) < 0.5
    assert abs(math.dist((here.x, here.y), BAG) - 0.8) < 0.5
    assert (
        abs(math.remainder(math.atan2(BAG[1] - here.y, BAG[0] - here.x) - here.yaw, math.tau)) < 0.6
    )


@pytest.mark.timeout(300)
def test_a_patrol_gives_way_to_a_low_battery_and_stays_still_after_a_stop(rig, restart, tmp_path):
    (tmp_path / "routines.yaml").write_text(PATROL)
    flags = GUARDED, f"--routines-file={tmp_path}/routines.yaml", "--vlm-upstream=", "--vlm-model="
    client = restart(*flags)
    events, start = client.events(), rig.pose
    client.manage_routines(paused=False)
    rig.wait(lambda: rig.pose.distance_to(start) > 0.3, "the patrol to drive")
    rig.set_battery(0.15)
    ends = (event.body.result for event in events if hasattr(event.body, "result"))
    assert next(ends).task_id.startswith("go_home")
    assert math.dist((rig.pose.x, rig.pose.y), (1, -1.5)) < 0.5
    patrol = next(ends)
    assert patrol.succeeded and math.hypot(rig.pose.x, rig.pose.y) < 0.5
    drives = [(one.call.arguments["x"], one.state.value) for one in patrol.calls[1:]]
    assert drives == [(3.5, "cancelled"), (3.5, "succeeded"), (0, "succeeded")]

    start = rig.pose
    rig.wait(lambda: rig.pose.distance_to(start) > 0.3, "the next patrol")
    assert client.stop().confirmed and client.status().triggers_paused
    assert rig.metres_moved_from_now(poses=150) < 0.01
    assert restart(*flags).status().triggers_paused and rig.metres_moved_from_now(poses=150) < 0.01


@pytest.mark.timeout(400)
def test_a_patrol_gives_way_to_an_urgent_task_and_outlasts_a_restart(rig, restart, tmp_path):
    (tmp_path / "routines.yaml").write_text(PATROL.replace("every_s: 2, ", ""))
    flags = GUARDED, f"--routines-file={tmp_path}/routines.yaml"
    assert rig.do("go_to_pose", x=0, y=0).detail
    client, start = restart(*flags), rig.pose
    patrol = next(client.submit(routine="patrol")).task_id
    rig.wait(lambda: rig.pose.distance_to(start) > 0.3, "the patrol to drive")
    urgent = client.run(call="go_to_place", arguments={"place": "door"}, priority=5)
    assert urgent.succeeded and math.dist((rig.pose.x, rig.pose.y), (1, -1.5)) < 0.5
    cut = client.task(patrol).calls[1]
    assert cut.state is CallState.CANCELLED and cut.finished <= urgent.calls[0].started

    start = rig.pose
    rig.wait(lambda: rig.pose.distance_to(start) > 0.3, "the patrol to go on")
    client = restart(*flags)
    assert [(one.task_id, one.state) for one in client.queue()] == [(patrol, "held")]
    assert rig.metres_moved_from_now(poses=50) < 0.01
    events = client.events()
    client.manage_queue(resume=patrol)
    rig.wait(lambda: math.dist((rig.pose.x, rig.pose.y), (3.5, 0)) < 0.5, "the patrol's first goal")
    result = next(event.body.result for event in events if hasattr(event.body, "result"))
    assert result.succeeded and math.hypot(rig.pose.x, rig.pose.y) < 0.5


def test_a_draft_of_init_drives_it(rig, restart, tmp_path):
    init = Process("init")
    assert init.wait() == 0
    (tmp_path / "draft.yaml").write_text(text := init.log[init.log.index("# Drafted") :])
    drafted = str(yaml.safe_load(text))
    assert "needs_approval" not in drafted and "lifecycle" not in drafted
    assert restart(capabilities=tmp_path / "draft.yaml").call("spin", angle_deg=30).succeeded


@pytest.mark.timeout(300)
def test_it_searches_the_places_for_a_bag(rig, restart, tmp_path):
    detector = tmp_path / "detector"
    detector.write_text(f"#!/bin/sh\ncd {ROOT} && exec {sys.executable} -m benchmarks.nav2.camera")
    detector.chmod(0o700)
    looking = LOOKING.replace("DETECTOR", str(detector)).partition("      keep_looking")[0]
    (tmp_path / "looking.yaml").write_text(looking)
    places = "places: {home: {x: 0, y: 0, yaw_deg: 180}, study: {x: 1.5, y: 0, yaw_deg: 30}}"
    (tmp_path / "places.yaml").write_text(places)
    assert rig.do("go_to_pose", x=0, y=0, yaw_deg=180).detail
    files = f"--world-file={NAV2}/world.yaml", f"--places-file={tmp_path}/places.yaml"
    result = restart(*files, capabilities=tmp_path / "looking.yaml").run(goal="(found satchel)")
    assert result.verdict == "achieved", result.message
    assert "Seen: satchel, at study." in result.final_text
    assert [(one.call.name, one.state.value) for one in result.calls[1:]] == [
        *[("locate", "failed")] * 2,
        ("go_to_place", "succeeded"),
        ("locate", "succeeded"),
    ]
