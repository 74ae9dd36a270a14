"""The executor's half of a reload, in two steps, so that the pilot can still refuse it."""

from __future__ import annotations

import asyncio
import json
import logging
import secrets
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from grpc import StatusCode

from robonix_pilot.core.changes import changes_of
from robonix_pilot.core.text import sanitize, shorten
from robonix_pilot.executor.capabilities_file import (
    CapabilityEntry,
    EntryBuilder,
    import_for,
    robot_frames,
)
from robonix_pilot.executor.catalogue import Catalogue
from robonix_pilot.executor.file_texts import FileTexts
from robonix_pilot.executor.host import Host
from robonix_pilot.executor.includes import Merged, read_with_includes
from robonix_pilot.executor.places import Place, read_places
from robonix_pilot.executor.plans import Plans
from robonix_pilot.rpc.schema import Message, load
from robonix_pilot.rpc.server import Server
from robonix_pilot.settings.errors import ConfigError

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Loaded:
    """A capabilities file with its includes and its places."""

    texts: FileTexts
    entries: list[CapabilityEntry]
    places: dict[str, Place]
    moving_parts: dict[str, str]  # the content of each
    id: str = field(default_factory=lambda: secrets.token_hex(8))

    def changes_from(self, old: Loaded) -> list[str]:
        before, after = ({e.name: e.content for e in one.entries} for one in (old, self))
        return [
            *changes_of("capabilities", before, after),
            *changes_of("moving parts", old.moving_parts, self.moving_parts),
            *changes_of("places", old.places, self.places),
        ]


@dataclass(frozen=True)
class Loader:
    capabilities_file: Path | None
    places_file: Path | None
    host: Host

    async def load(self, texts: FileTexts, earlier: Iterable[CapabilityEntry] = ()) -> Loaded:
        """It changes nothing, and never holds up a stop for long. Raises ConfigError."""
        merged, places = await asyncio.to_thread(self._read, texts)
        builder = EntryBuilder(self.host, _left_out, merged.moving_parts, earlier)
        try:
            for node in merged.capabilities:
                with self.host.places.trying(places):
                    builder.add(node)
                await asyncio.sleep(0)
            with self.host.places.trying(places):
                entries = builder.finish()
        except BaseException:
            builder.abandon()
            raise
        parts = {name: node.content for name, node in merged.moving_parts.items()}
        return Loaded(texts, entries, places, parts)

    def _read(self, texts: FileTexts) -> tuple[Merged, dict[str, Place]]:
        if self.capabilities_file is None:
            return Merged(), {}
        merged = read_with_includes(self.capabilities_file, texts)
        places_file = self.places_file or merged.places_file
        import_for(merged.capabilities)
        return merged, read_places(texts.load(places_file)) if places_file else {}


class ReloadService:
    """A driver whose entry has not changed is kept, with all that it has heard."""

    def __init__(self, loader: Loader, first: Loaded, catalogue: Catalogue, plans: Plans) -> None:
        self._loader, self._host = loader, loader.host
        self._in_force = first
        self._catalogue = catalogue
        self._plans = plans
        self._prepared: Loaded | None = None
        self._one_at_a_time = asyncio.Lock()
        self._pb = load("control")

    def add_to(self, server: Server) -> None:
        service = self._pb.services["CapabilityStore"]
        server.add(service, Prepare=self._prepare, Finish=self._finish)

    async def _prepare(self, _request: Message, context: Any) -> Message:
        async with self._one_at_a_time:
            self._discard()
            try:
                new = self._prepared = await self._loader.load(FileTexts(), self._in_force.entries)
            except ConfigError as error:
                cause = sanitize(shorten(str(error), 800))
                await context.abort(StatusCode.FAILED_PRECONDITION, cause)
            await self._catalogue.discover(new.entries)
            with self._host.places.trying(new.places):
                offered = [
                    {
                        "name": contract_id,
                        "description": entry.description,
                        "schema_json": json.dumps(schema),
                    }
                    for contract_id, entry, schema in self._catalogue.offers(new.entries)
                ]
            changes = map(sanitize, new.changes_from(self._in_force))
            return self._pb.PreparedCapabilities(id=new.id, offered=offered, changes=changes)

    async def _finish(self, request: Message, context: Any) -> Message:
        new = self._prepared
        if new is None or new.id != request.id:
            cause = "the executor has been restarted or reloaded meanwhile"
            await context.abort(StatusCode.FAILED_PRECONDITION, cause)
        assert new
        if request.commit:
            self._commit(new, set(request.still_read))
        else:
            self._discard()
        return self._pb.Done()

    def _commit(self, new: Loaded, still_read: Collection[str]) -> None:
        before = self._catalogue.hosts()
        self._in_force, self._prepared = new, None
        self._catalogue.use(new.entries, still_read)
        put_in_force(new, self._host)
        self._host.spawn(self._release_when_idle(before - self._catalogue.hosts()))

    def _discard(self) -> None:
        dropped, self._prepared = self._prepared, None
        hosts = {entry.driver.host for entry in dropped.entries} if dropped else set()
        for host in hosts - self._catalogue.hosts():
            host.release()

    async def _release_when_idle(self, hosts: Collection[Host]) -> None:
        """A call that runs now may still use one of these drivers."""
        await self._plans.present_calls_ended()
        for host in hosts:
            host.release()


def put_in_force(loaded: Loaded, host: Host) -> None:
    host.robot_frames = robot_frames(loaded.entries)
    host.places.use(loaded.places)
    loaded.texts.store(host.places.folder)


def _left_out(name: str, cause: str) -> None:
    log.info("%s is not offered: %s", name, cause)
