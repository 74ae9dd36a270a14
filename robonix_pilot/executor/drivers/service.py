"""The `service` driver: call a ROS service."""

from __future__ import annotations

import asyncio
from functools import partial
from typing import Any

from robonix_pilot.core.calls import CallResult
from robonix_pilot.core.capability import JsonObject
from robonix_pilot.core.waits import Flag, first_of
from robonix_pilot.executor.driver import Driver, DriverConfig, Operation, Report
from robonix_pilot.executor.driver_keys import ServiceKeys
from robonix_pilot.executor.host import Host
from robonix_pilot.executor.messages.fields import POSE_ESTIMATE, Field, load_interface
from robonix_pilot.executor.messages.reply import ReplyReader
from robonix_pilot.executor.messages.template import Template
from robonix_pilot.executor.outcomes import NOT_SENT, failed, forgotten
from robonix_pilot.executor.ros.link import discovered

LOOK_PERIOD_S = 0.25


class ServiceDriver(Driver):
    has_reply = True

    def __init__(self, entry: DriverConfig, host: Host) -> None:
        super().__init__(entry, host)
        options = ServiceKeys(entry.options)
        kind = load_interface(options.type, "srv")
        self._template = Template(kind.Request, options.message, entry, host.ros.now)
        # As in Nav2's SetInitialPose, robot_localization's SetPose, and SetMap.
        asked = Field.of_message(kind.Request).fields.values()
        self.sets_pose = any(field.name == POSE_ESTIMATE for field in asked)
        self.replies = ReplyReader(kind.Response, options.result, entry, self.schema())
        self.name = self.endpoint = host.ros.resolve(options.name, service=True)
        make = partial(host.ros.inbox.client, kind, options.name.text().strip())
        self.client = host.ros.shared((kind, self.name), make)

    def schema(self) -> JsonObject:
        return self._template.schema()

    def prepare(self, arguments: JsonObject) -> Operation:
        return _Request(self, self._template.build(arguments), arguments)

    def recover(self, note: JsonObject) -> Operation | None:
        if note.get("service") != self.name:
            return None
        return _Request(self, None, {}, sent_to=frozenset(note["servers"]))

    async def check_ready(self) -> str:
        present = await discovered(self.client.service_is_ready, Flag())
        return "" if present else await self.why_absent()

    async def why_absent(self) -> str:
        server = f"the service {self.name}"
        return await self.host.ros.graph.why_absent(server, self.name, self.client.srv_type)

    def servers(self) -> frozenset[str]:
        """Who would answer, by the name that DDS gives the replies. Empty on other middleware."""
        return self.host.ros.writers(f"rr{self.name}Reply", dds_name=True)


class _Request(Operation):
    notes_first = True

    def __init__(
        self,
        driver: ServiceDriver,
        request: Any,
        arguments: JsonObject,
        sent_to: frozenset[str] = frozenset(),
    ) -> None:
        self._driver = driver
        self._request = request  # None if an earlier process sent it
        self._arguments = arguments
        self._sent_to = sent_to
        self._server = f"the service {driver.name}"
        self._halted = Flag()

    def halt(self) -> None:
        """A request that has left cannot be taken back, so a stop waits for its answer."""
        self._halted.set()

    async def run(self, report: Report) -> CallResult:
        driver = self._driver
        if self._request is None:
            return await self._answer(asyncio.get_running_loop().create_future(), report)
        if not await discovered(driver.client.service_is_ready, self._halted):
            return NOT_SENT if self._halted else failed(await driver.why_absent())
        self._sent_to = driver.servers()
        report.save_state({"service": driver.name, "servers": sorted(self._sent_to)})
        answer = driver.host.ros.inbox.ask(driver.client, self._request)
        try:
            return await self._answer(answer, report)
        finally:
            answer.cancel()

    async def _answer(self, answer: asyncio.Future[Any], report: Report) -> CallResult:
        while True:
            await first_of(answer, timeout=LOOK_PERIOD_S)
            if answer.done():
                break
            servers = self._driver.servers()
            if self._sent_to and servers and servers.isdisjoint(self._sent_to):
                return forgotten(self._server)
            if not self._driver.client.service_is_ready():
                report.outcome_unknown(f"{self._server} has disappeared")
        return self._driver.replies.read(answer.result(), self._arguments)
