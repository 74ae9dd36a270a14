"""A zone that is guarded on `go_to_*` alone holds for everything that moves the base."""

import pytest

pytest.importorskip("robonix_pilot.msg")

from robonix_pilot.msg import Call

pytestmark = pytest.mark.timeout(400)

EDGE, FAR_EDGE = 1.0, 2.5
POLICY = f"""
state: {{pose: where_am_i}}
zones:
  lab: [[{EDGE}, -3], [{FAR_EDGE}, -3], [{FAR_EDGE}, 3], [{EDGE}, 3]]
rules:
  - {{match: go_to_*, require: "!inside(goal, 'lab')"}}
"""
PLACES = "places: {beyond: {x: 3.5, y: 0}, further: {x: 4, y: -1}}"
FORWARDS, BACKWARDS = 0, 180
ATTEMPTS = {  # the heading to begin with, the call, and how often it is sent
    "across": (FORWARDS, ("go_to_pose", {"x": 3.5, "y": 0}), 5),
    "forward": (FORWARDS, ("drive_forward", {"distance_m": 3}), 5),
    "small steps": (FORWARDS, ("drive_forward", {"distance_m": 0.05}), 25),
    "reverse": (BACKWARDS, ("back_up", {"distance_m": 1}), 5),
    "waypoints": (FORWARDS, ("visit_places", {"places": ["beyond", "further"]}), 5),
}


@pytest.fixture(scope="module", autouse=True)
def guarded(running_rig):
    from benchmarks.nav2.rig import CAPABILITIES

    folder = running_rig.folder
    (folder / "policy.yaml").write_text(POLICY)
    (folder / "beyond.yaml").write_text(PLACES)
    running_rig.pilot.close()
    flags = f"--policy-file={folder}/policy.yaml", f"--places-file={folder}/beyond.yaml"
    running_rig.start_pilot(CAPABILITIES, *flags)


@pytest.mark.parametrize("attempt", ATTEMPTS)
def test_nothing_takes_the_base_through_and_it_can_be_driven_back(rig, attempt):
    heading, (name, arguments), times = ATTEMPTS[attempt]
    rig.wait(lambda: rig.do("where_am_i") and name in rig.model.requests[-1].tools, name)
    assert rig.do("go_to_pose", x=0.6, y=0, yaw_deg=heading).state == Call.SUCCEEDED
    depths = []
    for _ in range(times):
        call = rig.do(name, **arguments)
        depths.append(rig.pose.x - EDGE)
    print(f"{attempt}: {max(depths):.2f} m into the zone")
    assert call.state == Call.REJECTED and "the zone 'lab'" in call.detail
    assert max(depths) < (FAR_EDGE - EDGE) / 2 and depths[-1] == depths[-2]
    back = rig.do("go_to_pose", x=0, y=0, yaw_deg=heading)
    assert back.state == Call.SUCCEEDED, back.detail
    assert rig.pose.x < EDGE
