"""What the peers' scripts share. Each is run as `python -m MODULE URL NUMBER_OF_TOOLS`."""

from __future__ import annotations

import asyncio
import sys
import time
from collections.abc import Callable, Iterator

from benchmarks.rig.tools import Tool, result, tools

MODEL = "scripted"
PROMPT = "You drive a robot. Use its tools to do what the user asks."
MAX_STEPS = 1000


def url() -> str:
    return sys.argv[1]


def functions(*, asynchronous: bool) -> list[Callable[..., object]]:
    """An asynchronous loop gets coroutines, which it runs without a thread."""
    return [_function(tool, asynchronous) for tool in tools(int(sys.argv[2]))]


def instructions() -> Iterator[str]:
    print("ready", flush=True)
    for line in sys.stdin:
        yield line.strip()
        print("done", flush=True)


def _function(tool: Tool, asynchronous: bool) -> Callable[..., object]:
    def blocking(target: str, speed: float = 0.5) -> str:
        began = time.monotonic()
        if tool.seconds:
            time.sleep(tool.seconds)
        return result(began)

    async def awaiting(target: str, speed: float = 0.5) -> str:
        began = time.monotonic()
        if tool.seconds:
            await asyncio.sleep(tool.seconds)
        return result(began)

    function = awaiting if asynchronous else blocking
    function.__name__, function.__doc__ = tool.name, tool.description
    return function
