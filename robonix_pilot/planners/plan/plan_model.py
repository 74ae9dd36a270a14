"""One model server with its prompt, which all sessions share."""

from __future__ import annotations

from robonix_pilot.core.builtin_tools import ACHIEVE, CANCEL_JOB, LOOK
from robonix_pilot.core.chat import Tool
from robonix_pilot.core.state.conditions import Readings
from robonix_pilot.planners.goals.world import World
from robonix_pilot.planners.plan.asker import Asker, Completer
from robonix_pilot.planners.plan.cached_prompt import CachedPrompt
from robonix_pilot.planners.plan.drive import known_places
from robonix_pilot.planners.plan.drive_finder import DriveFinder
from robonix_pilot.planners.plan.facts import FactTools, Names, names_in
from robonix_pilot.planners.plan.goal_prompt import goal_prompt
from robonix_pilot.planners.plan.notation import Notation
from robonix_pilot.planners.plan.own_tools import CAMERA, CANCEL, CONDITION_TOOLS
from robonix_pilot.planners.plan.prompt import Prompt, call_prompt
from robonix_pilot.planners.plan.questions import AGREEMENT, MESSAGE, REMARK, ROLE, SAME_MEANING
from robonix_pilot.planners.plan.reader import Reader
from robonix_pilot.planners.plan.writer import Writer


class PlanModel:
    def __init__(self, server: Completer, *, sees: bool = True, world: World | None = None) -> None:
        self.world = world
        self.server = CachedPrompt(server)
        self._names: Names = {}
        self._places: list[str] = []
        self._sees = sees
        self._tools: tuple[Tool, ...] | None = None

    def use_world(self, world: World) -> None:
        """The world file has been read again."""
        self.world, self._names, self._tools = world, {}, None

    def learn_names(self, tools: tuple[Tool, ...], readings: Readings) -> None:
        """Those that a goal can have."""
        if self.world:
            names = names_in(self.world, tools, readings, self._names)
            if names != self._names:
                self._names, self._tools = names, None

    async def warm_up(self, tools: tuple[Tool, ...], readings: Readings) -> None:
        """Have the server read the prompt, so that a task need not wait for that."""
        self.learn_names(tools, readings)
        await self.server.read_ahead(self.prompt(tools))

    async def read_questions(self) -> None:
        """Those that can stand between a command and its first call."""
        for question in (REMARK, SAME_MEANING, ROLE, MESSAGE, AGREEMENT):
            await self.server.read_in_spare_time(question.messages("."))

    def prompt(self, tools: tuple[Tool, ...]) -> Prompt:
        if tools != self._tools:
            self._tools, self._notation = tools, self._notation_for(tools)
            facts, places = self._notation.facts, self._notation.places
            # A new place goes to the end of the list, so the others are not read again.
            self._places = list(
                dict.fromkeys([*filter(places.__contains__, self._places), *places])
            )
            self._prompt = (
                goal_prompt(self._notation, facts)
                if facts
                else call_prompt(self._notation, self._places)
            )
            self._drives = DriveFinder(self._notation)
        return self._prompt

    def reader(self, tools: tuple[Tool, ...], *, busy: bool = False) -> Reader:
        wanted = self.prompt(tools)
        prefix = (self.server.at_hand(wanted) or wanted).messages()
        usable = [name for name, tool in self._notation.tools.items() if busy or tool is not CANCEL]
        return Reader(Writer(Asker(self.server), self._notation, prefix, self._drives), usable)

    def _notation_for(self, tools: tuple[Tool, ...]) -> Notation:
        offered = [tool for tool in tools if not (tool.builtin or tool.is_instruction)]
        facts = None
        if self.world and any(tool.name == ACHIEVE.contract_id for tool in tools):
            facts = FactTools(self.world, self._names)
            replaced = facts.replaced(tools)
            offered = [tool for tool in offered if tool.name not in replaced]
        sees = self._sees and all(
            tool.name not in (LOOK.contract_id, CAMERA.name) for tool in offered
        )
        stops = any(tool.name == CANCEL_JOB.contract_id for tool in tools)
        own = [tool for tool, wanted in ((CAMERA, sees), (CANCEL, stops)) if wanted]
        return Notation([*own, *offered, *CONDITION_TOOLS], facts, known_places(tools))
