"""The other ways in which a name of a goal may be said."""

from __future__ import annotations

import re
from collections.abc import Sequence

from robonix_pilot.core.capability import Example


def spoken_names(names: Sequence[str], examples: Sequence[Example], said: str) -> dict[str, str]:
    """Those that were said, each with the name that it stands for."""
    heard = said.casefold()
    found = {word: name for word, name in _last_words(names).items() if word in heard}
    for name in names:
        plain = re.escape(name.replace("_", " ").casefold())
        for word in _words_before(name, plain, examples):
            phrases = re.findall(rf"\b{word} (?:\w+ )?{plain}\b", heard)
            found |= {form: name for one in phrases for form in (one, one.replace(" ", "_"))}
    return {form: name for form, name in found.items() if form not in names}


def _last_words(names: Sequence[str]) -> dict[str, str]:
    """If no other name has it: the only ball is the green ball."""
    last = {re.split(r"[ _]", name)[-1].casefold(): name for name in names}
    return {
        word: name
        for word, name in last.items()
        if word.isalpha() and sum(word in one.casefold() for one in names) == 1
    }


def _words_before(name: str, plain: str, examples: Sequence[Example]) -> list[str]:
    """As "dining", where an example says "the dining table" for `table`."""
    return [
        word
        for example in examples
        if any(value in (name, [name]) for value in example.arguments.values())
        for word in re.findall(rf"\bthe (\w+) {plain}\b", example.instruction.casefold())
    ]
