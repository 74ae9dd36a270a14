"""The capability that takes the robot to a place, for a call that says where its thing is."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from robonix_pilot.core.chat import Tool
from robonix_pilot.model.schemas import simplify
from robonix_pilot.planners.plan.spoken_names import mentions, near_name
from robonix_pilot.planners.plan.steps import PlannedStep

PLACE = "place"  # what the prompt calls one


@dataclass(frozen=True)
class Drive:
    tool: str
    argument: str
    places: tuple[str, ...]  # empty if it takes any words

    def added_to(
        self, steps: Sequence[PlannedStep], places: Sequence[tuple[str, bool]]
    ) -> tuple[list[PlannedStep], bool]:
        """Each step gets a drive to its place, if the robot knows that and is not just there.

        A place is some words, and whether it is a destination, whose drive follows the step.
        The second result is whether one of the places is a guess.
        """
        made: list[PlannedStep] = []
        guessed, at = False, None
        for step, (said, is_destination) in zip(steps, places, strict=True):
            if step.tool == self.tool:
                made.append(replace(step, drives=True))
                at = step.arguments.get(self.argument)
                continue
            place, is_a_guess = self._place(said)
            there = PlannedStep(self.tool, {self.argument: place}, step.clause, drives=True)
            if not place or place == at or (is_destination and not self.places):
                made.append(step)
            else:
                made += [step, there] if is_destination else [there, step]
                guessed, at = guessed or is_a_guess, place
            at = None if made[-1] is step and step.drives else at
        return made, guessed

    def _place(self, said: str) -> tuple[str, bool]:
        if not (said and self.places):
            return said, False
        for one in mentions(self.places, (), said):
            if one.text == said and len(one.names) == 1 and not one.is_partial:
                return one.names[0], False
        return near_name(said, self.places), True


def possible_drives(tools: Iterable[Tool]) -> Iterator[Drive]:
    """The actions that need nothing but one text. Only a model can tell a drive from a pick."""
    for tool in (one for one in tools if not one.read_only):
        schema = simplify(tool.schema)
        required = schema.get("required", ())
        only = schema["properties"].get(required[0], {}) if len(required) == 1 else {}
        if only.get("type") == "string":
            yield Drive(tool.name, required[0], tuple(only.get("enum", ())))


def known_places(tools: Iterable[Tool]) -> list[str]:
    lists = [list(one.places) for one in possible_drives(tool for tool in tools if tool.drives)]
    return max(lists, key=len, default=[])
