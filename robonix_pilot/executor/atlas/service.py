"""The embedded atlas: the registry, served as `robonix.atlas.Atlas`."""

from __future__ import annotations

import asyncio
import functools
import hashlib
import json
from collections.abc import Callable
from typing import Any

from grpc import StatusCode

from robonix_pilot.executor.atlas.registry import Edge, Provider, Registry, RegistryError
from robonix_pilot.robonix.constants import Kind, Lifecycle, Transport
from robonix_pilot.robonix.offer import Offer
from robonix_pilot.rpc.schema import Handler, Message, schema
from robonix_pilot.rpc.server import Server

SWEEP_S = 10.0
_PARAMS = {Transport.GRPC: "grpc", Transport.ROS2: "ros2", Transport.MCP: "mcp"}


class Atlas:
    """Make it on the running loop, before the server starts. It has no contract files."""

    def __init__(self, server: Server, registry: Registry) -> None:
        self._registry = registry
        self._pb = pb = schema()
        self._last_query: tuple[int, Message, bytes] = (-1, None, b"")
        self._digest = (-1, b"")
        methods: dict[str, Callable[[Message], Message]] = {
            "RegisterPrimitive": functools.partial(self._register, Kind.PRIMITIVE),
            "RegisterService": functools.partial(self._register, Kind.SERVICE),
            "RegisterSkill": functools.partial(self._register, Kind.SKILL),
            "Unregister": self._unregister,
            "Heartbeat": self._heartbeat,
            "SetLifecycleState": self._set_state,
            "DeclareCapability": self._declare,
            "Query": self._query,
            "ConnectCapability": self._connect,
            "DisconnectCapability": self._disconnect,
            "QueryContract": lambda _: pb.QueryContractResponse(found=False),
            "ListContracts": lambda _: pb.ListContractsResponse(),
            "InspectAtlas": self._inspect,
        }
        server.add(pb.services["Atlas"], **{name: _served(m) for name, m in methods.items()})
        self._sweeper = asyncio.create_task(self._sweep())

    def close(self) -> None:
        self._sweeper.cancel()

    def digest(self) -> bytes:
        """The SHA-256 of the answer to a query for everything."""
        if self._digest[0] != self._registry.revision:
            everything = self._query(self._pb.QueryRequest())
            self._digest = (self._registry.revision, hashlib.sha256(everything).digest())
        return self._digest[1]

    async def _sweep(self) -> None:
        while True:
            await asyncio.sleep(SWEEP_S)
            self._registry.sweep()

    def _register(self, kind: Kind, request: Message) -> Message:
        provider = Provider(
            request.id, kind, request.namespace, request.capability_md, request.capability_md_path
        )
        return self._pb.RegisterResponse(id=self._registry.register(provider))

    def _unregister(self, request: Message) -> Message:
        self._refuse_resident(request.id)
        return self._pb.UnregisterResponse(was_present=self._registry.unregister(request.id))

    def _heartbeat(self, request: Message) -> Message:
        self._registry.heartbeat(request.id)
        return self._pb.HeartbeatResponse()

    def _set_state(self, request: Message) -> Message:
        self._refuse_resident(request.id)
        previous = self._registry.set_state(request.id, Lifecycle(request.state), request.detail)
        return self._pb.SetLifecycleStateResponse(previous_state=previous)

    def _declare(self, request: Message) -> Message:
        self._refuse_resident(request.provider_id)
        transport = Transport(request.transport)
        if request.params.WhichOneof("kind") != _PARAMS.get(transport):
            raise RegistryError(StatusCode.INVALID_ARGUMENT, "params do not match the transport")
        offer = Offer(
            request.contract_id, transport, request.endpoint, request.description, request.params
        )
        endpoint = self._registry.declare(request.provider_id, offer)
        return self._pb.DeclareCapabilityResponse(endpoint=endpoint)

    def _query(self, request: Message) -> bytes:
        # A pilot asks the same question each round, and the answer seldom changes.
        if self._last_query[:2] != (self._registry.revision, request):
            found = (self._describe(p, request) for p in self._registry.providers.values())
            reply = self._pb.QueryResponse(providers=[p for p in found if p is not None])
            self._last_query = (self._registry.revision, request, reply.SerializeToString())
        return self._last_query[2]

    def _describe(self, provider: Provider, query: Message) -> Message | None:
        offers = [
            offer
            for offer in provider.offers.values()
            if query.contract_id in ("", offer.contract_id)
            and query.transport in (Transport.UNSPECIFIED, offer.transport)
        ]
        if (
            query.kind not in (Kind.UNSPECIFIED, provider.kind)
            or query.id not in ("", provider.id)
            or not provider.namespace.startswith(query.namespace_prefix)
            or (query.contract_id and not offers)
        ):
            return None
        described = self._pb.CapabilityProvider(
            id=provider.id,
            kind=provider.kind,
            namespace=provider.namespace,
            capability_md_path=provider.manual_path,
            capability_md=provider.manual,
            last_heartbeat_ms=provider.heartbeat_ms,
            state=provider.state,
            state_detail=provider.state_detail,
        )
        for offer in offers:
            described.capabilities.add(
                provider_id=provider.id,
                provider_kind=provider.kind,
                contract_id=offer.contract_id,
                transport=offer.transport,
                params=offer.params,
                description=offer.description,
                namespace_mismatch=not f"{offer.contract_id}/".startswith(
                    provider.namespace.rstrip("/") + "/"
                ),
            )
        return described

    def _connect(self, request: Message) -> Message:
        edge = Edge(request.consumer_id, request.provider_id, request.contract_id)
        channel_id, offer = self._registry.connect(edge, Transport(request.transport))
        return self._pb.ConnectCapabilityResponse(
            channel_id=channel_id, endpoint=offer.endpoint, params=offer.params
        )

    def _disconnect(self, request: Message) -> Message:
        was_open = self._registry.disconnect(request.channel_id)
        return self._pb.DisconnectCapabilityResponse(was_open=was_open)

    def _inspect(self, _request: Message) -> Message:
        providers = {
            provider.id: {
                "kind": provider.kind.name.lower(),
                "namespace": provider.namespace,
                "state": provider.state.name.lower(),
                "contracts": sorted({contract for contract, _ in provider.offers}),
            }
            for provider in self._registry.providers.values()
        }
        channels = {name: vars(edge) for name, edge in self._registry.channels.items()}
        described = json.dumps({"providers": providers, "channels": channels})
        return self._pb.InspectAtlasResponse(json=described)

    def _refuse_resident(self, provider_id: str) -> None:
        provider = self._registry.providers.get(provider_id)
        if provider and provider.resident:
            raise RegistryError(
                StatusCode.PERMISSION_DENIED, f"'{provider_id}' belongs to the embedded executor"
            )


def _served(method: Callable[[Message], Message]) -> Handler:
    async def handler(request: Message, context: Any) -> Message:
        try:
            return method(request)
        except RegistryError as error:
            await context.abort(error.code, str(error))
        except ValueError as error:  # a number that is in none of our enums
            await context.abort(StatusCode.INVALID_ARGUMENT, str(error))

    return handler
