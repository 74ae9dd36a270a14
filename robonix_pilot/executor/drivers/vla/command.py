"""The `command` of an entry: what an action's numbers mean, and where they go."""

from __future__ import annotations

from collections.abc import Sequence

from robonix_pilot.executor.drivers.vla import outlet
from robonix_pilot.executor.drivers.vla.gripper_action import GripperAction
from robonix_pilot.executor.drivers.vla.limits import RANGE, SPEED
from robonix_pilot.executor.drivers.vla.outlet import Outlet
from robonix_pilot.executor.drivers.vla.sources import Joints, Source, Transform
from robonix_pilot.executor.drivers.vla.values import Scaling, first_repeated
from robonix_pilot.executor.ros.joint_states import JointStates
from robonix_pilot.executor.ros.link import RosLink
from robonix_pilot.executor.vla_keys import TWIST_AXES, VlaKeys


class Command:
    """The constructor raises ConfigError."""

    def __init__(
        self, options: VlaKeys, states: JointStates, watched: Sequence[str], ros: RosLink
    ) -> None:
        """`watched` are the joints that show when the part stands still, unless all do."""
        self.given = given = options.command
        self.period_s = 1 / options.rate_hz
        self.max_lag_s = options.max_lag_s
        kinds = (*outlet.POSITIONS, *outlet.TWISTS)
        self.arm = Outlet(given.name, given.type, kinds, self.period_s, ros)
        self.names = given.axes if self.arm.is_twist else given.joints
        self._check_keys(options, watched)
        self.gripper = self._gripper(ros)
        self.outlets = [one for one in (self.arm, self.gripper) if one]
        self.width = len(self.names) + bool(given.gripper)
        self.scaling = Scaling(given, self.width)
        self.joints = Joints(states, given.joints or watched, options.max_age_s)
        self.tool = Transform(ros, given.pose, options.max_age_s) if given.pose else None
        self.sources: list[Source] = [self.joints, *filter(None, [self.tool])]

    @property
    def needed_limits(self) -> dict[str, tuple[str, ...]]:
        turns = TWIST_AXES[3:] if self.arm.is_twist else ()
        needed = {name: SPEED if name in turns else RANGE + SPEED for name in self.names}
        return needed | ({self.given.gripper.joint: RANGE} if self.given.gripper else {})

    def _check_keys(self, options: VlaKeys, watched: Sequence[str]) -> None:
        given, is_twist = self.given, self.arm.is_twist
        own, others = ("joints", "relative"), ("axes", "pose")
        if is_twist:
            own, others = others, own
        for key in set(given) & set(others):
            raise given[key].error(f"{key} does not go with {given.type.text()}")
        if not self.names:
            raise given.node.error(f"command needs {own[0]}")
        if name := first_repeated([*self.names, given.gripper.joint if given.gripper else ""]):
            raise given.node.error(f"command names {name} twice")
        if is_twist and not given.pose:
            raise given.node.error("a twist needs pose, to keep the tool within its limits")
        if is_twist and options.urdf:
            raise options.urdf.error("a URDF limits joints, and a twist needs limits of its axes")
        if watched and (unseen := set(given.joints).difference(watched)):
            cause = f"{min(unseen)} is no joint of the moving part, so its stop would not be seen"
            raise given["joints"].error(cause)

    def _gripper(self, ros: RosLink) -> Outlet | GripperAction | None:
        """None if it has no topic or action of its own."""
        if (given := self.given.gripper) is None:
            return None
        if given.name and given.type and "/action/" in given.type.text():
            return GripperAction(given, ros)
        if "max_effort" in given:
            raise given["max_effort"].error("max_effort is for a gripper that takes goals")
        if given.name and given.type:
            kinds = (*outlet.POSITIONS, outlet.NUMBER)
            own = Outlet(given.name, given.type, kinds, self.period_s, ros)
            if own.topic == self.arm.topic:
                raise given.name.error("this is the arm's topic: leave out name and type")
            return own
        if given.name or given.type or self.arm.is_twist:
            raise given.node.error("the gripper needs both name and type")
        return None
