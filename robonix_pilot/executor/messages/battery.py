"""The scale of a battery's `percentage`. It should be 0 to 1, but many drivers count to 100."""

from __future__ import annotations

import logging
import math
from pathlib import Path
from typing import Any

log = logging.getLogger(__name__)

_FULLEST = 1.1  # a battery that is being charged may report a little more than 1
_LOW = 0.2


class BatteryScale:
    """One message cannot tell 1% from a full battery, so this learns from all of one source."""

    def __init__(self, mark: Path | None = None) -> None:
        """The file `mark` exists while a battery that counts to 100 is low.

        So the scale outlasts a restart at 1%, and yet a driver that is repaired is believed.
        """
        self._mark = mark
        self._marked = self._counts_to_100 = mark is not None and mark.exists()
        if self._marked:
            log.info("A battery counted to 100 when it was last low. If not any more: rm %s", mark)

    def fraction(self, message: Any) -> float:
        """The charge from 0 to 1, or NaN."""
        value: float = message.percentage
        if not 0 <= value <= 100 * _FULLEST:
            return math.nan
        if value > _FULLEST:
            self._counts_to_100 = True
        elif value > 0 and 0 < message.charge <= message.capacity * _FULLEST < math.inf:
            # A tenth is as many times above the one reading as it is below the other.
            self._counts_to_100 = message.charge / message.capacity < value / 10
        fraction = value / 100 if self._counts_to_100 else value
        self._set_mark(self._counts_to_100 and fraction < _LOW)
        return fraction

    def _set_mark(self, marked: bool) -> None:
        if self._mark is None or marked == self._marked:
            return
        self._marked = marked
        try:
            if marked:
                self._mark.touch()
            else:
                self._mark.unlink(missing_ok=True)
        except OSError as error:
            log.warning("Cannot store a battery's scale in %s: %s", self._mark, error.strerror)
