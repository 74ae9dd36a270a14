"""HTTP through the `openai` client, which is imported late and off the loop: it takes a second."""

from __future__ import annotations

import asyncio
import functools
import json
import logging
import os
import re
import socket
import ssl
from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing, asynccontextmanager, contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from robonix_pilot.core.chat import Fault, ModelError
from robonix_pilot.model import faults
from robonix_pilot.model.endpoint import Endpoint

if TYPE_CHECKING:
    import openai

_CONNECT_TIMEOUT_S = 10.0
_MAX_JSON_BYTES = 16_000_000
_MAX_ERROR_BYTES = 64_000


@dataclass(frozen=True)
class Upload:
    fields: dict[str, str]
    file: tuple[str, bytes, str]  # name, content and media type


Payload = bytes | Upload | None  # bytes are JSON


class Transport:
    """Bytes out and bytes in. Every failure is a ModelError, and callers set the deadlines."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._loading: asyncio.Future[openai.AsyncOpenAI] | None = None

    async def ready(self) -> openai.AsyncOpenAI:
        if self._loading is None:
            loop = asyncio.get_running_loop()
            self._loading = loop.run_in_executor(None, _make_client, self._endpoint)
        try:
            return await asyncio.shield(self._loading)
        except (ImportError, OSError, ValueError) as error:  # also a bad proxy or certificate file
            cause = re.sub(r"//\S+@", "//", self._endpoint.quote(str(error)))
            raise ModelError(f"the openai client cannot start: {cause}", Fault.PERMANENT) from None

    @asynccontextmanager
    async def open(self, path: str, body: Payload = None) -> AsyncIterator[AsyncIterator[bytes]]:
        """POST the body, or GET without one, and give the response's bytes as they come."""
        with self._translating():
            client = await self.ready()
            import openai

            # `chat.completions.create` would walk the whole history to transform it, and build
            # a pydantic model of every chunk. These calls are the client's way round both.
            how: Any = {"cast_to": object, "stream": True, "stream_cls": openai.AsyncStream[object]}
            headers: Any = {} if self._endpoint.api_key else {"Authorization": openai.Omit()}
            how["options"] = {"headers": headers}
            if body is None:
                stream = await client.get(path, **how)
            elif isinstance(body, bytes):
                stream = await client.post(path, content=body, **how)
            else:
                headers["Content-Type"] = "multipart/form-data"
                stream = await client.post(path, body=body.fields, files={"file": body.file}, **how)
            try:
                async with aclosing(stream.response.aiter_bytes()) as chunks:
                    yield chunks
            finally:
                await stream.response.aclose()

    async def json(self, path: str, body: Payload = None) -> dict[str, Any]:
        async with self.open(path, body) as chunks:
            value = await _read(chunks, _MAX_JSON_BYTES)
        if not isinstance(value, dict):
            raise faults.not_a_model_server(self._endpoint)
        if value.get("error"):
            raise faults.classify(self._endpoint, 200, value)
        return value

    async def close(self) -> None:
        loading, self._loading = self._loading, None
        if loading and loading.done() and not loading.exception():
            await loading.result().close()

    @contextmanager
    def _translating(self) -> Iterator[None]:
        try:
            yield
        except ModelError:
            raise
        except Exception as error:  # noqa: BLE001 - the HTTP library differs between versions
            # `from None`: the original holds the request, and so the key.
            raise self._translate(error) from None

    def _translate(self, error: Exception) -> ModelError:
        import openai

        endpoint = self._endpoint
        if isinstance(error.__cause__, ModelError):  # from our hook; older clients wrap it
            return error.__cause__
        cause = _root_cause(error)
        fix = f"check {endpoint.setting('upstream')}, and that the server is running"
        if isinstance(cause, ssl.SSLCertVerificationError):
            fix = "set SSL_CERT_FILE to the certificate of its authority"
        elif isinstance(cause, ssl.SSLError) and cause.reason == "WRONG_VERSION_NUMBER":
            fix = f"it does not speak TLS, so use http:// in {endpoint.setting('upstream')}"
        what = "cannot reach" if isinstance(error, openai.APIConnectionError) else "lost"
        return ModelError(
            f"{what} the model server at {endpoint.base_url} "
            f"({endpoint.quote(_describe(cause))}): {fix}",
            Fault.TRANSIENT if fix.startswith("check") else Fault.PERMANENT,
        )


def _make_client(endpoint: Endpoint) -> openai.AsyncOpenAI:
    import anyio
    import openai

    anyio.run(anyio.sleep, 0)  # loads anyio's backend here, not on the loop at the first request
    for library in ("openai", "httpx", "httpx2", "httpcore", "httpcore2"):
        logging.getLogger(library).setLevel(logging.WARNING)  # they log whole URLs and bodies
    # The account that OPENAI_* variables describe is not to be sent to whatever server this is.
    # Nor need it know this machine, and every header costs time in each request.
    facts = ("Lang", "Package-Version", "OS", "Arch", "Runtime", "Runtime-Version", "Async")
    unsent = ["OpenAI-Organization", "OpenAI-Project", *(f"X-Stainless-{fact}" for fact in facts)]
    headers: Any = dict.fromkeys(unsent, openai.Omit())
    if endpoint.api_key:
        headers["Authorization"] = f"Bearer {endpoint.api_key}"
    return openai.AsyncOpenAI(
        base_url=endpoint.base_url,
        api_key=endpoint.api_key or "none",
        default_headers=headers,
        default_query=endpoint.query,
        max_retries=0,
        timeout=openai.Timeout(None, connect=_CONNECT_TIMEOUT_S),
        http_client=openai.DefaultAsyncHttpxClient(
            follow_redirects=False,
            event_hooks={"response": [functools.partial(_raise_if_refused, endpoint)]},
            trust_env=not endpoint.loopback or endpoint.origin.startswith("https"),
        ),
    )


async def _raise_if_refused(endpoint: Endpoint, response: Any) -> None:
    """The client itself would read an error's body to its end, however long that is."""
    if response.is_success:
        return
    async with aclosing(response.aiter_bytes()) as chunks:
        body = await _read(chunks, _MAX_ERROR_BYTES)
    raise faults.classify(endpoint, response.status_code, body, response.headers)


async def _read(chunks: AsyncIterator[bytes], limit: int) -> Any:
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


def _root_cause(error: BaseException) -> BaseException:
    for _ in range(10):
        inner = error.__cause__ or error.__context__ or getattr(error, "exceptions", [None])[0]
        if not isinstance(inner, Exception) or isinstance(error, ssl.SSLError):
            break
        error = inner
    return error


def _describe(error: BaseException) -> str:
    if isinstance(error, socket.gaierror):
        return "unknown host"
    if isinstance(error, TimeoutError):
        return "no answer"
    if isinstance(error, OSError) and error.errno and not isinstance(error, ssl.SSLError):
        return os.strerror(error.errno).lower()
    return str(error) or type(error).__name__
