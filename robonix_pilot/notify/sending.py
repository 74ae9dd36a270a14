"""Runs `apprise_program`. The URLs are secrets, so they reach it only through its input."""

from __future__ import annotations

import importlib.util
import json
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from subprocess import DEVNULL, PIPE

from robonix_pilot.children import Child
from robonix_pilot.notify import apprise_program
from robonix_pilot.notify.apprise_program import DEADLINE_S, SENT
from robonix_pilot.settings.errors import ConfigError
from robonix_pilot.settings.schema import DECLARATIONS

NOT_INSTALLED = "notify.urls needs the extra `notify`: pip install apprise"
_COMMAND = (sys.executable, "-m", apprise_program.__name__)


def withhold_urls() -> None:
    """From each process that is started from now on. Call it once the settings are read."""
    for variable in DECLARATIONS["notify.urls"].variables:
        os.environ.pop(variable, None)


async def check_urls(urls: Sequence[str]) -> None:
    """It sends nothing. Raises ConfigError."""
    if importlib.util.find_spec("apprise") is None:
        raise ConfigError(NOT_INSTALLED)
    for number, outcome in enumerate(await _ask(urls), 1):
        if outcome != SENT:
            advice = "its form is in Apprise's list of services"
            raise ConfigError(f"URL {number} of notify.urls cannot be used: {outcome}; {advice}")


async def send(url: str, title: str, body: str, *, urgent: bool) -> str:
    """Why it was not sent. Empty if it was."""
    (outcome,) = await _ask([url], title=title, body=body, urgent=urgent)
    return "" if outcome == SENT else outcome


def send_after_exit(url: str, title: str, body: str) -> None:
    """Nothing waits for it, and it may outlast the pilot by DEADLINE_S."""
    with suppress(OSError):
        child = _start()
        assert child.stdin
        with child.stdin as pipe:
            pipe.write(_request([url], title=title, body=body, urgent=True))


async def _ask(urls: Sequence[str], **message: object) -> list[str]:
    try:
        child = _start()
    except OSError as error:
        return [f"Apprise cannot be started ({error.strerror})"] * len(urls)
    try:
        line = await child.ask(_request(urls, **message))
    finally:
        child.kill()
    try:
        outcomes: list[str] = json.loads(line)
    except ValueError:
        return ["Apprise has failed, or has had no answer in time"] * len(urls)
    return outcomes


def _start() -> Child:
    return Child(_COMMAND, grace_s=DEADLINE_S, stdin=PIPE, stdout=PIPE, stderr=DEVNULL)


def _request(urls: Sequence[str], **message: object) -> bytes:
    return json.dumps({"urls": list(urls), **message}).encode() + b"\n"
