"""The scripted model, which is also the clock: it sees every agent in the same way."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from robonix_pilot.model.scripted import Raw, Received, Say, ScriptedServer, chunks

WINDOW_TOKENS = 1_000_000  # so that a long session is sent whole, and never compacted


@dataclass(frozen=True)
class Exchange:
    asked: float  # when the request had arrived, before it was parsed
    answered: float  # when the reply was ready to be sent
    results: list[str]  # of the calls in the reply before
    size: int


class Model:
    def __init__(self) -> None:
        self.exchanges: list[Exchange] = []
        self._script: Callable[[Received], Say] = lambda _: Say("Done.")
        self._server = ScriptedServer(self._reply, context_window=WINDOW_TOKENS, strict=False)
        self.url = self._server.url

    def follow(self, script: Callable[[Received], Say]) -> None:
        self._script, self.exchanges = script, []

    def play(self, *replies: Say) -> None:
        """Give these replies, and then "Done."."""
        left = deque(replies)
        self.follow(lambda _: left.popleft() if left else Say("Done."))

    def close(self) -> None:
        self._server.close()

    def _reply(self, request: Received) -> Raw:
        reply = chunks.render(self._script(request), request, 0)
        results, size = request.results, len(request.raw)
        self.exchanges.append(Exchange(request.time, time.monotonic(), results, size))
        return reply
