"""Calls as each generation's Plan."""

from __future__ import annotations

from collections.abc import Sequence

from robonix_pilot.core.calls import Batch, Call
from robonix_pilot.core.text import sanitize
from robonix_pilot.robonix.constants import NodeKind
from robonix_pilot.robonix.generation import DIALECTS
from robonix_pilot.robonix.results import json_object
from robonix_pilot.rpc.schema import Generation, Message, schema

MAX_DESCRIPTION_CHARS = 200


def batch_plan(generation: Generation, batch: Batch) -> Message:
    """What the executor gets."""
    root = NodeKind.PARALLEL if len(batch.calls) > 1 else None
    plan = make_plan(generation, batch.batch_id, batch.session_id, batch.round, batch.calls, root)
    if DIALECTS[generation].plan_control:
        plan.auth_session_token = batch.auth_token
    return plan


def make_plan(
    generation: Generation,
    plan_id: str,
    session_id: str,
    number: int,
    calls: Sequence[Call],
    root: NodeKind | None,
) -> Message:
    """In a tree, the calls are the last nodes, in order. A single one needs no root."""
    dialect = DIALECTS[generation]
    plan = schema(generation).Plan(plan_id=plan_id, session_id=session_id, round=number)
    if not dialect.plan_tree:
        for call in calls:
            _fill(plan.calls.add(), call)
        return plan
    descriptions = list(map(_describe, calls))
    if root is not None:
        plan.nodes.add(node_kind=root, children=range(1, len(calls) + 1))
        descriptions.insert(0, ", ".join(descriptions)[:MAX_DESCRIPTION_CHARS])
    for call in calls:
        _fill(plan.nodes.add(node_kind=NodeKind.DO).call, call)
    if dialect.node_states:
        for index, node in enumerate(plan.nodes):
            node.op_id = f"{plan.plan_id}.{index}"
            node.description = descriptions[index]
    return plan


def _describe(call: Call) -> str:
    """For people: Robonix's clients show it in place of the call."""
    given = json_object(call.arguments_json).items()
    arguments = ", ".join(f"{name} {value}" for name, value in given).replace("_", " ")
    words = f"{call.name.replace('_', ' ') or 'call'}: {arguments}".removesuffix(": ")
    return sanitize(" ".join(words.split())[:MAX_DESCRIPTION_CHARS]) or "call"


def _fill(message: Message, call: Call) -> None:
    message.call_id = call.call_id
    message.provider_id = call.provider_id
    message.contract_id = call.contract_id
    message.args_json = call.arguments_json
