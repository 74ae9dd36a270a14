"""The values that a robot's capabilities list, and where a text names them."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from robonix_pilot.core.capability import JsonObject
from robonix_pilot.core.chat import Tool
from robonix_pilot.model.plan.clauses import DETERMINERS, words


@dataclass(frozen=True)
class Mention:
    value: str
    kind: str  # the name of an argument that takes it
    start: int
    end: int


def properties(tool: Tool) -> dict[str, JsonObject]:
    stated = tool.schema.get("properties")
    if not isinstance(stated, Mapping):
        return {}
    return {name: schema if isinstance(schema, Mapping) else {} for name, schema in stated.items()}


def listed(schema: JsonObject) -> list[str]:
    """The names in an argument's enum."""
    values = schema.get("enum")
    return (
        [v for v in values if isinstance(v, str) and words(v)] if isinstance(values, list) else []
    )


def takes(tool: Tool, value: str) -> bool:
    return any(value in listed(schema) for schema in properties(tool).values())


class Vocabulary:
    def __init__(self, tools: Sequence[Tool]) -> None:
        self._kinds: dict[str, str] = {}
        for tool in tools:
            for name, schema in properties(tool).items():
                self._kinds = dict.fromkeys(listed(schema), " ".join(words(name))) | self._kinds
        self._patterns = [
            (re.compile(r"\b" + r"[\W_]*".join(map(re.escape, words(value))) + r"\b", re.I), value)
            for value in sorted(self._kinds, key=len, reverse=True)
        ]
        self._patterns += self._short_names()
        self._patterns += list(self._nicknames(tools))

    def mentions(self, text: str) -> list[Mention]:
        found: list[Mention] = []
        for pattern, value in self._patterns:
            for match in pattern.finditer(text):
                start, end = match.span(match.lastindex or 0)
                if all(end <= other.start or start >= other.end for other in found):
                    found.append(Mention(value, self._kinds[value], start, end))
        return sorted(found, key=lambda mention: mention.start)

    def masked(self, text: str) -> str:
        """The text with each value's kind in its place. A tiny model would match on the nouns."""
        for mention in reversed(self.mentions(text)):
            text = text[: mention.start] + mention.kind + text[mention.end :]
        return text.lower()

    def _short_names(self) -> list[tuple[re.Pattern[str], str]]:
        """ "The wrench" names the only wrench; "the rusty wrench" may be another one."""
        owners = defaultdict(list)
        for value in self._kinds:
            owners[words(value)[-1]].append(value)
        article = "|".join(DETERMINERS)
        return [
            (re.compile(rf"\b(?:{article}) ({re.escape(noun)})\b", re.I), value)
            for noun, (value, *others) in owners.items()
            if not others and noun not in words(self._kinds[value])
        ]

    def _nicknames(self, tools: Sequence[Tool]) -> Iterator[tuple[re.Pattern[str], str]]:
        """An example that does not name its one value ends in another word for it."""
        for example in (example for tool in tools for example in tool.examples):
            values = [v for v in example.arguments.values() if isinstance(v, str)]
            said = words(example.instruction)
            known = len(values) == 1 and values[0] in self._kinds
            if known and said and not self.mentions(example.instruction):
                yield re.compile(rf"\b{re.escape(said[-1])}\b", re.I), values[0]
