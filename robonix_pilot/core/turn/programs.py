"""The tools that run programs: `run_program`, and each routine."""

from __future__ import annotations

import json

from robonix_pilot.core.calls import CallState
from robonix_pilot.core.capability import JsonObject
from robonix_pilot.core.dispatch.dispatcher import Dispatcher
from robonix_pilot.core.dispatch.step import PlanStep
from robonix_pilot.core.hooks import RefusedError
from robonix_pilot.core.options import TurnOptions
from robonix_pilot.core.ports import CallFailedError, ProgramError, Sandbox
from robonix_pilot.core.routines.library import Library
from robonix_pilot.core.routines.routine import Routine
from robonix_pilot.core.text import shorten
from robonix_pilot.core.turn.nested_calls import NestedCalls

NO_SANDBOX = "programs need the extra `routines`: pip install pydantic-monty"
MAX_DEPTH = 4  # of routines within routines


class Programs:
    """For one turn, whose programs share the limit on their calls."""

    def __init__(
        self,
        sandbox: Sandbox | None,
        library: Library,
        dispatcher: Dispatcher,
        nested: NestedCalls,
        options: TurnOptions,
        result_chars: int,
    ) -> None:
        self._sandbox = sandbox
        self._library = library
        self._dispatcher = dispatcher
        self._nested = nested
        self._calls_left = self._max_calls = options.max_program_calls
        self._result_chars = result_chars

    async def run_program(self, step: PlanStep) -> str:
        return await self._run(step, step.call.arguments["code"], {})

    async def run_routine(self, step: PlanStep) -> str:
        routine = self._library.find(step.call.name)
        arguments = routine.with_defaults(step.call.arguments)
        if routine.program:
            return await self._run(step, routine.program, arguments)
        if step.parent:
            raise RefusedError(
                f"{routine.name} is a task for the planner, so no program can run it"
            )
        return f"Nothing is done yet. Now carry this out: {routine.instruction(arguments)}"

    async def save_routine(self, step: PlanStep) -> str:
        given, toolbox = step.call.arguments, await self._nested.toolbox()
        if toolbox.find(given["name"]) and given["name"] not in self._library.saved:
            raise RefusedError(f"there is already a tool named {given['name']}")
        await self._require_sandbox().check(given["code"], toolbox.functions)
        self._library.save(Routine(given["name"], given["description"], program=given["code"]))
        return f"saved as the routine {given['name']}"

    async def _run(self, step: PlanStep, code: str, inputs: JsonObject) -> str:
        if _depth(step) >= MAX_DEPTH:
            raise ProgramError(f"routines may be nested at most {MAX_DEPTH} deep")
        lines, said, made = code.splitlines(), [], 0

        async def call(name: str, arguments: JsonObject, line: int) -> object:
            nonlocal made
            if self._calls_left <= 0:
                raise ProgramError(f"a task's programs may make at most {self._max_calls} calls")
            self._calls_left, made = self._calls_left - 1, made + 1
            self._dispatcher.progress(
                step, f"line {line}: {''.join(lines[line - 1 : line]).strip()}"
            )
            result = await self._nested.call(step, name, arguments)
            if result.outcome is not CallState.SUCCEEDED:
                raise CallFailedError(f"{name} ended as {result.outcome.value}: {result.text}")
            if step.child and step.child.builtin and name == "say":
                said.append(f"Said: {arguments['text']}")
            return _value(result.text)

        functions = (await self._nested.toolbox()).functions
        try:
            output = await self._require_sandbox().run(code, functions, inputs, call)
        except ProgramError as error:
            done = f"after {made} calls" if made else "and no call was made"
            raise ProgramError(self._told([f"the program ended, {done}: {error}", *said])) from None
        return self._told([f"The program made {made} calls.", *said, output])

    def _told(self, lines: list[str]) -> str:
        return shorten("\n".join(lines).strip(), self._result_chars)

    def _require_sandbox(self) -> Sandbox:
        if self._sandbox is None:
            raise ProgramError(NO_SANDBOX)
        return self._sandbox


def _depth(step: PlanStep) -> int:
    return 1 + _depth(step.parent) if step.parent else 0


def _value(text: str) -> object:
    try:
        # As text, "false" would count as true in an `if`.
        is_json = text.lstrip()[:1] in ("{", "[") or text in ("true", "false")
        return json.loads(text) if is_json else text
    except (ValueError, RecursionError):
        return text
