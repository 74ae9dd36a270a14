"""Who has signed in. The console keeps no list of people: it asks the pilots about each token."""

from __future__ import annotations

import asyncio
from collections.abc import Collection
from dataclasses import dataclass, field

from robonix_pilot.rpc.people import MIN_TOKEN_CHARS
from robonix_pilot.ui.web.guard import Guard
from robonix_pilot.ui.web.link import ControlLink

MAX_TOKEN_CHARS = 1024
CHECKS_AT_ONCE = 4  # of unknown tokens, each of which costs a call to every pilot


class WrongTokenError(Exception):
    pass


class UncheckedTokenError(Exception):
    """No pilot has answered."""


@dataclass(frozen=True)
class Visitor:
    token: str = field(default="", repr=False)  # a person's own; empty for the console's


class Visitors:
    def __init__(self, guard: Guard, links: Collection[ControlLink]) -> None:
        self._guard = guard
        self._links = links
        self._checks = asyncio.Semaphore(CHECKS_AT_ONCE)
        self._asking: set[asyncio.Task[bool]] = set()

    async def admit(self, token: str) -> Visitor:
        """A token that is known takes no wait. Raises WrongTokenError or UncheckedTokenError."""
        if self._guard.admits(token):
            return Visitor()
        plain = token.isascii() and token.isprintable()
        if not (plain and MIN_TOKEN_CHARS <= len(token) <= MAX_TOKEN_CHARS):
            raise WrongTokenError
        if not self.is_known(Visitor(token)):
            async with self._checks:
                await self._ask_until_known(token)
        return Visitor(token)

    def is_known(self, visitor: Visitor) -> bool:
        return not visitor.token or any(link.person(visitor.token) for link in self._links)

    async def check_again(self, visitor: Visitor) -> None:
        """A pilot that was lost may be back, and one that has restarted may have other people."""
        await asyncio.gather(*(link.identify(visitor.token) for link in self._links))

    async def _ask_until_known(self, token: str) -> None:
        """A silent pilot holds nobody up whom another pilot knows."""
        asking = [asyncio.create_task(link.identify(token)) for link in self._links]
        for task in asking:
            self._asking.add(task)
            task.add_done_callback(self._asking.discard)
        answered = False
        for answer in asyncio.as_completed(asking):
            answered |= await answer
            if self.is_known(Visitor(token)):
                return
        raise WrongTokenError if answered else UncheckedTokenError
