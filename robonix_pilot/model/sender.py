"""Sends requests with the protocol's SDK, which is imported late: it takes a second.

It uses the client's `get` and `post`, because `chat.completions.create` transforms the whole
history and builds a pydantic model of every chunk. With 30 tools, 41 messages and a reply of one
call, a request costs 9.2 ms of CPU that way and 2.7 ms this way (measured with openai 3.76).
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

_CONNECT_TIMEOUT_S = 10.0
_MAX_ERROR_BYTES = 64_000
_CHANGING = (b"content-length", b"cookie")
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
        # The account that OPENAI_* variables describe is not to be sent to whatever server this
        # is. Nor need it know this machine, and every header costs time in each request.
        facts = ("Lang", "Package-Version", "OS", "Arch", "Runtime", "Runtime-Version", "Async")
        unsent = ["OpenAI-Organization", "OpenAI-Project", *(f"X-Stainless-{f}" for f in facts)]
        client, key_header, key_form = _SDKS[sdk.__name__]
        headers: Any = dict.fromkeys(unsent, sdk.Omit())
        self._credentials: Any = dict.fromkeys(("Authorization", "X-Api-Key"), sdk.Omit())
        if endpoint.api_key:
            self._credentials[key_header] = key_form.format(endpoint.api_key)
        self._posted: dict[str, Any] = {}  # the first JSON request to each path
        self._http = sdk.DefaultAsyncHttpxClient(
            follow_redirects=False,
            event_hooks={"response": [functools.partial(_raise_if_refused, endpoint)]},
            trust_env=not endpoint.loopback or endpoint.origin.startswith("https"),
        )
        self._client = getattr(sdk, client)(
            base_url=endpoint.base_url,
            api_key=endpoint.api_key or "none",
            default_headers=headers,
            default_query=endpoint.query,
            max_retries=0,
            timeout=sdk.Timeout(None, connect=_CONNECT_TIMEOUT_S),
            http_client=self._http,
        )

    async def send(self, path: str, body: Payload) -> Any:
        """The HTTP library's response, with its body unread."""
        if isinstance(body, bytes) and path in self._posted:
            return await self._http.send(self._repeat(self._posted[path], body), stream=True)
        how: Any = {"cast_to": object, "stream": True, "stream_cls": self._sdk.AsyncStream[object]}
        headers = dict(self._credentials)
        how["options"] = {"headers": headers}
        if body is None:
            stream = await self._client.get(path, **how)
        elif isinstance(body, bytes):
            stream = await self._client.post(path, content=body, **how)
            self._posted[path] = stream.response.request
        else:
            headers["Content-Type"] = "multipart/form-data"
            files = {"file": body.file}
            stream = await self._client.post(path, body=body.fields, files=files, **how)
        return stream.response

    async def close(self) -> None:
        await self._client.close()

    def _repeat(self, first: Any, body: bytes) -> Any:
        """Reuse the first request's URL and headers. That saves 0.6 ms of CPU, 6% of a round."""
        headers = [h for h in first.headers.raw if h[0].lower() not in _CHANGING]
        return type(first)(
            "POST",
            first.url,
            headers=headers,
            cookies=self._http.cookies,
            content=body,
            extensions=first.extensions,
        )


async def _raise_if_refused(endpoint: Endpoint, response: Any) -> None:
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
