"""How Robonix's generations differ, and how to tell them apart.

Other modules ask a `Dialect` for the feature that they need, and never compare generations.
"""

from __future__ import annotations

import uuid
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace

import grpc

from robonix_pilot.core.ports import ExecutorError
from robonix_pilot.robonix.constants import EXECUTE, EXECUTOR
from robonix_pilot.rpc.channel import Channel, cause
from robonix_pilot.rpc.schema import Generation, Method, schema

_PROBE_S = 3.0
_B_CONTROL_FIELDS = ("action", "plan_id", "op_id", "when", "wait_ms")


@dataclass(frozen=True)
class Dialect:
    generation: Generation
    execute_contract: str = EXECUTOR  # under which atlas lists the executor
    execute_service: str = "RobonixSystemExecutor"
    plan_tree: bool = False  # a plan is a tree of nodes, not a list of calls
    node_states: bool = False  # nodes have ids, and events tell each node's and the task's state
    plan_control: bool = False  # the executor cancels plans, takes a token and follows async jobs
    steering: bool = False  # a task for a busy session joins the running turn, and is not queued
    task_list: bool = False  # its clients know the status `superseded`

    @property
    def execute(self) -> Method:
        return schema(self.generation).services[self.execute_service].methods["Execute"]


_A = Dialect(Generation.A)
_A2 = Dialect(Generation.A2, plan_tree=True)
_B = Dialect(
    Generation.B,
    execute_contract=EXECUTE,
    execute_service="RobonixSystemExecutorExecute",
    plan_tree=True,
    node_states=True,
    plan_control=True,
    steering=True,
)
_C = replace(
    _B, generation=Generation.C, task_list=True
)  # it also renumbers the fields of ControlPlan
DIALECTS = {dialect.generation: dialect for dialect in (_A, _A2, _B, _C)}


def executor_contracts(forced: Generation | None) -> tuple[str, ...]:
    """The contracts under which to look for the executor in atlas, best first."""
    return (DIALECTS[forced or Generation.B].execute_contract, EXECUTE, EXECUTOR)


async def detect(
    channel: Channel, contract_id: str, control_fields: Callable[[], Awaitable[tuple[str, ...]]]
) -> Generation:
    """The generation of the executor that serves this contract. Raises ExecutorError."""
    if contract_id == EXECUTE:
        return Generation.B if await control_fields() in ((), _B_CONTROL_FIELDS) else Generation.C
    # An empty plan runs nothing: A completes it, and A2 refuses it.
    plan = schema(Generation.A).Plan(plan_id=f"probe-{uuid.uuid4().hex}")
    try:
        async for _ in channel.call(_A.execute, plan, _PROBE_S):
            pass
    except grpc.aio.AioRpcError as error:
        if error.code() is grpc.StatusCode.INVALID_ARGUMENT:
            return Generation.A2
        raise ExecutorError(f"the executor at {channel.address}: {cause(error)}") from None
    return Generation.A
