"""Hand results and work to the asyncio loop from ROS's threads."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Callable
from typing import Any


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
