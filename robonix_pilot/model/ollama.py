"""Ollama drops the oldest messages of a long prompt without an error, so the pilot must count."""

from __future__ import annotations

import asyncio
import contextlib

from robonix_pilot.core.chat import Fault, ModelError, Request, Usage
from robonix_pilot.model import discovery
from robonix_pilot.model.endpoint import Endpoint
from robonix_pilot.model.prompt_size import count_picture_tokens, count_tokens
from robonix_pilot.model.protocols.protocol import encode
from robonix_pilot.model.transport import HttpTransport

_REPLY_SHARE = 1 / 8  # of the window
_MAX_REPLY_TOKENS = 2048


class PromptCheck:
    def __init__(self, endpoint: Endpoint, transport: HttpTransport) -> None:
        self._endpoint = endpoint
        self._transport = transport
        self._scale = 1.0  # above 1 where the model needs more tokens than we count

    async def window(self, load_s: float) -> int:
        """Only a loaded model has one, and a new load can change it. Zero if Ollama has none."""
        with contextlib.suppress(asyncio.TimeoutError):
            return await asyncio.wait_for(self._load(), load_s)
        return 0

    def require_fit(self, request: Request, window: int) -> None:
        pictures = count_picture_tokens(request)
        needed = round((count_tokens(request) - pictures) * self._scale) + pictures
        reply = min(round(window * _REPLY_SHARE), _MAX_REPLY_TOKENS)
        if needed + reply > window:
            raise ModelError(
                f"the prompt needs about {needed} tokens and its reply {reply}, but Ollama holds "
                f"{window} and would cut it: raise OLLAMA_CONTEXT_LENGTH, or deny some tools in "
                "the policy file",
                Fault.OVERFLOW,
            )

    def learn(self, request: Request, usage: Usage) -> None:
        if request.tools and usage.prompt_tokens:
            self._scale = max(1.0, usage.prompt_tokens / count_tokens(request))

    async def _load(self) -> int:
        transport, endpoint = self._transport, self._endpoint
        if window := await discovery.ollama_window(transport, endpoint):
            return window
        # With no prompt this only loads the model, as the request would do.
        body = encode({"model": endpoint.model, "stream": False})
        await discovery.page(transport, endpoint, "/api/generate", body)
        return await discovery.ollama_window(transport, endpoint)
