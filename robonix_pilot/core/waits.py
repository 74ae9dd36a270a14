"""Waiting that can always be given up.

`asyncio.wait_for` waits for the cancelled work to wind down, and some libraries swallow a
cancellation. Either would let a model or a hook hold up an abort, so nothing here waits for them.
"""

from __future__ import annotations

import asyncio
import contextlib
import logging
import math
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, TypeVar

T = TypeVar("T")

log = logging.getLogger(__name__)


async def first_of(*futures: asyncio.Future[Any], timeout: float | None = None) -> None:
    """It neither raises at the deadline, nor cancels what it waits for."""
    if not any(future.done() for future in futures):
        await asyncio.wait(futures, timeout=timeout, return_when=asyncio.FIRST_COMPLETED)


class Flag:
    """A one-way switch whose future can be passed to `first_of`."""

    def __init__(self) -> None:
        self.future: asyncio.Future[None] = asyncio.get_running_loop().create_future()

    def __bool__(self) -> bool:
        return self.future.done()

    def set(self) -> None:
        if not self.future.done():
            self.future.set_result(None)


class Notifier:
    """Wakes whoever waits now, so that they look at the state again."""

    def __init__(self) -> None:
        self._next: Flag | None = None

    @property
    def future(self) -> asyncio.Future[None]:
        if self._next is None:
            self._next = Flag()
        return self._next.future

    async def wait(self) -> None:
        await first_of(self.future)  # which a waiter that is cancelled leaves to the others

    def notify(self) -> None:
        if self._next is not None:
            self._next.set()
        self._next = None


class InterruptionError(Exception):
    """A steer or a stop cut a wait short."""


class Interrupt:
    """One signal that reaches whatever a turn is waiting for."""

    def __init__(self) -> None:
        self._fired = Flag()

    @property
    def fired(self) -> bool:
        return bool(self._fired)

    def fire(self) -> None:
        self._fired.set()

    def reset(self) -> None:
        if self.fired:
            self._fired = Flag()

    async def guard(self, work: Awaitable[T]) -> T:
        """Await the work, or raise InterruptionError. If both are ready, the signal wins."""
        future = asyncio.ensure_future(work)
        try:
            if not self.fired:
                either: list[asyncio.Future[Any]] = [future, self._fired.future]
                await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
            if self.fired:
                raise InterruptionError
            return future.result()
        finally:
            _abandon(future)


async def within(seconds: float, work: Awaitable[T]) -> T:
    """Await the work, or raise TimeoutError."""
    future = asyncio.ensure_future(work)
    try:
        await asyncio.wait([future], timeout=seconds if seconds < math.inf else None)
        if not future.done():
            raise TimeoutError(f"no answer within {seconds:g} s")
        if future.cancelled():
            raise RuntimeError("it cancelled itself")
        return future.result()
    finally:
        _abandon(future)


def _abandon(future: asyncio.Future[Any]) -> None:
    future.cancel()
    future.add_done_callback(lambda done: done.cancelled() or done.exception())


class Background:
    """Keeps tasks alive, since the loop holds them only weakly, and logs what they raise."""

    def __init__(self) -> None:
        self._tasks: set[asyncio.Task[Any]] = set()

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._forget)
        return task

    async def wait(self) -> None:
        while self._tasks:
            await asyncio.wait(self._tasks)

    def cancel_all(self) -> list[asyncio.Task[Any]]:
        """Returns the tasks that are now ending."""
        for task in self._tasks:
            task.cancel()
        return list(self._tasks)

    def _forget(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            log.error("background work failed", exc_info=error)


def settle(future: asyncio.Future[Any], result: object, error: BaseException | None) -> None:
    """End a future, unless whoever waited for it has given up."""
    if future.done():
        return
    if error is None:
        future.set_result(result)
    else:
        future.set_exception(error)


def hand_over(
    loop: asyncio.AbstractEventLoop, function: Callable[..., object], *arguments: object
) -> None:
    """Run a function on the loop, from any thread. A closed loop has nobody left to tell."""
    with contextlib.suppress(RuntimeError):
        loop.call_soon_threadsafe(function, *arguments)
