"""Who provides what, by the rules of Robonix's atlas. Use it on one asyncio loop."""

from __future__ import annotations

import time
import uuid
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from grpc import StatusCode

from robonix_pilot.robonix.constants import Kind, Lifecycle, Transport
from robonix_pilot.robonix.offer import Offer

MAX_CHANNELS = 10_000  # a consumer that never disconnects must not use up our memory
SILENCE_S = 90.0  # without a heartbeat, after which a provider counts as terminated
FORGET_S = 600.0  # after which a terminated provider is removed


class RegistryError(Exception):
    def __init__(self, code: StatusCode, message: str) -> None:
        super().__init__(message)
        self.code = code


@dataclass
class Provider:
    """Only the registry changes it."""

    id: str
    kind: Kind
    namespace: str
    manual: str = ""
    manual_path: str = ""
    resident: bool = False  # lives in this process: needs no heartbeat, and cannot be replaced
    state: Lifecycle = Lifecycle.REGISTERED
    state_detail: str = ""
    offers: dict[tuple[str, Transport], Offer] = field(default_factory=dict)
    heartbeat_ms: int = 0
    heard: float = 0.0  # on the monotonic clock, so that setting the date evicts nobody


@dataclass(frozen=True)
class Edge:
    consumer_id: str
    provider_id: str
    contract_id: str


class Registry:
    def __init__(self, *, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._providers: dict[str, Provider] = {}
        self._channels: dict[str, Edge] = {}
        self.revision = 0  # grows with every change that a query can show, heartbeats included

    @property
    def providers(self) -> Mapping[str, Provider]:
        return self._providers

    @property
    def channels(self) -> Mapping[str, Edge]:
        return self._channels

    def register(self, provider: Provider) -> str:
        """Add a provider, or let it take over the record of its id. Returns the id."""
        if not provider.namespace.strip():
            raise RegistryError(StatusCode.INVALID_ARGUMENT, "a namespace is required")
        provider.id = provider.id.strip() or f"provider-{uuid.uuid4().hex[:12]}"
        old = self._providers.get(provider.id)
        if old and (old.kind != provider.kind or old.resident):
            raise RegistryError(StatusCode.ALREADY_EXISTS, f"the id '{provider.id}' is taken")
        self._drop_channels(provider.id)
        self._providers[provider.id] = provider
        self.heartbeat(provider.id)
        return provider.id

    def unregister(self, provider_id: str) -> bool:
        if self._providers.pop(provider_id, None) is None:
            return False
        self._drop_channels(provider_id)
        self.revision += 1
        return True

    def heartbeat(self, provider_id: str) -> None:
        provider = self._known(provider_id)
        provider.heard = self._clock()
        provider.heartbeat_ms = time.time_ns() // 1_000_000
        self.revision += 1

    def set_state(self, provider_id: str, state: Lifecycle, detail: str = "") -> Lifecycle:
        """Returns the state before."""
        if state is Lifecycle.UNSPECIFIED:
            raise RegistryError(StatusCode.INVALID_ARGUMENT, "a state is required")
        provider = self._known(provider_id)
        previous, provider.state, provider.state_detail = provider.state, state, detail
        self.revision += 1
        return previous

    def declare(self, provider_id: str, offer: Offer) -> str:
        """Returns the endpoint, which for ROS 2 may be made up here."""
        provider = self._known(provider_id)
        contract_id = offer.contract_id
        if not contract_id or offer.transport is Transport.UNSPECIFIED:
            raise RegistryError(
                StatusCode.INVALID_ARGUMENT, "a contract and transport are required"
            )
        if (contract_id, offer.transport) in provider.offers:
            raise RegistryError(
                StatusCode.ALREADY_EXISTS, f"'{provider_id}' already declared {contract_id}"
            )
        drivers = {contract for contract, _ in provider.offers if contract.endswith("/driver")}
        if contract_id.endswith("/driver") and drivers - {contract_id}:
            raise RegistryError(
                StatusCode.FAILED_PRECONDITION, f"'{provider_id}' already has a driver"
            )
        endpoint = self._endpoint(provider, offer)
        provider.offers[contract_id, offer.transport] = replace(offer, endpoint=endpoint)
        self.revision += 1
        return endpoint

    def find(self, provider_id: str, contract_id: str, transport: Transport) -> Offer | None:
        provider = self._providers.get(provider_id)
        return provider.offers.get((contract_id, transport)) if provider else None

    def connect(self, edge: Edge, transport: Transport) -> tuple[str, Offer]:
        """Record a channel. Returns its id, and what it leads to."""
        if not edge.consumer_id:
            raise RegistryError(StatusCode.INVALID_ARGUMENT, "a consumer id is required")
        offer = self._known(edge.provider_id).offers.get((edge.contract_id, transport))
        if offer is None:
            raise RegistryError(
                StatusCode.NOT_FOUND, f"'{edge.provider_id}' does not offer {edge.contract_id}"
            )
        if len(self._channels) >= MAX_CHANNELS:
            del self._channels[next(iter(self._channels))]
        channel_id = str(uuid.uuid4())
        self._channels[channel_id] = edge
        return channel_id, offer

    def disconnect(self, channel_id: str) -> bool:
        return self._channels.pop(channel_id, None) is not None

    def sweep(self) -> None:
        """Mark silent providers as terminated, and in time forget them."""
        for provider in [p for p in self._providers.values() if not p.resident]:
            silence = self._clock() - provider.heard
            if silence > SILENCE_S + FORGET_S:
                self.unregister(provider.id)
            elif silence > SILENCE_S and provider.state is not Lifecycle.TERMINATED:
                self._drop_channels(provider.id)
                self.set_state(provider.id, Lifecycle.TERMINATED, "its heartbeats stopped")

    def _endpoint(self, provider: Provider, offer: Offer) -> str:
        holders = [
            other
            for other in self._providers.values()
            if other is not provider
            and not (other.resident and provider.resident)
            and any(
                (held.transport, held.endpoint) == (offer.transport, offer.endpoint)
                for held in other.offers.values()
            )
        ]
        if offer.transport is Transport.ROS2:
            if offer.endpoint and not holders:
                return offer.endpoint
            return f"{offer.endpoint or '/' + offer.contract_id}_{uuid.uuid4().hex[:8]}"
        if not offer.endpoint:
            raise RegistryError(StatusCode.INVALID_ARGUMENT, "an endpoint is required")
        if holders:
            raise RegistryError(
                StatusCode.ALREADY_EXISTS, f"{offer.endpoint} belongs to '{holders[0].id}'"
            )
        return offer.endpoint

    def _known(self, provider_id: str) -> Provider:
        if provider_id not in self._providers:
            raise RegistryError(StatusCode.NOT_FOUND, f"no provider '{provider_id}' is registered")
        return self._providers[provider_id]

    def _drop_channels(self, provider_id: str) -> None:
        self._channels = {
            channel_id: edge
            for channel_id, edge in self._channels.items()
            if provider_id not in (edge.provider_id, edge.consumer_id)
        }
