"""Which steps a plan may use: those that the policy allows, and that have not kept failing."""

from __future__ import annotations

import asyncio
from collections import Counter
from collections.abc import Collection, Hashable, Sequence

from robonix_pilot.core.calls import CallRecord, CallState
from robonix_pilot.core.chat import Tool
from robonix_pilot.core.planner import Step, TurnAccess
from robonix_pilot.planners.goals.grounding import Grounder, Operator, State
from robonix_pilot.planners.goals.pddl.formulas import TRUE
from robonix_pilot.planners.goals.wording import step_words
from robonix_pilot.planners.goals.world import World

MAX_FAILURES = 5  # in a row. If a fifth of all calls fail, that is one step in 3,000.
_CAUSES_SHOWN = 3


class UsableSteps:
    """For one goal."""

    def __init__(self, world: World, tools: Sequence[Tool]) -> None:
        self._world = world
        self._tools = {name: call.tool_among(tools) for name, call in world.calls.items()}
        self._refusals: dict[str, str] = {}  # by call; empty if the policy allows it
        self._refused: dict[str, str] = {}  # each cause, with its call
        self._left_out: dict[Hashable, str] = {}
        self._failures: Counter[Hashable] = Counter()
        self._done: set[tuple[State, Hashable]] = set()

    def call(self, operator: Operator) -> Step:
        tool = self._tools[operator.action.name]
        assert tool
        return self._world.calls[operator.action.name].step(tool, operator.names)

    def words(self, operator: Operator) -> str:
        return step_words(self.call(operator), operator)

    def is_left_out(self, operator: Operator) -> bool:
        return bool(self._left_out) and self._key(operator) in self._left_out

    async def all(
        self, grounder: Grounder, turn: TurnAccess, without: Collection[str] = ()
    ) -> list[Operator]:
        actions = [one for name, one in self._world.domain.actions.items() if self._tools[name]]
        usable = []
        operators = await asyncio.to_thread(grounder.operators, actions, without)
        for number, operator in enumerate(operators):
            if not number % 20:
                await asyncio.sleep(0)  # a stop does not wait for this
            call = self.call(operator)
            if (text := repr(call)) not in self._refusals:
                self._refusals[text] = turn.refusal(call)
            if cause := self._refusals[text]:
                self._refused[f"{self.words(operator)}: {cause:.200}"] = text
            elif not self.is_left_out(operator):
                usable.append(operator)
        return usable

    def note(self, operator: Operator, before: State, record: CallRecord) -> None:
        """Only the robot's own failure earns another try: a refusal or a guard does not."""
        key, cause = self._key(operator), record.detail or record.state.value
        if record.state is CallState.SUCCEEDED:
            if (before, key) not in self._done:
                self._done.add((before, key))
                del self._failures[key]
                return
            cause = "it reports success, but the facts do not stay changed"
        self._failures[key] += 1
        may_repeat = record.state in (CallState.FAILED, CallState.SUCCEEDED)
        if self._failures[key] >= MAX_FAILURES or not may_repeat:
            self._left_out[key] = f"{self.words(operator)}: {cause:.200}"

    def obstacles(self, names: Collection[str]) -> list[str]:
        """Why steps were left out. Those with one of these names come before other refusals."""
        absent = [
            f"{self._world.calls[name].capability} is not offered, or the policy denies it"
            for name, tool in self._tools.items()
            if tool is None
        ]
        refused = sorted(
            self._refused, key=lambda one: all(repr(n) not in self._refused[one] for n in names)
        )
        causes = [*reversed(self._left_out.values()), *dict.fromkeys(absent), *refused]
        return causes[:_CAUSES_SHOWN]

    def _key(self, operator: Operator) -> Hashable:
        """A drive to a place is the same step from wherever it starts."""
        made_true = frozenset(atom for atom, value in operator.changes.items() if value == TRUE)
        return repr(self.call(operator)), made_true or frozenset(operator.changes)
