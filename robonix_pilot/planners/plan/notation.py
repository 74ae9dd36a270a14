"""How a plan is written: `go("hall") + lift("box", onto="desk")`.

Every token costs a CPU time, so a first argument that is required has no name. A fact of
a world has a shorter form of its own.
"""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from robonix_pilot.core.capability import JsonObject
from robonix_pilot.core.chat import Tool
from robonix_pilot.model.schemas import simplify
from robonix_pilot.planners.plan.fact_lines import fact_rule, read_names, write_fact
from robonix_pilot.planners.plan.facts import FactTools
from robonix_pilot.planners.plan.hearing import Hearing, Named
from robonix_pilot.planners.plan.spoken_names import WORD

CANNOT = "cannot"
GREET = "greet"  # only with a world
THEN = " + "
MAX_CALLS = 8
_MAX_FACTS = 12  # a person who spells out each step has a fact for each thing

_WITHIN_A_NAME = " ?"
_COMMON = r"""
boolean ::= "true" | "false"
integer ::= "-"? ("0" | [1-9] [0-9]{0,8})
number ::= integer ("." [0-9]{1,7})?
"""


@dataclass(frozen=True)
class WrittenCall:
    name: str
    arguments: dict[str, Any]
    spans: dict[str, tuple[int, int]]  # where each value stands in the text
    labels: dict[str, tuple[int, int]]  # where the name of each required argument stands
    names: dict[str, list[Named]] = field(default_factory=dict)  # a fact has these, and no values
    endings: list[tuple[int, int]] = field(default_factory=list)  # of its name: no other has it


class Notation:
    def __init__(self, tools: Sequence[Tool], facts: FactTools | None = None) -> None:
        self.facts = facts
        tools = [*tools, *(facts.tools if facts else ())]
        self.tools = {tool.name: tool for tool in tools}
        self._schemas = {tool.name: simplify(tool.schema, any_enum=True) for tool in tools}
        # Such as "me" for "come here": values that the examples give without being told them.
        self._constants = {
            value
            for tool in tools
            if not self.is_fact(tool.name)
            for example in tool.examples
            for name, value in example.arguments.items()
            if self.is_free_text(tool.name, name) and isinstance(value, str)
            if value.casefold() not in example.instruction.casefold()
        }

    def is_free_text(self, tool: str, argument: str) -> bool:
        schema = self._schemas[tool]["properties"].get(argument, {})
        return schema.get("type") == "string" and "enum" not in schema

    def is_fact(self, tool: str) -> bool:
        return self.facts is not None and tool in self.facts

    def near_values(self, call: WrittenCall) -> dict[str, str]:
        """For each argument that is not in its enum, the one value that it may stand for.

        All the words of one must be in the other: "coke can" may be "coke", but not "oil can".
        """
        found = {}
        for name, said in call.arguments.items():
            known = self._schemas[call.name]["properties"].get(name, {}).get("enum", ())
            if isinstance(said, str) and said not in known:
                near = [value for value in known if isinstance(value, str) and _nests(said, value)]
                if len(near) == 1:
                    found[name] = near[0]
        return found

    def describe(self, tool: str) -> str:
        required, optional = self._parameters(tool)
        if self.is_fact(tool):  # their names are listed once, for all facts
            gaps = [[name, "..."] if "items" in one else [name] for name, one in required.items()]
            return f"{write_fact(tool, gaps)} ({self.tools[tool].description})"
        listed = [
            *(_described(name, schema) for name, schema in required.items()),
            *(f"{_described(name, schema)}?" for name, schema in optional.items()),
        ]
        return f"{tool}({', '.join(listed)}): {' '.join(self.tools[tool].description.split())}"

    def write(self, tool: str, arguments: JsonObject) -> str:
        required, optional = self._parameters(tool)
        if self.facts and tool in self.facts:
            given = (arguments[name] for name in required)
            lists = (value if isinstance(value, list) else [value] for value in given)
            return write_fact(tool, [list(map(self.facts.spoken, names)) for names in lists])
        values = [f"{_label(name, required)}{_json(arguments.get(name))}" for name in required]
        values += [f"{name}={_json(arguments[name])}" for name in optional if name in arguments]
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
            if call.names and calls and calls[-1].name == call.name:  # it only goes on with a list
                call.labels[THEN] = head.start(), head.start(1)
            calls.append(call)
        if not calls or text[at:].strip():
            raise ValueError("it is not a list of calls")
        return calls

    def grammar(
        self, said: Sequence[str], tools: Sequence[str], hearing: Hearing | None = None
    ) -> str:
        """In GBNF. A text argument can only be a run of words that were said, or a constant."""
        calls = [self._call_rule(tool, hearing) for tool in tools]
        rules = _word_rules("w", said)
        texts = [*rules, *(_literal(_json(value)[1:-1]) for value in sorted(self._constants))]
        root = f"call ({_literal(THEN)} call){{0,{(_MAX_FACTS if hearing else MAX_CALLS) - 1}}}"
        if hearing:
            root = f"({root} | {_literal(f'{GREET}()')})"
            names = _word_rules("n", said, _WITHIN_A_NAME)
            rules |= {**names, "words": " | ".join(names) or '"?"'}
        return "\n".join(
            [
                f'root ::= " "? {root}',
                f"call ::= {' | '.join(calls)}",
                'string ::= "\\"" (' + " | ".join(texts or ['""']) + ') "\\""',
                *(f"{name} ::= {rule}" for name, rule in rules.items()),
                _COMMON,
            ]
        )

    def _parameters(self, tool: str) -> tuple[dict[str, Any], dict[str, Any]]:
        schema = self._schemas[tool]
        properties, required = schema["properties"], schema.get("required", ())
        return (
            {name: inner for name, inner in properties.items() if name in required},
            {name: inner for name, inner in properties.items() if name not in required},
        )

    def _call_rule(self, tool: str, hearing: Hearing | None) -> str:
        if tool == CANNOT:
            return _literal(f"{CANNOT}()")
        if hearing and self.facts and tool in self.facts:
            # Only known names: in a long list, a model would copy the speaker's words too readily.
            return fact_rule(tool, hearing.choices(tool))
        required, optional = self._parameters(tool)
        values = (
            f"{_literal(_label(name, required))} {_value_rule(schema)}"
            for name, schema in required.items()
        )
        rule = ' ", " '.join(values)
        if optional:
            named = " | ".join(f"{_literal(f'{n}=')} {_value_rule(s)}" for n, s in optional.items())
            more = f'(", " ({named})){{0,{len(optional)}}}'
            rule = f"{rule} {more}" if required else f"(({named}) {more})?"
        return f'{_literal(f"{tool}(")} {rule} ")"'

    def _read_fact(self, tool: str, text: str, at: int) -> tuple[WrittenCall, int]:
        if not (self.facts and tool in self.facts):
            raise ValueError(f"{tool} is no fact")
        begins = at - len(tool) - 1
        values, at = read_names(text, at)
        required, call = self._parameters(tool)[0], WrittenCall(tool, {}, {}, {})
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
        required = self._parameters(tool)[0]
        unnamed, call = iter(required), WrittenCall(tool, {}, {}, {})
        while (key := re.compile(r"[\s,]*(?:(\))|([\w-]+)=|)").match(text, at)) and not key[1]:
            name = key[2] or next(unnamed, "")
            if not name or name in call.arguments:
                raise ValueError(f"the arguments of {tool} do not fit")
            call.arguments[name], at = json.JSONDecoder().raw_decode(text, key.end())
            call.spans[name] = key.end(), at
            if key[2] in required:
                call.labels[name] = key.start(2) - 1, key.end(2)  # with the space before it
        assert key
        return call, key.end()


