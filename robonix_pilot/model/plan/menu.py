"""What the model chooses from: one word for each capability, taught by examples."""

from __future__ import annotations

import math
import random
import re
from collections.abc import Sequence
from dataclasses import dataclass

from robonix_pilot.core.chat import Tool
from robonix_pilot.model.plan import verbs
from robonix_pilot.model.plan.clauses import content_words, words
from robonix_pilot.model.plan.vocabulary import Mention, Vocabulary, listed, properties, takes

NONE = "none"
MAX_OPTIONS = 12
_MAX_EXAMPLES = 6
_DISTINCT_LETTERS = 3  # a label is told from the others by its first token
_POINTING_WORDS = frozenset({"here", "there", "them", "from", "into"})

_BUILTIN_LABELS = {"look": "look", "cancel_job": "cancel", "job_status": "progress"}
_BUILTIN_PHRASES = {
    "look": (
        "what do you see?",
        "what colour is the {}?",
        "is there a person in view?",
        "look at the {}",
        "describe the shape of the {}",
        "do you see a {}?",
        "what is in the camera picture?",
    ),
    "cancel_job": ("cancel that", "stop driving", "never mind", "stop what you are doing"),
    "job_status": ("how is it going?", "are you done yet?"),
}
_SECOND_PERSON = (
    ("the robot's", "your"),
    ("the robot is", "you are"),
    ("the robot", "you"),
    (" it is ", " you are "),
)
# Without these the model takes any sentence that names a known value for a command.
_UNSERVED = (
    "tell me a joke",
    "order a pizza",
    "repair the {}",
    "sell the {}",
    "the {} is cold",
    "decorate the {}",
    "eat the {}",
)


@dataclass(frozen=True)
class Option:
    tool: Tool
    phrases: tuple[str, ...]  # masked ways to ask for it
    known: frozenset[str]  # every word that its author used
    verbs: frozenset[str]  # the listed verbs with which its phrases start

    def likeness(self, masked: str) -> float:
        """The share of words that the clause has in common with the nearest phrase."""
        return max(overlap(masked, phrase) for phrase in self.phrases)

    def accounts_for(self, mention: Mention) -> bool:
        """Whether a call can use the value, or is about its kind, as "put down the object" is."""
        free_text = any(
            schema.get("type") == "string" and not listed(schema)
            for schema in properties(self.tool).values()
        )
        spoken_of = any(mention.kind in phrase for phrase in self.phrases)
        return free_text or spoken_of or takes(self.tool, mention.value)


def overlap(first: str, second: str) -> float:
    one, other = set(content_words(first)), set(content_words(second))
    return len(one & other) / math.sqrt(len(one) * len(other) or 1)


def headline(tool: Tool) -> str:
    """The description as far as its first comma or full stop."""
    start = re.split(r"[,.;:(]\s|\.$|\n", tool.description.strip())[0]
    return " ".join(start.lower().split()[:12] or words(tool.name))


def _addressed(tool: Tool) -> list[str]:
    """The description as a user would put it: to the robot, and one thing at a time."""
    further = re.findall(r", and ([^,.;]+)", tool.description.lower()) if tool.read_only else []
    phrases = [headline(tool).partition(" that ")[0], *further]
    if not tool.read_only and not set(words(tool.name)) & set(words(phrases[0])):
        kinds = [name for name, schema in properties(tool).items() if listed(schema)]
        phrases.append(" ".join(words(" the ".join([tool.name, *kinds[:1]]))))
    if "the robot" in phrases[0]:
        for about, to in _SECOND_PERSON:
            phrases = [phrase.replace(about, to) for phrase in phrases]
    return phrases


