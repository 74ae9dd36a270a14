"""Runs one plan's tree of nodes."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from typing import Any

from robonix_pilot.core.calls import POLLING, CallResult, CallState
from robonix_pilot.executor.call import RunningCall
from robonix_pilot.executor.catalogue import Catalogue
from robonix_pilot.executor.store import OpenCall, Store
from robonix_pilot.robonix.constants import NodeKind, NodeState
from robonix_pilot.robonix.results import ended_state, node_state
from robonix_pilot.rpc.schema import Message

ON_ENTER = "on_enter"
ON_COMPLETE = "on_complete"


class PlanRun:
    def __init__(
        self,
        plan: Message,
        catalogue: Catalogue,
        store: Store,
        on_call: Callable[[RunningCall], None],
    ) -> None:
        self.plan = plan
        self.states: asyncio.Queue[Message | None] = asyncio.Queue()  # None ends it
        self.any_failed = False
        self.refusal = ""  # why no further call may start
        self.stop_points: set[tuple[str, str]] = set()  # of op id and ON_ENTER or ON_COMPLETE
        self._catalogue = catalogue
        self._store = store
        self._on_call = on_call
        self._calls: list[RunningCall] = []
        self._node_states: dict[int, NodeState] = {}

    async def run(self) -> None:
        try:
            await self._node(self.plan.root_index)
        finally:
            self.states.put_nowait(None)

    def cancel(self, cause: str = "the plan was cancelled") -> None:
        self.refusal = self.refusal or cause
        for call in self._calls:
            call.halt()

    def describe(self) -> dict[str, Any]:
        """Its entry in ListActivePlans."""
        operations = [
            {
                "op_id": node.op_id,
                "kind": NodeKind(node.node_kind).name.lower(),
                "description": node.description,
                "provider_id": node.call.provider_id,
                "contract_id": node.call.contract_id,
                "state": self._node_states.get(index, NodeState.PENDING).name.lower(),
            }
            for index, node in enumerate(self.plan.nodes)
        ]
        return {
            "plan_id": self.plan.plan_id,
            "description": self.plan.nodes[self.plan.root_index].description,
            "op_count": len(operations),
            "cancelled": bool(self.refusal),
            "stop_points": [{"op_id": op, "when": when} for op, when in sorted(self.stop_points)],
            "ops": operations,
        }

    async def _node(self, index: int) -> bool:
        """True if it succeeded."""
        node = self.plan.nodes[index]
        self._node_states[index] = NodeState.RUNNING
        if (node.op_id, ON_ENTER) in self.stop_points:
            self.cancel()
        if node.node_kind == NodeKind.DO:
            state = ended_state(self.plan, index, await self._call(index))
        else:
            ending = await self._children(node)
            state = node_state(self.plan, index, ending, ending.name.lower())
        self._node_states[index] = NodeState(state.state)
        self.states.put_nowait(state)
        if (node.op_id, ON_COMPLETE) in self.stop_points:
            self.cancel()
        succeeded = bool(state.state == NodeState.SUCCEEDED)
        self.any_failed |= not succeeded
        return succeeded

    async def _children(self, node: Message) -> NodeState:
        succeeded = True
        if node.node_kind == NodeKind.PARALLEL:
            succeeded = all(await asyncio.gather(*map(self._node, node.children)))
        else:
            for child in node.children:
                succeeded = succeeded and await self._node(child)
        if succeeded:
            return NodeState.SUCCEEDED
        return NodeState.CANCELED if self.refusal else NodeState.FAILED

    async def _call(self, index: int) -> CallResult:
        if self.refusal:
            return CallResult(CallState.NOT_EXECUTED, self.refusal)
        asked = self.plan.nodes[index].call
        try:
            ready = self._catalogue.prepare(
                asked.provider_id,
                asked.contract_id,
                asked.args_json,
                polled=self.plan.session_id == POLLING,
            )
        except ValueError as error:
            return CallResult(CallState.REJECTED, str(error))
        except Exception as error:  # noqa: BLE001 - a driver's bug must not cost the plan its end
            return CallResult(CallState.NOT_EXECUTED, f"its driver failed: {error!r}")

        def progress(text: str) -> None:
            self.states.put_nowait(node_state(self.plan, index, NodeState.RUNNING, text))

        record = OpenCall(self.plan.plan_id, index, asked.provider_id, asked.contract_id, {})
        call = RunningCall(
            ready.operation, record, self._store, read_only=ready.read_only, on_progress=progress
        )
        self._calls.append(call)
        self._on_call(call)
        call.start()
        return await call.outcome
