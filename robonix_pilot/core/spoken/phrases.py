"""A set of phrases, to be found in a list of words."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from robonix_pilot.core.text import words_of

Words = list[str]


class Phrases:
    def __init__(self, phrases: Iterable[str]) -> None:
        self._by_first_word: dict[str, list[Words]] = {}
        for words in filter(None, map(words_of, phrases)):
            self._by_first_word.setdefault(words[0], []).append(words)

    def ends(self, words: Words, start: int, between: Phrases | None = None) -> Iterator[int]:
        """Where each phrase ends that begins at `start`. Words of `between` may interrupt it."""
        for phrase in self._by_first_word.get(words[start], ()):
            matched, end = 1, start + 1
            while matched < len(phrase) and end < len(words):
                if words[end] == phrase[matched]:
                    matched += 1
                elif not (between and between.begins([words[end]])):
                    break
                end += 1
            if matched == len(phrase):
                yield end

    def may_occur_in(self, words: Words) -> bool:
        return not self._by_first_word.keys().isdisjoint(words)

    def occurs_in(self, words: Words) -> bool:
        return any(any(self.ends(words, start)) for start in range(len(words)))

    def begins(self, words: Words) -> bool:
        return bool(words) and any(self.ends(words, 0))

    def start_of_last(self, words: Words) -> int | None:
        """Where the longest phrase begins that closes the words, if one does."""
        starts = (start for start in range(len(words)) if len(words) in self.ends(words, start))
        return next(starts, None)
