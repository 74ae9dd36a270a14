"""Named readings of the robot. Nothing is read unless somebody asks for it."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Awaitable, Callable, Collection, Mapping
from dataclasses import dataclass

from robonix_pilot.core.calls import POLLING
from robonix_pilot.core.hooks import RefusedError
from robonix_pilot.core.state.conditions import Reading, Readings
from robonix_pilot.core.tasks import TaskError
from robonix_pilot.core.text import parse_value
from robonix_pilot.core.waits import Background, within

REUSE_S = 0.05  # so that one reading serves everybody who asks at about the same time
MIN_WAIT_S = 2.0
NEXT_MESSAGE_S = 5.0  # after a side effect, the executor waits this long for a topic's next message
GLANCE_S = 0.3
INSIST_TRIES = 8
SESSION = "state"


@dataclass(frozen=True)
class StateSource:
    match: str  # the read-only capability that gives the reading
    max_age_s: float = 1.0


class StateReader:
    """A reading that fails says why, and nothing raises."""

    def __init__(
        self, sources: Mapping[str, StateSource], call: Callable[[str, str], Awaitable[str]]
    ) -> None:
        """`call` takes a reading's name and a session's id. It raises RefusedError or TaskError."""
        self.sources = sources
        self._ever = dict(sources)  # a task from before a reload may need one that is gone
        self.last_side_effect = 0.0  # time.monotonic() at which one last ended
        self._call = call
        self._background = Background()
        self._latest: dict[tuple[str, str], tuple[float, asyncio.Task[Reading]]] = {}

    def use(self, sources: Mapping[str, StateSource]) -> None:
        """The files have been read again."""
        self.sources = sources
        self._ever |= sources

    def max_age_s(self, name: str) -> float:
        return self._ever[name].max_age_s

    def note_side_effect(self) -> None:
        self.last_side_effect = time.monotonic()

    async def read(self, names: Collection[str], newer_than: float = 0.0) -> Readings:
        """Each is from after the latest side effect. `newer_than` is a time.monotonic()."""
        return await _gathered({name: self._ask(name, SESSION, newer_than) for name in names})

    async def insist(self, names: Collection[str]) -> Readings:
        """Fresh ones, each asked for again if it fails: a lost one must not end a long task."""
        readings = dict(await self.read(names, time.monotonic()))
        for _ in range(INSIST_TRIES - 1):
            if failed := [name for name, reading in readings.items() if reading.problem]:
                await asyncio.sleep(REUSE_S)
                readings |= await self.read(failed, time.monotonic())
        return readings

    def poll(self, name: str) -> asyncio.Task[Reading]:
        """The latest value that the robot has sent, without waiting for its next one."""
        return self._ask(name, POLLING, 0.0)

    async def latest(self, names: Collection[str]) -> Readings:
        return await _gathered({name: self.poll(name) for name in names})

    async def glance(self) -> Readings:
        """Every reading, for a prompt. A topic that is slow does not hold that up."""
        asked = {name: self._ask(name, SESSION, self.last_side_effect) for name in self.sources}
        if asked:
            await asyncio.wait(asked.values(), timeout=GLANCE_S)
        return await _gathered({n: one if one.done() else self.poll(n) for n, one in asked.items()})

    def close(self) -> None:
        self._background.cancel_all()

    def _ask(self, name: str, session: str, newer_than: float) -> asyncio.Task[Reading]:
        now, (asked, reading) = time.monotonic(), self._latest.get((name, session), (0.0, None))
        if reading is None or asked < max(newer_than, now - REUSE_S):
            reading = self._background.spawn(self._read(name, session, now))
            self._latest[name, session] = now, reading
        return reading

    async def _read(self, name: str, session: str, asked: float) -> Reading:
        seconds = max(MIN_WAIT_S, self.max_age_s(name))
        if session != POLLING:
            seconds += max(0, self.last_side_effect + NEXT_MESSAGE_S - asked)
        try:
            return Reading(parse_value(await within(seconds, self._call(name, session))), "", asked)
        except TimeoutError:
            return Reading(None, f"is stale: there was no answer in {seconds:.2g} s", asked)
        except RefusedError as problem:
            return Reading(None, str(problem), asked)
        except TaskError as error:
            return Reading(None, f"cannot be read: {error}", asked)


async def _gathered(asked: dict[str, asyncio.Task[Reading]]) -> Readings:
    return {name: await asyncio.shield(reading) for name, reading in asked.items()}
