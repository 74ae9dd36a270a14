"""Run llama-server on a free loopback port, for no longer than this process lives."""

from __future__ import annotations

import contextlib
import http.client
import json
import os
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from robonix_pilot.model.local.cache import Progress, locked_cache
from robonix_pilot.model.local.errors import LocalModelError
from robonix_pilot.model.local.program import find_server
from robonix_pilot.model.local.weights import Weights, find_weights
from robonix_pilot.stdio import tied_to_stdin

_HOST = "127.0.0.1"
_WINDOW_TOKENS = 8192
_START_TIMEOUT_S = 300
_STOP_TIMEOUT_S = 10
_THREADS_VARIABLE = "ROBONIX_LOCAL_THREADS"


@dataclass(frozen=True)
class LocalModel:
    name: str
    url: str
    settings: Mapping[str, str]  # what the pilot needs for this model, by dotted name


@contextlib.contextmanager
def serve(
    progress: Progress = print, weights: str | None = None, threads: int | None = None
) -> Iterator[LocalModel]:
    """Get whatever is missing, and serve the model until the block ends. Raises LocalModelError."""
    threads = threads or _threads_from_environment()
    with locked_cache(progress) as cache:
        # A mistake in the user's path should not wait for an install, nor a download for nothing.
        named = None if weights is None else find_weights(weights, cache, progress)
        program = find_server(cache, progress)
        chosen = named or find_weights(None, cache, progress)
    progress(f"Starting {chosen.name}")
    port = _free_port()
    with (
        tempfile.TemporaryFile() as log,
        _running([str(program), *_arguments(chosen, port, threads)], log) as process,
    ):
        properties = _wait_until_ready(process, port, log)
        calls_tools = properties.get("chat_template_caps", {}).get("supports_tools", True)
        url = f"http://{_HOST}:{port}/v1"
        settings = {
            "vlm.upstream": url,
            "vlm.model": chosen.name,
            "vlm.mode": "tools" if calls_tools and not chosen.converted else "plan",
            # A picture costs a CPU many seconds, so the model looks only when it needs to.
            "vlm.images": "ask" if chosen.vision else "off",
            "vlm.context_window_tokens": str(_WINDOW_TOKENS),
        }
        yield LocalModel(chosen.name, url, settings)


def _threads_from_environment() -> int | None:
    text = os.environ.get(_THREADS_VARIABLE, "")
    if text and not (text.isdecimal() and int(text) > 0):
        raise LocalModelError(f"{_THREADS_VARIABLE} must be a whole number above 0, not '{text}'")
    return int(text) if text else None


def _arguments(weights: Weights, port: int, threads: int | None) -> list[str]:
    arguments = ["--model", str(weights.language), "--alias", weights.name, "--jinja"]
    arguments += ["--host", _HOST, "--port", str(port), "--offline", "--no-webui"]
    arguments += ["--ctx-size", str(_WINDOW_TOKENS), "--parallel", "1"]
    arguments += ["--batch-size", "128"]  # a closed request ends only between batches
    arguments += ["--cache-ram", "512"]  # MB: a look must not cost the planner its cached prompt
    if weights.vision:
        arguments += ["--mmproj", str(weights.vision)]
    if weights.converted:
        arguments += ["--chat-template-file", str(Path(__file__).with_name("smolvlm.jinja"))]
    if threads:
        arguments += ["--threads", str(threads)]
    return arguments


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind((_HOST, 0))
        return int(probe.getsockname()[1])


@contextlib.contextmanager
def _running(command: Sequence[str], log: IO[bytes]) -> Iterator[subprocess.Popen[bytes]]:
    process = subprocess.Popen(
        tied_to_stdin(command, "KILL"),
        stdin=subprocess.PIPE,
        stdout=log,
        stderr=log,
        start_new_session=True,
    )
    assert process.stdin is not None
    try:
        yield process
    finally:
        process.stdin.close()
        process.kill()
        process.wait(_STOP_TIMEOUT_S)


def _wait_until_ready(
    process: subprocess.Popen[bytes], port: int, log: IO[bytes]
) -> dict[str, Any]:
    """The server's properties. It announces nothing, and answers 503 while it loads."""
    deadline = time.monotonic() + _START_TIMEOUT_S
    while time.monotonic() < deadline:
        with (
            contextlib.suppress(OSError, ValueError, http.client.HTTPException),
            contextlib.closing(http.client.HTTPConnection(_HOST, port, timeout=5)) as connection,
        ):
            connection.request("GET", "/props")
            response = connection.getresponse()
            if response.status == http.HTTPStatus.OK:
                return dict(json.load(response))
        with contextlib.suppress(subprocess.TimeoutExpired):
            status = process.wait(0.1)
            raise LocalModelError(f"llama-server ended with status {status}: {_first_error(log)}")
    raise LocalModelError(f"llama-server was not ready after {_START_TIMEOUT_S} s")


def _first_error(log: IO[bytes]) -> str:
    """The first error is the cause; the rest follow from it."""
    log.seek(0)
    lines = log.read().decode(errors="replace").strip().splitlines() or ["it printed nothing"]
    return next((line for line in lines if "error" in line.lower()), lines[-1]).strip()[:300]
