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
# Words that people put around a stop. None may be a denial, or begin an instruction of its own.
_FILLERS = words_of(
    "please robot hey oh ah um uh ok okay no nope wait whoa woah yes yeah sorry thanks and but so "
    "just actually now right there here at once immediately quick quickly already all everything "
    "the it that this you your yourself can could would will i said say need want to must should "
    "what re are doing moving driving going turning task 请 請 吧 啊 呀 啦 了 快 点 點 赶 趕 紧 緊 "
    "马 馬 上 立 刻 即 现 現 在 先 等 一 下 你 给 給 我 机 機 器 人 全 部 都"
)
_LONGEST_STOP = 2000  # characters
_LONGEST_REPEATED_STOP = 10_000
# What a recogniser writes around the words: sounds, silence, speakers, times and control tokens.
_ANNOTATION = re.compile(
    r"\([^()]*\)|\[[^\[\]]*\]|\{[^{}]*\}|<[^<>]*>|\*[^*]*\*|♪[^♪]*♪|（[^（）]*）|【[^【】]*】"
    r"|\bspeaker[ _]?\w{1,2}:",
    re.IGNORECASE,
)


class SpeechFilter:
    def __init__(self, options: VoiceOptions) -> None:
        self._options = options
        phrases = options.stop_phrases + options.extra_stop_phrases
        self._stops = [words for words in map(words_of, phrases) if words]
        self._ignored = [words_of(phrase) for phrase in options.ignored_phrases]
        self._said: deque[tuple[float, list[str]]] = deque(maxlen=16)

    def observe(self, event: Event) -> None:
        if isinstance(event.body, Sentence):
            self._said.append((time.monotonic(), words_of(event.body.text)))

    def is_stop(self, text: str) -> bool:
        """True for nothing but stop phrases and filler words, such as "No, stop the robot!"."""
        if len(text) > _LONGEST_STOP:  # a recogniser that is stuck repeats itself
            return self._is_all_stop(list(dict.fromkeys(words_of(text[:_LONGEST_REPEATED_STOP]))))
        return self._is_all_stop(words_of(text)) or self._is_all_stop(_spoken_words(text))

    def _is_all_stop(self, words: list[str]) -> bool:
        ends, heard = {0}, False  # the places up to which the text is explained
        for start, word in enumerate(words):
            if start in ends:
                found = {start + len(p) for p in self._stops if words[start : start + len(p)] == p}
                heard = heard or bool(found)
                ends |= found | ({start + 1} if word in _FILLERS else set())
        return heard and len(words) in ends

    def noise(self, transcript: str) -> str:
        """Why a transcript is no instruction, or nothing if it is one."""
        words = _spoken_words(transcript)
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


def _spoken_words(transcript: str) -> list[str]:
    return words_of(_ANNOTATION.sub(" ", transcript))
