"""What the parts of this driver share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robonix_pilot.executor.vla_keys import ScaledKeys

Numbers = NDArray[Any]


class FaultError(Exception):
    """The policy must not go on. The message is the cause."""


class Scaling:
    """Between the policy's units and the robot's. Raises ConfigError, if `count` is known."""

    def __init__(self, given: ScaledKeys, count: int | None) -> None:
        self._scale, self._offset = np.array(given.scale), np.array(given.offset)
        for key, values in (("scale", given.scale), ("offset", given.offset)):
            if not values or (count and len(values) not in (1, count)):
                raise given[key].error(f"{key} needs one number, or {count or 'one for each'}")

    def __call__(self, values: Numbers) -> Numbers:
        """Raises FaultError."""
        if {len(self._scale), len(self._offset)} - {1, len(values)}:
            raise FaultError(f"scale and offset do not fit {len(values)} numbers")
        with np.errstate(all="ignore"):  # an infinity fails the next check
            scaled: Numbers = values * self._scale + self._offset
        return scaled


def first_repeated(names: Sequence[str]) -> str:
    return next((name for name in names if names.count(name) > 1), "")
