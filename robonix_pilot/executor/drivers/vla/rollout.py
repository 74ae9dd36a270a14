"""One call of a policy. `Motion` wraps it, and ends the call when the joints stand still."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable
from contextlib import closing
from typing import Any, NoReturn

from robonix_pilot.core.calls import CallResult, CallState
from robonix_pilot.core.waits import Flag, first_of
from robonix_pilot.executor.driver import Operation, Report
from robonix_pilot.executor.drivers.publish import STOP_PERIOD_S, STOP_REPEATS
from robonix_pilot.executor.drivers.vla.command import Command
from robonix_pilot.executor.drivers.vla.gripper_action import GripperAction
from robonix_pilot.executor.drivers.vla.inference import Inference
from robonix_pilot.executor.drivers.vla.observation import Sample
from robonix_pilot.executor.drivers.vla.skill import Skill
from robonix_pilot.executor.drivers.vla.steering import Steering, steering_for, stop_twist
from robonix_pilot.executor.drivers.vla.values import FaultError
from robonix_pilot.executor.outcomes import NOT_SENT, failed
from robonix_pilot.executor.ros.link import discovered


class Rollout(Operation):
    """It never succeeds by itself, since a policy does not know when it is done."""

    notes_first = True

    def __init__(self, skill: Skill, describe: Callable[[Sample], dict[str, Any]]) -> None:
        self._skill = skill
        self._describe = describe
        self._playing: asyncio.Task[str] | None = None
        self._steering: Steering | None = None
        self._steps = 0

    def halt(self) -> None:
        """It waits for nothing: a task that is cancelled makes no further step."""
        if self._playing:
            self._playing.cancel()
        if self._steering and self._steering.has_sent:
            self._steering.hold()

    async def run(self, report: Report) -> CallResult:
        max_s, cause = self._skill.options.max_s, ""
        with self._skill.listening():
            playing = self._playing = asyncio.create_task(self._play(report))
            try:
                await first_of(playing, timeout=max_s)
                if not playing.done():
                    cause = f"it was not done within {max_s:g} s (max_s)"
                elif not playing.cancelled():
                    cause = playing.result()
            finally:
                self.halt()
            for _ in range(STOP_REPEATS if self._steps else 0):
                await asyncio.sleep(STOP_PERIOD_S)
                self.halt()
        gripper = self._skill.command.gripper
        if isinstance(gripper, GripperAction) and (doubt := await gripper.why_undelivered()):
            return CallResult(CallState.UNKNOWN, doubt)
        if not self._steps:
            return failed("it was not started", cause) if cause else NOT_SENT
        held = f"the arm is held after {self._steps} actions"
        return failed(f"{cause}; {held}") if cause else CallResult(CallState.CANCELLED, held)

    async def _play(self, report: Report) -> str:
        """Returns the fault that has ended it."""
        try:
            await self._make_steps(report)
        except FaultError as fault:
            return str(fault)

    async def _make_steps(self, report: Report) -> NoReturn:
        skill, period_s = self._skill, self._skill.command.period_s
        self._steering = steering = steering_for(skill.command, await skill.wait_for_robot())
        report.save_state({"topic": skill.command.arm.topic})
        with closing(Inference(skill, self._describe)) as inference:
            due = time.monotonic()
            while True:
                await self._wait_for_action(inference, steering, due)
                steering.send(inference.chunks.take())
                self._steps += 1
                report.progress(f"{self._steps} actions")
                # A step that is late is not made up for, which would be faster than the limits.
                now = time.monotonic()
                due = (due if now - due < period_s / 2 else now) + period_s
                await first_of(inference.task, timeout=due - now)
                if (late_s := time.monotonic() - due) > skill.options.max_latency_s:
                    raise FaultError(f"the executor was held up for {late_s:.1f} s")

    async def _wait_for_action(self, inference: Inference, steering: Steering, due: float) -> None:
        period_s = self._skill.command.period_s
        while True:
            inference.check()
            inference.ask_if_due(self._skill.sample())
            if inference.chunks.has_next:
                return
            if steering.has_sent and time.monotonic() - due >= period_s / 2:
                steering.pause()
            await first_of(inference.changed.future, inference.task, timeout=period_s / 2)


class Recovery(Operation):
    """After a crash of the executor. A position controller has stopped at its last target."""

    def __init__(self, command: Command) -> None:
        self._command = command

    def halt(self) -> None:
        """It does nothing else."""

    async def run(self, report: Report) -> CallResult:
        arm = self._command.arm
        if arm.is_twist:
            while not await discovered(arm.publisher.match, Flag()):
                report.outcome_unknown(f"nothing subscribes to {arm.topic} to take the stop")
            for _ in range(STOP_REPEATS):
                await asyncio.sleep(STOP_PERIOD_S)
                stop_twist(self._command)
        return CallResult(CallState.CANCELLED, "stopped")
