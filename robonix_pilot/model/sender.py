"""Sends requests with the protocol's library, which is imported late.

Chat Completions needs only an HTTP client. Importing `openai` for it would cost a second and
30 MB. The makers' SDKs are used through their `get` and `post`, because `create` transforms the
whole history and builds a pydantic model of every chunk: with 30 tools and 41 messages, that is
9.2 ms of CPU a request, against 2.7 ms (measured with openai 3.76). To go past the SDK altogether
would save only 0.8 ms more.
"""

from __future__ import annotations

import functools
import importlib
import json
import logging
from collections.abc import AsyncIterator
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any

from robonix_pilot.model import faults
from robonix_pilot.model.endpoint import Endpoint
from robonix_pilot.model.protocols import PROTOCOLS

CONNECT_TIMEOUT_S = 10.0
_MAX_ERROR_BYTES = 64_000
# Each SDK's client, and how its API takes a key.
_SDKS = {
    "openai": ("AsyncOpenAI", "Authorization", "Bearer {}"),
    "anthropic": ("AsyncAnthropic", "X-Api-Key", "{}"),
}


@dataclass(frozen=True)
class Upload:
    fields: dict[str, str]
    file: tuple[str, bytes, str]  # name, content and media type


Payload = bytes | Upload | None  # bytes are JSON


class Sender:
    """Make it on a thread, and use it on the loop."""

    def __init__(self, endpoint: Endpoint) -> None:
        import anyio

        self._sdk = sdk = importlib.import_module(PROTOCOLS[endpoint.protocol].sdk)
        anyio.run(anyio.sleep, 0)  # loads anyio's backend now, not at the first request
        for library in (sdk.__name__, "httpx", "httpx2", "httpcore", "httpcore2"):
            logging.getLogger(library).setLevel(logging.WARNING)  # they log whole URLs and bodies
        self._endpoint = endpoint
        options = {
            "follow_redirects": False,
            "event_hooks": {"response": [functools.partial(raise_if_refused, endpoint)]},
            "trust_env": not endpoint.loopback or endpoint.origin.startswith("https"),
            "timeout": sdk.Timeout(None, connect=CONNECT_TIMEOUT_S),
        }
        has_maker = sdk.__name__ in _SDKS
        self._http = (sdk.DefaultAsyncHttpxClient if has_maker else sdk.AsyncClient)(**options)
        self._client = self._make_sdk_client() if has_maker else None

    async def send(self, path: str, body: Payload) -> Any:
        """The HTTP library's response, with its body unread."""
        if self._client is None:
            return await self._send_plainly(path, body)
        return await self._send_through_sdk(self._client, path, body)

    async def close(self) -> None:
        await self._http.aclose()

    async def _send_plainly(self, path: str, body: Payload) -> Any:
        endpoint, content = self._endpoint, dict[str, Any]()
        headers = {"Authorization": f"Bearer {endpoint.api_key}"} if endpoint.api_key else {}
        if isinstance(body, Upload):
            content = {"data": body.fields, "files": {"file": body.file}}
        elif body is not None:
            content, headers["Content-Type"] = {"content": body}, "application/json"
        url = endpoint.base_url + path if path.startswith("/") else path
        method = "GET" if body is None else "POST"
        request = self._http.build_request(
            method, url, params=endpoint.query, headers=headers, **content
        )
        return await self._http.send(request, stream=True)

    def _make_sdk_client(self) -> Any:
        kind, _, _ = _SDKS[self._sdk.__name__]
        return getattr(self._sdk, kind)(
            base_url=self._endpoint.base_url,
            api_key=self._endpoint.api_key or "none",
            default_query=self._endpoint.query,
            max_retries=0,
            timeout=self._http.timeout,
            http_client=self._http,
        )

    async def _send_through_sdk(self, client: Any, path: str, body: Payload) -> Any:
        sdk, endpoint = self._sdk, self._endpoint
        _, key_header, key_form = _SDKS[sdk.__name__]
        # The account that the SDK's variables describe is not to be sent to whatever server this
        # is. Nor need it know this machine.
        facts = ("Lang", "Package-Version", "OS", "Arch", "Runtime", "Runtime-Version", "Async")
        unsent = ["Authorization", "X-Api-Key", "OpenAI-Organization", "OpenAI-Project"]
        headers = dict.fromkeys([*unsent, *(f"X-Stainless-{fact}" for fact in facts)], sdk.Omit())
        if endpoint.api_key:
            headers[key_header] = key_form.format(endpoint.api_key)
        how = {
            "cast_to": object,
            "stream": True,
            "stream_cls": sdk.AsyncStream[object],
            "options": {"headers": headers},
        }
        stream = await (
            client.get(path, **how) if body is None else client.post(path, content=body, **how)
        )
        return stream.response


async def raise_if_refused(endpoint: Endpoint, response: Any) -> None:
    """The client itself would read an error's body to its end, however long that is."""
    if response.is_success:
        return
    async with aclosing(response.aiter_bytes()) as chunks:
        body = await read_body(chunks, _MAX_ERROR_BYTES)
    raise faults.classify(endpoint, response.status_code, body, response.headers)


async def read_body(chunks: AsyncIterator[bytes], limit: int) -> Any:
    """The body's JSON value, or else its text up to about the limit."""
    data = bytearray()
    async for chunk in chunks:
        data += chunk
        if len(data) > limit:
            break
    text = data.decode(errors="replace")
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text
