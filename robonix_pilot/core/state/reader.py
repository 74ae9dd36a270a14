"""Named readings of the robot. Nothing is read unless somebody asks for it.

Evidence of what a call has done is always called for. A guard, a trigger and the prompt take the
values that the executor pushes, and call only where it does not.
"""

from __future__ import annotations

import asyncio
import time
from collections.abc import Awaitable, Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Protocol

from robonix_pilot.core.calls import POLLING
from robonix_pilot.core.hooks import RefusedError
from robonix_pilot.core.state.conditions import Reading, Readings
from robonix_pilot.core.state.pushed import Pushed, Watch
from robonix_pilot.core.tasks import TaskError
from robonix_pilot.core.text import parse_value
from robonix_pilot.core.waits import Background, first_of, within

REUSE_S = 0.05  # so that one call serves everybody who asks at about the same time
MIN_WAIT_S = 2.0
NEXT_MESSAGE_S = 5.0  # after a side effect, the executor waits this long for a topic's next message
GLANCE_S = 0.3
INSIST_TRIES = 8
SESSION = "state"


@dataclass(frozen=True)
class StateSource:
    match: str  # the read-only capability that gives the reading
    max_age_s: float = 1.0


class FindWatch(Protocol):
    def __call__(self, reading: str, *, steady: bool) -> Watch | None: ...


@dataclass(frozen=True)
class _Need:
    """The times are time.monotonic()."""

    session: str
    called_after: float = 0.0
    pushed_after: float = 0.0
    may_presume: bool = True

    def is_met_by(self, pushed: Pushed) -> bool:
        return self.may_presume or not pushed.presumed


class StateReader:
    """A reading that fails says why, and nothing raises."""

    def __init__(
        self,
        sources: Mapping[str, StateSource],
        call: Callable[[str, str], Awaitable[str]],
        find_watch: FindWatch = lambda reading, *, steady: None,
    ) -> None:
        """`call` takes a reading's name and a session's id. It raises RefusedError or TaskError."""
        self.sources = sources
        self._ever = dict(sources)  # a task from before a reload may need one that is gone
        self.last_side_effect = 0.0  # time.monotonic() at which one last ended
        self._call = call
        self._find_watch = find_watch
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
        return await _gathered({name: self._called(name, SESSION, newer_than) for name in names})

    async def insist(self, names: Collection[str]) -> Readings:
        """Fresh ones, each asked for again if it fails: a lost one must not end a long task."""
        readings = dict(await self.read(names, time.monotonic()))
        for _ in range(INSIST_TRIES - 1):
            if failed := [name for name, reading in readings.items() if reading.problem]:
                await asyncio.sleep(REUSE_S)
                readings |= await self.read(failed, time.monotonic())
        return readings

    async def current(self, names: Collection[str], *, anew: bool, may_presume: bool) -> Readings:
        """For a guard before its call. `anew` refuses a pushed value from a moment ago.

        `may_presume` takes a latched value from before a call that is known to leave it alone.
        """
        now, asked = time.monotonic(), {}
        for name in names:
            oldest = now if anew else now - self.max_age_s(name)
            asked[name] = self._ask(name, _Need(SESSION, now, oldest, may_presume))
        return await _gathered(asked)

    def poll(self, name: str, newer_than: float = 0.0) -> asyncio.Future[Reading]:
        """The latest value that the robot has sent, without waiting for its next one."""
        return self._ask(name, _Need(POLLING, newer_than, newer_than))

    async def latest(self, names: Collection[str]) -> Readings:
        return await _gathered({name: self.poll(name) for name in names})

    async def until_changed(self, names: Collection[str], timeout_s: float) -> None:
        """The pause between two polls. It ends early when a new value is pushed."""
        watches = filter(None, (self._find_watch(name, steady=True) for name in names))
        if changes := [watch.next_change for watch in watches]:
            await first_of(*changes, timeout=timeout_s)
        else:
            await asyncio.sleep(timeout_s)

    async def glance(self) -> Readings:
        """Every reading, for a prompt. A topic that is slow does not hold that up."""
        need = _Need(SESSION, self.last_side_effect)
        asked = {name: self._ask(name, need) for name in self.sources}
        if awaited := [one for one in asked.values() if not one.done()]:
            await asyncio.wait(awaited, timeout=GLANCE_S)
        return await _gathered({n: one if one.done() else self.poll(n) for n, one in asked.items()})

    def close(self) -> None:
        self._background.cancel_all()

    def _ask(self, name: str, need: _Need) -> asyncio.Future[Reading]:
        watch = self._find_watch(name, steady=need.session == POLLING)
        if watch is None:
            return self._called(name, need.session, need.called_after)
        if (pushed := watch.fresh(need.pushed_after)) and need.is_met_by(pushed):
            here: asyncio.Future[Reading] = asyncio.get_running_loop().create_future()
            here.set_result(pushed.reading)
            return here
        return self._background.spawn(self._await_push(name, need, watch))

    async def _await_push(self, name: str, need: _Need, watch: Watch) -> Reading:
        asked = time.monotonic()
        seconds = self._patience_s(name, need.session, asked)
        try:
            pushed = await within(seconds, watch.next_fresh(need.pushed_after))
        except TimeoutError:
            return _unanswered(seconds, asked)
        if pushed and need.is_met_by(pushed):
            return pushed.reading
        return await asyncio.shield(self._called(name, need.session, asked))

    def _called(self, name: str, session: str, newer_than: float) -> asyncio.Future[Reading]:
        now, (asked, reading) = time.monotonic(), self._latest.get((name, session), (0.0, None))
        if reading is None or asked < max(newer_than, now - REUSE_S):
            reading = self._background.spawn(self._read(name, session, now))
            self._latest[name, session] = now, reading
        return reading

    async def _read(self, name: str, session: str, asked: float) -> Reading:
        seconds = self._patience_s(name, session, asked)
        try:
            return Reading(parse_value(await within(seconds, self._call(name, session))), "", asked)
        except TimeoutError:
            return _unanswered(seconds, asked)
        except RefusedError as problem:
            return Reading(None, str(problem), asked)
        except TaskError as error:
            return Reading(None, f"cannot be read: {error}", asked)

    def _patience_s(self, name: str, session: str, asked: float) -> float:
        seconds = max(MIN_WAIT_S, self.max_age_s(name))
        if session != POLLING:
            seconds += max(0, self.last_side_effect + NEXT_MESSAGE_S - asked)
        return seconds


def _unanswered(seconds: float, asked: float) -> Reading:
    return Reading(None, f"is stale: there was no answer in {seconds:.2g} s", asked)


async def _gathered(asked: dict[str, asyncio.Future[Reading]]) -> Readings:
    return {name: await asyncio.shield(reading) for name, reading in asked.items()}
