"""The only way from an action to the robot. Each is checked first, and none is cut to fit."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress

from robonix_pilot.executor.drivers.vla.command import Command
from robonix_pilot.executor.drivers.vla.gripper_action import GripperAction
from robonix_pilot.executor.drivers.vla.limits import ROUNDING, Limit
from robonix_pilot.executor.drivers.vla.outlet import Outlet
from robonix_pilot.executor.drivers.vla.values import FaultError, Numbers
from robonix_pilot.executor.vla_keys import TWIST_AXES

HOLD_AGE_S = 0.15  # to hold the arm at an older position would drive it back
BRAKING_S = 0.1  # a twist is taken to last this much longer than its step


class Steering(ABC):
    """For one call. Only `pause` and `hold` never raise FaultError."""

    def __init__(self, command: Command, limits: Mapping[str, Limit]) -> None:
        self.has_sent = False
        self._command = command
        self._limits = [limits[name] for name in command.names]
        self._gripper = command.given.gripper
        self._grip_limit = self._gripper and limits[self._gripper.joint]
        self._grip: list[float] = []  # as it was last sent

    def send(self, action: Numbers) -> None:
        command = self._command
        for outlet in command.outlets:
            outlet.check()
        values = command.scaling(action).tolist()
        arm = self._checked(values[: len(self._limits)])
        before, self._grip = self._grip, self._checked_grip(values[-1])
        self.has_sent = True
        self._send_arm(arm)
        if isinstance(command.gripper, Outlet) and self._gripper:
            command.gripper.send_positions([self._gripper.joint], self._grip)
        elif isinstance(command.gripper, GripperAction) and self._grip != before:
            command.gripper.send(*self._grip)

    @abstractmethod
    def pause(self) -> None:
        """The next action is late."""

    @abstractmethod
    def hold(self) -> None:
        """Keep the arm where it is. The gripper keeps its last command, and so what it holds."""

    @abstractmethod
    def _checked(self, values: Sequence[float]) -> list[float]: ...

    @abstractmethod
    def _send_arm(self, values: list[float]) -> None: ...

    def _checked_grip(self, value: float) -> list[float]:
        if not (self._gripper and self._grip_limit):
            return []
        if switch := self._gripper.switch:
            value = switch.above if value > switch.at else switch.below
        return [self._grip_limit.checked(value)]


class JointSteering(Steering):
    def __init__(self, command: Command, limits: Mapping[str, Limit]) -> None:
        super().__init__(command, limits)
        self._targets: list[float] = []
        self._is_held = False

    def pause(self) -> None:
        """The controller stays at the last target."""

    def hold(self) -> None:
        joints = self._command.joints
        with suppress(FaultError):  # the last target is then the best that is known
            measured = joints.latest().tolist()
            if joints.age_s <= HOLD_AGE_S and not self._is_held:
                self._targets = list(map(Limit.nearest, self._limits, measured))
        self._is_held = True
        self._send_arm(self._targets)

    def _checked(self, values: Sequence[float]) -> list[float]:
        command, targets = self._command, []
        measured = command.joints.latest().tolist()
        for limit, value, now, before in zip(
            self._limits, values, measured, self._targets or measured, strict=True
        ):
            if abs(now - limit.nearest(now)) > limit.max_speed * command.period_s:
                raise FaultError(f"{limit.name} is at {limit.describe(now)}")
            if abs(before - now) > limit.max_speed * (command.max_lag_s + command.joints.age_s):
                cause = f"it is at {now:.4g}, and was sent to {before:.4g}"
                raise FaultError(f"{limit.name} does not follow its commands: {cause}")
            before = limit.nearest(before)
            target = limit.checked(before + value if command.given.relative else value)
            limit.check_speed((target - before) / command.period_s, ROUNDING / command.period_s)
            targets.append(target)
        return targets

    def _send_arm(self, values: list[float]) -> None:
        self._targets, names = values, self._command.names
        if self._gripper and not self._command.gripper:
            names, values = [*names, self._gripper.joint], values + self._grip
        self._command.arm.send_positions(names, values)


class TwistSteering(Steering):
    def pause(self) -> None:
        stop_twist(self._command)

    def hold(self) -> None:
        stop_twist(self._command)

    def _checked(self, values: Sequence[float]) -> list[float]:
        tool = self._command.tool
        assert tool
        position = dict(zip("xyz", tool.latest()[:3, 3].tolist(), strict=True))
        unseen_s = tool.age_s + self._command.period_s + BRAKING_S
        speeds = dict.fromkeys(TWIST_AXES, 0.0)
        for limit, speed in zip(self._limits, values, strict=True):
            limit.check_speed(speed)
            ahead = position.get(limit.name, 0.0) + speed * unseen_s
            if (ahead - limit.nearest(ahead)) * speed > 0:  # from outside, it may come back
                limit.checked(ahead)
            speeds[limit.name] = min(limit.max_speed, max(-limit.max_speed, speed))  # rounding
        return list(speeds.values())

    def _send_arm(self, values: list[float]) -> None:
        _send_twist(self._command, values)


def steering_for(command: Command, limits: Mapping[str, Limit]) -> Steering:
    return (TwistSteering if command.arm.is_twist else JointSteering)(command, limits)


def stop_twist(command: Command) -> None:
    _send_twist(command, [0.0] * len(TWIST_AXES))


def _send_twist(command: Command, speeds: Sequence[float]) -> None:
    assert command.given.pose
    command.arm.send_twist(command.given.pose.frame, speeds)
