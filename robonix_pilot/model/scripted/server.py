"""The scripted server: a thread for each connection, and Chat Completions."""

from __future__ import annotations

import contextlib
import functools
import json
import socket
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any

from robonix_pilot.core import intent
from robonix_pilot.model.scripted import chunks, strictness
from robonix_pilot.model.scripted.connection import HttpRequest, read_requests, respond
from robonix_pilot.model.scripted.received import Received, text_of
from robonix_pilot.model.scripted.replies import Call, Fail, Raw, Say, Scripted

Script = Iterable[Scripted] | Callable[[Received], Scripted]


class ScriptedServer:
    """Serves from construction until `close`. It refuses what a strict server would."""

    model = "scripted"

    def __init__(
        self,
        script: Script = (),
        *,
        host: str = "127.0.0.1",
        port: int = 0,
        tokens_per_s: float = 0.0,
        context_window: int = 32768,
        strict: bool = True,
    ) -> None:
        self.pages: dict[str, Any] = {  # JSON by path, for everything but chat
            "/v1/models": {
                "object": "list",
                "data": [{"id": self.model, "object": "model", "max_model_len": context_window}],
            }
        }
        self._function = script if callable(script) else None
        self._replies = deque(() if callable(script) else script)
        self._tokens_per_s = tokens_per_s
        self._strict = strict
        self._clients: set[socket.socket] = set()
        self._listener = socket.create_server((host, port), backlog=256)
        self.port: int = self._listener.getsockname()[1]
        self.url = f"http://{host}:{self.port}/v1"
        self._acceptor = threading.Thread(target=self._accept, name="scripted", daemon=True)
        self._acceptor.start()

    def __enter__(self) -> ScriptedServer:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._acceptor.join(5)
        self._listener.close()
        for client in self._clients.copy():
            with contextlib.suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                self._clients.add(client)
                threading.Thread(target=self._serve, args=(client,), daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        with client, contextlib.suppress(OSError):
            for request in read_requests(client):
                if not self._send(client, self._route(request)):
                    break
        self._clients.discard(client)

    def _send(self, client: socket.socket, reply: Raw | Fail) -> bool:
        headers = {"Server": "scripted"}
        if isinstance(reply, Fail):
            headers.update(reply.headers)
            error = {"message": reply.message, "code": reply.code or None}
            reply = json_reply({"error": error}, reply.status)
        return respond(client, reply, headers)

    def _route(self, request: HttpRequest) -> Raw | Fail:
        if request.method == "POST" and request.path == "/v1/chat/completions":
            render = functools.partial(chunks.render, tokens_per_s=self._tokens_per_s)
            return self._chat(request, dict, render)
        if request.path in self.pages:
            return json_reply(self.pages[request.path])
        return Fail(404, "Not Found")

    def _chat(
        self,
        request: HttpRequest,
        as_chat: Callable[[Any], Any],
        render: Callable[[Say, Received], Raw],
    ) -> Raw | Fail:
        """`as_chat` and `render` translate from and to the request's protocol."""
        arrived = time.monotonic()
        try:
            body = json.loads(request.body)
            if self._strict:
                strictness.check(body, as_chat)
        except (ValueError, strictness.RefusalError) as error:
            return self._refuse(str(error))
        received = Received(as_chat(body), request.body, request.headers, arrived, request.port)
        if any(text_of(message) == intent.TASK for message in received.messages[:1]):
            reply: Scripted = "A script cannot tell."  # and its next reply is not for this
        else:
            reply = self._next(received)
        if isinstance(reply, str | Call):
            reply = Say(reply)
        return render(reply, received) if isinstance(reply, Say) else reply

    def _refuse(self, reason: str) -> Fail:
        return Fail(400, f"the scripted server refuses this request: {reason}")

    def _next(self, received: Received) -> Scripted:
        with contextlib.suppress(IndexError):
            return self._replies.popleft()
        if self._function is None:
            return Fail(400, "the script has no reply left")
        try:
            return self._function(received)
        except Exception as error:  # noqa: BLE001 - a script's bug must show, not look like a cut
            traceback.print_exc()
            return Fail(400, f"the script raised {error!r}")


def json_reply(value: object, status: int = 200) -> Raw:
    return Raw(json.dumps(value).encode(), status=status, content_type="application/json")
