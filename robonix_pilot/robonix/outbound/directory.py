"""Tracks what atlas offers, and keeps a connection to the executor."""

from __future__ import annotations

import asyncio
import hashlib
import logging
import time
from collections.abc import Sequence

from robonix_pilot.core.ports import ExecutorError
from robonix_pilot.core.status import Health, Level
from robonix_pilot.robonix.constants import CONTROL_PLAN
from robonix_pilot.robonix.generation import DIALECTS, detect, executor_contracts
from robonix_pilot.robonix.outbound.atlas import AtlasClient, AtlasError
from robonix_pilot.robonix.outbound.catalogue import RegistrySnapshot
from robonix_pilot.robonix.outbound.link import ANSWER_S, Link, Route
from robonix_pilot.robonix.outbound.logins import Logins
from robonix_pilot.rpc.access import Access, Address
from robonix_pilot.rpc.channel import Channel
from robonix_pilot.rpc.schema import Generation, schema
from robonix_pilot.settings.errors import ConfigError

log = logging.getLogger(__name__)

RECENT_S = 1.0
_ATLAS_ADVICE = "start Robonix, or set atlas to its address or to `embedded`"


class Directory:
    def __init__(self, atlas: AtlasClient, access: Access, generation: Generation | None) -> None:
        self.atlas = atlas
        self.catalogue = RegistrySnapshot()
        self.logins = Logins(access.session_token)
        self._access = access
        self._forced = generation
        self._snapshot: bytes | None = None
        self._digest: bytes | None = None  # of the snapshot
        self._content: list[bytes] = []
        self._heartbeats: dict[str, int] = {}
        self._refreshed = float("-inf")
        self._link: Link | None = None
        self._linked_at: tuple[str, str, int] | None = None
        self._linking = asyncio.Lock()
        self._atlas_problem = self._executor_problem = "not asked yet"

    @property
    def generation(self) -> Generation | None:
        """The one that was set, else the one last detected."""
        return self._forced or (self._link.dialect.generation if self._link else None)

    async def refresh(self) -> RegistrySnapshot:
        """One call to atlas, whose answer is parsed only if it changed. Raises ExecutorError."""
        try:
            snapshot = await self.atlas.snapshot()
            if snapshot != self._snapshot:
                await self._read(snapshot)
        except AtlasError as error:
            self._atlas_problem = str(error)
            if self._snapshot is None:  # never reached, so most likely never started
                raise AtlasError(f"{error}; {_ATLAS_ADVICE}", error.code) from None
            raise
        self._atlas_problem = ""
        self._refreshed = time.monotonic()
        return self.catalogue

    async def refresh_for_round(self) -> None:
        """Like `refresh`, unless a call's result has just shown what atlas would answer."""
        if self._link and self._link.take_atlas_digest() == self._digest:
            self._refreshed = time.monotonic()
        else:
            await self.refresh()

    async def recent(self) -> RegistrySnapshot:
        if time.monotonic() - self._refreshed < RECENT_S:
            return self.catalogue
        return await self.refresh()

    async def link(self) -> Link:
        """A connection that is up, so that a failure here means that nothing was sent."""
        if link := self.current_link():
            return link
        async with self._linking:
            try:
                link = self.current_link() or await self._relink()
            except ExecutorError as error:
                self._executor_problem = str(error)
                raise
        self._executor_problem = ""
        return link

    async def checked_link(self) -> Link:
        """For a plan: one that is sent into a dead connection leaves an unconfirmed stop."""
        link = await self.link()
        return link if await link.answers() else await self.link()

    async def any_link(self) -> Link:
        """For a stop: without atlas, the executor may still be where it last was."""
        try:
            return await self.link()
        except ExecutorError:
            if self._link is None:
                raise
            return self._link

    async def dial(self, provider_id: str, contract_id: str) -> Channel:
        return Channel(str(await self._locate(provider_id, contract_id)), self._access)

    def health(self) -> Sequence[Health]:
        return (self._atlas_health(), self._executor_health())

    async def close(self) -> None:
        if self._link:
            await self._link.channel.close()
        await self.atlas.close()

    async def _read(self, snapshot: bytes) -> None:
        providers = sorted(
            schema().QueryResponse.FromString(snapshot).providers, key=lambda p: p.id
        )
        heartbeats = {provider.id: provider.last_heartbeat_ms for provider in providers}
        for provider in providers:
            provider.last_heartbeat_ms = 0
        content = [provider.SerializeToString() for provider in providers]
        if content != self._content:
            registry = await self.atlas.ask_optional("ListContracts")
            catalogue = RegistrySnapshot(providers, registry.contracts)
            if catalogue.capabilities == self.catalogue.capabilities:
                catalogue.capabilities = self.catalogue.capabilities
            for problem in set(catalogue.problems) - set(self.catalogue.problems):
                log.warning("%s", problem)
            self.catalogue = catalogue
        self._snapshot, self._content, self._heartbeats = snapshot, content, heartbeats
        self._digest = hashlib.sha256(snapshot).digest()

    def _executor(self) -> tuple[str, str, int] | None:
        """Its provider, contract and last heartbeat. Registering elsewhere changes the last."""
        for contract_id in executor_contracts(self._forced):
            if provider_id := self.catalogue.services.get(contract_id):
                return provider_id, contract_id, self._heartbeats[provider_id]
        return None

    def current_link(self) -> Link | None:
        """The connection, if it is up now."""
        link = self._link
        if link and self._linked_at == self._executor() and link.channel.ready and not link.silent:
            return link
        return None

    async def _relink(self) -> Link:
        await self.refresh()
        executor = self._executor()
        if executor is None:
            raise ExecutorError(f"no executor is registered in atlas at {self.atlas.address}")
        provider_id, contract_id, _ = executor
        address = await self._locate(provider_id, contract_id)
        link = self._link
        if not (
            link and link.channel.ready and not link.silent and link.channel.address == address
        ):
            # The old channel closes when the last plan that runs over it lets go of it.
            link = await self._open(Channel(str(address), self._access), contract_id)
        self._link, self._linked_at = link, executor
        return link

    async def _locate(self, provider_id: str, contract_id: str) -> Address:
        endpoint = await self.atlas.endpoint(provider_id, contract_id)
        try:
            address = Address.parse(endpoint).dialable
        except ConfigError as error:
            raise ExecutorError(f"atlas's address for {contract_id}: {error}") from None
        # What atlas's machine calls loopback is, from another machine, atlas's own host.
        if (
            address.loopback
            and not self.atlas.address.loopback
            and not await asyncio.to_thread(self.atlas.address.is_local)
        ):
            return Address(self.atlas.address.host, address.port)
        return address

    async def _open(self, channel: Channel, contract_id: str) -> Link:
        if problem := await channel.check(ANSWER_S):
            await channel.close()
            raise ExecutorError(
                f"the executor at {channel.address}, as atlas at {self.atlas.address} "
                f"has it: {problem}"
            )
        dialect = DIALECTS[self._forced or await detect(channel, contract_id, self._control_fields)]
        fields = await self._control_fields() if dialect.plan_control else ()
        watchful = dialect.plan_control and await channel.is_watchful(ANSWER_S)
        if watchful:
            await channel.multiplex(ANSWER_S)
        route = Route(str(channel.address), self._access, self.logins, dialect, fields, watchful)
        return Link(route, channel)

    async def _control_fields(self) -> tuple[str, ...]:
        reply = await self.atlas.ask_optional("QueryContract", contract_id=CONTROL_PLAN)
        return tuple(field.name for field in reply.contract.srv_request_fields)

    def _atlas_health(self) -> Health:
        if self._atlas_problem:
            return Health("atlas", Level.ERROR, f"{self._atlas_problem}; {_ATLAS_ADVICE}")
        if self.catalogue.problems:
            return Health("atlas", Level.WARN, "; ".join(self.catalogue.problems[:3]))
        count = len(self.catalogue.capabilities)
        return Health("atlas", Level.OK, f"at {self.atlas.address}, {count} capabilities")

    def _executor_health(self) -> Health:
        link = self._link
        if self._executor_problem or link is None:
            return Health("executor", Level.ERROR, f"{self._executor_problem}; start the executor")
        if link.silent:
            return Health("executor", Level.ERROR, f"{link} does not answer; check it and its link")
        where = f"at {link.channel.address}, generation {link.dialect.generation.name}"
        if link.cancel_problem:
            advice = "a stop asks the provider itself"
            return Health("executor", Level.WARN, f"{where}; {link.cancel_problem}; {advice}")
        return Health("executor", Level.OK, where)
