"""The `action` driver: send a goal to a ROS action server."""

from __future__ import annotations

from robonix_pilot.core.capability import JsonObject
from robonix_pilot.core.waits import Flag
from robonix_pilot.executor.driver import Driver, DriverConfig, Operation
from robonix_pilot.executor.driver_keys import ActionKeys
from robonix_pilot.executor.drivers.action.arms import GRIPPER_ACTIONS, Grip
from robonix_pilot.executor.drivers.action.client import ActionClient
from robonix_pilot.executor.drivers.action.goal import Goal
from robonix_pilot.executor.host import Host
from robonix_pilot.executor.messages.fields import load_interface
from robonix_pilot.executor.messages.reply import ReplyReader
from robonix_pilot.executor.messages.speeds import require_bounded_speeds
from robonix_pilot.executor.messages.template import Template
from robonix_pilot.executor.messages.view import MessageSelection
from robonix_pilot.executor.ros.link import discovered
from robonix_pilot.ros.support.endpoints import type_name


class ActionDriver(Driver):
    has_reply = True

    def __init__(self, entry: DriverConfig, host: Host) -> None:
        super().__init__(entry, host)
        options = ActionKeys(entry.options)
        self.kind = kind = load_interface(options.type, "action")
        self._template = Template(kind.Goal, options.message, entry, host.ros.now)
        self._feedback = MessageSelection(kind.Feedback, options.feedback)
        self._replies = ReplyReader(kind.Result, options.result, entry, self.schema())
        self.grip = Grip(options.grip) if options.grip else None
        if self.grip and type_name(kind) not in GRIPPER_ACTIONS:
            raise options["grip"].error(f"grip needs the type {' or '.join(GRIPPER_ACTIONS)}")
        self.name = self.endpoint = name = host.ros.resolve(options.name)
        self._client = ActionClient.of(host.ros, kind, name)
        require_bounded_speeds(kind.Goal, options.message, entry)

    def schema(self) -> JsonObject:
        return self._template.schema()

    def prepare(self, arguments: JsonObject) -> Operation:
        return self._goal(self._template.build(arguments), arguments)

    async def check_ready(self) -> str:
        present = await discovered(self._client.servers, Flag())
        return "" if present else await self._client.why_absent()

    async def why_inactive(self) -> str:
        return await self._client.why_inactive()

    def recover(self, note: JsonObject) -> Operation | None:
        # Another action's server would not know the goal, which would pass for a stop.
        if note.get("action") != self.name:
            return None
        goal = self._goal(None, {})
        goal.resume(note)
        return goal

    def _goal(self, message: object, arguments: JsonObject) -> Goal:
        places, grip = self.host.places, self.grip
        return Goal(self._client, message, arguments, self._feedback, self._replies, places, grip)
