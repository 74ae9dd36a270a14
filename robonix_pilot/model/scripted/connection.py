"""One client's HTTP/1.1 connection, written to directly so that a script controls every byte."""

from __future__ import annotations

import select
import socket
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from robonix_pilot.model.scripted.replies import Raw


@dataclass(frozen=True)
class HttpRequest:
    method: str
    path: str
    headers: Mapping[str, str]
    body: bytes
    port: int


def read_requests(client: socket.socket) -> Iterator[HttpRequest]:
    client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    port = client.getpeername()[1]
    with client.makefile("rb") as reader:
        while len(words := reader.readline().decode("latin-1").split()) == 3:
            headers = {}
            while line := reader.readline().decode("latin-1").strip():
                name, _, value = line.partition(":")
                headers[name.lower()] = value.strip()
            size = int(headers.get("content-length", 0))
            body = reader.read(size)
            if len(body) < size:
                return
            yield HttpRequest(words[0], words[1].partition("?")[0], headers, body, port)


def respond(client: socket.socket, reply: Raw, headers: Mapping[str, str]) -> bool:
    """False if the script cut the connection. Raises OSError if the client hung up."""
    fields = {"Content-Type": reply.content_type, "Transfer-Encoding": "chunked", **headers}
    head = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
    start = f"HTTP/1.1 {reply.status} Scripted\r\n{head}\r\n".encode()
    unsent = b""
    due = time.monotonic()  # pauses add up from here, so that their errors do not
    for part in reply.parts:
        if not part:
            continue
        if isinstance(part, bytes):
            unsent += part
            continue
        client.sendall(start + _chunk(unsent))
        start = unsent = b""
        if isinstance(part, int | float):
            due += part
            pause(client, max(0.0, due - time.monotonic()) * 1000)
        elif part.interrupt(client):
            due = time.monotonic()
        else:
            return False
    client.sendall(start + _chunk(unsent) + b"0\r\n\r\n")
    return True


def _chunk(data: bytes) -> bytes:
    return b"%x\r\n%s\r\n" % (len(data), data) if data else b""


def pause(client: socket.socket, timeout_ms: float | None, *signals: socket.socket) -> None:
    """Until the time is over or a signal is readable. Raises OSError if the client hangs up."""
    poll = select.poll()
    for watched in (client, *signals):
        poll.register(watched, select.POLLIN)
    # A client sends nothing in mid-reply, so a readable socket is a closed one.
    if any(descriptor == client.fileno() for descriptor, _ in poll.poll(timeout_ms)):
        raise ConnectionResetError
