"""Child processes that end with their parent, however that ends, and leave nothing behind."""

from __future__ import annotations

import asyncio
import concurrent.futures
import contextlib
import os
import signal
import threading
import time
from collections.abc import Callable, Sequence
from subprocess import DEVNULL, PIPE, Popen
from typing import Any, TypeVar

T = TypeVar("T")

_POLL_S = 0.05
# Does the work of `Child.end` for a parent that has died: the kernel then closes its input.
_GUARD = """
pid=$1 signal=$2 tenths=$3
read -r _
kill -s "$signal" "$pid"
while [ "$((tenths -= 1))" -ge 0 ] && kill -0 "$pid"; do command -p sleep 0.1 || exit; done
kill -s KILL -- "-$pid"
"""


class Child:
    """Starts a command with `Popen`'s options, or raises OSError. As a context manager, it ends it.

    A child with `stdin=PIPE` is asked to end by the end of its input, and any other by SIGTERM.
    After `grace_s` it is killed. Whenever it has ended, the rest of its process group is killed.
    """

    def __init__(self, command: Sequence[str], *, grace_s: float = 0.0, **options: Any) -> None:
        options.setdefault("stdin", DEVNULL)
        # In a session of its own, neither Ctrl-C nor a signal to our process group reaches it.
        self._process: Popen[bytes] = Popen(command, start_new_session=True, **options)
        self.pid = self._process.pid
        self.stdin = self._process.stdin
        self._grace_s = grace_s
        guard_arguments = [str(self.pid), "0" if self.stdin else "TERM", str(round(grace_s * 10))]
        try:
            self._guard = Popen(
                ["/bin/sh", "-c", _GUARD, "guard", *guard_arguments],
                stdin=PIPE,
                stdout=DEVNULL,
                stderr=DEVNULL,
                env={},
                start_new_session=True,
            )
        except OSError:
            self._kill_group()
            raise
        self._ended = _in_thread(self._collect)

    def __enter__(self) -> Child:
        return self

    def __exit__(self, *_: object) -> None:
        self.end()

    @property
    def status(self) -> int | None:
        """None while it runs, and negative after a signal."""
        return self._process.returncode

    @property
    def fate(self) -> str:
        """How it ended, in words."""
        status = self.status or 0
        return f"signal {-status}" if status < 0 else f"exit status {status}"

    def ends_within(self, seconds: float | None) -> bool:
        return bool(concurrent.futures.wait([self._ended], seconds).done)

    async def wait(self) -> int:
        """Its status. If the wait is given up, the child runs on."""
        return await asyncio.wrap_future(self._ended)

    def ready(self, probe: Callable[[], T | None], timeout_s: float) -> T | None:
        """Block until the probe gives something. None if the child ends first, or is too late."""
        deadline = time.monotonic() + timeout_s
        while (found := probe()) is None:
            if self.ends_within(_POLL_S) or time.monotonic() > deadline:
                break
        return found

    async def ask(self, request: bytes = b"") -> bytes:
        """Write to its input, and read a line of its output. Empty if it has ended."""

        def exchange() -> bytes:
            assert self.stdin and self._process.stdout
            with contextlib.suppress(BrokenPipeError):  # it has ended, and may have said why
                self.stdin.write(request)
                self.stdin.flush()
            return self._process.stdout.readline()

        return await asyncio.wrap_future(_in_thread(exchange))

    def end(self) -> bool:
        """Ask it to end, and block until it has. False if it had to be killed."""
        if self.stdin:
            with contextlib.suppress(BrokenPipeError):
                self.stdin.close()
        else:
            self._process.terminate()
        obeyed = self.ends_within(self._grace_s)
        self.kill()
        self.ends_within(None)
        return obeyed

    def kill(self) -> None:
        """With all that it has started. This does not wait."""
        if self.status is None:  # or its id may be another process's by now
            self._kill_group()

    def _kill_group(self) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self.pid, signal.SIGKILL)

    def _collect(self) -> int:
        status = self._process.wait()
        self._kill_group()
        with self._guard:  # on leaving, it closes the pipe and collects the process
            self._guard.kill()
        return status


def _in_thread(function: Callable[[], T]) -> concurrent.futures.Future[T]:
    """Not in a pool, whose threads would hold up the interpreter's exit while a child lives."""
    future: concurrent.futures.Future[T] = concurrent.futures.Future()
    future.set_running_or_notify_cancel()  # so that a waiter who gives up does not cancel it

    def run() -> None:
        try:
            future.set_result(function())
        except Exception as error:  # noqa: BLE001 - raised again where it is awaited
            future.set_exception(error)

    threading.Thread(target=run, name="child", daemon=True).start()
    return future
