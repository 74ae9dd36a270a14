"""What atlas's registry means to a planner."""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Sequence

from robonix_pilot.core.calls import Call
from robonix_pilot.core.capability import Capability, Traits
from robonix_pilot.robonix.constants import EXECUTOR, Lifecycle, Transport
from robonix_pilot.robonix.outbound.jobs import Job
from robonix_pilot.robonix.outbound.manuals import Manuals
from robonix_pilot.robonix.outbound.traits import standard_traits
from robonix_pilot.rpc.schema import Message

# The pilot stops plans and reads manuals by its own means.
_REPLACED = frozenset(
    f"{EXECUTOR}/builtin/{name}"
    for name in (
        "cancel_plan",
        "get_plan_status",
        "stop_plan_at",
        "get_all_plans",
        "read_capability_doc",
    )
)


class RegistrySnapshot:
    """Made once for each real change of the registry."""

    def __init__(
        self, providers: Sequence[Message] = (), contracts: Sequence[Message] = ()
    ) -> None:
        hidden = {c.id for c in contracts if c.HasField("llm_callable") and not c.llm_callable}
        self._summaries = {contract.id: contract.description for contract in contracts}
        alive = [p for p in providers if p.state not in (Lifecycle.ERROR, Lifecycle.TERMINATED)]
        self.ended_providers = {p.id for p in providers} - {p.id for p in alive}
        self.problems: list[str] = []
        self.manuals = Manuals(alive)
        self.jobs: dict[tuple[str, str], Job] = {}  # by provider and contract
        self.services: dict[str, str] = {}  # the provider of each gRPC contract
        self._callable: list[Capability] = []
        offered = self.manuals.capabilities()
        for provider in alive:
            offered += [c for c in self._read(provider) if c.contract_id not in hidden]
        self.capabilities = tuple(sorted(offered, key=lambda c: (c.contract_id, c.provider_id)))
        self._by_contract = {c.contract_id: c for c in self._callable}

    def find(self, *contract_ids: str) -> Capability | None:
        """The first of these that is offered, to the model or not."""
        return next(filter(None, map(self._by_contract.get, contract_ids)), None)

    def traits_of(self, call: Call) -> Traits:
        capability = self._by_contract.get(call.contract_id)
        return capability.traits if capability else Traits()

    def _read(self, provider: Message) -> list[Capability]:
        own: dict[str, Capability] = {}
        contract_ids = {declared.contract_id for declared in provider.capabilities}
        for declared in provider.capabilities:
            if declared.transport == Transport.GRPC:
                self.services.setdefault(declared.contract_id, provider.id)
            elif declared.transport == Transport.MCP:
                try:
                    summary = self._summaries.get(declared.contract_id, "")
                    is_async = f"{declared.contract_id}/status" in contract_ids
                    traits = standard_traits(declared.contract_id, is_async=is_async)
                    own[declared.contract_id] = _capability(provider.id, declared, summary, traits)
                except (ValueError, RecursionError) as error:
                    self.problems.append(
                        f"{declared.contract_id} of '{provider.id}' is left out: {error}"
                    )
        self._callable += own.values()
        hidden = set(_REPLACED)
        for contract_id, capability in own.items():
            if job := Job.find(contract_id, own):
                self.jobs[provider.id, contract_id] = job
                hidden |= {job.status.contract_id, job.cancel.contract_id}
                traits = dataclasses.replace(capability.traits, background=True)
                own[contract_id] = dataclasses.replace(capability, traits=traits)
        return [capability for name, capability in own.items() if name not in hidden]


def _capability(provider_id: str, declared: Message, summary: str, traits: Traits) -> Capability:
    """`summary` says what the contract does in general, and the provider says what is its own."""
    schema = json.loads(declared.params.mcp.input_schema_json.strip() or "{}")
    if not isinstance(schema, dict):
        raise ValueError("its input schema is not an object")
    return Capability.declared(
        provider_id,
        declared.contract_id,
        "\n".join(dict.fromkeys(filter(None, (summary, declared.description)))),
        schema or {"type": "object", "properties": {}},
        traits,
    )
