"""What the client has learnt about its server: the context window, and its health."""

from __future__ import annotations

import asyncio
import logging
from dataclasses import replace

from robonix_pilot.core.chat import Fault, ModelError, Request, Usage
from robonix_pilot.core.status import Health, Level
from robonix_pilot.model.discovery import ModelListing, discover
from robonix_pilot.model.endpoint import Endpoint
from robonix_pilot.model.faults import ServerError
from robonix_pilot.model.ollama import PromptCheck
from robonix_pilot.model.transport import HttpTransport

ASSUMED_WINDOW = 32768
_ASK_TIMEOUT_S = 5.0
_MAX_BYTES_PER_TOKEN = 10  # prose has about four; no tokeniser packs a real prompt this tightly

log = logging.getLogger(__name__)


class ServerState:
    def __init__(self, endpoint: Endpoint, transport: HttpTransport, window: int) -> None:
        self.offer: ModelListing | None = None
        self._endpoint = endpoint
        self._transport = transport
        self._set_window = window
        self._stated_window = 0  # by an overflow error
        self._asking: asyncio.Task[None] | None = None
        self._ask_again = True
        self._was_down = False  # when it was last asked
        self._ollama = PromptCheck(endpoint, transport)
        self._answered = False
        self._error: ModelError | None = None
        self.warning = ""

    @property
    def window(self) -> int:
        """Zero while it is unknown."""
        offered = self.offer.context_window if self.offer else 0
        is_hard_limit = self.offer and self.offer.is_ollama and not self.offer.provisional
        windows = self._set_window or offered, offered if is_hard_limit else 0, self._stated_window
        return min(filter(None, windows), default=0)

    def ask(self) -> asyncio.Task[None]:
        if self._asking is None or self._was_down:
            self._was_down = False
            self._asking = asyncio.create_task(self._ask())
        return self._asking

    async def context_window(self) -> int:
        if not self.ask().done() and not self._set_window:
            await asyncio.wait([self.ask()])  # which, unlike `await`, leaves it running on abort
        return self.window or ASSUMED_WINDOW

    async def require_fit(self, request: Request, load_s: float) -> int:
        """Raises ModelError if the server would cut this prompt silently.

        Returns the window at which it cuts, or 0 for a server that reports an overflow itself.
        """
        if self._asking and not self.ask().done():
            await asyncio.wait([self.ask()])
        if not (self.offer and self.offer.is_ollama):
            return 0
        if window := await self._ollama.window(load_s):
            self.offer = replace(self.offer, context_window=window, provisional=False)
        window = self.window if self.offer.provisional else self.offer.context_window
        self._ollama.require_fit(request, window)
        return window

    def learn_size(self, request: Request, usage: Usage) -> None:
        if self.offer and self.offer.is_ollama:
            self._ollama.learn(request, usage)

    def succeeded(self, usage: Usage, text_bytes: int) -> None:
        recovered = not self._answered or self._error is not None
        self._answered, self._error = True, None
        if recovered and self._ask_again and self._asking and self._asking.done():
            self._asking = None
        read = usage.prompt_tokens + usage.cached_tokens
        if read and text_bytes > max(8000, read * _MAX_BYTES_PER_TOKEN):
            self.warn(
                f"the server read {usage.prompt_tokens} tokens of about {text_bytes // 4}, so it "
                "seems to cut long prompts: raise its context length (OLLAMA_CONTEXT_LENGTH for "
                "Ollama), and set vlm.context_window_tokens to match"
            )

    def failed(self, error: ModelError) -> None:
        if isinstance(error, ServerError):
            self._stated_window = error.context_window or self._stated_window
        if error.fault in (Fault.TRANSIENT, Fault.EMPTY, Fault.PERMANENT):
            self._error = error

    def warn(self, message: str) -> None:
        if not self.warning:
            log.warning("%s", message)
        self.warning = message

    def health(self, name: str) -> Health:
        if self._error:
            return Health(name, Level.ERROR, str(self._error))
        if self.warning:
            return Health(name, Level.WARN, self.warning)
        where = f"{self._endpoint.model} at {self._endpoint.base_url}"
        if self._answered:
            return Health(name, Level.OK, where)
        if self.offer and self.offer.models and not self.offer.listed:
            return Health(name, Level.WARN, f"{where} is not listed: {self.choices()}")
        return Health(name, Level.OK, f"{where}, not used yet")

    def choices(self) -> str:
        models = self._endpoint.quote(", ".join(self.offer.models if self.offer else ()))
        return f"{self._endpoint.setting('model')} can be {models}" if models else ""

    def stop(self) -> None:
        if self._asking:
            self._asking.cancel()

    async def _ask(self) -> None:
        try:
            await self._transport.ready()
            asking = discover(self._transport, self._endpoint)
            self.offer = await asyncio.wait_for(asking, _ASK_TIMEOUT_S)
            self._ask_again = self.offer.provisional
        except asyncio.TimeoutError:
            pass
        except ModelError as error:
            self._was_down = error.fault is Fault.TRANSIENT and not isinstance(error, ServerError)
            # A server may chat without listing models, or to a key that may not list them.
            unlisted = isinstance(error, ServerError) and error.status != 401
            if not unlisted and not self._answered and not self._error:
                self._error = error
                log.warning("%s", error)
