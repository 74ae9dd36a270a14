"""What can be called: the file's capabilities, and those of providers that register in atlas."""

from __future__ import annotations

import asyncio
import json
import logging
import time
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any
from weakref import WeakSet

from jsonschema import Draft7Validator, validators

from robonix_pilot.core.capability import SCHEMA_KEY, JsonObject
from robonix_pilot.core.schemas import choices_in
from robonix_pilot.core.text import parse_object
from robonix_pilot.core.waits import Flag, Notifier
from robonix_pilot.executor.atlas.registry import Provider, Registry
from robonix_pilot.executor.capabilities_file import CapabilityEntry
from robonix_pilot.executor.driver import Driver, Operation
from robonix_pilot.executor.host import Host
from robonix_pilot.executor.importer import Importer
from robonix_pilot.executor.live import LiveDriver, SideEffect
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
        self._live: list[LiveDriver] = []
        self._side_effects = Notifier()
        registry.register(Provider(PROVIDER_ID, Kind.SERVICE, NAMESPACE, resident=True))
        self._unlisted: dict[str, CapabilityEntry] = {}  # removed, but an older task reads them
        self._sought: WeakSet[Driver] = WeakSet()
        self._seen: WeakSet[Driver] = WeakSet()
        host.on_schemas_changed(self._declare)
        self._declare()

    async def discover(self, entries: Sequence[CapabilityEntry]) -> None:
        """Give new optional capabilities a moment, so that the next task is offered them."""
        searches = []
        for entry in entries:
            # Files that are being reloaded are checked against what their MCP servers offer.
            is_awaited = entries is not self._written and _lists_its_tools_late(entry)
            if (entry.optional or is_awaited) and entry.driver not in self._sought:
                self._sought.add(entry.driver)
                searches.append(entry.driver.host.spawn(self._search(entry)))
        if not searches:
            return
        # DDS can take seconds to find anything. Once it has found a part of the robot, the rest
        # follows soon.
        await asyncio.wait(searches, timeout=DISCOVERY_S, return_when=asyncio.FIRST_COMPLETED)
        await asyncio.wait(searches, timeout=DISCOVERY_S / 2)

    def offers(
        self, entries: Sequence[CapabilityEntry]
    ) -> Iterator[tuple[str, CapabilityEntry, JsonObject]]:
        """Those of them that can be called now, each with its contract id and declared schema."""
        unseen = {one.driver for one in entries if one.optional and one.driver not in self._seen}
        for contract_id, entry in _by_contract(entries).items():
            if entry.driver not in unseen and (schema := declared_schema(entry, self._host.places)):
                yield contract_id, entry, schema

    def use(self, entries: Sequence[CapabilityEntry], still_read: Collection[str]) -> None:
        """After a reload. A call that runs has its own operation, which this leaves alone."""
        removed = (self._entries.keys() - _by_contract(entries).keys()) & set(still_read)
        self._written, self._unlisted = entries, {name: self._entries[name] for name in removed}
        self._declare()

    def hosts(self) -> set[Host]:
        """The views of all drivers that can be called."""
        return {entry.driver.host for entry in self._entries.values()}

    async def other_motion(self) -> str:
        """What moves although no call of ours moves it, in words."""
        parts = dict.fromkeys(e.moves for e in self._entries.values() if e.moves is not None)
        looks = [part.other_motion(MOTION_WAIT_S, Flag()) for part in parts if not part.use.calls]
        return "; ".join(filter(None, await asyncio.gather(*looks)))

    @property
    def last_side_effect(self) -> float:
        """When the latest call with one ended, or zero."""
        return max(0.0, self._host.last_side_effect)

    @property
    def next_side_effect(self) -> asyncio.Future[None]:
        return self._side_effects.future

    def side_effect_ended(self, contract_id: str, began: float) -> None:
        """What was heard until now may no longer be true."""
        self._host.last_side_effect = ended = time.monotonic()
        entry = self._entries.get(contract_id)
        moves = entry is None or bool(entry.traits.get("resources"))  # a provider's call may
        effect = SideEffect(
            contract_id, began, ended, moves, entry.driver.endpoint if entry else ""
        )
        for driver in self._live:
            driver.note_side_effect(effect)
        self._side_effects.notify()

    def read_only_driver(self, provider_id: str, contract_id: str) -> Driver | None:
        """Of an entry in the file."""
        entry = self._entries.get(contract_id) if provider_id == PROVIDER_ID else None
        return entry.driver if entry and entry.traits.get("read_only") else None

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
        self._seen.add(entry.driver)
        self._declare()

    def _declare(self) -> None:
        # Nothing is awaited here, so no query sees the list half made.
        self._registry.providers[PROVIDER_ID].offers.clear()
        self._registry.set_state(PROVIDER_ID, Lifecycle.ACTIVE)  # an empty list is a change too
        self._validators.clear()
        self._entries = self._unlisted | _by_contract(self._written)
        drivers = (entry.driver for entry in self._entries.values())
        self._live = [driver for driver in drivers if isinstance(driver, LiveDriver)]
        for contract_id, entry in self._entries.items():
            if (schema := entry.schema()) is not None:
                validator = validators.validator_for(schema, default=Draft7Validator)(schema)
                self._validators[contract_id] = validator
        for contract_id, entry, declared in self.offers(self._written):
            text = json.dumps(declared, ensure_ascii=False)
            offer = Offer.mcp(contract_id, f"internal://{PROVIDER_ID}", entry.description, text)
            self._registry.declare(PROVIDER_ID, offer)


def _by_contract(entries: Sequence[CapabilityEntry]) -> dict[str, CapabilityEntry]:
    """An entry of the file wins over a tool that is imported under the same name."""
    imported = {f"{NAMESPACE}/{one.name}": one for entry in entries for one in entry.expanded()}
    return imported | {f"{NAMESPACE}/{entry.name}": entry for entry in entries}


def _lists_its_tools_late(entry: CapabilityEntry) -> bool:
    return isinstance(entry.driver, Importer) and not entry.driver.imported()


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
