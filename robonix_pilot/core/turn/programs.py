"""The tools that run programs: `run_program`, and each routine that has one."""

from __future__ import annotations

from robonix_pilot.core.calls import IN_THE_TEXT, UNAVAILABLE, CallResult, CallState
from robonix_pilot.core.capability import JsonObject
from robonix_pilot.core.dispatch.step import PlanStep
from robonix_pilot.core.hooks import RefusedError
from robonix_pilot.core.ports import CallFailedError, ProgramError, Sandbox
from robonix_pilot.core.routines.helpers import describe_line
from robonix_pilot.core.routines.routine import Routine
from robonix_pilot.core.text import parse_value, shorten
from robonix_pilot.core.turn.services import Services
from robonix_pilot.core.turn.turn_calls import TurnCalls

NO_SANDBOX = "programs need the extra `routines`: pip install pydantic-monty"
MAX_DEPTH = 4  # of routines within routines
REPORTED_FAILURES = 10


class Programs:
    """For one turn, whose programs share the limit on their calls."""

    def __init__(self, services: Services) -> None:
        self._sandbox = services.sandbox
        self._library = services.library
        self._calls_left = self._max_calls = services.options.max_program_calls

    async def run_program(self, calls: TurnCalls, step: PlanStep) -> CallResult:
        return await self.run(calls, step, step.call.arguments["code"], {})

    async def run_routine(
        self, calls: TurnCalls, step: PlanStep, routine: Routine, inputs: JsonObject
    ) -> CallResult:
        return await self.run(calls, step, routine.program, inputs, routine.helpers)

    async def save_routine(self, calls: TurnCalls, step: PlanStep) -> str:
        given, toolbox = step.call.arguments, await calls.toolbox()
        if toolbox.find(given["name"]) and given["name"] not in self._library.saved:
            raise RefusedError(f"there is already a tool named {given['name']}")
        await self._require_sandbox().check(given["code"], toolbox.functions)
        await self._library.save(Routine(given["name"], given["description"], given["code"]))
        return f"saved as the routine {given['name']}"

    async def find_routines(self, calls: TurnCalls, step: PlanStep) -> str:
        found = (await calls.toolbox()).routines_for(step.call.arguments["words"])
        lines = [f"{tool.name}: {shorten(tool.description, 200)}" for tool in found]
        return "\n".join(lines) or "no routine has such words"

    async def run(
        self, calls: TurnCalls, step: PlanStep, code: str, inputs: JsonObject, helpers: str = ""
    ) -> CallResult:
        if len(list(step.lineage())) > MAX_DEPTH:
            raise ProgramError(f"routines may be nested at most {MAX_DEPTH} deep")
        lines = f"{helpers}{code}".splitlines()

        async def call(name: str, arguments: JsonObject, line: int) -> object:
            if self._calls_left <= 0:
                raise ProgramError(f"a task's programs may make at most {self._max_calls} calls")
            self._calls_left -= 1
            step.progress(
                f"{describe_line(helpers, line)}: {''.join(lines[line - 1 : line]).strip()}"
            )
            return _value(name, await calls.run(await calls.resolve(name, arguments), step))

        functions = (await calls.toolbox()).functions
        try:
            output = await self._require_sandbox().run(code, functions, inputs, call, helpers)
        except ProgramError as error:
            done = f"after {_count(step)}" if step.children else "and no call was made"
            caught = [one for one in step.children[:-1] if one.failed]
            raise ProgramError(
                _report(f"the program ended, {done}: {error}", step, caught)
            ) from None
        failures = [one for one in step.children if one.failed]
        report = _report(f"The program made {_count(step)}.", step, failures)
        text = f"{report}\n{output.text}".strip()
        return CallResult(CallState.SUCCEEDED, text, value=output.value)

    def _require_sandbox(self) -> Sandbox:
        if self._sandbox is None:
            raise ProgramError(NO_SANDBOX)
        return self._sandbox


def _count(program: PlanStep) -> str:
    return "1 call" if len(program.children) == 1 else f"{len(program.children)} calls"


def _report(summary: str, program: PlanStep, failures: list[PlanStep]) -> str:
    lines = [summary, *(one.record.describe() for one in failures[:REPORTED_FAILURES])]
    if more := failures[REPORTED_FAILURES:]:
        lines.append(f"{len(more)} more did not succeed.")
    said = (one for one in program.children if one.is_tool("say") and one.succeeded)
    return "\n".join([*lines, *(f"Said: {one.call.arguments['text']}" for one in said)])


def _value(name: str, result: CallResult) -> object:
    """What the program gets. Raises CallFailedError."""
    if result.outcome is not CallState.SUCCEEDED or result.value is UNAVAILABLE:
        raise CallFailedError(f"{name} ended as {result.outcome.value}: {result.text:.2000}")
    if result.value is not IN_THE_TEXT:
        return result.value
    value = parse_value(result.text)
    # As text, "false" would count as true in an `if`. But the answer "12" stays text.
    return value if isinstance(value, dict | list | bool) else result.text
