"""Await an rclpy future from asyncio."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Callable
from typing import Any

from rclpy.task import Future


def to_asyncio(source: Future) -> asyncio.Future[Any]:
    """A future of the running loop that ends as `source` does.

    Cancelling it leaves `source` alone, so that a late answer can still be acted on.
    """
    target: asyncio.Future[Any] = asyncio.get_running_loop().create_future()

    def copy() -> None:
        if source.cancelled():
            target.cancel()
        else:
            settle(target, None if source.exception() else source.result(), source.exception())

    source.add_done_callback(lambda _: hand_over(target.get_loop(), copy))
    return target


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
