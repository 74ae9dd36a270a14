"""The `places` driver: list, rename or forget places."""

from __future__ import annotations

import json
from typing import Any

from robonix_pilot.core.calls import CallResult
from robonix_pilot.core.capability import JsonObject
from robonix_pilot.executor.driver import Driver, DriverConfig, Operation
from robonix_pilot.executor.driver_keys import PLACES_ACTION, PLACES_ACTIONS
from robonix_pilot.executor.drivers.lookup import Lookup
from robonix_pilot.executor.host import Host
from robonix_pilot.executor.outcomes import failed, succeeded
from robonix_pilot.executor.places import MAX_NAME_CHARS


class PlacesDriver(Driver):
    def __init__(self, entry: DriverConfig, host: Host) -> None:
        super().__init__(entry, host)
        self._action = PLACES_ACTION.read(entry.options)
        self.read_only = self._action == "list"
        if entry.arguments is not None:
            raise entry.options.error("places takes no `arguments`")

    def schema(self) -> JsonObject:
        names, name = (
            PLACES_ACTIONS[self._action],
            {"type": "string", "minLength": 1, "maxLength": MAX_NAME_CHARS},
        )
        schema: dict[str, Any] = {"type": "object", "properties": dict.fromkeys(names, name)}
        return (
            schema | ({"required": list(names)} if names else {}) | {"additionalProperties": False}
        )

    def prepare(self, arguments: JsonObject) -> Operation:
        return Lookup(lambda: self._answer(arguments))

    async def _answer(self, arguments: JsonObject) -> CallResult:
        places = self.host.places
        if self._action == "list":
            shown = {name: place.pose.rounded() for name, place in places.all().items()}
            return succeeded(json.dumps(shown, ensure_ascii=False))
        try:
            if self._action == "rename":
                return succeeded(places.rename(arguments["name"], arguments["new_name"]))
            return succeeded(places.forget(arguments["name"]))
        except ValueError as error:
            return failed(str(error))
