"""The Robonix login sessions that the pilot knows, so that a stop never lacks a valid one."""

from __future__ import annotations

from collections import deque

MAX_CALLERS = 8


class Logins:
    """Tokens stay in memory. Only stops and the pilot's own readings may borrow one."""

    def __init__(self, configured: str = "") -> None:
        self._configured = configured
        self._accepted = ""  # kept apart, so that a flood of bad tokens cannot push it out
        self._callers: deque[str] = deque(maxlen=MAX_CALLERS)  # the newest first
        self._refused: deque[str] = deque(maxlen=2 * MAX_CALLERS)

    def note(self, token: str) -> None:
        """A caller has shown this token."""
        if token and token not in self._callers:
            self._callers.appendleft(token)

    def accepted(self, token: str) -> None:
        self._accepted = token or self._accepted
        if token in self._refused:
            self._refused.remove(token)

    def refused(self, token: str) -> None:
        if token not in self._refused:
            self._refused.append(token)

    def to_try(self, own: str) -> list[str]:
        """Best first. An executor that needs no login refuses an ended session, and takes none."""
        known = filter(None, (self._configured, self._accepted, *self._callers))
        return sorted(dict.fromkeys([own, *known, ""]), key=self._refused.__contains__)

    def redacted(self, text: str, own: str) -> str:
        for token in sorted(filter(None, self.to_try(own)), key=len, reverse=True):
            text = text.replace(token, "[token]")
        return text
