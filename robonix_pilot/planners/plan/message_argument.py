"""Which argument of a capability is a message, as the text of `say` is.

A place in a message is nothing to drive to, and a result goes into a message whole.
"""

from __future__ import annotations

from robonix_pilot.planners.plan.asker import Asker
from robonix_pilot.planners.plan.notation import Notation
from robonix_pilot.planners.plan.questions import MESSAGE

_LIKELY = 0.5


async def message_argument(asker: Asker, notation: Notation, tool: str) -> str | None:
    """Only the likeliest counts, since a model also takes the listener for a part of a message."""
    required, optional = notation.parameters(tool)
    found, best = None, _LIKELY
    for name in (one for one in (*required, *optional) if notation.is_free_text(tool, one)):
        text = f"{notation.describe(tool)}\nArgument: {name}"
        if (probability := await asker.probability("Message", MESSAGE, text)) >= best:
            found, best = name, probability
    return found
