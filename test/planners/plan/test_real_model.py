"""What a scripted model cannot show: that a real one understands what plan mode asks it.

Run `robonix-pilot model serve`, and set ROBONIX_TEST_PLANNER to the URL that it prints.
"""

import os
from contextlib import asynccontextmanager

import pytest

from robonix_pilot.model.factory import Models
from robonix_pilot.planners.plan.asker import Asker
from robonix_pilot.planners.plan.planner import MIN_CONFIDENCE
from robonix_pilot.planners.plan.questions import (
    AGREEMENT,
    BOUND,
    GREETING,
    INTENT,
    MESSAGE,
    ORDER,
    REMARK,
    ROLE,
)
from robonix_pilot.settings.schema import Settings

URL = os.environ.get("ROBONIX_TEST_PLANNER")
pytestmark = pytest.mark.skipif(not URL, reason="ROBONIX_TEST_PLANNER names no model server")

AGREE = ["yes", "Yes.", "y", "ok", "yeah", "sure", "yes please", "go ahead", "that's right"]
AGREE += ["correct", "yep", "do it", "ja, bitte", "oui", "sí", "是的", "好", "はい"]
REFUSE = ["no", "No!", "n", "nope", "not now", "never mind", "that's wrong", "i don't know"]
REFUSE += ["maybe", "what?", "wait", "don't", "nein", "non", "不", "不要", "いいえ"]
REDIRECT = ["go to the kitchen", "no, go to the office", "i meant the bedroom", "turn left"]
REDIRECT += ["bring me the cup", "fahr ins Büro", "去厨房"]
LATER = ["then go to the office", "after that, dock", "and afterwards pick up the cup"]
LATER += ["when you get there, turn left", "danach ins Büro", "然后去办公室"]
NOW = ["go to the office", "no, go to the office", "go to the hall instead", "come back"]
NOW += ["actually, the bedroom", "lieber ins Büro", "改去办公室"]
COMMANDS = ["go to the office", "can you go to the kitchen?", "dock", "put the cup down"]
COMMANDS += ["i want the red cup", "fahr ins Büro", "去厨房", "would you turn left"]
GREETINGS = ["hello", "hi there", "thank you", "who are you", "guten Morgen", "你好", "merci"]
QUESTIONS = [
    "where are you",
    "how full is the battery?",
    "what do you see",
    "wo bist du",
    "你在哪里",
]
IMPOSSIBLE = ["make me a coffee", "hello, fly to the roof", "koch mir einen Tee", "给我唱首歌"]
REMARKS = ["this is the bedroom", "the mug is on the shelf", "die Küche ist groß", "杯子在厨房里"]


async def choose(question, text):
    async with connected_to_planner() as server:
        return await Asker(server).choose(question, text)


@asynccontextmanager
async def connected_to_planner():
    models = Models(Settings().updated({"vlm.upstream": URL, "vlm.model": "planner"}).vlm)
    try:
        yield models.planner
    finally:
        await models.close()


@pytest.mark.parametrize("reply", [*AGREE, *REFUSE, *REDIRECT])
async def test_only_an_agreement_counts_as_one(reply):
    word, confidence = await choose(AGREEMENT, reply)
    assert (word == "Yes" and confidence >= MIN_CONFIDENCE) is (reply in AGREE)
    assert word == "Other" or reply not in REDIRECT


@pytest.mark.parametrize("command", [*LATER, *NOW])
async def test_a_command_follows_the_running_one_only_if_it_says_so(command):
    word, _ = await choose(ORDER, command)
    assert word == ("Later" if command in LATER else "Now")


@pytest.mark.parametrize("text", [*COMMANDS, *GREETINGS, *QUESTIONS])
async def test_a_command_is_told_from_talk(text):
    word, _ = await choose(INTENT, text)
    assert word == ("Act" if text in COMMANDS else "Talk")


@pytest.mark.parametrize("text", [*COMMANDS, *IMPOSSIBLE, *GREETINGS])
async def test_only_a_greeting_counts_as_one(text):
    word, _ = await choose(GREETING, text)
    assert (word == "Greeting") is (text in GREETINGS)


@pytest.mark.parametrize("text", [*COMMANDS, *NOW, "the office", *REMARKS])
async def test_a_remark_is_told_from_a_command(text):
    word, _ = await choose(REMARK, text)
    assert (word == "Statement") is (text in REMARKS)


@pytest.mark.parametrize(
    ("words", "role"),
    [("from the laundry", "Location"), ("to the hall", "Destination"), ("over there", "Vague")],
)
async def test_a_place_has_its_role(words, role):
    assert (await choose(ROLE, words))[0] == role


@pytest.mark.parametrize(
    ("claim", "relation"),
    [("it is under 30", "Less"), ("you have at least 40 percent", "More"), ("mehr als 5", "More")],
)
async def test_a_bound_has_its_direction(claim, relation):
    assert (await choose(BOUND, claim))[0] == relation


@pytest.mark.parametrize(
    ("argument", "kind"),
    [
        ("announce(text): Say something through the loudspeaker.\nArgument: text", "Message"),
        ("pick_up(object): Pick up an object.\nArgument: object", "Thing"),
    ],
)
async def test_a_message_is_told_from_a_thing(argument, kind):
    assert (await choose(MESSAGE, argument))[0] == kind
