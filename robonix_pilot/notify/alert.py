"""One thing that a person should know."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from robonix_pilot.ui.wording import brief

QUOTED_CHARS = 300
SHOWN = 5  # in one message
# Chat services call everybody at these, also in plain text.
_MENTION = re.compile(r"(?<!\w)@(?=\w)|<(?=[@!#])")


@dataclass(frozen=True)
class Kind:
    """Each has its own limit, so that a flood of one kind holds up no other."""

    title: str  # after the robot's name
    urgent: bool = False  # it is sent even as the pilot exits
    can_wait: bool = False  # while more and more of them come, they are sent less and less often


@dataclass(frozen=True)
class Alert:
    kind: Kind
    text: str  # words of users and models go through `quoted`
    still_holds: Callable[[], bool] = lambda: True  # or it is not sent


def quoted(text: str) -> str:
    """On one line, and short, so that it cannot pass for the pilot's own words."""
    return _MENTION.sub("\\g<0>\u200b", brief(text, QUOTED_CHARS))


def body_of(alerts: Sequence[Alert], left_out: int = 0) -> str:
    """Of many, the newest."""
    more = left_out + max(len(alerts) - SHOWN, 0)
    texts = [alert.text for alert in alerts[-SHOWN:]]
    return "\n\n".join(texts + [f"And {more} more before these."] * bool(more))
