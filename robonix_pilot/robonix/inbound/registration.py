"""Keeps the pilot's record in atlas, through restarts and evictions."""

from __future__ import annotations

import asyncio
import contextlib
import logging
from collections.abc import Callable, Sequence

from robonix_pilot.core.waits import Background, within
from robonix_pilot.robonix.constants import PILOT, Lifecycle
from robonix_pilot.robonix.offer import Offer
from robonix_pilot.robonix.outbound.atlas import AtlasClient, AtlasError

log = logging.getLogger(__name__)

CHECK_S = 1.0
CHECKS_PER_HEARTBEAT = 10
FAREWELL_S = 1.0


class Registration:
    """The first offer is the pilot's own contract; atlas may refuse the others."""

    def __init__(
        self,
        atlas: AtlasClient,
        provider_id: str,
        offers: Sequence[Offer],
        state: Callable[[], Lifecycle],
    ) -> None:
        self._state = state
        self._atlas = atlas
        self._id = provider_id
        self._offers = offers
        self._registered = False
        self._keeping = Background().spawn(self._keep())

    async def close(self) -> None:
        self._keeping.cancel()
        await asyncio.wait([self._keeping])
        with contextlib.suppress(AtlasError, TimeoutError):
            await within(FAREWELL_S, self._unregister())

    async def _keep(self) -> None:
        checks, complaint = 0, ""
        while True:
            try:
                await self._check(heartbeat=checks % CHECKS_PER_HEARTBEAT == 0)
                complaint = ""
            except AtlasError as error:
                if not complaint:
                    log.warning("%s; the pilot will register when it can", error)
                complaint = str(error)
            checks += 1
            await asyncio.sleep(CHECK_S)

    async def _check(self, *, heartbeat: bool) -> None:
        # A heartbeat alone would not show an eviction: atlas accepts it from a terminated provider.
        records = (await self._atlas.ask("Query", id=self._id)).providers
        record = next((record for record in records if record.id == self._id), None)
        if not self._registered or record is None or record.state == Lifecycle.TERMINATED:
            await self._register()
            return
        if record.state != self._state():
            await self._atlas.ask("SetLifecycleState", id=self._id, state=self._state())
        if heartbeat:
            await self._atlas.ask("Heartbeat", id=self._id)

    async def _register(self) -> None:
        self._registered = False
        await self._atlas.ask("RegisterService", id=self._id, namespace=PILOT)
        await self._declare(self._offers[0])
        for offer in self._offers[1:]:
            with contextlib.suppress(AtlasError):  # A may refuse a contract outside the namespace
                await self._declare(offer)
        await self._atlas.ask("SetLifecycleState", id=self._id, state=self._state())
        self._registered = True
        log.info("registered as '%s' in atlas at %s", self._id, self._atlas.address)

    async def _declare(self, offer: Offer) -> None:
        await self._atlas.ask(
            "DeclareCapability",
            provider_id=self._id,
            contract_id=offer.contract_id,
            transport=offer.transport,
            endpoint=offer.endpoint,
            params=offer.params,
        )

    async def _unregister(self) -> None:
        # Another pilot may have taken the id over, and its record must stay.
        if await self._atlas.endpoint(self._id, PILOT) == self._offers[0].endpoint:
            await self._atlas.ask("Unregister", id=self._id)