class Menu:
    """Made once for a set of tools, so that prompts stay the same for the server to cache."""

    def __init__(self, tools: Sequence[Tool]) -> None:
        self.vocabulary = Vocabulary(tools)
        kinds = [
            " ".join(words(name))
            for tool in tools
            for name, schema in properties(tool).items()
            if listed(schema)
        ]
        self._kinds = list(dict.fromkeys(kinds))[:3] or ["door"]
        self.options = [
            self._option(tool)
            for tool in tools
            if not tool.builtin or tool.name in _BUILTIN_PHRASES
        ]

    def familiar(self, clause: str) -> str:
        """The clause with its verb replaced by one of its class that the robot's author used.

        The rest of the clause must be that author's words too: "take it apart" is no "lift".
        """
        verb = verbs.leading(clause)
        if not verb or any(verb in option.verbs for option in self.options):
            return clause
        fitting = {
            next((other for other in verbs.alike(verb) if other in option.verbs), "")
            for option in self.options
            if self.is_in_words_of(option, clause[len(verb) :])
        } - {""}
        return verbs.replaced(clause, fitting.pop()) if len(fitting) == 1 else clause

    def is_in_words_of(self, option: Option, text: str) -> bool:
        """Whether the text has only the author's words, and values, the first of which fits."""
        mentions = self.vocabulary.mentions(text)
        kinds = content_words(" ".join(mention.kind for mention in mentions))
        strange = set(content_words(self.vocabulary.masked(text))) - option.known - _POINTING_WORDS
        return (
            all(word in kinds or word.isdecimal() for word in strange)
            and all(map(option.accounts_for, mentions[:1]))
            and (bool(mentions) or "me" not in words(text))  # "let me go" is no "let go"
        )

    def is_anothers_verb(self, option: Option, clause: str) -> bool:
        """Whether the author used the clause's verb, but only for other capabilities."""
        verb = verbs.leading(clause)
        users = [other for other in self.options if verb and verb in other.verbs]
        return bool(users) and option not in users

    def shortlist(self, masked: str, *, busy: bool) -> dict[str, Option]:
        """The options for a clause, by label. A small robot's are the same for every clause."""
        offered = [o for o in self.options if busy or not (o.tool.builtin and "job" in o.tool.name)]
        nearest = sorted(offered, key=lambda option: -option.likeness(masked))[:MAX_OPTIONS]
        return _labelled(sorted(nearest, key=lambda option: option.tool.name))

    def lessons(self, options: dict[str, Option], order: int) -> list[tuple[str, str]]:
        """Phrases with their labels. Grouped by label, they would teach only the last one."""
        lessons = [(p, label) for label, option in options.items() for p in option.phrases]
        served = {word for phrase, _ in lessons for word in words(phrase)[:1]} - {"the", "tell"}
        lessons += [(p, NONE) for p in self._filled(_UNSERVED) if words(p)[0] not in served]
        random.Random(order).shuffle(lessons)
        return lessons

    def _option(self, tool: Tool) -> Option:
        if tool.builtin:
            phrases = self._filled(_BUILTIN_PHRASES[tool.name])
        else:
            said = [example.instruction for example in tool.examples[:_MAX_EXAMPLES]]
            phrases = [self.vocabulary.masked(text) for text in [*said, *_addressed(tool)]]
        about = [f"{name} {s.get('description', '')}" for name, s in properties(tool).items()]
        known = content_words(" ".join([tool.name, tool.description, *about, *phrases]))
        return Option(
            tool, tuple(phrases), frozenset(known), frozenset(map(verbs.leading, phrases))
        )

    def _filled(self, phrases: Sequence[str]) -> list[str]:
        return [p.format(self._kinds[i % len(self._kinds)]) for i, p in enumerate(phrases)]


def _labelled(options: Sequence[Option]) -> dict[str, Option]:
    """Name each by a word of its own that means something: the model knows what words mean."""
    labelled: dict[str, Option] = {}
    for option in options:
        others = [other.tool for other in options if other is not option]
        shared = {word for tool in others for word in _candidates(tool)}
        taken = {label[:_DISTINCT_LETTERS] for label in [NONE, *labelled]}
        own = [word for word in _candidates(option.tool) if word not in shared]
        spare = [*content_words(" ".join(option.phrases)), *(f"{c}ction" for c in "abcdefghijklm")]
        label = next(
            word
            for word in own + spare
            if len(word) > 1 and word.isalpha() and word[:_DISTINCT_LETTERS] not in taken
        )
        labelled[label] = option
    return labelled


def _candidates(tool: Tool) -> list[str]:
    if tool.builtin:
        return [_BUILTIN_LABELS[tool.name]]
    verb = [] if tool.read_only else words(headline(tool))[:1]
    return verb + words(tool.name)
