"""The real engine and a real model, with an executor that reaches no robot."""

from __future__ import annotations

import asyncio
import json
import signal
import tempfile
import time
import uuid
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from robonix_pilot.core import events
from robonix_pilot.core.builtin_tools import ACHIEVE
from robonix_pilot.core.calls import (
    POLLING,
    Batch,
    Call,
    CallEnded,
    CallProgress,
    CallResult,
    CallState,
)
from robonix_pilot.core.capability import Capability, JsonObject, Traits
from robonix_pilot.core.chat import ModelError
from robonix_pilot.core.pilot import Config, Pilot, Ports
from robonix_pilot.core.policy.check import named_by
from robonix_pilot.core.policy.file import load_policy
from robonix_pilot.core.policy.rules import Policy
from robonix_pilot.core.ports import CameraSource
from robonix_pilot.core.state.reader import SESSION
from robonix_pilot.core.tasks import Task, TaskResult, Wait
from robonix_pilot.evaluation.noted_goals import NotedGoals
from robonix_pilot.executor.capabilities_file import load_capabilities
from robonix_pilot.executor.catalogue import declared_schema
from robonix_pilot.executor.host import Host
from robonix_pilot.executor.places import Places
from robonix_pilot.executor.promised import NAMESPACE, PROVIDER_ID
from robonix_pilot.journal.sqlite import SqliteJournal
from robonix_pilot.model.factory import Models
from robonix_pilot.planners.by_settings import (
    goals_for,
    look_model,
    planners_for,
    read_prompt_ahead,
)
from robonix_pilot.sandbox.monty import MontySandbox
from robonix_pilot.settings import yaml_file
from robonix_pilot.settings.schema import Settings
from robonix_pilot.vision.scaler import Scaler

T = TypeVar("T")
Answer = Callable[[Call], CallResult]
DONE = CallResult(CallState.SUCCEEDED, "done")
_UNREAD = CallResult(CallState.FAILED, "there is no robot to read")
_JOURNAL_BYTES = 100_000_000


@dataclass(frozen=True)
class DryResult:
    result: TaskResult
    calls: tuple[Call, ...]  # those that a robot would have got, and the goals
    question: str  # what it asked the user, who then gave it up
    first_call_s: float | None


class DryRobot:
    """An executor that only notes what it is sent."""

    def __init__(
        self, offered: Sequence[Capability], answer: Answer, read: Answer | None = None
    ) -> None:
        """`read` gives the readings of the state, if `answer` does not."""
        self.offered = tuple(offered)
        self.sent: list[tuple[float, Call]] = []
        self._answer, self._read = answer, read or answer

    def note_goal(self, goal: str) -> None:
        name, arguments = ACHIEVE.contract_id, json.dumps({"goal": goal}, ensure_ascii=False)
        self.sent.append((time.monotonic(), Call(uuid.uuid4().hex, name, "", name, arguments)))

    async def capabilities(self) -> Sequence[Capability]:
        return self.offered

    async def execute(self, batch: Batch) -> AsyncGenerator[CallProgress | CallEnded, None]:
        for call in batch.calls:
            if batch.session_id in (SESSION, POLLING):
                yield CallEnded(call.call_id, self._read(call))
            else:
                self.sent.append((time.monotonic(), call))
                yield CallEnded(call.call_id, self._answer(call))

    async def cancel(self, batch: Batch) -> bool:
        return True

    async def other_motion(self) -> str:
        return ""


@dataclass(frozen=True)
class DryRun:
    pilot: Pilot
    robot: DryRobot
    goals: NotedGoals | None = None

    async def run(self, text: str) -> DryResult:
        sent, began, question = self.robot.sent, time.monotonic(), ""
        sent.clear()

        def operate(event: events.Event) -> None:
            nonlocal question
            match event.body:
                case events.StatusChanged(waiting_for=Wait.APPROVAL, call=record) if record:
                    asyncio.get_running_loop().call_soon(
                        partial(self.pilot.approve, record.call.call_id, allow=True)
                    )
                case events.StatusChanged(waiting_for=Wait.ANSWER, message=message):
                    question = message
                    asyncio.get_running_loop().call_soon(self.pilot.abort)

        task = Task(text, uuid.uuid4().hex, uuid.uuid4().hex)
        result = await asyncio.shield(self.pilot.submit(task, operate))
        first = sent[0][0] - began if sent else None
        return DryResult(result, tuple(call for _, call in sent), question, first)

    def is_read_only(self, call: Call) -> bool:
        return any(
            c.traits.read_only for c in self.robot.offered if c.contract_id == call.contract_id
        )


