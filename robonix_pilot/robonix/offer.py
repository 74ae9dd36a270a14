"""One capability as a provider declares it to atlas."""

from __future__ import annotations

from dataclasses import dataclass

from robonix_pilot.robonix.constants import Transport
from robonix_pilot.rpc.schema import Message, Service, schema


@dataclass(frozen=True)
class Offer:
    contract_id: str
    transport: Transport
    endpoint: str
    description: str
    params: Message  # a TransportParams

    @classmethod
    def grpc(cls, contract_id: str, endpoint: str, service: Service, source: str = "") -> Offer:
        """A contract's service has one method. `source` is its file in a Robonix checkout."""
        (method,) = service.methods.values()
        params = schema().TransportParams(
            grpc={"proto_file": source, "service_name": service.name, "method": method.path}
        )
        return cls(contract_id, Transport.GRPC, endpoint, "", params)

    @classmethod
    def mcp(cls, contract_id: str, endpoint: str, description: str, schema_json: str) -> Offer:
        """What a model may call."""
        params = schema().TransportParams(mcp={"input_schema_json": schema_json})
        return cls(contract_id, Transport.MCP, endpoint, description, params)
