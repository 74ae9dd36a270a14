"""A model behind a server, in any of the protocols."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Coroutine, Mapping, Sequence
from typing import Any

from robonix_pilot.core.chat import (
    Fault,
    ModelError,
    Reply,
    Request,
    StreamItem,
    Usage,
)
from robonix_pilot.core.status import Health
from robonix_pilot.model.condition import ServerState
from robonix_pilot.model.dialects import adapt
from robonix_pilot.model.endpoint import Endpoint
from robonix_pilot.model.faults import ServerError
from robonix_pilot.model.options import NEED_TOOLS, parse_options, token_limit
from robonix_pilot.model.prices import Prices
from robonix_pilot.model.protocols import PROTOCOLS
from robonix_pilot.model.protocols.protocol import Body, ServerDialect, encode
from robonix_pilot.model.sealed import stamped, without_stale_reasoning
from robonix_pilot.model.stream.assembler import Assembler, Expected, first_object, read_usage
from robonix_pilot.model.stream.text import Start
from robonix_pilot.model.transport import HttpTransport
from robonix_pilot.model.watchdog import ReplyDeadlines
from robonix_pilot.settings.vlm import VlmSettings

_DRAIN_S = 1.0


class ChatClient:
    """Makes one attempt for each request; retries and the fallback are the engine's."""

    def __init__(self, endpoint: Endpoint, settings: VlmSettings, name: str = "model") -> None:
        self.endpoint = endpoint
        self._settings = settings
        self.name = name
        self._options = parse_options(settings.options, endpoint.setting("options"))
        self._transport = HttpTransport(endpoint)
        self.condition = ServerState(endpoint, self._transport, settings.context_window_tokens)
        self.prices = Prices(endpoint)
        self._protocol = PROTOCOLS[endpoint.protocol]
        issuer = f"{endpoint.protocol} {endpoint.origin} {endpoint.model}"
        self._use(ServerDialect(issuer, settings.strict_roles))
        self._start = Start.THINKING if settings.starts_thinking else Start.SPEAKING
        self._tasks: set[asyncio.Task[Any]] = set()

    @property
    def idle(self) -> bool:
        return not self._tasks

    async def stream(self, request: Request) -> AsyncGenerator[StreamItem, None]:
        if 0 < self._settings.max_tools < len(request.tools):
            raise ModelError(
                f"{len(request.tools)} tools are more than vlm.max_tools "
                f"({self._settings.max_tools}): deny some in the policy file, or raise the limit "
                "if the server takes more",
                Fault.PERMANENT,
            )
        request = without_stale_reasoning(request)
        shifts_at = await self.condition.require_fit(request, self._settings.first_token_timeout_s)
        fields = self._fields({}, stream=True, has_tools=bool(request.tools))
        body = self._renderer.render(request, fields)
        expected = Expected(
            body.tools,
            self._settings.max_reply_chars,
            token_limit(fields),
            self.condition.window,
            self._start,
            shifts_at,
        )
        assembler = Assembler(
            self.endpoint, expected, self._protocol.translator(self._dialect.issuer)
        )
        # A task of its own reads the response, so a slow consumer trips no deadline, and an
        # abort need not wait for the connection to close.
        items: asyncio.Queue[StreamItem | ModelError] = asyncio.Queue()
        item: StreamItem | ModelError | None = None
        reader = None
        watchdog = None
        try:
            await self._transport.ready()
            self.prices.load()
            watchdog = ReplyDeadlines(self._settings, items.put_nowait)
            reader = self._spawn(self._read(body.data, assembler, watchdog, items))
            while not isinstance(item := await items.get(), Reply):
                if isinstance(item, ModelError):
                    raise item
                yield item
        except ModelError as error:
            failure = self._failed(error)
            failure.usage = await self.prices.priced(assembler.usage)
            raise failure from None
        finally:
            if watchdog:
                watchdog.stop()
            if reader and not isinstance(item, Reply):
                reader.cancel()
        self._succeeded(item, body, assembler)
        self.condition.learn_size(request, item.usage)
        yield Reply(stamped(item.message, request), await self.prices.priced(item.usage))

    async def complete(self, body: Mapping[str, Any]) -> tuple[dict[str, Any], Usage]:
        """The first choice of a chat completion, not streamed, and its ending not checked.

        The body's fields win over `vlm.options`.
        """
        fields = self._fields(body, stream=False, has_tools="tools" in body)
        seconds = self._settings.total_timeout_s
        try:
            asking = self._spawn(self._transport.json(self._protocol.path, encode(fields)))
            answer: dict[str, Any] = await asyncio.wait_for(asking, seconds)
        except asyncio.TimeoutError:
            late = f"the model had not finished after {seconds:g} s: raise vlm.total_timeout_s"
            raise self._failed(ModelError(late, Fault.TRANSIENT)) from None
        except ModelError as error:
            raise self._failed(error) from None
        self.condition.succeeded(Usage(), 0)
        usage = await self.prices.priced(read_usage(answer.get("usage")))
        return first_object(answer.get("choices")), usage

    async def context_window(self) -> int:
        return await self.condition.context_window()

    def health(self) -> Sequence[Health]:
        return [self.condition.health(self.name)]

    async def close(self) -> None:
        self.condition.stop()
        for task in self._tasks:
            task.cancel()
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=_DRAIN_S)
        await self._transport.close()

    def _fields(self, own: Mapping[str, Any], *, stream: bool, has_tools: bool) -> dict[str, Any]:
        fields = {"model": self.endpoint.model, **self._protocol.fields}
        merged = {**fields, **self._options, **own, "stream": stream}
        unwanted = {*self._dialect.refused, *(() if has_tools else NEED_TOOLS)}
        if not stream:
            unwanted.add("stream_options")
        return {k: v for k, v in merged.items() if v is not None and k not in unwanted}

    async def _read(
        self,
        body: bytes,
        assembler: Assembler,
        watchdog: ReplyDeadlines,
        items: asyncio.Queue[StreamItem | ModelError],
    ) -> None:
        try:
            async with self._transport.open(self._protocol.path, body) as chunks:
                async for chunk in chunks:
                    before = assembler.chars
                    for item in assembler.feed(chunk):
                        items.put_nowait(item)
                    if assembler.chars > before:
                        watchdog.progress()
                    if assembler.done:
                        break
                watchdog.stop()
                for last in assembler.end():
                    items.put_nowait(last)
                await _drain(chunks)
        except ModelError as error:
            items.put_nowait(error)

    def _spawn(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    def _succeeded(self, reply: Reply, body: Body, assembler: Assembler) -> None:
        self.condition.succeeded(reply.usage, body.text_bytes)
        if assembler.text.unopened_thinking and self._start is Start.SPEAKING:
            self._start = Start.UNSURE
            self.condition.warn("the model thinks with no opening tag: set vlm.starts_thinking")

    def _failed(self, error: ModelError) -> ModelError:
        if isinstance(error, ServerError):
            optional = self._protocol.optional - self._options.keys()
            if (adapted := adapt(self._dialect, error, optional)) is not None:
                self._use(adapted[0])
                return ModelError(adapted[1], Fault.TRANSIENT, retry_after_s=0.0)
        self.condition.failed(error)
        return error

    def _use(self, dialect: ServerDialect) -> None:
        self._dialect, self._renderer = dialect, self._protocol.renderer(dialect)


async def _drain(chunks: AsyncIterator[bytes]) -> None:
    """Read past `[DONE]`, so that the connection can be used again, unless the body never ends."""
    task = asyncio.current_task()
    assert task is not None
    timer = asyncio.get_running_loop().call_later(_DRAIN_S, task.cancel)
    try:
        async for _ in chunks:
            pass
    finally:
        timer.cancel()
