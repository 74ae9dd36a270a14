"""The scripted server: a thread for each connection, and a record of what it saw."""

from __future__ import annotations

import contextlib
import json
import socket
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any

from robonix_pilot.core import intent
from robonix_pilot.model.scripted import anthropic, chunks, responses, strictness
from robonix_pilot.model.scripted.connection import HttpRequest, read_requests, respond
from robonix_pilot.model.scripted.received import Received, text_of
from robonix_pilot.model.scripted.replies import Call, Fail, Raw, Say, Scripted

_OTHER_PROTOCOLS = {"/v1/messages": anthropic, "/v1/responses": responses}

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
        api_key: str = "",
        strict: bool = True,
        record: bool = True,
        transcripts: Iterable[str | Raw | Fail] = (),
    ) -> None:
        self.requests: list[Received] = []
        self.uploads: list[bytes] = []
        self.refusals: list[str] = []
        self.disconnects: list[float] = []  # time.monotonic() of each hang-up in mid-reply
        self.pages: dict[str, Any] = {  # JSON by path, for everything but chat and speech
            "/v1/models": {
                "object": "list",
                "data": [{"id": self.model, "object": "model", "max_model_len": context_window}],
            }
        }
        self._function = script if callable(script) else None
        self._replies = deque(() if callable(script) else script)
        self._transcripts = deque(transcripts)
        self._tokens_per_s = tokens_per_s
        self._api_key = api_key
        self._strict = strict
        self._record = record
        self._changed = threading.Condition()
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

    def add(self, *replies: Scripted) -> None:
        """Queue replies. They are used before a script that is a function."""
        self._replies.extend(replies)

    def wait_for_requests(self, count: int, timeout: float = 10.0) -> list[Received]:
        self._wait_for(self.requests, count, timeout)
        return self.requests

    def wait_for_disconnects(self, count: int, timeout: float = 10.0) -> None:
        self._wait_for(self.disconnects, count, timeout)

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._acceptor.join(5)
        self._listener.close()
        for client in self._clients.copy():
            with contextlib.suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)

    def _wait_for(self, record: list[Any], count: int, timeout: float) -> None:
        with self._changed:
            if not self._changed.wait_for(lambda: len(record) >= count, timeout):
                raise TimeoutError(f"the scripted server saw {len(record)} of {count}")

    def _note(self, record: list[Any], entry: object) -> None:
        with self._changed:
            record.append(entry)
            self._changed.notify_all()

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
            reply = _json({"error": error}, reply.status)
        try:
            return respond(client, reply, headers)
        except OSError:
            self._note(self.disconnects, time.monotonic())
            return False

    def _route(self, request: HttpRequest) -> Raw | Fail:
        header, key = "authorization", f"Bearer {self._api_key}"
        if "anthropic-version" in request.headers:
            header, key = "x-api-key", self._api_key
        if self._api_key and request.headers.get(header) != key:
            return Fail(401, "Incorrect API key provided.", "invalid_api_key")
        if request.method == "POST" and request.path in ("/v1/chat/completions", *_OTHER_PROTOCOLS):
            return self._chat(request)
        if request.path == "/v1/audio/transcriptions" and self._transcripts:
            self._note(self.uploads, request.body)
            transcript = self._transcripts.popleft()
            return _json({"text": transcript}) if isinstance(transcript, str) else transcript
        if request.path in self.pages:
            return _json(self.pages[request.path])
        return Fail(404, "Not Found")

    def _chat(self, request: HttpRequest) -> Raw | Fail:
        arrived, other = time.monotonic(), _OTHER_PROTOCOLS.get(request.path)
        as_chat = other.as_chat if other else dict
        try:
            body = json.loads(request.body)
            if self._strict:
                strictness.check(body, as_chat)
        except (ValueError, strictness.RefusalError) as error:
            self._note(self.refusals, str(error))
            return Fail(400, f"the scripted server refuses this request: {error}")
        received = Received(as_chat(body), request.body, request.headers, arrived, request.port)
        if any(text_of(message) == intent.TASK for message in received.messages[:1]):
            reply: Scripted = "A script cannot tell."  # and its next reply is not for this
        else:
            if self._record:
                self._note(self.requests, received)
            reply = self._next(received)
        if isinstance(reply, str | Call):
            reply = Say(reply)
        if isinstance(reply, Say) and other:
            return chunks.render_events(reply, received, other.Events())
        if isinstance(reply, Say):
            return chunks.render(reply, received, self._tokens_per_s)
        return reply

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


def _json(value: object, status: int = 200) -> Raw:
    return Raw(json.dumps(value).encode(), status=status, content_type="application/json")
