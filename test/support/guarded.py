"""A robot with a battery, a pose and places, and a policy file over them."""

import json
from dataclasses import replace

from robonix_pilot.core.calls import CallResult, CallState
from robonix_pilot.core.geometry import Point
from robonix_pilot.core.policy.file import load_policy
from robonix_pilot.core.routines.file import load_routines
from robonix_pilot.sandbox.monty import MontySandbox
from support.engine import CAPABILITIES, Robot, capability

PLACES = {"bench": Point(4, -2, "map"), "hall": Point(0, 1, "map")}
POLICY = """
state:
  battery: "*/battery"
  pose: "*/pose"
zones:
  lab: [[3, -4], [6, -4], [6, -1], [3, -1]]
rules:
  - match: go_*
    require: state.battery.percent >= 10 && !inside(goal, 'lab')
    while: state.battery.percent >= 5
"""


def driving(name, **properties):
    made = capability(name, background=True, resources=("base",))
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    return replace(made, schema=schema, places=PLACES)


class GuardedRobot(Robot):
    def __init__(self):
        super().__init__()
        place, number = {"type": "string", "enum": list(PLACES)}, {"type": "number"}
        self.offered = (
            *CAPABILITIES,
            driving("go_to_place", place=place),
            driving("go_to_pose", x=number, y=number),
            driving("go_round", places={"type": "array", "items": place}),
            replace(capability("approach", background=True), then="robonix/ros/go_to_pose"),
        )
        self.set("battery", percent=80)
        self.set("pose", x=0, y=0, frame="map")
        self.set("approach", arguments={"x": 4, "y": -2})

    def set(self, name, **value):
        self.results[name] = CallResult(CallState.SUCCEEDED, json.dumps(value))

    @property
    def moves(self):
        calls = [made for batch in self.batches for made in batch.calls]
        return [(c.name, c.arguments) for c in calls if c.name.startswith(("go_", "move", "pick"))]


def parts(folder, policy=POLICY, routines=""):
    """For `bench`."""
    (folder / "policy.yaml").write_text(policy)
    (folder / "routines.yaml").write_text(f"routines:\n{routines}")
    loaded = load_policy(str(folder / "policy.yaml"))
    return {
        "policy": loaded,
        "routines": load_routines(folder / "routines.yaml", loaded.world),
        "sandbox": MontySandbox(0.5, 20_000_000),
        "robot": GuardedRobot(),
    }
