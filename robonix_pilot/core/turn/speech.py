"""What the robot says aloud."""

from __future__ import annotations

import re
import unicodedata

from robonix_pilot.core.language import _
from robonix_pilot.core.tasks import State
from robonix_pilot.core.text import words_of

# A full stop after one of these ends no sentence: an initial, an ordinal or an abbreviation.
_SHORT_FORM = re.compile(
    r"(?:^|[\s.(])(?:[^\W\d]|\d{1,2}|Dr|Mrs?|Ms|Prof|St|Nr|Fig|Abb|approx|bzw|ca|etc|evtl|ggf"
    r"|inkl|usw|vgl|vs)\.$"
)
_MARKUP = (
    (r"(?s)<think(?:ing)?>.*?(?:</think(?:ing)?>|$)|```.*?(?:```|$)", " "),
    (r"</?[A-Za-z|][^<>\n]{0,80}>", " "),
    (r"!?\[([^\[\]\n]*)\]\([^()\n]*\)", r"\1"),
    (r"(?m)^[ \t]*(?:#+|[-*+>]|\d+[.)])[ \t]+", ""),
    (r"[*`~|]", ""),
    (r"_", " "),
)


def spoken_ending(state: State) -> str:
    return {
        State.FAILED: _("I could not finish that."),
        State.STOPPED: _("I have stopped."),
        State.STOP_UNCONFIRMED: _("I cannot confirm that I have stopped."),
    }.get(state, "")


def sentences(text: str) -> list[str]:
    """Split a reply into sentences, without markup, pictograms or control codes."""
    for pattern, replacement in _MARKUP:
        text = re.sub(pattern, replacement, text)
    text = "".join(
        c for c in text if c in "\n\t°" or unicodedata.category(c) not in ("So", "Cc", "Cf")
    )
    pieces: list[str] = []
    for line in text.split("\n"):
        for number, piece in enumerate(re.split(r"(?<=[.!?])\s+(?![a-z])|(?<=[。！？])", line)):
            if number and _SHORT_FORM.search(pieces[-1][-12:]):
                pieces[-1] += f" {piece}"
            else:
                pieces.append(piece)
    return [" ".join(piece.split()) for piece in pieces if words_of(piece)]
