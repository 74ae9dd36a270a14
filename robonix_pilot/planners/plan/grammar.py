"""The grammar, in llama.cpp's GBNF, that holds a model to the notation."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from robonix_pilot.planners.plan.fact_lines import fact_rule
from robonix_pilot.planners.plan.hearing import Hearing
from robonix_pilot.planners.plan.notation import (
    CANNOT,
    GREET,
    RESULT,
    THEN,
    TO,
    WHERE,
    Notation,
    as_json,
    label,
)
from robonix_pilot.planners.plan.spoken_names import WORD
from robonix_pilot.planners.plan.steps import IF, UNLESS

MAX_CALLS = 8
_MAX_LEFT_OUT = 6  # words in a row
_MAX_FACTS = 12  # a person who spells out each step has a fact for each thing
_COMMON = r"""
boolean ::= "true" | "false"
integer ::= "-"? ("0" | [1-9] [0-9]{0,8})
number ::= integer ("." [0-9]{1,7})?
claim ::= "\"" [^"\\\x00-\x1f]{1,100} "\""
"""

_literal = as_json  # GBNF quotes text as JSON does


def plan_grammar(
    notation: Notation,
    said: Sequence[str],
    tools: Sequence[str],
    hearing: Hearing | None = None,
    first: str = "",
    before: str = "",
) -> str:
    """A text argument can only be words that were said, in their order, or a constant.

    `first` is the tool that the plan must begin with, if any, after the text `before`.
    """
    calls = " | ".join(_call_rule(notation, tool, hearing) for tool in tools)
    opening = _call_rule(notation, first, hearing) if first else "call"
    opening = f"{_literal(before)} {opening}" if before else opening
    root = f"{opening} ({_literal(THEN)} call){{0,{(_MAX_FACTS if hearing else MAX_CALLS) - 1}}}"
    place = _value_rule({"type": "string", "enum": notation.places})
    where = f"({' | '.join(_literal(f'{word}=') for word in WHERE)}) {place}"
    rules = {"call": calls, "where": where, "whither": f"{_literal(f'{TO}=')} {place}"}
    if hearing:
        root = f"({root} | {_literal(f'{GREET}()')})"
        names = _word_rules("n", said, is_name=True)
        rules |= {**names, "words": " | ".join(names) or '"?"'}
    return _grammar(root, rules, said, sorted(notation.constants))


def value_grammar(schema: Mapping[str, Any], said: Sequence[str]) -> str:
    """For one value, or `null`."""
    return _grammar(f'({_value_rule(schema)} | "null")', {}, said, ())


def _grammar(
    root: str, rules: Mapping[str, str], said: Sequence[str], constants: Sequence[str]
) -> str:
    words = _word_rules("w", said)
    texts = " | ".join([*words, *(_literal(as_json(value)[1:-1]) for value in constants)]) or '""'
    every = {"root": f'" "? {root}', **rules, "string": f'"\\"" ({texts}) "\\""', **words}
    return "\n".join([*(f"{name} ::= {rule}" for name, rule in every.items()), _COMMON])


def _call_rule(notation: Notation, tool: str, hearing: Hearing | None) -> str:
    if tool == CANNOT:
        return _literal(f"{CANNOT}()")
    if hearing and notation.is_fact(tool):
        # Only known names: in a long list, a model would copy the speaker's words too readily.
        return fact_rule(tool, hearing.choices(tool))
    if tool in (IF, UNLESS) and not hearing:  # "if not" has to be spelt out, in words nobody said
        return f'{_literal(f"{tool}(")} claim ")"'
    required, optional = notation.parameters(tool)
    where = ' (", " where)?' if notation.takes_a_place(tool) else ""
    rule = ' ", " '.join(
        f"{_label_rule(name, required)} ({_value_rule(schema)} | {_literal(RESULT)}){where}"
        for name, schema in required.items()
    )
    if optional:
        named = " | ".join(f"{_literal(f'{n}=')} {_value_rule(s)}" for n, s in optional.items())
        more = f'(", " ({named})){{0,{len(optional)}}}'
        rule = f"{rule} {more}" if required else f"(({named}) {more})?"
    elif where and not required:
        rule = "where?"
    if required and TO not in required and notation.takes_a_destination(tool):
        rule += ' (", " whither)?'
    return f'{_literal(f"{tool}(")} {rule} ")"'


def _label_rule(name: str, required: Mapping[str, Any]) -> str:
    """A first argument needs no name. But a model that is denied one writes a worse value."""
    return _literal(f"{name}=") + ("" if label(name, required) else "?")


def _value_rule(schema: Mapping[str, Any]) -> str:
    kind = schema.get("type")
    if "enum" in schema:
        # It may also repeat what was said. Forced to choose, it would drive to some other room.
        unknown = ["string"] if kind == "string" else []
        return (
            f"({' | '.join([*(_literal(as_json(value)) for value in schema['enum']), *unknown])})"
        )
    if "anyOf" in schema:
        return f"({' | '.join(map(_value_rule, schema['anyOf']))})"
    if kind == "array":
        item = _value_rule(schema["items"])
        return f'"[" {item} (", " {item})* "]"'
    if kind == "object":
        inner = schema.get("properties", {}).items()
        fields = (f"{_literal(as_json(name) + ': ')} {_value_rule(value)}" for name, value in inner)
        return '"{" ' + ' ", " '.join(fields) + ' "}"'
    return kind if kind in ("boolean", "integer", "number", "string") else "(string | number)"


def _word_rules(prefix: str, said: Sequence[str], *, is_name: bool = False) -> dict[str, str]:
    """For each word, a rule for the runs that begin with it.

    A text may leave a few words out: made to write "the", a model loses its way. A name may not,
    and it has no signs either.
    """
    rules = {}
    for number, text in enumerate(said):
        words = list(WORD.finditer(text))
        names = [f"{prefix}{number}-{index}" for index in range(len(words))]
        for index, word in enumerate(words):
            ways = []
            gap = text[word.end() : words[index + 1].start()] if index + 1 < len(words) else None
            if gap is not None and (not is_name or gap in ("", " ")):
                ways.append(f"{_literal(as_json(gap)[1:-1]) if gap else ''} {names[index + 1]}")
            if gap and not is_name:
                ways += [f'" " {name}' for name in names[index + 2 : index + 2 + _MAX_LEFT_OUT]]
            rules[names[index]] = _literal(word[0]) + (f" ({' | '.join(ways)})?" if ways else "")
    return rules
