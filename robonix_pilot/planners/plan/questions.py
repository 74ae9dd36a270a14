"""What plan mode asks the model besides plans. Each answer is one of a few words.

The examples show the model how to answer. Without them, many models begin to think aloud, and the
word that a grammar then forces on them means nothing.
"""

from __future__ import annotations

from dataclasses import dataclass

from robonix_pilot.core import intent
from robonix_pilot.planners.plan.prompt import Turn, conversation


@dataclass(frozen=True)
class Question:
    task: str
    examples: tuple[Turn, ...]

    def messages(self, text: str) -> list[dict[str, str]]:
        return [*conversation(self.task, self.examples), {"role": "user", "content": text}]

    def grammar(self) -> str:
        words = sorted({word for _, word in self.examples})
        return 'root ::= " "? (' + " | ".join(f'"{word}"' for word in words) + ")"


AGREEMENT = Question(
    'A robot asked "Shall I do this now?". Classify the reply, which may be in any language. '
    "Yes: it agrees. No: it refuses or is unsure. Other: it names a place, a thing or a movement.",
    (
        ("fine, do that", "Yes"),
        ("go to the porch", "Other"),
        ("nej", "No"),
        ("tak", "Yes"),
        ("no, the green box", "Other"),
        ("Right.", "Yes"),
        ("hmm, perhaps", "No"),
        ("turn round", "Other"),
        ("okay, go on", "Yes"),
    ),
)
ORDER = Question(
    'Does the command contain a word that means "afterwards", in any language? '
    "If so, answer Later. If not, answer Now.",
    (
        ("when you have finished, open the window", "Later"),
        ("sweep the porch", "Now"),
        ("och sedan sopa golvet", "Later"),
        ("wait, lift the bag", "Now"),
        ("plutôt la boîte", "Now"),
        ("after this, sit", "Later"),
        ("turn round", "Now"),
        ("之后擦桌子", "Later"),
        ("还是擦窗户吧", "Now"),
    ),
)
INTENT = Question(intent.TASK, intent.EXAMPLES)
GREETING = Question(
    "A person says something to a robot, in any language. Answer Greeting if it greets or thanks "
    "the robot, or asks who or what the robot is. For anything else, answer Other.",
    (
        ("good morning", "Greeting"),
        ("paint the fence", "Other"),
        ("qui es-tu", "Greeting"),
        ("how far away is the moon", "Other"),
        ("tack så mycket", "Greeting"),
        ("hello, sing me a song", "Other"),
        ("你是什么", "Greeting"),
        ("it rained in the garden", "Other"),
    ),
)
