"""The `publish` driver: one message, or a stream that always ends in a stop message."""

from __future__ import annotations

import asyncio
import time
from typing import Any

from robonix_pilot.core.calls import CallResult, CallState
from robonix_pilot.core.capability import JsonObject
from robonix_pilot.core.waits import Flag, first_of
from robonix_pilot.executor.driver import Driver, DriverConfig, Operation, Report
from robonix_pilot.executor.driver_keys import MAX_DURATION_S, PublishKeys
from robonix_pilot.executor.host import Host
from robonix_pilot.executor.messages.fields import POSE_ESTIMATE, Field, load_interface
from robonix_pilot.executor.messages.speeds import VELOCITIES, require_bounded_speeds
from robonix_pilot.executor.messages.template import Template
from robonix_pilot.executor.outcomes import NOT_SENT, failed, succeeded
from robonix_pilot.executor.references import Reference, fill
from robonix_pilot.executor.ros.link import discovered

STOP_REPEATS = 3  # a best-effort subscriber may miss one
STOP_PERIOD_S = 0.01


class PublishDriver(Driver):
    def __init__(self, entry: DriverConfig, host: Host) -> None:
        super().__init__(entry, host)
        options = PublishKeys(entry.options)
        self._kind = load_interface(options.type, "msg")
        self.template = Template(self._kind, options.message, entry, host.ros.now)
        self.is_velocity = self._kind.__name__ in VELOCITIES
        self.sets_pose = Field.of_message(self._kind).name == POSE_ESTIMATE
        self._duration = self._read_duration(options)
        require_bounded_speeds(self._kind, options.message, entry)
        self._stop = None
        if options.stop_message:
            fixed = DriverConfig(entry.options, None)  # it must be known after a crash too
            self._stop = Template(self._kind, options.stop_message, fixed, host.ros.now)
        self.period_s = 1 / options.rate_hz
        self.name = self.endpoint = host.ros.resolve(options.name)
        self.publisher = host.ros.publisher(options.name, self._kind)

    def schema(self) -> JsonObject:
        return self.template.schema()

    def prepare(self, arguments: JsonObject) -> Operation:
        self.template.build(arguments)
        duration = fill(self._duration, arguments)
        if duration is not None and not 0 < duration <= MAX_DURATION_S:
            raise ValueError(f"the duration must be above 0 and at most {MAX_DURATION_S:g} s")
        return _Publication(self, arguments, duration)

    def recover(self, note: JsonObject) -> Operation | None:
        if note.get("topic") != self.name:
            return None
        return _Publication(self, None, note["duration_s"], note["frame"])

    async def check_ready(self) -> str:
        return await self.why_unheard(Flag())

    async def why_unheard(self, halted: Flag) -> str:
        """Wait until each subscriber would get a message. Empty if that happens."""
        heard = await discovered(lambda: not self.publisher.why_unheard(), halted)
        return "" if heard else self.publisher.why_unheard()

    def stop_message(self, frame: str) -> Any:
        if self._stop is not None:
            return self._stop.build({})
        zero = self._kind()
        if hasattr(zero, "header"):
            zero.header.frame_id, zero.header.stamp = frame, self.host.ros.now()
        return zero

    def _read_duration(self, options: PublishKeys) -> Reference | float | None:
        node = options.duration_s
        if node is None:
            if self.is_velocity:
                raise options.type.error("a velocity needs duration_s, or the robot drives on")
            for key in set(options) & {"rate_hz", "stop_message"}:
                raise options[key].error(f"{key} needs duration_s")
            return None
        if not self.is_velocity and "stop_message" not in options:
            raise node.error("duration_s needs a stop_message; zeros stop only a velocity")
        reference = Reference.read(node)
        if reference is None:
            return node.number(0.001, MAX_DURATION_S)
        if reference.declared(self.entry.arguments, node).get("type") not in ("number", "integer"):
            raise node.error("duration_s must be a number")
        return reference


class _Publication(Operation):
    notes_first = True

    def __init__(
        self,
        driver: PublishDriver,
        arguments: JsonObject | None,  # None if an earlier process published
        duration_s: float | None,
        frame: str = "",
    ) -> None:
        self._driver = driver
        self._arguments = arguments
        self._duration_s = duration_s
        self._frame = frame
        self._heard = driver.publisher.is_heard
        self._halted = Flag()

    def halt(self) -> None:
        self._halted.set()

    async def run(self, report: Report) -> CallResult:
        driver = self._driver
        if self._arguments is None:
            if self._duration_s is not None:
                await self._stop(report)
            return CallResult(CallState.CANCELLED, "stopped")
        if (cause := await driver.why_unheard(self._halted)) or self._halted:
            return NOT_SENT if self._halted else failed(cause)
        message = driver.template.build(self._arguments)
        self._frame = message.header.frame_id if hasattr(message, "header") else ""
        report.save_state(
            {"topic": driver.name, "duration_s": self._duration_s, "frame": self._frame}
        )
        if self._duration_s is None:
            driver.publisher.publish(message)
            return succeeded("published")
        try:
            await self._stream(self._arguments, self._duration_s, report)
        finally:
            driver.publisher.publish(driver.stop_message(self._frame))
        await self._stop(report)
        if self._halted:
            return CallResult(CallState.CANCELLED, "stopped early")
        return succeeded(f"published for {self._duration_s:g} s, then stopped")

    async def _stream(self, arguments: JsonObject, duration_s: float, report: Report) -> None:
        end = time.monotonic() + duration_s
        while not self._halted and (left := end - time.monotonic()) > 0:
            if not self._heard():
                report.outcome_unknown(f"the subscriber of {self._driver.name} has disappeared")
                return
            # Built anew each time, because a base ignores a velocity with an old stamp.
            self._driver.publisher.publish(self._driver.template.build(arguments))
            await first_of(self._halted.future, timeout=min(left, self._driver.period_s))

    async def _stop(self, report: Report) -> None:
        while not await discovered(self._driver.publisher.match, Flag()):
            report.outcome_unknown(
                f"nothing subscribes to {self._driver.name} to take the stop message"
            )
        for _ in range(STOP_REPEATS):
            await asyncio.sleep(STOP_PERIOD_S)
            self._driver.publisher.publish(self._driver.stop_message(self._frame))
