"""A plan in the words of the capabilities' own examples."""

from __future__ import annotations

import re
from collections.abc import Sequence

from robonix_pilot.core.capability import Example
from robonix_pilot.planners.plan.notation import Notation, WrittenCall

_SHORT = 3  # letters, as of an article


def in_words(notation: Notation, calls: Sequence[WrittenCall], said: str) -> str:
    """Empty unless each call is an example with other names in it."""
    heard = set(said.casefold().split())
    parts = []
    for call in calls:
        if call.unknown or notation.is_fact(call.name):
            return ""
        examples = notation.tools[call.name].examples
        # "Bring me the cup" does not become "bring shelf the cup".
        plain = [one for one in examples if not _loses_a_constant(notation, one, call)] or examples
        wordings = [
            (_differing(one, call), len(set(words.casefold().split()) - heard), len(words), words)
            for one in plain
            if (words := _filled(one, call, said))
        ]
        if not wordings:
            return ""
        parts.append(min(wordings)[-1])  # the nearest has the fewest stray details
    return ", then ".join(parts)


def _loses_a_constant(notation: Notation, example: Example, call: WrittenCall) -> bool:
    texts = ((name, one) for name, one in example.arguments.items() if isinstance(one, str))
    return any(one in notation.constants and one != call.arguments.get(name) for name, one in texts)


def _differing(example: Example, call: WrittenCall) -> int:
    return sum(call.arguments.get(name) != value for name, value in example.arguments.items())


def _filled(example: Example, call: WrittenCall, said: str) -> str:
    if example.arguments.keys() != call.arguments.keys():
        return ""
    swaps = {}
    for name, old in example.arguments.items():
        if (new := call.arguments[name]) != old:
            if not (isinstance(old, str) and isinstance(new, str)):
                return ""
            swaps[old.replace("_", " ")] = new.replace("_", " ")
    if not swaps:
        return example.instruction
    if example.instruction.strip("?.!") in swaps:  # the command would only be held against itself
        return ""
    olds = "|".join(map(re.escape, swaps))
    pattern = rf"((?<= )\w{{1,{_SHORT}}} )?(?<![A-Za-z])({olds})(?![A-Za-z])"
    if {old for _, old in re.findall(pattern, example.instruction)} != swaps.keys():
        return ""
    named = [*" ".join(swaps.values()).split(), *call.arguments]
    return re.sub(
        pattern, lambda one: _led_in(one[1], swaps[one[2]], said, named), example.instruction
    )


def _led_in(short_word: str | None, text: str, said: str, named: Sequence[str]) -> str:
    """With the speaker's article, or none. A model takes "the that man" for another meaning."""
    first_word = text.partition(" ")[0]
    if not (short_word and first_word and first_word in said):
        return f"{short_word or ''}{text}"
    *_, before = "", *said.partition(first_word)[0].split()
    is_an_article = len(before) <= _SHORT and before not in named
    return f"{before} {text}".strip() if is_an_article else text
