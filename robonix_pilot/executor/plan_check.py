"""The rules that a plan must meet before any of it runs."""

from __future__ import annotations

from robonix_pilot.robonix.constants import NodeKind
from robonix_pilot.rpc.schema import Message

MAX_NODES = 1000
MAX_DEPTH = 64
MAX_ID_CHARS = 256


def check_plan(plan: Message) -> None:
    """Raises ValueError with the cause."""
    if not 0 < len(plan.plan_id) <= MAX_ID_CHARS:
        raise ValueError(f"plan_id must have 1 to {MAX_ID_CHARS} characters")
    if not 0 < len(plan.nodes) <= MAX_NODES:
        raise ValueError(f"a plan must have 1 to {MAX_NODES} nodes")
    op_ids: set[str] = set()
    for index, node in enumerate(plan.nodes):
        if fault := _fault(node, op_ids):
            raise ValueError(f"node {index} {fault}")
        op_ids.add(node.op_id)
    seen = set()
    waiting = [(plan.root_index, 1)]
    while waiting:
        index, depth = waiting.pop()
        if index >= len(plan.nodes):
            raise ValueError(f"there is no node {index}")
        if index in seen:  # a cycle, or a call that would run twice
            raise ValueError(f"node {index} is reached twice")
        if depth > MAX_DEPTH:
            raise ValueError(f"the plan is nested more than {MAX_DEPTH} deep")
        seen.add(index)
        waiting += [(child, depth + 1) for child in plan.nodes[index].children]


def _fault(node: Message, op_ids: set[str]) -> str:
    if node.node_kind not in tuple(NodeKind):
        return f"is of the unknown kind {node.node_kind}"
    if not node.op_id or node.op_id in op_ids:
        return "needs an op_id of its own"
    if not node.description:
        return "needs a description"
    if node.node_kind != NodeKind.DO:
        return ""
    if node.children:
        return "is a call, and cannot have children"
    if not (node.call.call_id and node.call.provider_id and node.call.contract_id):
        return "needs a call with a call_id, a provider_id and a contract_id"
    return ""
