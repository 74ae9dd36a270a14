"""Which of the things that the robot hears are a stop, and which are no instruction at all."""

from __future__ import annotations

import time
from collections import deque
from difflib import SequenceMatcher

from robonix_pilot.core.events import Event, Sentence
from robonix_pilot.core.options import VoiceOptions
from robonix_pilot.core.spoken.artefacts import without_any_label
from robonix_pilot.core.spoken.stop_finder import StopFinder, Stopping
from robonix_pilot.core.spoken.vocabulary import shipped
from robonix_pilot.core.text import words_of

ECHO_LIKENESS = 0.85


class SpeechFilter:
    def __init__(self, options: VoiceOptions) -> None:
        self._options = options
        self.stopping = StopFinder(options.stop_phrases + options.extra_stop_phrases).find
        self._ignored = [words_of(each) for each in (*shipped("noise"), *options.ignored_phrases)]
        self._said: deque[tuple[float, list[str]]] = deque(maxlen=16)

    def observe(self, event: Event) -> None:
        if isinstance(event.body, Sentence):
            self._said.append((time.monotonic(), words_of(event.body.text)))

    def is_stop(self, text: str) -> bool:
        """True if the last thing said is a stop, as in "Careful, the cat, stop!"."""
        return self.stopping(text) is Stopping.ONLY

    def noise(self, transcript: str) -> str:
        """Why a transcript is no instruction, or nothing if it is one."""
        words = words_of(without_any_label(transcript))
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
