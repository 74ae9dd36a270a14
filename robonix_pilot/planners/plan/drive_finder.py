"""Which capability is the plain drive. A patrol or a delivery can have the same schema."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence

from robonix_pilot.planners.plan.asker import Asker
from robonix_pilot.planners.plan.drive import Drive, possible_drives
from robonix_pilot.planners.plan.notation import CANNOT, Notation

_SURE = 0.7


class DriveFinder:
    """It asks the model once, with a command that is nothing but a drive."""

    def __init__(self, notation: Notation) -> None:
        self._candidates = {one.tool: one for one in possible_drives(notation.tools.values())}
        self._command = f"go to the {next(iter(notation.places), 'kitchen')}"
        self._chosen: str | None = None

    async def find(self, asker: Asker, prefix: Sequence[Mapping[str, str]]) -> Drive | None:
        if self._chosen is None and self._candidates:
            names = " | ".join(map(json.dumps, [*self._candidates, CANNOT]))
            messages = [*prefix, {"role": "user", "content": self._command}]
            answer = await asker.ask(messages, f'root ::= " "? ({names})')
            is_sure = answer.probability_of([(0, len(answer.text))]) >= _SURE
            self._chosen = answer.text.strip() if is_sure else ""
        return self._candidates.get(self._chosen or "")
