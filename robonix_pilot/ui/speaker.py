"""Says a pilot's sentences aloud, and falls silent at a stop."""

from __future__ import annotations

import asyncio
import sys
from asyncio.subprocess import PIPE
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import aclosing, suppress

from robonix_pilot.client import AsyncClient, PilotError
from robonix_pilot.core.events import Sentence

STOP_POLL_S = 0.05
RETRY_S = 1.0
MAX_WAITING = 20  # sentences; the oldest are dropped


class Speaker:
    """A stop silences what was said before it, but not what is said about it."""

    def __init__(
        self, client: AsyncClient, synthesise: Callable[[str], bytes], player: Sequence[str]
    ) -> None:
        self._client = client
        self._synthesise = synthesise
        self._player = player
        self._waiting: deque[str] = deque(maxlen=MAX_WAITING)
        self._stops = 0  # the pilot's count when the waiting sentences came
        self._speaking: asyncio.Task[None] | None = None
        self._playing: asyncio.Task[None] | None = None

    async def run(self) -> None:
        """For ever. It finds a pilot again that has restarted at the same address."""
        told = ""
        async with self._client:
            while True:
                try:
                    async with aclosing(await self._client.subscribe()) as events:
                        print(told := "ready", flush=True)
                        async for event in events:
                            if isinstance(event.body, Sentence):
                                await self._say(event.body.text)
                except PilotError as error:
                    if told != str(error):
                        print(f"{(told := str(error))}; trying on", file=sys.stderr)
                self._fall_silent()
                self._stops = 0
                await asyncio.sleep(RETRY_S)

    async def _say(self, text: str) -> None:
        await self._obey_stops()
        self._waiting.append(text)
        if self._speaking is None or self._speaking.done():
            self._speaking = asyncio.create_task(self._speak())

    async def _speak(self) -> None:
        try:
            while self._waiting:
                self._playing = asyncio.create_task(self._play(self._waiting.popleft()))
                while not self._playing.done():
                    await asyncio.wait([self._playing], timeout=STOP_POLL_S)
                    await self._obey_stops()
        except PilotError:  # a stop could no longer be heard
            self._fall_silent()

    async def _obey_stops(self) -> None:
        stops = (await self._client.status()).stops
        if stops > self._stops:
            self._stops = stops
            self._fall_silent()

    def _fall_silent(self) -> None:
        self._waiting.clear()
        if self._playing:
            self._playing.cancel()

    async def _play(self, text: str) -> None:
        sound = await asyncio.to_thread(self._synthesise, text)
        player = await asyncio.create_subprocess_exec(*self._player, stdin=PIPE)
        try:
            await player.communicate(sound)
        finally:
            with suppress(ProcessLookupError):
                player.kill()
