"""Which of the things that the robot hears are a stop, and which are no instruction at all."""

from __future__ import annotations

import re
import time
from collections import deque
from difflib import SequenceMatcher

from robonix_pilot.core.events import Event, Sentence
from robonix_pilot.core.options import VoiceOptions
from robonix_pilot.core.text import words_of

ECHO_LIKENESS = 0.85
_COURTESIES = {"please", "robot", "请", "請", "吧", "啊"}
_LONGEST_STOP = 200  # characters


class SpeechFilter:
    def __init__(self, options: VoiceOptions) -> None:
        self._options = options
        self._stops = [words for words in map(words_of, options.stop_phrases) if words]
        self._ignored = [words_of(phrase) for phrase in options.ignored_phrases]
        self._said: deque[tuple[float, list[str]]] = deque(maxlen=16)

    def observe(self, event: Event) -> None:
        if isinstance(event.body, Sentence):
            self._said.append((time.monotonic(), words_of(event.body.text)))

    def is_stop(self, text: str) -> bool:
        """True for nothing but stop phrases, such as "Stop, please stop!"."""
        words = words_of(text) if len(text) <= _LONGEST_STOP else []
        ends, heard = {0}, False  # the places up to which the text is explained
        for start, word in enumerate(words):
            if start in ends:
                found = {start + len(p) for p in self._stops if words[start : start + len(p)] == p}
                heard = heard or bool(found)
                ends |= found | ({start + 1} if word in _COURTESIES else set())
        return heard and len(words) in ends

    def noise(self, transcript: str) -> str:
        """Why a transcript is no instruction, or nothing if it is one."""
        words = words_of(re.sub(r"^\s*[\[(][^\[\]()]*[\])]\s*$", "", transcript))  # "[BLANK_AUDIO]"
        if not words or words in self._ignored:
            return "the transcript is blank"
        since = time.monotonic() - self._options.echo_window_s
        recent = [said for when, said in self._said if when > since]
        for first in range(len(recent)):
            said: list[str] = []
            for sentence in recent[first:]:
                said = said + sentence
                matcher = SequenceMatcher(None, words, said, autojunk=False)
                if matcher.real_quick_ratio() >= ECHO_LIKENESS and matcher.ratio() >= ECHO_LIKENESS:
                    return "the transcript is an echo of the robot's own words"
        return ""
