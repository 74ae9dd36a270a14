"""How a plan is written: `go("hall") + lift("box", onto="desk")`.

Every token costs a CPU time, so a first argument that is required has no name. A fact of
a world has a shorter form of its own.
"""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from robonix_pilot.core.capability import JsonObject
from robonix_pilot.core.chat import Tool
from robonix_pilot.model.schemas import simplify
from robonix_pilot.planners.plan.drive import PLACE
from robonix_pilot.planners.plan.fact_lines import read_names, write_fact
from robonix_pilot.planners.plan.facts import FactTools
from robonix_pilot.planners.plan.hearing import Named
from robonix_pilot.planners.plan.spoken_names import near_name
from robonix_pilot.planners.plan.steps import CONDITIONS

CANNOT = "cannot"
GREET = "greet"  # only with a world
THEN = " + "
RESULT = "result"  # in place of a value: what an earlier call has found out
# Any call can say where its thing is. With no room for that, a model takes it for the destination.
AT, FROM = "at", "from"
WHERE = AT, FROM, "in"
SETTLED = "("  # the label of a call whose name is in no doubt
TO = "to"  # for a place that has turned out to be a destination


@dataclass(frozen=True)
class WrittenPlace:
    word: str  # one of WHERE, or TO
    name: str
    span: tuple[int, int]  # from the space before the word

    @property
    def word_span(self) -> tuple[int, int]:
        return self.span[0], self.span[0] + len(self.word) + 1


@dataclass(frozen=True)
class WrittenCall:
    name: str
    arguments: dict[str, Any]
    spans: dict[str, tuple[int, int]]  # where each value stands in the text
    labels: dict[str, tuple[int, int]]  # where the name of each required argument stands
    names: dict[str, list[Named]] = field(default_factory=dict)  # a fact has these, and no values
    start: int = 0  # of its name
    end: int = 0
    endings: list[tuple[int, int]] = field(default_factory=list)  # of its name: no other has it
    places: list[WrittenPlace] = field(default_factory=list)
    unknown: list[str] = field(default_factory=list)  # the arguments that are a RESULT


