"""Reads a command, or a failure, as a plan."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from robonix_pilot.core.chat import Tool
from robonix_pilot.core.language import _
from robonix_pilot.planners.plan import prompt, second_look
from robonix_pilot.planners.plan.hearing import Hearing
from robonix_pilot.planners.plan.notation import THEN
from robonix_pilot.planners.plan.steps import CONDITIONS, ELSE, DeclinedError, PlannedStep
from robonix_pilot.planners.plan.writer import Asked, Plan, Writer

MAX_COMMAND_CHARS = 1000
_MAX_CAUSE_CHARS = 300


class Reader:
    """For one round."""

    def __init__(self, writer: Writer, tools: Sequence[str]) -> None:
        """`tools` are those that may be called now."""
        self.asker, self.notation = writer.asker, writer.notation
        self.writes_goals = self.notation.facts is not None
        self._writer = writer
        self._tools = tools

    def tool(self, name: str) -> Tool:
        return self.notation.tools[name]

    def as_calls(self, steps: Sequence[PlannedStep]) -> list[PlannedStep]:
        """What the model has written as facts becomes goals."""
        facts = self.notation.facts
        return facts.as_goals(steps) if facts else list(steps)

    async def read(self, command: str, earlier: Sequence[PlannedStep] = ()) -> Plan:
        """`earlier` is the last plan, to which this command may refer. Raises DeclinedError."""
        if len(command) > MAX_COMMAND_CHARS:
            raise DeclinedError(_("That is too long for me. Please say it in fewer words."))
        hearing = self._hearing(command)
        # To read the last exchange again costs a CPU two seconds.
        context = [] if hearing and hearing.stands_alone() else self._exchange(earlier)
        asked = Asked(command, command, self._tools, context, hearing)
        return await self._with_checks(*await second_look.plan_for(self._writer, asked))

    async def remedy(self, failed: PlannedStep, cause: str) -> Plan:
        """Steps that end with another try at the failed one. Raises DeclinedError."""
        call = self.notation.write(failed.tool, failed.arguments)
        question = prompt.failure(call, cause[:_MAX_CAUSE_CHARS])
        examples = prompt.remedies(self.notation)
        tools = [name for name in self._tools if name not in CONDITIONS]
        asked = Asked(question, failed.clause, tools, examples, self._hearing(question))
        return await self._writer.plan(asked)

    def _hearing(self, said: str) -> Hearing | None:
        return Hearing(self.notation.facts, said) if self.notation.facts else None

    def _exchange(self, steps: Sequence[PlannedStep]) -> prompt.Messages:
        known = [step for step in steps if step.tool in self.notation.tools]
        calls = THEN.join(self.notation.write(step.tool, step.arguments) for step in known)
        return prompt.exchanges([(known[0].clause, calls)] if known else [])

    async def _with_checks(self, steps: list[PlannedStep], confidence: float) -> Plan:
        """Before each condition there must be a step that finds out whether it holds."""
        if len(steps) > 1 and steps[-1].is_condition and not steps[-2].read_only:
            # "Go in if it is open", or "go there and see if it is open"? The first moves less.
            steps, confidence = [*steps[:-2], steps[-1], steps[-2]], 0.0
        checked: list[PlannedStep] = []
        for step in steps:
            before = checked[-1] if checked else None
            words = [one for one in checked if one.tool in CONDITIONS]
            is_stray = step.tool == ELSE and not (words and words[-1].is_condition)
            if is_stray or (step.unknown and not before):
                raise DeclinedError(_("I cannot do that."))
            if step.is_condition and not (before and before.reads):
                check, sure = await self._check(step, has_results=bool(before))
                checked += [replace(one, is_check=True) for one in check]
                confidence = min(confidence, sure)
            checked.append(step)
        while checked and checked[-1].tool in CONDITIONS:  # the person only wants to know
            checked.pop()
        return checked, confidence

    async def _check(self, condition: PlannedStep, *, has_results: bool) -> Plan:
        reads = [n for n in self._tools if self.tool(n).read_only and n not in CONDITIONS]
        if reads:
            with suppress(DeclinedError):
                asked = Asked(prompt.whether(condition.claim), condition.clause, reads, [])
                steps, confidence = await self._writer.plan(asked)
                return steps, confidence if any(step.drives for step in steps) else 1.0
        if has_results:  # an action can find something out too
            return [], 1.0
        raise DeclinedError(
            _("I cannot tell whether {condition}.").format(condition=condition.claim)
        )
