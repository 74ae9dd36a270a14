"""What can be called: the file's capabilities, and those of providers that register in atlas."""

from __future__ import annotations

import asyncio
import json
import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from jsonschema import Draft7Validator, validators

from robonix_pilot.core.capability import SCHEMA_KEY, JsonObject
from robonix_pilot.core.schemas import choices_in
from robonix_pilot.core.text import parse_object
from robonix_pilot.core.waits import Flag
from robonix_pilot.executor.atlas.registry import Provider, Registry
from robonix_pilot.executor.capabilities_file import CapabilityEntry
from robonix_pilot.executor.driver import Operation
from robonix_pilot.executor.host import Host
from robonix_pilot.executor.places import Places
from robonix_pilot.executor.promised import NAMESPACE, PROVIDER_ID
from robonix_pilot.executor.providers import Providers
from robonix_pilot.executor.quaternions import with_unit_quaternions
from robonix_pilot.executor.store import OpenCall
from robonix_pilot.robonix.constants import Kind, Lifecycle
from robonix_pilot.robonix.offer import Offer
from robonix_pilot.settings.argument_schema import violation

log = logging.getLogger(__name__)

MAX_ARGUMENTS_CHARS = 1_000_000
MAX_ARGUMENTS_DEPTH = 256
DISCOVERY_S = 3.0
LOOK_AGAIN_S = 1.0
MOTION_WAIT_S = 0.3


@dataclass(frozen=True)
class Prepared:
    operation: Operation
    read_only: bool = False


class Catalogue:
    def __init__(
        self,
        entries: Sequence[CapabilityEntry],
        host: Host,
        registry: Registry,
        providers: Providers,
    ) -> None:
        self._written = entries
        self._entries: dict[str, CapabilityEntry] = {}
        self._registry = registry
        self._providers = providers
        self._host = host
        self._validators: dict[str, Any] = {}
        registry.register(Provider(PROVIDER_ID, Kind.SERVICE, NAMESPACE, resident=True))
        registry.set_state(PROVIDER_ID, Lifecycle.ACTIVE)
        self._unseen = {entry.name for entry in entries if entry.optional}
        self._searches = [host.spawn(self._search(entry)) for entry in entries if entry.optional]
        host.on_schemas_changed(self._declare)
        self._declare()

    async def discover(self) -> None:
        """Give the optional capabilities a moment, so that the first task is offered them."""
        if not self._searches:
            return
        # DDS can take seconds to find anything. Once it has found a part of the robot, the rest
        # follows soon.
        await asyncio.wait(self._searches, timeout=DISCOVERY_S, return_when=asyncio.FIRST_COMPLETED)
        await asyncio.wait(self._searches, timeout=DISCOVERY_S / 2)

    async def other_motion(self) -> str:
        """What moves although no call of ours moves it, in words."""
        parts = dict.fromkeys(e.moves for e in self._entries.values() if e.moves is not None)
        looks = [part.other_motion(MOTION_WAIT_S, Flag()) for part in parts if not part.calls]
        return "; ".join(filter(None, await asyncio.gather(*looks)))

    def side_effect_ended(self) -> None:
        """What was heard until now may no longer be true."""
        self._host.last_side_effect = time.monotonic()

    def prepare(
        self, provider_id: str, contract_id: str, arguments_json: str, *, polled: bool = False
    ) -> Prepared:
        """Check a call, which has no side effect yet. Raises ValueError with the cause."""
        arguments = _parse(arguments_json)
        if provider_id != PROVIDER_ID:
            arguments = with_unit_quaternions(arguments)
            return Prepared(self._providers.prepare(provider_id, contract_id, arguments))
        if contract_id not in self._validators:
            raise ValueError(f"{contract_id} is not available")
        if cause := violation(self._validators[contract_id], arguments):
            raise ValueError(cause)
        entry = self._entries[contract_id]
        values = entry.arguments.complete(arguments) if entry.arguments else arguments
        operation = (entry.driver.prepare_polled if polled else entry.driver.prepare)(values)
        return Prepared(_watched(operation, entry), entry.traits.get("read_only", False))

    def recover(self, call: OpenCall) -> Operation | None:
        if call.provider_id != PROVIDER_ID:
            return self._providers.recover(call.note)
        entry = self._entries.get(call.contract_id)
        operation = entry.driver.recover(call.note) if entry else None
        return _watched(operation, entry, call.note) if entry and operation else None

    async def _search(self, entry: CapabilityEntry) -> None:
        """Once seen it stays, so that a server that has died gives a failure with its cause."""
        logged = False
        while cause := await entry.driver.check_ready():
            if not logged:
                log.info("%s is not offered for now: %s", entry.name, cause)
            logged = True
            await asyncio.sleep(LOOK_AGAIN_S)
        self._unseen.remove(entry.name)
        self._declare()

    def _declare(self) -> None:
        # Nothing is awaited here, so no query sees the list half made.
        self._registry.providers[PROVIDER_ID].offers.clear()
        self._validators.clear()
        self._entries = {
            f"{NAMESPACE}/{one.name}": one for entry in self._written for one in entry.expanded()
        }
        self._entries |= {
            f"{NAMESPACE}/{entry.name}": entry for entry in self._written
        }  # these win
        for contract_id, entry in self._entries.items():
            schema = entry.schema()
            if schema is None:
                continue
            validator = validators.validator_for(schema, default=Draft7Validator)(schema)
            self._validators[contract_id] = validator
            if entry.name in self._unseen:
                continue
            text = json.dumps(declared_schema(entry, self._host.places), ensure_ascii=False)
            offer = Offer.mcp(contract_id, f"internal://{PROVIDER_ID}", entry.description, text)
            self._registry.declare(PROVIDER_ID, offer)


def declared_schema(entry: CapabilityEntry, places: Places) -> JsonObject | None:
    """Its schema, with all else that the pilot has to know. None while it cannot be called."""
    if (schema := entry.schema()) is None:
        return None
    validator = validators.validator_for(schema, default=Draft7Validator)(schema)
    choices = set(choices_in(schema))
    more = {
        "examples": [one for one in entry.examples if validator.is_valid(one["arguments"])],
        "places": {n: [p.x, p.y, p.frame] for n, p in places.all().items() if n in choices},
        "then": entry.driver.then and f"{NAMESPACE}/{entry.driver.then}",
        "sets_pose": entry.driver.sets_pose,
    }
    stated = {**entry.traits, **{key: value for key, value in more.items() if value}}
    return {**schema, SCHEMA_KEY: stated}


def _watched(
    operation: Operation, entry: CapabilityEntry, note: JsonObject | None = None
) -> Operation:
    if entry.moves is None:
        return operation
    from robonix_pilot.executor.motion.operation import Motion  # it needs ROS

    return Motion(operation, entry.moves, note)


def _parse(text: str) -> JsonObject:
    if len(text) > MAX_ARGUMENTS_CHARS:
        raise ValueError(f"the arguments are longer than {MAX_ARGUMENTS_CHARS} characters")
    try:
        return parse_object(text or "{}", MAX_ARGUMENTS_DEPTH)
    except ValueError as error:
        raise ValueError(f"the arguments are not valid JSON for a call: {error}") from None
