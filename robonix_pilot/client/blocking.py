"""The client for code with no event loop."""

from __future__ import annotations

import asyncio
import functools
import os
import threading
from collections.abc import AsyncGenerator, Awaitable, Generator
from typing import Any, TypeVar

from robonix_pilot.client.asynchronous import DEFAULT_ADDRESS, AsyncClient, Result
from robonix_pilot.control.messages import Capability, Decision, Pictures, Routines
from robonix_pilot.core.events import Event
from robonix_pilot.core.status import PilotStatus, QueueEntry
from robonix_pilot.core.task_record import TaskRecord
from robonix_pilot.core.tasks import StopReport

T = TypeVar("T")


class Client:
    """AsyncClient's methods, but blocking. Any thread may call them, as to stop during a `run`."""

    def __init__(
        self,
        address: str = DEFAULT_ADDRESS,
        *,
        token: str = "",
        ca_file: str | os.PathLike[str] = "",
    ) -> None:
        self._client = AsyncClient(address, token=token, ca_file=ca_file)
        self._loop = _shared_loop()

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._wait(self._client.close())

    def check(self) -> None:
        self._wait(self._client.check())

    def run(self, text: str = "", **options: Any) -> Result:
        return self._wait(self._client.run(text, **options))

    def call(self, name: str, /, **arguments: object) -> Result:
        return self._wait(self._client.call(name, **arguments))

    def submit(self, text: str = "", **options: Any) -> Generator[Event, None, None]:
        """The task is sent when the iteration begins."""
        return self._each(self._client.submit(text, **options))

    def stop(self, target: str = "", *, session_id: str = "") -> StopReport:
        return self._wait(self._client.stop(target, session_id=session_id))

    def clear_stop(self) -> str:
        return self._wait(self._client.clear_stop())

    def approve(self, call_id: str, *, allow: bool = True, reason: str = "") -> Decision:
        return self._wait(self._client.approve(call_id, allow=allow, reason=reason))

    def status(self) -> PilotStatus:
        return self._wait(self._client.status())

    def events(self, *, session_id: str = "") -> Generator[Event, None, None]:
        """No event is missed from the moment that this returns."""
        return self._each(self._wait(self._client.subscribe(session_id=session_id)))

    def capabilities(self) -> list[Capability]:
        return self._wait(self._client.capabilities())

    def tasks(self, *, session_id: str = "", last: int = 20) -> list[TaskRecord]:
        return self._wait(self._client.tasks(session_id=session_id, last=last))

    def task(self, task_id: str, *, session_id: str = "") -> TaskRecord:
        return self._wait(self._client.task(task_id, session_id=session_id))

    def search(self, text: str, *, last: int = 20) -> list[TaskRecord]:
        return self._wait(self._client.search(text, last=last))

    def pictures(self, *, shown: bool = False) -> Pictures:
        return self._wait(self._client.pictures(shown=shown))

    def scene(self, *, with_map: bool = False, search: str = "") -> Any:
        return self._wait(self._client.scene(with_map=with_map, search=search))

    def edit_scene(self, **fields: Any) -> str:
        return self._wait(self._client.edit_scene(**fields))

    def queue(self) -> list[QueueEntry]:
        return self._wait(self._client.queue())

    def manage_queue(self, **action: Any) -> str:
        return self._wait(self._client.manage_queue(**action))

    def routines(self) -> Routines:
        return self._wait(self._client.routines())

    def manage_routines(self, **action: Any) -> str:
        return self._wait(self._client.manage_routines(**action))

    def reload(self) -> str:
        return self._wait(self._client.reload())

    def _wait(self, work: Awaitable[T]) -> T:
        async def run() -> T:
            return await work

        future = asyncio.run_coroutine_threadsafe(run(), self._loop)
        try:
            return future.result()
        finally:
            future.cancel()  # after Ctrl-C

    def _each(self, events: AsyncGenerator[Event, None]) -> Generator[Event, None, None]:
        """If the caller leaves early, the loop closes `events` once that is unreferenced."""

        async def step() -> Event | None:
            return await anext(events, None)

        while event := self._wait(step()):
            yield event


@functools.cache
def _shared_loop() -> asyncio.AbstractEventLoop:
    """One for all clients, because gRPC logs errors when several loops share its poller."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="robonix-pilot-client", daemon=True).start()
    return loop
