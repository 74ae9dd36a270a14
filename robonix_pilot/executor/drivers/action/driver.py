"""The `action` driver: send a goal to a ROS action server."""

from __future__ import annotations

from robonix_pilot.core.capability import JsonObject
from robonix_pilot.executor.driver import Driver, Entry, Operation
from robonix_pilot.executor.drivers.action.client import ActionClient
from robonix_pilot.executor.drivers.action.goal import Goal
from robonix_pilot.executor.host import Host
from robonix_pilot.executor.messages.fields import load_interface
from robonix_pilot.executor.messages.summary import View
from robonix_pilot.executor.messages.template import Template
from robonix_pilot.executor.ros.link import discovered
from robonix_pilot.executor.waiting import Flag


class ActionDriver(Driver):
    def __init__(self, entry: Entry, host: Host) -> None:
        super().__init__(entry, host)
        options = entry.options.mapping(["message", "feedback", "result"], ["name", "type"])
        kind = load_interface(options["type"], "action")
        self._template = Template(kind.Goal, options.get("message"), entry, host.ros.now)
        self._feedback = View(kind.Feedback, options.get("feedback"))
        self._result = View(kind.Result, options.get("result"))
        key = (kind, host.ros.resolve(options["name"]))
        if key not in host.ros.action_clients:
            host.ros.action_clients[key] = ActionClient(host.ros, *key)
        self._client: ActionClient = host.ros.action_clients[key]

    def schema(self) -> JsonObject:
        return self._template.schema()

    def prepare(self, arguments: JsonObject) -> Operation:
        return Goal(self._client, self._template.build(arguments), self._feedback, self._result)

    async def trouble(self) -> str:
        present = await discovered(self._client.servers, Flag())
        return "" if present else f"the action server {self._client.name} is not running"

    def recover(self, note: JsonObject) -> Operation | None:
        # Another action's server would not know the goal, which would pass for a stop.
        if note.get("action") != self._client.name:
            return None
        goal = Goal(self._client, None, self._feedback, self._result)
        goal.resume(note)
        return goal
