"""A planner's model and its fallback, and what happens when a request fails."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Generic, TypeVar

from robonix_pilot.core.chat import Fault, ModelError
from robonix_pilot.core.events import Notice
from robonix_pilot.core.options import TurnOptions
from robonix_pilot.core.planner import TryAgain, TurnAccess
from robonix_pilot.core.tasks import ErrorCode, TaskError

M = TypeVar("M")
_PASSING = (Fault.TRANSIENT, Fault.TRUNCATED, Fault.EMPTY)


class ModelChain(Generic[M]):
    """For one task. Each model after the first is a fallback for the one before it."""

    def __init__(self, models: Sequence[M], options: TurnOptions) -> None:
        self.model, *self._fallbacks = models
        self._options = options
        self._retries = 0

    @property
    def has_fallback(self) -> bool:
        return bool(self._fallbacks)

    def note_success(self) -> None:
        self._retries = 0

    def may_retry(self, error: ModelError) -> bool:
        soon_enough = self._delay(error) <= self._options.max_retry_wait_s
        passing = error.fault in _PASSING
        return passing and soon_enough and self._retries < self._options.model_retries

    def after(self, error: ModelError, turn: TurnAccess) -> TryAgain:
        """Raises TaskError unless another attempt is worth making."""
        if self.may_retry(error):
            delay = self._delay(error) if error.fault is Fault.TRANSIENT else None
            self._retries += 1
            if delay is None:
                turn.emit(Notice(str(error)))
            return TryAgain(str(error), delay)
        if not self._fallbacks:
            raise TaskError(ErrorCode.MODEL_FAILED, str(error)) from error
        turn.emit(Notice(f"{error}; changing to the fallback model"))
        self.model, self._retries = self._fallbacks.pop(0), 0
        return TryAgain(str(error))

    def _delay(self, error: ModelError) -> float:
        doubled = self._options.retry_delay_s * 2.0 ** min(self._retries, 20)
        backoff = min(doubled, self._options.max_retry_wait_s)
        return backoff if error.retry_after_s is None else error.retry_after_s
