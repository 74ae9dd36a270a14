"""Run llama-server on a free loopback port, for no longer than this process lives."""

from __future__ import annotations

import contextlib
import http.client
import json
import os
import socket
import tempfile
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import IO, Any

from robonix_pilot.children import Child
from robonix_pilot.model.local.cache import Progress, locked_cache
from robonix_pilot.model.local.errors import LocalModelError
from robonix_pilot.model.local.kept_prompts import CACHE_MB, keeping_prompts
from robonix_pilot.model.local.program import gpus_of, server_command
from robonix_pilot.model.local.weights import LOOKER, PLANNER, Weights, find_weights

_HOST = "127.0.0.1"
_START_TIMEOUT_S = 300
_MAX_THREADS = 8  # past this, memory sets the pace
_THREADS_VARIABLE = "ROBONIX_LOCAL_THREADS"


@dataclass(frozen=True)
class LocalModel:
    name: str
    url: str
    settings: Mapping[str, str]  # what the pilot needs for this model, by dotted name


@contextlib.contextmanager
def serve(
    progress: Progress = print,
    weights: str | None = None,
    threads: int | None = None,
    port: int = 0,
    window_tokens: int = 8192,
) -> Iterator[LocalModel]:
    """Get whatever is missing, and serve the model until the block ends. Raises LocalModelError.

    With no `weights` there are two servers: one plans, and a small one looks.
    """
    threads = threads or _threads_from_environment() or _cores()
    program, port = server_command(), _free_port(port)
    with locked_cache(progress) as cache:
        names = [weights] if weights else [PLANNER.name, LOOKER.name]
        chosen, *lookers = (find_weights(name, cache, progress) for name in names)
        prompts = cache / "prompts" / _identity(chosen)
        prompts.mkdir(mode=0o700, parents=True, exist_ok=True)  # a file has the last command
    gpus = gpus_of(program)
    progress(f"Starting {chosen.name} on {' and '.join(gpus) or 'the CPU'}")
    with contextlib.ExitStack() as stack:

        def start(model: Weights, port: int) -> Callable[[], dict[str, Any]]:
            log = stack.enter_context(tempfile.TemporaryFile())
            command = [*program, *_arguments(model, port, threads, window_tokens)]
            command += ["--slot-save-path", f"{prompts}/"]
            command += ["--batch-size", str(_batch_tokens(model, on_gpu=bool(gpus)))]
            server = stack.enter_context(Child(command, stdout=log, stderr=log))
            return partial(_wait_until_ready, server, port, log)

        ready = start(chosen, port)
        settings = {"vlm.upstream": _url(port), "vlm.model": chosen.name}
        for looker in lookers:
            start(looker, look_port := _free_port())()
            settings |= {"vlm.look_upstream": _url(look_port), "vlm.look_model": looker.name}
        calls_tools = ready().get("chat_template_caps", {}).get("supports_tools", True)
        settings |= {
            "vlm.mode": "tools" if calls_tools and not chosen.template else "plan",
            # A picture costs a CPU many seconds, so the model looks only when it needs to.
            "vlm.images": "ask" if chosen.vision or lookers else "off",
            "vlm.context_window_tokens": str(window_tokens),
        }
        if not chosen.vision:  # llama.cpp saves no prompt of a model that sees
            stack.enter_context(keeping_prompts(partial(ask_server, port), prompts, progress))
        yield LocalModel(chosen.name, _url(port), settings)


def _url(port: int) -> str:
    return f"http://{_HOST}:{port}/v1"


def _cores() -> int:
    return min(len(os.sched_getaffinity(0)), _MAX_THREADS)


def _threads_from_environment() -> int | None:
    text = os.environ.get(_THREADS_VARIABLE, "")
    if text and not (text.isdecimal() and int(text) > 0):
        raise LocalModelError(f"{_THREADS_VARIABLE} must be a whole number above 0, not '{text}'")
    return int(text) if text else None


def _identity(weights: Weights) -> str:
    """A prompt that other weights have read would be restored without an error, and mislead."""
    stat = weights.language.stat()
    return f"{weights.name}-{stat.st_size}-{stat.st_mtime_ns}"


def _batch_tokens(weights: Weights, *, on_gpu: bool) -> int:
    """A closed request ends only between batches, and a CPU is no quicker with large ones."""
    return 512 if on_gpu else 128 if weights.vision else 32


def _arguments(weights: Weights, port: int, threads: int, window_tokens: int) -> list[str]:
    arguments = ["--model", str(weights.language), "--alias", weights.name, "--jinja"]
    arguments += ["--host", _HOST, "--port", str(port), "--offline", "--no-webui"]
    arguments += ["--ctx-size", str(window_tokens), "--parallel", "1", "--no-warmup"]
    arguments += ["--threads", str(threads), "--cache-ram", str(CACHE_MB)]
    if weights.vision:
        arguments += ["--mmproj", str(weights.vision)]
    if weights.template:
        arguments += ["--chat-template-file", str(weights.template)]
    return arguments


def _free_port(wanted: int = 0) -> int:
    try:
        with socket.create_server((_HOST, wanted)) as probe:
            return int(probe.getsockname()[1])
    except (OSError, OverflowError) as error:
        raise LocalModelError(f"cannot listen at port {wanted}: {error}") from None


def _wait_until_ready(server: Child, port: int, log: IO[bytes]) -> dict[str, Any]:
    """The server's properties. It announces nothing, and answers 503 while it loads."""
    if (
        properties := server.ready(partial(ask_server, port, "/props"), _START_TIMEOUT_S)
    ) is not None:
        return dict(properties)
    if server.status is not None:
        cause = _first_error(log)
        raise LocalModelError(f"llama-server ended with status {server.status}: {cause}")
    raise LocalModelError(f"llama-server was not ready after {_START_TIMEOUT_S} s")


def ask_server(port: int, path: str, body: object = None) -> Any:
    """None unless the server answers that it succeeded."""
    with (
        contextlib.suppress(OSError, ValueError, http.client.HTTPException),
        contextlib.closing(http.client.HTTPConnection(_HOST, port, timeout=5)) as connection,
    ):
        connection.request(*(("POST", path, json.dumps(body)) if body else ("GET", path)))
        response = connection.getresponse()
        if response.status == http.HTTPStatus.OK:
            return json.load(response)
    return None


def _first_error(log: IO[bytes]) -> str:
    """The first error is the cause; the rest follow from it."""
    log.seek(0)
    lines = log.read().decode(errors="replace").strip().splitlines() or ["it printed nothing"]
    return next((line for line in lines if "error" in line.lower()), lines[-1]).strip()[:300]
