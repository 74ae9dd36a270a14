"""What a reply cost, by the prices that come with `genai-prices`. Nothing is downloaded."""

from __future__ import annotations

import asyncio
import re
from collections.abc import Callable
from dataclasses import replace

from robonix_pilot.core.chat import Usage
from robonix_pilot.model.endpoint import Endpoint

# Only their makers serve these models, so an unknown server that offers one is a gateway. Other
# names say nothing about the price: the same weights are free on the user's own machine.
_HOSTED_ONLY = re.compile(r"(?:^|/)((?:claude-|gemini-|grok-|gpt-\d|o\d\b)[^/]*)$", re.I)

_Pricer = Callable[[Usage], float]


class Prices:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        hosted = endpoint.origin.startswith("https") and not endpoint.loopback
        self._may_be_known = hosted or bool(_HOSTED_ONLY.search(endpoint.model))
        self._loading: asyncio.Future[_Pricer | None] | None = None

    def load(self) -> None:
        """Start to import the library on a thread: it takes most of a second."""
        if self._may_be_known and self._loading is None:
            loop = asyncio.get_running_loop()
            self._loading = loop.run_in_executor(None, _pricer, self._endpoint)

    async def priced(self, usage: Usage) -> Usage:
        """A cost that the server stated is kept."""
        self.load()
        if usage.cost_usd is not None or not usage.prompt_tokens or self._loading is None:
            return usage
        pricer = await asyncio.shield(self._loading)
        try:
            return replace(usage, cost_usd=pricer(usage)) if pricer else usage
        except ValueError:  # the server's counts contradict each other
            return usage


def _pricer(endpoint: Endpoint) -> _Pricer | None:
    try:
        import genai_prices
    except ImportError:
        return None

    def pricer_for(model: str, url: str | None) -> _Pricer | None:
        def price(usage: Usage) -> float:
            tokens = genai_prices.Usage(
                input_tokens=usage.prompt_tokens,
                output_tokens=usage.completion_tokens,
                cache_read_tokens=usage.cached_tokens or None,
                cache_write_tokens=usage.cache_write_tokens or None,
            )
            return float(genai_prices.calc_price(tokens, model, provider_api_url=url).total_price)

        try:
            price(Usage(1, 1))
        except LookupError:
            return None
        return price

    named = _HOSTED_ONLY.search(endpoint.model)
    at_server = pricer_for(endpoint.model, endpoint.base_url)
    return at_server or (pricer_for(named[1], None) if named else None)
