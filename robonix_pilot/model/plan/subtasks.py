"""Examples of one clause that takes several calls. The steps are plain words, and no robot's."""

from __future__ import annotations

from robonix_pilot.model.plan import verbs
from robonix_pilot.model.plan.clauses import words

_LESSONS = {
    "to": (
        ("bring the parcel to the lobby", "pick up the parcel, go to the lobby, put it down"),
        ("move the tray to the ward", "pick up the tray, go to the ward, put it down"),
        ("take the old lamp to the attic", "pick up the old lamp, go to the attic, put it down"),
    ),
    "from": (
        ("take the small crate from the yard", "go to the yard, pick up the small crate"),
        ("bring the ladder from the barn", "go to the barn, pick up the ladder"),
        ("get the wrench from the shed", "go to the shed, pick up the wrench"),
    ),
    "in": (
        ("water the fern in the hall", "go to the hall, water the fern"),
        ("put the bag in the lift", "go to the lift, put down the bag"),
        ("polish the tall vase in the study", "go to the study, polish the tall vase"),
    ),
}


def lessons_for(clause: str) -> list[tuple[str, str]]:
    """Only lessons of the clause's own form: a tiny model mixes different ones up."""
    said = words(clause)
    alike = [lesson for word, lessons in _LESSONS.items() if word in said for lesson in lessons]
    return alike or list(_LESSONS["in"])


def is_faithful(clause: str, steps: str) -> bool:
    """Whether the steps keep the clause's verb, or an example with a like verb replaces it."""
    said = words(clause)
    forms = [word for word in said if word in _LESSONS]
    alike = {said[0], *verbs.alike(verbs.leading(clause))}
    vouched = len(forms) == 1 and any(words(text)[0] in alike for text, _ in _LESSONS[forms[0]])
    return vouched or (forms == ["in"] and said[0] in words(steps))
