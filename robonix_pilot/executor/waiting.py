"""Waits with a deadline that neither raise nor cancel what they wait for."""

from __future__ import annotations

import asyncio
from typing import Any


async def first_of(*futures: asyncio.Future[Any], timeout: float | None = None) -> None:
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
        self._next = Flag()

    @property
    def future(self) -> asyncio.Future[None]:
        return self._next.future

    def notify(self) -> None:
        current, self._next = self._next, Flag()
        current.set()
