"""Serves the console, and refuses an address at which strangers could use it."""

from __future__ import annotations

import asyncio
import os
import signal
import ssl
from collections.abc import Callable, Sequence
from pathlib import Path

from aiohttp import web

from robonix_pilot.rpc.access import Address
from robonix_pilot.rpc.people import MIN_TOKEN_CHARS
from robonix_pilot.settings.errors import ConfigError
from robonix_pilot.ui.terminal.finding import (
    PilotAddress,
)
from robonix_pilot.ui.web.guard import Guard
from robonix_pilot.ui.web.server import Console

TOKEN_VARIABLE = "ROBONIX_PILOT_WEB_TOKEN"


def serve(
    targets: Sequence[PilotAddress],
    guard: Guard,
    on_ready: Callable[[str], object],
    tls: ssl.SSLContext | None = None,
) -> None:
    """Until SIGINT or SIGTERM. Raises ConfigError."""

    async def run() -> None:
        leaving = asyncio.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, leaving.set)
        runner = web.AppRunner(
            Console(targets, guard).application(), access_log=None, shutdown_timeout=1
        )
        await runner.setup()
        try:
            await web.TCPSite(
                runner, guard.address.host, guard.address.port, ssl_context=tls
            ).start()
            bound = Address(guard.address.host, runner.addresses[0][1]).dialable
            on_ready(f"{'https' if tls else 'http'}://{bound}/")
            await leaving.wait()
        except (OSError, OverflowError) as error:
            raise ConfigError(f"cannot listen on {guard.address}: {error}") from None
        finally:
            await runner.cleanup()

    asyncio.run(run())


def guard_for(address: Address, more_hosts: Sequence[str], pilot_token: str) -> Guard:
    """Raises ConfigError."""
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    if not (token.isascii() and token.isprintable()):
        raise ConfigError(f"{TOKEN_VARIABLE} must be printable ASCII")
    # A console without a token would be a way around the pilot's own.
    token = token or pilot_token
    # A further name of a console on loopback is a proxy's, which other machines can reach.
    if (more_hosts or not address.loopback) and len(token) < MIN_TOKEN_CHARS:
        raise ConfigError(
            f"anyone who reaches {next(iter(more_hosts), address)} could drive the robot; "
            f"set {TOKEN_VARIABLE} to a secret of {MIN_TOKEN_CHARS} characters or more"
        )
    return Guard(address, token, more_hosts)


def tls_for(
    address: Address, certificate: Path | None, key: Path | None, *, insecure: bool
) -> ssl.SSLContext | None:
    """Raises ConfigError."""
    if not (certificate or key):
        if address.loopback or insecure:
            return None
        raise ConfigError(
            "the token would cross the network as plain text; give --cert-file and --key-file, "
            "or --insecure if a proxy or a VPN encrypts the link"
        )
    if not (certificate and key):
        raise ConfigError("--cert-file and --key-file go together")
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(certificate, key, password="")
    except OSError as error:
        raise ConfigError(f"cannot use {certificate} and {key} as a PEM pair: {error}") from None
    return context
