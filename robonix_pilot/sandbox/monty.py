"""The core's Sandbox port. The library is imported when the first program runs."""

from __future__ import annotations

import ast
import asyncio
import importlib
import json
import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

from robonix_pilot.core.capability import JsonObject
from robonix_pilot.core.chat import Tool
from robonix_pilot.core.ports import CallFailedError, ProgramCall, ProgramError, ProgramOutput
from robonix_pilot.core.routines.helpers import describe_line
from robonix_pilot.sandbox.signatures import Signatures

_MAX_OUTPUT_BYTES = 100_000
_MAX_SUSPENSIONS = 1_000_000  # the core counts the calls
_BARRIER = "Checked"  # the first call of each program: by then its types have been checked


class MontySandbox:
    """Each program has a process of its own, which ends with it."""

    def __init__(self, cpu_s: float, memory_bytes: int) -> None:
        self._limits = {
            "max_feed_duration_secs": cpu_s,
            "max_memory": memory_bytes,
            "max_suspensions": _MAX_SUSPENSIONS,
        }

    async def check(self, code: str, tools: Sequence[Tool]) -> None:
        async with self._started(code, Signatures(tools), {}, ""):
            pass

    async def run(
        self,
        code: str,
        tools: Sequence[Tool],
        inputs: JsonObject,
        call: ProgramCall,
        helpers: str = "",
    ) -> ProgramOutput:
        signatures = Signatures(tools)
        started = self._started(code, signatures, inputs, helpers)
        async with started as (monty, source, barrier, printed):
            step = await barrier.resume({"return_value": None})
            while not isinstance(step, monty.MontyComplete):
                if isinstance(step, monty.AsyncNameLookupSnapshot):  # a tool, passed as a value
                    raise ProgramError(f"{step.variable_name} can only be called directly")
                if (
                    getattr(step, "is_os_function", True)
                    or step.function_name not in signatures.tools
                ):
                    raise ProgramError("a program can call only the tools; to pause, call wait")
                line = source.encode()[: step.position.start].count(b"\n")
                step = await step.resume(await _make(step, signatures, call, line))
            if step.output is None:  # whoever has called it gets what it has printed
                return ProgramOutput(printed.output.strip(), printed.output.strip() or None)
            return ProgramOutput(f"{printed.output}{step.output}".strip(), step.output)

    @asynccontextmanager
    async def _started(
        self, code: str, signatures: Signatures, inputs: JsonObject, helpers: str
    ) -> AsyncIterator[tuple[Any, str, Any, Any]]:
        try:
            monty = await asyncio.to_thread(importlib.import_module, "pydantic_monty")
        except ImportError:
            raise ProgramError(
                "programs need the extra `routines`: pip install pydantic-monty"
            ) from None
        code, place = f"{helpers}{code}", partial(describe_line, helpers)
        signatures.check_helpers(helpers)
        try:
            code = signatures.with_function_names(code, ast.parse(code))
            tree = ast.parse(code)
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            line, cause = getattr(error, "lineno", 1), getattr(error, "msg", "it cannot be read")
            raise ProgramError(f"{place(line or 1)}: {cause}") from None
        stubs = signatures.stubs(list(inputs), tree)
        options = {
            "limits": self._limits,
            "type_check": True,
            "type_check_stubs": f"{stubs}\ndef {_BARRIER}() -> None: ...",
            "type_check_format": "concise",
            "os_policy": {"sleep": "call_host"},
        }
        source, printed = f"{_BARRIER}()\n{code}", monty.CollectString(_MAX_OUTPUT_BYTES)
        try:
            async with monty.AsyncMonty() as pool, pool.checkout(**options) as session:
                barrier = await session.feed_start(
                    source, inputs=dict(inputs), print_callback=printed
                )
                signatures.check_constants(tree, place)
                yield monty, source, barrier, printed
        except monty.MontyTypingError as error:
            found = re.findall(r"(?m)^\S+?:(\d+):\d+: \w+\[[\w-]+\]:? (.*)", error.display())
            told = [f"{place(int(line) - 1)}: {cause}" for line, cause in found[:5]]
            raise ProgramError("; ".join(told) or error.display()) from None
        except monty.MontyError as error:
            frames = error.traceback() if hasattr(error, "traceback") else []
            where = f"{place(frames[-1].line - 1)}: " if frames else ""
            raise ProgramError(f"{where}{error}\n{printed.output}".strip()) from None


async def _make(step: Any, signatures: Signatures, call: ProgramCall, line: int) -> dict[str, Any]:
    """The answer to one call, in Monty's form."""
    try:
        arguments = signatures.arguments(step.function_name, step.args, step.kwargs)
        json.dumps(arguments, allow_nan=False)
    except (TypeError, ValueError) as error:
        return {"exception": TypeError(str(error))}
    try:
        return {
            "return_value": await call(signatures.tools[step.function_name].name, arguments, line)
        }
    except CallFailedError as failure:
        return {"exception": RuntimeError(str(failure))}
