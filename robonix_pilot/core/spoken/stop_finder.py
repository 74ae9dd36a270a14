"""Finds a stop in a text, clause by clause and with no model."""

from __future__ import annotations

import enum
import re
from collections.abc import Iterable

from robonix_pilot.core.spoken.artefacts import without_any_label
from robonix_pilot.core.spoken.phrases import Phrases, Words
from robonix_pilot.core.spoken.vocabulary import shipped
from robonix_pilot.core.text import words_of

_LONGEST_TEXT = 2000  # characters; of a longer one, only the end is read
_LONGEST_REPEATED_STOP = 10_000
_SENTENCE_END = re.compile(r"[!?。！？…\n]|\.(?!\w)")
_CLAUSE_END = re.compile(r"[,;:，；：、–—]|\s-+\s")
_QUOTATION = re.compile(r'"[^"]*"|“[^“”]*”|„[^„“]*“|「[^「」]*」')


class Stopping(enum.Enum):
    NO = "no"
    ONLY = "only"  # the text ends with a stop, so nothing in it is left to do
    FIRST = "first"  # more follows, as in "Stop! Go to the office instead."


class StopFinder:
    def __init__(self, further_stops: Iterable[str]) -> None:
        stops = [*shipped("stops"), *further_stops]
        self._stops = Phrases(stops)
        self._lone_stops = Phrases(stops + shipped("lone_stops"))
        self._fillers = Phrases(shipped("fillers") + shipped("alarms") + shipped("noise"))
        self._alarms = Phrases(shipped("alarms"))
        self._places = Phrases(shipped("places"))
        self._denials = Phrases(shipped("denials"))
        self._sequels = Phrases(shipped("sequels"))
        self._conditions = Phrases(shipped("conditions"))

    def find(self, text: str) -> Stopping:
        if len(text) > _LONGEST_TEXT:
            # A recogniser that is stuck repeats itself.
            distinct = list(dict.fromkeys(words_of(text[:_LONGEST_REPEATED_STOP])))
            if self._is_all_stop(distinct[:_LONGEST_TEXT], self._stops):
                return Stopping.ONLY
            text = "cut " + text[-_LONGEST_TEXT:]  # half a clause must not pass for a whole one
        words = words_of(text)
        if not self._lone_stops.may_occur_in(words):
            return Stopping.NO
        spoken = without_any_label(text)
        if not words_of(spoken):  # "(stop)"
            spoken = text
        if not re.search(r"\bno need\b", spoken, re.IGNORECASE):  # a denial made of two fillers
            whole = (words, words_of(spoken))
            if any(self._is_all_stop(each, self._lone_stops) for each in whole):
                return Stopping.ONLY
        return self._find_in_clauses(_QUOTATION.sub(" quotation ", spoken))

    def _find_in_clauses(self, text: str) -> Stopping:
        found, alarmed = Stopping.NO, self._alarms.begins(words_of(text))
        for sentence in _SENTENCE_END.split(text):
            put_off = False
            for clause in filter(None, map(words_of, _CLAUSE_END.split(sentence))):
                if self._is_stop_now(clause, alarmed) and not put_off:
                    found = Stopping.ONLY
                elif len(clause) not in self._explained(clause, Phrases(())):
                    if found is Stopping.ONLY:
                        found = Stopping.NO if self._sequels.begins(clause) else Stopping.FIRST
                    put_off = self._puts_off(clause)
        return found

    def _is_stop_now(self, clause: Words, alarmed: bool) -> bool:
        at_the_goal = clause[-2:] == ["stop", "there"]
        if self._sequels.begins(clause) or at_the_goal or clause[:2] == ["no", "need"]:
            return False
        return self._is_all_stop(clause, self._stops) or self._ends_with_a_cry(clause, alarmed)

    def _ends_with_a_cry(self, clause: Words, alarmed: bool) -> bool:
        """Many recognisers write no commas: "careful the cat stop", "the cat stop stop"."""
        start = self._stops.start_of_last(clause)
        if not start:
            return False
        before = clause[:start]
        if self._denials.occurs_in(before[-3:]):
            return False
        if self._stops.start_of_last(before) is not None:
            return True
        if any(kind.occurs_in(before) for kind in (self._sequels, self._conditions, self._places)):
            return False
        return alarmed or self._alarms.begins(before) or before[-1] == "please"

    def _puts_off(self, clause: Words) -> bool:
        if self._conditions.begins(clause) or self._conditions.start_of_last(clause):
            return len(clause) > 1
        return self._sequels.start_of_last(clause) is not None

    def _is_all_stop(self, words: Words, stops: Phrases) -> bool:
        return self._explained(words, stops).get(len(words), False)

    def _explained(self, words: Words, stops: Phrases) -> dict[int, bool]:
        """The places up to which there are only stops and fillers, and whether one was a stop."""
        places = {0: False}
        for start in range(len(words)):
            if start in places:
                for end in self._fillers.ends(words, start):
                    places[end] = places.get(end, False) or places[start]
                places.update(dict.fromkeys(stops.ends(words, start, self._fillers), True))
        return places