def run_interruptibly(work: Awaitable[T]) -> T:
    """A KeyboardInterrupt in the loop would end the turn's task, for which the pilot waits."""

    async def run() -> T:
        task = asyncio.ensure_future(work)
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, task.cancel)
        return await task

    try:
        return asyncio.run(run())
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None


@asynccontextmanager
async def dry_run(
    settings: Settings,
    offered: Sequence[Capability],
    answer: Answer = lambda call: DONE,
    cameras: CameraSource | None = None,
    state: Mapping[str, object] | None = None,
) -> AsyncIterator[DryRun]:
    """Raises ConfigError. The policy's limits hold; its conditions have no state to read.

    `state` has values for a world's readings, by their names. The caller may change it.
    """
    goals, whole = goals_for(settings, load_policy(settings.policy_file))
    policy = Policy(whole.for_dry_run().rules, whole.world) if goals else whole.for_dry_run()
    models, turn = Models(settings.vlm), settings.turn
    robot = DryRobot(
        offered, answer, partial(_read, policy, offered, {} if state is None else state)
    )
    noted = NotedGoals(goals, robot.note_goal) if goals else None
    with tempfile.TemporaryDirectory() as folder:
        journal = SqliteJournal(Path(folder), _JOURNAL_BYTES)
        planners = replace(planners_for(settings, models, journal, goals=goals), goals=noted)
        ports = Ports(
            *(planners, robot, journal, Scaler(settings.camera), cameras),
            look_model=look_model(settings, models),
            sandbox=MontySandbox(turn.program_cpu_s, turn.program_memory_bytes),
        )
        options = turn, settings.limits, settings.voice, settings.vlm.images
        run = DryRun(Pilot(ports, Config(*options, policy)), robot, noted)
        try:
            await run.pilot.start()
            with suppress(ModelError):  # the first task reports it
                await read_prompt_ahead(planners, run.pilot)
            yield run
        finally:
            await run.pilot.close()
            await models.close()
            journal.close()


def _read(
    policy: Policy, offered: Sequence[Capability], state: Mapping[str, object], call: Call
) -> CallResult:
    for name, source in policy.world.state.items():
        gives_it = any(
            one.contract_id == call.contract_id for one in named_by(source.match, offered)
        )
        if gives_it and name in state:
            return CallResult(CallState.SUCCEEDED, json.dumps(state[name]))
    return _UNREAD


async def read_robot(settings: Settings) -> list[Capability]:
    """From a capabilities file, or a list of MCP tools. Raises ConfigError."""
    root = yaml_file.load(settings.capabilities_file)
    if root.is_sequence:
        try:
            return from_tools(root.data())
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise root.error(
                f"each tool needs name, description and input_schema ({error})"
            ) from None
    with tempfile.TemporaryDirectory() as folder:
        # In a namespace of its own, so that not even a subscription reaches the robot.
        host = Host(
            Places(Path(folder, "places.yaml")),
            ["--ros-args", "-r", f"__ns:=/dry_{uuid.uuid4().hex}"],
        )
        try:
            places = Path(settings.places_file) if settings.places_file else None
            entries = load_capabilities(Path(settings.capabilities_file), host, places)
            schemas = [(entry, declared_schema(entry, host.places)) for entry in entries]
        finally:
            await host.close()
    tools = [
        {"name": e.name, "description": e.description, "input_schema": s} for e, s in schemas if s
    ]
    return from_tools(tools)


def from_tools(tools: Sequence[JsonObject]) -> list[Capability]:
    """A composite capability is left plain, since nothing here could work out its second call."""
    declared = (
        Capability.declared(
            tool.get("provider_id", PROVIDER_ID),
            tool["name"] if "/" in tool["name"] else f"{NAMESPACE}/{tool['name']}",
            tool["description"],
            tool.get("inputSchema") or tool["input_schema"],
        )
        for tool in tools
    )
    return [replace(c, then="", traits=Traits()) if c.then else c for c in declared]
