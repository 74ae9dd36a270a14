"""What plan mode asks the model besides plans. Each answer is one of a few words.

The examples show the model how to answer. Without them, many models begin to think aloud, and the
word that a grammar then forces on them means nothing.
"""

from __future__ import annotations

from dataclasses import dataclass

from robonix_pilot.core import intent
from robonix_pilot.planners.plan.examples import Turn
from robonix_pilot.planners.plan.prompt import conversation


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
TRUTH = Question(
    "A robot has found something out. Say whether the claim, in any language, is true by that: "
    "Yes or No. If what it found out does not tell, answer Unknown.",
    (
        ("Found: read scale: Kilograms: 12.\nClaim: it weighs more than 30 kilos", "No"),
        ("Found: look (the lamp is lit): Yes.\nClaim: the lamp is lit", "Yes"),
        ("Found: get speed: Speed: 2.\nClaim: the tap drips", "Unknown"),
        ("Found: gate: Locked: False.\nClaim: das Tor ist verriegelt", "No"),
        ("Found: tank: Litres: 8.5.\nClaim: the tank has under 10 litres", "Yes"),
        ("Found: list guests: Omar and Li.\nClaim: Eva has come", "No"),
        ("Found: scan: A cat is on the mat.\nClaim: there is an animal", "Yes"),
    ),
)
VALUE = Question(
    "A robot has found something out. Write the missing value of its next call. "
    "If what it found out does not give one, write null.",
    (
        (
            "Found: locate: The rake is in the shed, and the hose is in the yard.\n"
            "Command: find the hose and roll there\nMissing: spot of roll_to",
            '"yard"',
        ),
        (
            "Found: scan: Nothing was seen.\nCommand: see what is there and wipe it\n"
            "Missing: item of wipe",
            "null",
        ),
        (
            "Found: ask guest (age): The guest is 31 years old.\n"
            "Command: tell the cook the age of the guest\nMissing: words of speak",
            '"The guest is 31 years old"',
        ),
    ),
)
SAME_MEANING = Question(
    "A person gives a robot a command, in any language. Does the robot's plan do what was asked, "
    "in other words? Answer Yes or No.",
    (
        ("Command: could you wipe the bench\nPlan: mop the bench", "Yes"),
        ("Command: fold the blanket\nPlan: lift the blanket", "No"),
        ("Command: i am cold so shut that hatch\nPlan: close the hatch", "Yes"),
        ("Command: roll the barrel into the shed\nPlan: lift the barrel", "No"),
        ("Command: the oven is hot\nPlan: start the oven", "No"),
        ("Command: proceed to gate\nPlan: drive over to the gate", "Yes"),
        ("Command: lock the van\nPlan: start the van", "No"),
        ("Command: hol mir den Besen aus dem Keller\nPlan: hand me the Besen", "Yes"),
    ),
)
ROLE = Question(
    "Some words of a command, in any language, name a place. Answer At if they say where somebody "
    "or something is, or comes from. Answer To if they give a destination. Answer Quote if they "
    "are part of a message.",
    (
        ("Command: wake the man in the attic\nWords: in the attic", "At"),
        ("Command: push the cart from the shed to the yard\nWords: to the yard", "To"),
        ("Command: announce that tea is served in the hall\nWords: in the hall", "Quote"),
        ("Command: walk the dog from the porch to the gate\nWords: from the porch", "At"),
        ("Command: begleite ihn in den Keller\nWords: in den Keller", "To"),
        ("Command: tell me which cats on the roof are asleep\nWords: on the roof", "At"),
    ),
)
