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
REMARK = Question(
    "A person says something to a robot, in any language, perhaps with no punctuation. Answer "
    "Statement if it only tells how things are or were. Answer Request if any part of it orders, "
    "asks or wishes something, or if it is no whole sentence.",
    (
        ("sweep the porch", "Request"),
        ("the rake is in the shed", "Statement"),
        ("i am cold so shut the hatch", "Request"),
        ("the yard", "Request"),
        ("it rained in the garden", "Statement"),
        ("no, the green box", "Request"),
        ("那是我的帽子", "Statement"),
        ("sag mir wie viele Eier da sind", "Request"),
        ("here we have the attic", "Statement"),
        ("the hose belongs in the yard", "Request"),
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
        ("Found: lid: Closed: False.\nClaim: the lid is open", "Yes"),
        ("Found: fuel: Percent: 9.\nClaim: the fuel is below 25 percent", "Yes"),
        ("Found: fuel: Percent: 70.\nClaim: fuel is under 40", "No"),
        ("Found: oven: Degrees: 200.\nClaim: the oven is cold", "No"),
    ),
)
BOUND = Question(
    "By the claim, in any language, is the value Less than its number, More, or Equal to it?",
    (
        ("the tank has under 10 litres", "Less"),
        ("it weighs at least 30 kilos", "More"),
        ("there are 3 guests", "Equal"),
        ("es ist nicht wärmer als 20 Grad", "Less"),
        ("the speed is not below 2", "More"),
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
    "Is the second command a rough paraphrase of the first? Answer Same if they ask for the same "
    "kind of action. Answer Different if not, or if the first asks for nothing.",
    (
        ('"could you gently wipe the bench in the hall"\n"mop the bench"', "Same"),
        ('"fold the blanket"\n"lift the blanket"', "Different"),
        ('"i am cold so shut that hatch"\n"close the hatch"', "Same"),
        ('"roll the barrel into the shed"\n"lift the barrel"', "Different"),
        ('"toss the rake onto the pile"\n"move the rake to the pile"', "Same"),
        ('"the oven is hot"\n"start the oven"', "Different"),
        ('"hail Eva at the gate and wake her"\n"call Eva, then rouse the Eva"', "Same"),
        ('"lock the van"\n"start the van"', "Different"),
        ('"hol mir den Besen aus dem Keller"\n"hand me the Besen"', "Same"),
        ('"here is the porch"\n"sweep the porch"', "Different"),
    ),
)
# It gets only the place and the words before it. With the whole command, a small model guesses.
ROLE = Question(
    "What do these words, in any language, name? Location: a room or a thing at which something "
    "is, or from which it comes. Destination: one to which something goes. "
    "Vague: no room and no thing.",
    (
        ("in the attic", "Location"),
        ("to the yard", "Destination"),
        ("over here", "Vague"),
        ("from the porch", "Location"),
        ("in den Keller", "Destination"),
        ("on the roof", "Location"),
        ("at your left", "Vague"),
        ("of the crate", "Location"),
        ("onto the cart", "Destination"),
        ("im Garten", "Location"),
        ("in the lobby", "Location"),
    ),
)
NAMED = Question(
    "Does the command name the place, in any language? Answer Yes or No.",
    (
        ("Command: wisch den Boden im Keller\nPlace: cellar", "Yes"),
        ("Command: roll the barrel to the shed\nPlace: attic", "No"),
        ("Command: wipe the bench\nPlace: yard", "No"),
        ("Command: 把花园里的灯关掉\nPlace: garden", "Yes"),
        ("Command: lave la casserole\nPlace: pantry", "No"),
        ("Command: fetch the rake from the loft\nPlace: attic", "Yes"),
    ),
)
MESSAGE = Question(
    "A robot's function has an argument. Answer Message if its value is words to say, show, send "
    "or note. Answer Thing if it names a person, an object or a kind of them.",
    (
        ("speak(words): Speak aloud.\nArgument: words", "Message"),
        ("wipe(item): Wipe something clean.\nArgument: item", "Thing"),
        ("mail(to, body): Send a letter.\nArgument: to", "Thing"),
        ("mail(to, body): Send a letter.\nArgument: body", "Message"),
        ("wake(who): Wake somebody by calling their name.\nArgument: who", "Thing"),
        ("log(entry): Write into the logbook.\nArgument: entry", "Message"),
    ),
)
