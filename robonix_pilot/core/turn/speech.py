"""What the robot says aloud."""

from __future__ import annotations

import re
import unicodedata

from robonix_pilot.core.tasks import State
from robonix_pilot.core.text import words_of

SPOKEN_ENDINGS = {
    State.FAILED: "I could not finish that.",
    State.STOPPED: "I have stopped.",
    State.STOP_UNCONFIRMED: "I cannot confirm that I have stopped.",
}
_MARKUP = (
    (r"(?s)<think(?:ing)?>.*?(?:</think(?:ing)?>|$)|```.*?(?:```|$)", " "),
    (r"</?[A-Za-z|][^<>\n]{0,80}>", " "),
    (r"!?\[([^\[\]\n]*)\]\([^()\n]*\)", r"\1"),
    (r"(?m)^[ \t]*(?:#+|[-*+>]|\d+[.)])[ \t]+", ""),
    (r"[*`~|]", ""),
    (r"_", " "),
)


def sentences(text: str) -> list[str]:
    """Split a reply into sentences, without markup, pictograms or control codes."""
    for pattern, replacement in _MARKUP:
        text = re.sub(pattern, replacement, text)
    text = "".join(
        c for c in text if c in "\n\t°" or unicodedata.category(c) not in ("So", "Cc", "Cf")
    )
    pieces = re.split(r"(?<=[.!?])\s+(?![a-z])|(?<=[。！？])|\n", text)
    return [" ".join(piece.split()) for piece in pieces if words_of(piece)]
