"""Where a sentence says the names that a goal can have. No rule here knows a language."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

from robonix_pilot.core.capability import Example

_CJK = "\u3040-\u30ff\u3400-\u9fff\u0e00-\u0e7f"  # written without spaces
WORD = re.compile(rf"[{_CJK}]|[^\W{_CJK}]+(?:['’.:-][^\W{_CJK}]+)*")
_PART = re.compile(rf"[{_CJK}]|\d+|[^\W\d_{_CJK}]+")
_PUNCTUATION = re.compile(r"[^\w '’-]")
_MAX_ENDING = 2  # letters, as of a plural
_MIN_STEM = 3
_MIN_MISSPELT = 6  # a shorter word with a wrong letter is mostly another word
_LIKENESS = 0.85

Words = tuple[str, ...]


@dataclass(frozen=True)
class Mention:
    text: str  # as it was said
    names: tuple[str, ...]  # what it may stand for, the likeliest first
    is_partial: bool = False  # only a name's last word, which may well mean something else
    described: str = ""  # with the word before it, as in "green apple". Only for a whole name.


@dataclass(frozen=True)
class _Match:
    first: int  # of the sentence's words
    end: int
    name: str
    flaw: int  # how far the words are from the name: one of those below


_EXACT, _NEAR, _PARTLY, _REORDERED = range(4)


def mentions(names: Sequence[str], examples: Sequence[Example], said: str) -> list[Mention]:
    """The longest reading wins: "wine glass" does not also speak of the wine."""
    found = list(_PART.finditer(said))
    words = tuple(one[0].casefold() for one in found)
    last_words = _last_words(names)

    def text(*over: _Match) -> str:
        first, end = min(one.first for one in over), max(one.end for one in over)
        return said[found[first].start() : found[end - 1].end()]

    shown = {value for example in examples for value in values_of(example)}
    before = {name: _words_before(name, examples) for name in shown}
    matches = [
        match
        for name in names
        for match in _matches(name, words, last_words.get(name), before.get(name, ()))
        if match.flaw == _EXACT or not _PUNCTUATION.search(text(match))
    ]
    matches.sort(key=lambda one: (one.flaw == _REORDERED, one.first - one.end, one.flaw))
    kept: list[list[_Match]] = []
    for match in matches:
        beside = [g for g in kept if g[0].first < match.end and match.first < g[0].end]
        if not beside:
            kept.append([match])
        elif len(beside) == 1 and _is_another_reading(match, beside[0][0]):
            beside[0].append(match)
    taken = {at for group in kept for match in group for at in range(match.first, match.end)}

    def described(match: _Match) -> str:
        at = match.first - 1
        is_whole = match.flaw in (_EXACT, _NEAR)
        if not is_whole or at < 0 or at in taken or not words[at].isalpha():
            return ""
        # A model that begins to copy "cup of wine" would otherwise have to end with "cupcake".
        if at and at - 1 not in taken and _begins_a_name(words[at - 1], names):
            at -= 1
        longer = text(replace(match, first=at))
        return "" if _PUNCTUATION.search(longer) else longer

    return [
        Mention(
            text(*group),
            tuple(dict.fromkeys(one.name for one in group)),
            group[0].flaw == _PARTLY,
            described(group[0]),
        )
        for group in sorted(kept, key=lambda group: group[0].first)
    ]


def near_name(said: str, names: Sequence[object]) -> str:
    """The only one that it may stand for, or empty.

    All the words of one must be in the other: "coke can" may be "coke", but not "oil can".
    """
    near = [name for name in names if isinstance(name, str) and _nests(said, name)]
    return near[0] if len(near) == 1 else ""


def _nests(one: str, other: str) -> bool:
    words = (set(WORD.findall(text.casefold().replace("_", " "))) for text in (one, other))
    fewer, more = sorted(words, key=len)
    return bool(fewer) and fewer <= more


def _begins_a_name(heard: str, names: Sequence[str]) -> bool:
    return len(heard) >= _MIN_STEM and any(name.casefold().startswith(heard) for name in names)


def _is_another_reading(match: _Match, best: _Match) -> bool:
    """As the wine glass is of "a glass of wine", which has the wine's own name in it."""
    if match.flaw == _REORDERED:
        return match.first <= best.first and best.end <= match.end
    return (match.first, match.end, match.flaw) == (best.first, best.end, best.flaw)


def _matches(
    name: str, words: Words, last_word: str | None, before: Sequence[str]
) -> Iterator[_Match]:
    if not (own := _words(name)):
        return
    for first in range(len(words)):
        for end in range(first + 1, min(first + len(own) + 2, len(words)) + 1):
            run = words[first:end]
            if run == own:
                yield _Match(first, end, name, _EXACT)
            elif _is_near(run, own) or (run[0] in before and run[-len(own) :] == own):
                yield _Match(first, end, name, _NEAR)
            elif last_word and len(run) == 1 and _is_form_of(run[0], last_word):
                yield _Match(first, end, name, _PARTLY)
            elif _is_reordered(run, own):
                yield _Match(first, end, name, _REORDERED)


def _is_near(run: Words, own: Words) -> bool:
    """With an ending, a slip of the pen, or a space too many or too few."""
    if len(run) == len(own):
        return all(map(_is_form_of, run, own))
    joined = "".join(run)
    return joined.isalpha() and joined == "".join(own)


def _is_reordered(run: Words, own: Words) -> bool:
    """All the name's words with others among them, as in "the table in the kitchen"."""
    others = 1 if _is_form_of(run[0], own[0]) else 2
    if not 1 < len(own) <= len(run) <= len(own) + others:
        return False
    has_all = all(any(_is_form_of(one, word) for one in run) for word in own)
    return has_all and all(any(_is_form_of(run[at], word) for word in own) for at in (0, -1))


def _is_form_of(heard: str, word: str) -> bool:
    if heard == word or not word.isalpha():
        return heard == word
    if len(word) >= _MIN_STEM and heard.startswith(word):
        return len(heard) <= len(word) + _MAX_ENDING
    may_be = len(word) >= _MIN_MISSPELT and heard[0] == word[0] and abs(len(heard) - len(word)) < 2
    return may_be and SequenceMatcher(None, heard, word).ratio() >= _LIKENESS


def _words(text: str) -> Words:
    return tuple(_PART.findall(text.casefold()))


def _last_words(names: Sequence[str]) -> dict[str, str]:
    """By name, if no other name has it: the only ball is the green ball."""
    last = {name: words[-1] for name in names if len(words := _words(name)) > 1}
    return {
        name: word
        for name, word in last.items()
        if word.isalpha() and len(word) > 1 and sum(word in one.casefold() for one in names) == 1
    }


def _words_before(name: str, examples: Sequence[Example]) -> list[str]:
    """As "dining", where an example says "the dining table" for `table`.

    Such a word stands before no other name, and follows one that does, as an article.
    """
    leading = [
        (value, words[max(at - 2, 0) : at])
        for example in examples
        for words in [_words(example.instruction)]
        for value in values_of(example)
        for at in _starts(_words(value), words)
        if at
    ]
    articles = {words[-1] for value, words in leading if value != name}
    pairs = (words for value, words in leading if value == name and len(words) == 2)
    return [word for first, word in pairs if first in articles and word not in articles]


def values_of(example: Example) -> list[str]:
    given = example.arguments.values()
    return [str(one) for value in given for one in (value if isinstance(value, list) else [value])]


def _starts(own: Words, words: Words) -> list[int]:
    return [at for at in range(len(words)) if own and words[at : at + len(own)] == own]
