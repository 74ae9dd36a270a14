"""Which calls may change a latched topic.

Such a topic is silent while nothing changes. So after a call, only a wait can tell "no change" from
"a change that is on its way". The wait is spared for a call that is known to leave the topic alone.
"""

from __future__ import annotations

import math
from collections.abc import Callable

from robonix_pilot.executor.live import SideEffect

LATCHED_WAIT_S = 0.5  # after a call, for a new value that may be on its way


class Influences:
    """A capability is a suspect until a whole wait after one of its calls has passed in silence.

    It is one for good if it moves a part, if the topic's own node carries it out, or once a
    message has come during one of its calls or the wait after it.
    """

    def __init__(self, publisher_serves: Callable[[str], bool]) -> None:
        self.last_suspect = -math.inf  # when the latest call of a suspect ended
        self.last_call = -math.inf
        self._publisher_serves = publisher_serves
        self._last_message = -math.inf
        self._suspects: set[str] = set()
        self._first_ended: dict[str, float] = {}
        self._last_ended: dict[str, float] = {}

    def note_call(self, call: SideEffect, *, listening: bool) -> None:
        """Silence shows nothing unless a publisher was heard before the call."""
        name = f"{call.contract_id} {call.endpoint}"  # a reload may have given it another
        self.last_call = call.ended
        if call.moves or self._last_message >= call.began:
            self._suspects.add(name)
        if listening and name not in self._first_ended:
            self._first_ended[name] = call.ended
            if call.endpoint and self._publisher_serves(call.endpoint):
                self._suspects.add(name)
        self._last_ended[name] = call.ended
        observed = call.ended > self._first_ended.get(name, math.inf) + LATCHED_WAIT_S
        if name in self._suspects or not observed:
            self.last_suspect = call.ended

    def note_message(self, arrived: float) -> None:
        self._last_message = arrived
        for name, ended in self._last_ended.items():
            if arrived <= ended + LATCHED_WAIT_S:
                self._suspects.add(name)
        self._last_ended.clear()