def _nests(one: str, other: str) -> bool:
    words = (set(WORD.findall(text.casefold().replace("_", " "))) for text in (one, other))
    fewer, more = sorted(words, key=len)
    return bool(fewer) and fewer <= more


def _label(name: str, required: Mapping[str, Any]) -> str:
    return "" if name == next(iter(required)) else f"{name}="


def _described(name: str, schema: Mapping[str, Any]) -> str:
    inner = schema.get("items", schema)
    kind = "|".join(map(_json, inner["enum"])) if "enum" in inner else inner.get("type", "")
    kind = f"[{kind}]" if "items" in schema else "" if kind == "string" else kind
    about = " ".join(filter(None, [kind, schema.get("description")]))
    return f"{name}: {about}" if about else name


def _value_rule(schema: Mapping[str, Any]) -> str:
    kind = schema.get("type")
    if "enum" in schema:
        # It may also repeat what was said. Forced to choose, it would drive to some other room.
        unknown = ["string"] if kind == "string" else []
        return f"({' | '.join([*(_literal(_json(value)) for value in schema['enum']), *unknown])})"
    if "anyOf" in schema:
        return f"({' | '.join(map(_value_rule, schema['anyOf']))})"
    if kind == "array":
        item = _value_rule(schema["items"])
        return f'"[" {item} (", " {item})* "]"'
    if kind == "object":
        inner = schema.get("properties", {}).items()
        fields = (f"{_literal(_json(name) + ': ')} {_value_rule(value)}" for name, value in inner)
        return '"{" ' + ' ", " '.join(fields) + ' "}"'
    return kind if kind in ("boolean", "integer", "number", "string") else "(string | number)"


def _word_rules(prefix: str, said: Sequence[str], gaps: str = r"(?s).*") -> dict[str, str]:
    """For each word, a rule for the runs that begin with it, and that cross only such gaps."""
    rules = {}
    for number, text in enumerate(said):
        words = list(WORD.finditer(text))
        for index, word in enumerate(words):
            rule = _literal(word[0])
            gap = text[word.end() : words[index + 1].start()] if index + 1 < len(words) else None
            if gap is not None and re.fullmatch(gaps, gap):
                between = _literal(_json(gap)[1:-1]) if gap else ""
                rule += f" ({between} {prefix}{number}-{index + 1})?"
            rules[f"{prefix}{number}-{index}"] = rule
    return rules


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


_literal = _json  # GBNF quotes text as JSON does
