"""How a plan is written: `go("hall") + lift("box", onto="desk")`.

Every token costs a CPU time, so a first argument that is required has no name.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from robonix_pilot.core.capability import JsonObject
from robonix_pilot.core.chat import Tool
from robonix_pilot.model.schemas import simplify
from robonix_pilot.planners.plan.facts import FactTools
from robonix_pilot.planners.plan.spoken_names import spoken_names

CANNOT = "cannot"
THEN = " + "
MAX_CALLS = 8

_CJK = "\u3040-\u30ff\u3400-\u9fff\u0e00-\u0e7f"  # written without spaces
_WORD = re.compile(rf"[{_CJK}]|[^\W{_CJK}]+(?:['’.:-][^\W{_CJK}]+)*")
_QUOTED = re.compile(r'"(?:\\.|[^"\\])*"')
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
            for example in tool.examples
            for name, value in example.arguments.items()
            if self.is_free_text(tool.name, name) and isinstance(value, str)
            if value.casefold() not in example.instruction.casefold()
        }

    def is_free_text(self, tool: str, argument: str) -> bool:
        schema = self._schemas[tool]["properties"].get(argument, {})
        schema = schema.get("items", schema) if self.is_fact(tool) else schema
        return schema.get("type") == "string" and "enum" not in schema

    def is_fact(self, tool: str) -> bool:
        return self.facts is not None and tool in self.facts

    def with_full_names(self, call: WrittenCall, said: Sequence[str]) -> dict[str, Any]:
        """The arguments of a fact, with each name as the robot has it."""
        found: dict[str, Any] = {}
        for name, value in call.arguments.items():
            full = self._spoken_names(self._schemas[call.name]["properties"].get(name, {}), said)
            if isinstance(value, list):
                found[name] = [full.get(str(one), one) for one in value]
            else:
                found[name] = full.get(str(value), value)
        return found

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
            names = (f"[{name}]" if "items" in one else name for name, one in required.items())
            return f"{tool}({', '.join(names)}): {self.tools[tool].description}"
        listed = [
            *(_described(name, schema) for name, schema in required.items()),
            *(f"{_described(name, schema)}?" for name, schema in optional.items()),
        ]
        return f"{tool}({', '.join(listed)}): {' '.join(self.tools[tool].description.split())}"

    def write(self, tool: str, arguments: JsonObject) -> str:
        required, optional = self._parameters(tool)
        values = [f"{_label(name, required)}{_json(arguments.get(name))}" for name in required]
        values += [f"{name}={_json(arguments[name])}" for name in optional if name in arguments]
        return f"{tool}({', '.join(values)})"

    def read(self, text: str) -> list[WrittenCall]:
        """None of them for `cannot`. Raises ValueError, as when a server ignores the grammar."""
        calls, at = [], 0
        while head := re.compile(r"[\s+]*([\w-]+)\(").match(text, at):
            if head[1] == CANNOT:
                return []
            if head[1] not in self.tools:
                raise ValueError(f"there is no tool {head[1]:.60}")
            call, at = self._read_arguments(head[1], text, head.end())
            calls.append(call)
        if not calls or text[at:].strip():
            raise ValueError("it is not a list of calls")
        return calls

    def grammar(self, said: Sequence[str], tools: Sequence[str]) -> str:
        """In GBNF. A text argument can only be a run of words that were said, or a constant."""
        calls = [_literal(f"{t}()") if t == CANNOT else self._call_rule(t, said) for t in tools]
        words = [list(_word_rules(f"w{number}-", text)) for number, text in enumerate(said)]
        rules = dict(rule for rules in words for rule in rules)
        texts = [*rules, *(_literal(_json(value)[1:-1]) for value in sorted(self._constants))]
        return "\n".join(
            [
                f'root ::= " "? call ({_literal(THEN)} call){{0,{MAX_CALLS - 1}}}',
                f"call ::= {' | '.join(calls)}",
                'string ::= "\\"" (' + " | ".join(texts or ['""']) + ') "\\""',
                *(f"{name} ::= {rule}" for name, rule in rules.items()),
                _COMMON,
            ]
        )

    def _spoken_names(self, schema: Mapping[str, Any], said: Sequence[str]) -> dict[str, str]:
        examples = [one for tool in self.tools.values() for one in tool.examples]
        return spoken_names(schema.get("items", schema).get("enum", ()), examples, " ".join(said))

    def _parameters(self, tool: str) -> tuple[dict[str, Any], dict[str, Any]]:
        schema = self._schemas[tool]
        properties, required = schema["properties"], schema.get("required", ())
        return (
            {name: inner for name, inner in properties.items() if name in required},
            {name: inner for name, inner in properties.items() if name not in required},
        )

    def _call_rule(self, tool: str, said: Sequence[str]) -> str:
        required, optional = self._parameters(tool)
        values = (
            f"{_literal(_label(name, required))} "
            + (
                _name_rule(schema, self._spoken_names(schema, said))
                if self.is_fact(tool)
                else _value_rule(schema)
            )
            for name, schema in required.items()
        )
        rule = ' ", " '.join(values)
        if optional:
            named = " | ".join(f"{_literal(f'{n}=')} {_value_rule(s)}" for n, s in optional.items())
            more = f'(", " ({named})){{0,{len(optional)}}}'
            rule = f"{rule} {more}" if required else f"(({named}) {more})?"
        return f'{_literal(f"{tool}(")} {rule} ")"'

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


def without_names(written: str) -> list[tuple[int, int]]:
    """The runs of `written` that are outside all quotes."""
    edges = [at for name in _QUOTED.finditer(written) for at in (name.start() + 1, name.end() - 1)]
    return list(zip([0, *edges[1::2]], [*edges[::2], len(written)], strict=True))


def names_said(written: str, said: str) -> list[tuple[int, int]]:
    """Where `written` has a name in quotes of which each word was said, perhaps with an ending."""
    heard = _WORD.findall(said.casefold())
    return [
        (name.start() + 1, name.end())
        for name in _QUOTED.finditer(written)
        if all(
            any(one.startswith(word) and len(one) <= len(word) + 2 for one in heard)
            for word in _WORD.findall(name[0].casefold().replace("_", " "))
        )
    ]


def _nests(one: str, other: str) -> bool:
    words = (set(_WORD.findall(text.casefold().replace("_", " "))) for text in (one, other))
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


def _name_rule(schema: Mapping[str, Any], spoken: Iterable[str]) -> str:
    """Only known names: in a long list, a model would copy the speaker's words too readily."""
    if "items" in schema:
        item = _name_rule(schema["items"], spoken)
        return f'"[" {item} (", " {item})* "]"'
    if "enum" not in schema:
        return "string"
    return f"({' | '.join(_literal(_json(name)) for name in (*schema['enum'], *spoken))})"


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


def _word_rules(prefix: str, text: str) -> Iterator[tuple[str, str]]:
    """For each word, a rule for the runs that begin with it."""
    words = list(_WORD.finditer(text))
    for index, word in enumerate(words):
        rule = _literal(word[0])
        if index + 1 < len(words):
            gap = _json(text[word.end() : words[index + 1].start()])[1:-1]
            rule += f" ({_literal(gap) if gap else ''} {prefix}{index + 1})?"
        yield f"{prefix}{index}", rule


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


_literal = _json  # GBNF quotes text as JSON does
