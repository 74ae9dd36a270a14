"""An entry of the file, ready to be run."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from robonix_pilot.core.waits import Flag
from robonix_pilot.executor.capabilities_keys import MovingPartKeys
from robonix_pilot.executor.driver import DriverConfig
from robonix_pilot.executor.drivers.vla.command import Command
from robonix_pilot.executor.drivers.vla.limits import Limit, Limits
from robonix_pilot.executor.drivers.vla.observation import Observation, Sample
from robonix_pilot.executor.drivers.vla.server import PolicyServer
from robonix_pilot.executor.drivers.vla.values import FaultError
from robonix_pilot.executor.ros.joint_states import JointStates
from robonix_pilot.executor.ros.link import RosLink, discovered
from robonix_pilot.executor.vla_keys import VlaKeys


class Skill:
    """The constructor raises ConfigError, and the methods FaultError."""

    def __init__(self, entry: DriverConfig, ros: RosLink) -> None:
        self.options = options = VlaKeys(entry.options)
        part = MovingPartKeys(entry.part) if entry.part else None
        if part is None or part.joint_states is None:
            raise entry.options.error(
                "vla needs `moves`, with the name of a moving part that has joint_states: "
                "they confirm each stop"
            )
        states = JointStates.of(ros, part.joint_states)
        self.server = PolicyServer(options)
        self.command = Command(options, states, part.joints, ros)
        self.observation = Observation(options, entry.arguments, states, ros)
        self._limits = Limits(options, self.command.needed_limits, ros)

    @contextmanager
    def listening(self) -> Iterator[None]:
        with ExitStack() as stack:
            for source in (*self.observation.sources, *self.command.sources):
                stack.enter_context(source.listening())
            yield

    def sample(self) -> Sample:
        """Also checks what the steering goes by."""
        for source in self.command.sources:
            source.latest()
        return self.observation.sample()

    async def wait_for_robot(self) -> dict[str, Limit]:
        """Until each source is fresh, and each controller listens. Call it while `listening`."""
        await discovered(lambda: not self._why_not_ready(), Flag())
        if cause := self._why_not_ready():
            raise FaultError(cause)
        return await self._limits.read()

    def _why_not_ready(self) -> str:
        causes = []
        for source in (*self.observation.sources, *self.command.sources):
            try:  # each is asked, so that all subscribe at once
                source.latest()
            except FaultError as fault:
                causes.append(str(fault))
        unheard = (outlet.why_unheard() for outlet in self.command.outlets)
        return causes[0] if causes else next(filter(None, unheard), "")
