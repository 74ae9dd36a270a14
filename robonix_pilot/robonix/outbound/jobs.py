"""Async work that continues after its call returns. Only its provider can report its end."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass

from robonix_pilot.core.calls import CallResult, CallState
from robonix_pilot.core.capability import Capability, JsonObject
from robonix_pilot.core.waits import within
from robonix_pilot.robonix.results import json_object, knows_no_such_run

Ask = Callable[[Capability, JsonObject], Awaitable[CallResult]]
"""Makes one call that the model never sees. It has a deadline, and does not raise."""

POLL_S = 0.25
MAX_MISSES = 8  # status polls in a row that say nothing
_ID_KEYS = ("run_id", "goal_id")
_SUCCEEDED = {"succeeded", "success", "completed", "done", "reached", "arrived"}
_CANCELLED = {"canceled", "cancelled"}
_ENDED = _SUCCEEDED | _CANCELLED | {"failed", "timeout", "aborted"}


@dataclass(frozen=True)
class Status:
    outcome: CallState  # RUNNING, how it ended, or UNKNOWN if the provider did not say
    text: str
    denied: bool = False  # the provider answered that it knows no such work

    @property
    def ended(self) -> bool:
        return self.outcome not in (CallState.RUNNING, CallState.UNKNOWN)


@dataclass(frozen=True)
class Job:
    """The contracts beside an async one. An empty run id means the provider's latest run."""

    status: Capability
    cancel: Capability
    nested: bool  # X/status and X/cancel, which executors of generation B drive themselves

    @classmethod
    def find(cls, contract_id: str, offered: Mapping[str, Capability]) -> Job | None:
        parents = [contract_id]
        if contract_id.endswith("/navigation/navigate"):
            parents.append(contract_id.removesuffix("/navigate"))
        for parent in parents:
            status, cancel = offered.get(f"{parent}/status"), offered.get(f"{parent}/cancel")
            if status and cancel:
                return cls(status, cancel, nested=parent == contract_id)
        return None

    async def poll(self, ask: Ask, run_id: str) -> Status:
        reply = await ask(self.status, _arguments(self.status, run_id))
        fields = json_object(reply.text)  # also of a reply that calls the work a failure
        word = str(fields.get("state") or fields.get("status") or "").lower()
        if (denied := knows_no_such_run(reply)) or not (word or "terminal" in fields):
            return Status(CallState.UNKNOWN, reply.text, denied)
        if fields.get("terminal", word in _ENDED) is not True:
            return Status(CallState.RUNNING, str(fields.get("detail") or word))
        if word in _SUCCEEDED:
            return Status(CallState.SUCCEEDED, reply.text)
        return Status(CallState.CANCELLED if word in _CANCELLED else CallState.FAILED, reply.text)

    async def follow(
        self, ask: Ask, run_id: str, stop: asyncio.Event, progress: Callable[[str], None]
    ) -> CallResult:
        """Poll until the work ends, and cancel it once `stop` is set."""
        asked = asyncio.Event()
        cancelling = asyncio.create_task(self._cancel_on(stop, asked, ask, run_id))
        misses, shown = 0, ""
        try:
            while not (status := await self.poll(ask, run_id)).ended:
                misses = misses + 1 if status.outcome is CallState.UNKNOWN else 0
                if misses >= MAX_MISSES:
                    cause = f"its provider no longer says how it is going: {status.text:.200}"
                    return CallResult(CallState.UNKNOWN, cause)
                if not misses and status.text != shown:
                    progress(shown := status.text)
                with contextlib.suppress(TimeoutError):
                    await within(POLL_S, asked.wait())
                asked.clear()
        finally:
            cancelling.cancel()
        preempted = status.outcome is CallState.CANCELLED and not stop.is_set()
        return CallResult(status.outcome, status.text, preempted=preempted)

    async def halt(self, ask: Ask, run_id: str) -> CallResult:
        """Stop work that nobody follows. Ended work gets no cancel, which could hit another run."""
        status = await self.poll(ask, run_id)
        if status.ended:
            return CallResult(status.outcome, status.text)
        stop = asyncio.Event()
        stop.set()
        return await self.follow(ask, run_id, stop, lambda _: None)

    async def _cancel_on(
        self, stop: asyncio.Event, asked: asyncio.Event, ask: Ask, run_id: str
    ) -> None:
        await stop.wait()
        while True:  # a provider may refuse, or lose, a cancel for a goal that is still queued
            await ask(self.cancel, _arguments(self.cancel, run_id))
            asked.set()
            await asyncio.sleep(4 * POLL_S)


def run_id_in(reply: str) -> str:
    """Early navigation providers put the id inside `status_message`."""
    fields = json_object(reply)
    places = (fields, json_object(str(fields.get("status_message", ""))))
    return next((str(place[key]) for place in places for key in _ID_KEYS if place.get(key)), "")


def _arguments(capability: Capability, run_id: str) -> JsonObject:
    declared = capability.schema.get("properties")
    for key in _ID_KEYS:
        if isinstance(declared, Mapping) and key in declared:
            return {key: run_id}
    key = "goal_id" if capability.contract_id.split("/")[-2] == "navigation" else "run_id"
    return {key: run_id} if run_id else {}
