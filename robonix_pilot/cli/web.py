"""`robonix-pilot web`: serve the console."""

from __future__ import annotations

import argparse
import asyncio
import os
import signal
import ssl
from collections.abc import Callable, Sequence
from pathlib import Path

from aiohttp import web

from robonix_pilot.rpc.access import Address
from robonix_pilot.settings.errors import ConfigError
from robonix_pilot.ui.terminal.finding import (
    NotRunningError,
    PilotAddress,
    find_pilots,
    running_pilots,
)
from robonix_pilot.ui.terminal.options import Parser
from robonix_pilot.ui.web.guard import Guard
from robonix_pilot.ui.web.server import Console

PORT = 8471
TOKEN_VARIABLE = "ROBONIX_PILOT_WEB_TOKEN"
MIN_TOKEN_CHARS = 16


def main(argv: list[str]) -> int:
    parser = Parser(
        "web",
        f"Serve the console. Beyond loopback it needs HTTPS, and a token in {TOKEN_VARIABLE}.",
        several=True,
    )
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on [127.0.0.1]")
    parser.add_argument("--port", type=int, default=PORT, help=f"0 takes a free one [{PORT}]")
    parser.add_argument(
        "--allow-host",
        action="append",
        default=[],
        metavar="NAME",
        help="a further name of this machine",
    )
    parser.add_argument("--cert-file", type=Path, help="a PEM certificate, for HTTPS")
    parser.add_argument("--key-file", type=Path, help="its key")
    parser.add_argument(
        "--insecure",
        action="store_true",
        help="serve other machines without HTTPS, as behind a proxy or a VPN that encrypts",
    )
    options = parser.read(argv)
    found = [target for name in options.pilot or [""] for target in _find(options, name)]
    targets = list({target.address: target for target in found}.values())
    address, token = Address(options.host, options.port), os.environ.get(TOKEN_VARIABLE, "").strip()
    if not (token.isascii() and token.isprintable()):
        raise ConfigError(f"{TOKEN_VARIABLE} must be printable ASCII")
    # A console without a token would be a way around the pilot's own.
    token = token or targets[0].access.token
    # A further name of a console on loopback is a proxy's, which other machines can reach.
    if (options.allow_host or not address.loopback) and len(token) < MIN_TOKEN_CHARS:
        raise ConfigError(
            f"anyone who reaches {next(iter(options.allow_host), address)} could drive the robot; "
            f"set {TOKEN_VARIABLE} to a secret of {MIN_TOKEN_CHARS} characters or more"
        )
    tls = _tls(options.cert_file, options.key_file)
    if not (address.loopback or tls or options.insecure):
        raise ConfigError(
            "the token would cross the network as plain text; give --cert-file and --key-file, "
            "or --insecure if a proxy or a VPN encrypts the link"
        )
    guard = Guard(address, token, options.allow_host)
    serve(targets, guard, lambda url: print(f"ready {url}", flush=True), tls)
    return 0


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


def _find(options: argparse.Namespace, name: str) -> list[PilotAddress]:
    """A pilot that was not named by its address keeps its node's name, to be found again by."""
    try:
        found = find_pilots(argparse.Namespace(**{**vars(options), "pilot": name}))
    except NotRunningError as error:
        raise ConfigError(str(error)) from None
    running = [] if ":" in name else running_pilots(found[0].access)
    by_address = {target.address: target for target in running}
    return [by_address.get(target.address, target) for target in found]


def _tls(certificate: Path | None, key: Path | None) -> ssl.SSLContext | None:
    if not (certificate or key):
        return None
    if not (certificate and key):
        raise ConfigError("--cert-file and --key-file go together")
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(certificate, key, password="")
    except OSError as error:
        raise ConfigError(f"cannot use {certificate} and {key} as a PEM pair: {error}") from None
    return context
