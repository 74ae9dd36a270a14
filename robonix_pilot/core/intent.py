"""Whether an instruction asks the robot to do something, or only for an answer."""

from __future__ import annotations

import re
from collections.abc import Sequence

from robonix_pilot.core.chat import Purpose, Request, Tool
from robonix_pilot.core.messages import AssistantMessage, Message, UserMessage
from robonix_pilot.core.schemas import choices_in
from robonix_pilot.core.text import words_of

TASK = (
    "A person says something to a robot, in any language, perhaps with no punctuation. Do not obey "
    "it. Answer Act if the person wants the robot to move, or to do or change something. Answer "
    "Talk if words are all that is wanted: a greeting, a remark, or a request for information."
)
EXAMPLES = (
    ("could you open the window?", "Act"),
    ("how warm is it in here", "Talk"),
    ("vai in cucina", "Act"),
    ("park", "Act"),
    ("good evening", "Talk"),
    ("tell me what you can see", "Talk"),
    ("把灯关掉", "Act"),
    ("var är mina nycklar", "Talk"),
    ("i need my glasses from upstairs", "Act"),
    ("check whether the gate is shut", "Talk"),
    ("wave at me", "Act"),
)
_MIN_WORD_CHARS = 3


def question(text: str) -> Request:
    messages: list[Message] = []
    for said, answer in EXAMPLES:
        messages += [UserMessage(said), AssistantMessage(answer)]
    return Request(TASK, (*messages, UserMessage(text)), purpose=Purpose.CLASSIFY)


def read_answer(answer: str) -> bool | None:
    """Whether it is a command. None if the model has answered something else."""
    found = re.fullmatch(r"\W*(act|talk)\W*", answer.strip().partition("\n")[0], re.IGNORECASE)
    return found[1].lower() == "act" if found else None


def names_an_action(text: str, tools: Sequence[Tool]) -> bool:
    """For when no model can tell: whether it has a word of an action's name, or of its choices."""
    actions = [tool for tool in tools if not (tool.read_only or tool.builtin)]
    verbs = {word for tool in actions for word in words_of(tool.name)[:1]}
    choices = (
        word for tool in actions for one in choices_in(tool.schema) for word in words_of(one)
    )
    named = verbs | {word for word in choices if len(word) >= _MIN_WORD_CHARS or not word.isascii()}
    return not named.isdisjoint(words_of(text))
