"""What the demo says to the robot when it is given no instruction."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

POLICY_FILE = Path(__file__).with_name("policy.yaml")


@dataclass(frozen=True)
class Scene:
    instruction: str
    title: str = ""
    interjection: str = ""  # said once the robot is under way


_APPROVAL = Scene("Pick up the red cup.", "An approval: the policy makes pick wait for a person")

SCRIPTED_TOUR = (
    Scene("Go to the kitchen.", "Talking while driving", "How is your battery?"),
    Scene("Locate the red cup.", "Seeing: from a pixel to a point on the map"),
    _APPROVAL,
    Scene("Go to the office.", "A steer: a change of mind on the way", "No, the bedroom instead."),
    Scene("Put it down and go back to the dock.", "A plan of two steps, in order"),
    Scene("Where did you see the red cup?", "Remembering"),
)

# Short enough for the smallest local model.
MODEL_TOUR = (
    Scene("Go to the kitchen.", "Driving"),
    Scene("What colour is the cup?", "Seeing"),
    _APPROVAL,
)