class Notation:
    def __init__(
        self, tools: Sequence[Tool], facts: FactTools | None = None, places: Sequence[str] = ()
    ) -> None:
        self.facts, self.places = facts, list(places)
        tools = [*tools, *(facts.tools if facts else ())]
        self.tools = {tool.name: tool for tool in tools}
        self._schemas = {tool.name: simplify(tool.schema, any_enum=True) for tool in tools}
        texts = [
            (value, example.instruction, tool.description)
            for tool in tools
            if not self.is_fact(tool.name)
            for example in tool.examples
            for name, value in example.arguments.items()
            if self.is_free_text(tool.name, name) and isinstance(value, str)
        ]
        # Such as "me" for "come here": values that an example gives without being told them.
        self.implied = {text for text, said, _ in texts if text.casefold() not in said.casefold()}
        self.constants = self.implied | {
            text for text, _, about in texts if any(f"{q}{text}{q}" in about for q in "'\"`")
        }

    def is_free_text(self, tool: str, argument: str) -> bool:
        schema = self._schemas[tool]["properties"].get(argument, {})
        return schema.get("type") == "string" and "enum" not in schema

    def is_fact(self, tool: str) -> bool:
        return self.facts is not None and tool in self.facts

    def takes_a_place(self, tool: str) -> bool:
        """Not if it may have an argument of its own for that."""
        required, optional = self.parameters(tool)
        has_its_own = any(one.get("type") == "string" for one in optional.values())
        is_own_word = tool in CONDITIONS or not set(WHERE).isdisjoint([*required, *optional])
        return not (self.facts or has_its_own or self.is_plain_drive(tool) or is_own_word)

    def is_plain_drive(self, tool: str) -> bool:
        lists = [one.get("enum") for one in self.parameters(tool)[0].values()]
        return self.tools[tool].drives and lists == [self.places]

    def takes_a_destination(self, tool: str) -> bool:
        """It is not used. But with no room for one, a model writes it as a part of a place."""
        return self.takes_a_place(tool) and len(self._schemas[tool]["properties"]) == 1

    def near_values(self, call: WrittenCall) -> dict[str, str]:
        """For each argument that is not in its enum, the one value that it may stand for."""
        found = {}
        for name, said in call.arguments.items():
            known = self._schemas[call.name]["properties"].get(name, {}).get("enum", ())
            if isinstance(said, str) and said not in known and (near := near_name(said, known)):
                found[name] = near
        return found

    def describe(self, tool: str) -> str:
        required, optional = self.parameters(tool)
        if self.is_fact(tool):  # their names are listed once, for all facts
            gaps = [[name, "..."] if "items" in one else [name] for name, one in required.items()]
            return f"{write_fact(tool, gaps)} ({self.tools[tool].description})"
        listed = [
            *(_described(name, schema, self.places) for name, schema in required.items()),
            *(f"{_described(name, schema, self.places)}?" for name, schema in optional.items()),
        ]
        return f"{tool}({', '.join(listed)}): {' '.join(self.tools[tool].description.split())}"

    def write(self, tool: str, arguments: JsonObject, place: tuple[str, str] | None = None) -> str:
        """A required argument that is missing is a RESULT. `place` has a word of WHERE first."""
        required, optional = self.parameters(tool)
        if self.facts and tool in self.facts:
            given = (arguments[name] for name in required)
            lists = (value if isinstance(value, list) else [value] for value in given)
            return write_fact(tool, [list(map(self.facts.spoken, names)) for names in lists])
        values = [
            label(name, required) + (as_json(arguments[name]) if name in arguments else RESULT)
            for name in required
        ]
        if place:
            values.insert(1 if place[0] == FROM else len(values), f"{place[0]}={as_json(place[1])}")
        values += [f"{name}={as_json(arguments[name])}" for name in optional if name in arguments]
        return f"{tool}({', '.join(values)})"

    def read(self, text: str) -> list[WrittenCall]:
        """None of them for `cannot`. Raises ValueError, as when a server ignores the grammar."""
        calls: list[WrittenCall] = []
        at = 0
        while head := re.compile(r"[\s+]*([\w-]+)([(:])").match(text, at):
            if head[1] == CANNOT:
                return []
            if head[1] not in self.tools:
                raise ValueError(f"there is no tool {head[1]:.60}")
            read = self._read_fact if head[2] == ":" else self._read_arguments
            call, at = read(head[1], text, head.end())
            call = replace(call, start=head.start(1), end=at)
            if call.names and calls and calls[-1].name == call.name:  # it only goes on with a list
                call.labels[THEN] = head.start(), head.start(1)
            calls.append(call)
        if not calls or text[at:].strip():
            raise ValueError("it is not a list of calls")
        return calls

    def parameters(self, tool: str) -> tuple[dict[str, Any], dict[str, Any]]:
        schema = self._schemas[tool]
        properties, required = schema["properties"], schema.get("required", ())
        return (
            {name: inner for name, inner in properties.items() if name in required},
            {name: inner for name, inner in properties.items() if name not in required},
        )

    def _read_fact(self, tool: str, text: str, at: int) -> tuple[WrittenCall, int]:
        if not (self.facts and tool in self.facts):
            raise ValueError(f"{tool} is no fact")
        begins = at - len(tool) - 1
        values, at = read_names(text, at)
        required, call = self.parameters(tool)[0], WrittenCall(tool, {}, {}, {})
        others = [other for other in (*self.tools, CANNOT, GREET) if other != tool]
        shared = max(n for n in range(len(tool) + 1) if any(o.startswith(tool[:n]) for o in others))
        call.endings.append((begins + shared, begins + len(tool) + 1))
        for name, kind, written in zip(required, self.facts.kinds(tool), values, strict=True):
            in_list = "items" in required[name]
            if len(written) > 1 and not in_list:
                raise ValueError(f"the names of {tool} do not fit")
            call.names[name] = [Named(one, kind, in_list) for one in written]
        return call, at

    def _read_arguments(self, tool: str, text: str, at: int) -> tuple[WrittenCall, int]:
        required = self.parameters(tool)[0]
        unnamed, call = iter(required), WrittenCall(tool, {}, {}, {})
        while (key := re.compile(r"[\s,]*(?:(\))|([\w-]+)=|)").match(text, at)) and not key[1]:
            name = key[2] or next(unnamed, "")
            if not name or name in call.spans:
                raise ValueError(f"the arguments of {tool} do not fit")
            if name in required and text.startswith(RESULT, key.end()):
                call.unknown.append(name)
                at = key.end() + len(RESULT)
            else:
                value, at = json.JSONDecoder().raw_decode(text, key.end())
                if name == TO and name not in required and self.takes_a_destination(tool):
                    call.labels[TO] = key.start(), at
                    continue
                if name in WHERE and self.takes_a_place(tool):
                    call.places.append(WrittenPlace(name, str(value), (key.start(2) - 1, at)))
                    call.labels[name] = key.start(), key.start() + 1  # the comma before it
                    continue
                call.arguments[name] = value
            call.spans[name] = key.end(), at
            if key[2] in required:
                call.labels[name] = key.start(2) - 1, key.end(2)  # with the space before it
            elif name in required and text.startswith('"', key.end()):
                call.labels[name] = key.end() - 1, key.end()  # the doubt is whether it is named
        assert key
        if self.takes_a_place(tool):  # the doubt is whether one follows
            call.labels[")"] = key.span(1)
        return call, key.end()


def label(name: str, required: Mapping[str, Any]) -> str:
    return "" if name == next(iter(required)) else f"{name}="


def _described(name: str, schema: Mapping[str, Any], places: Sequence[str]) -> str:
    inner = schema.get("items", schema)
    kind = "|".join(map(as_json, inner["enum"])) if "enum" in inner else inner.get("type", "")
    if inner.get("enum") == places:  # they come and go, so the prompt lists them at its end
        kind = "" if name == PLACE else PLACE
    kind = f"[{kind}]" if "items" in schema else "" if kind == "string" else kind
    about = " ".join(filter(None, [kind, schema.get("description")]))
    return f"{name}: {about}" if about else name


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
