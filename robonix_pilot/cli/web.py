"""`robonix-pilot web`: serve the console."""

from __future__ import annotations

import argparse
from pathlib import Path

from robonix_pilot.rpc.access import Address
from robonix_pilot.settings.errors import ConfigError
from robonix_pilot.ui.terminal.finding import (
    NotRunningError,
    PilotAddress,
    find_pilots,
    running_pilots,
)
from robonix_pilot.ui.terminal.options import Parser
from robonix_pilot.ui.web.serving import TOKEN_VARIABLE, guard_for, serve, tls_for

PORT = 8471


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
    address, files = Address(options.host, options.port), (options.cert_file, options.key_file)
    guard = guard_for(address, options.allow_host, targets[0].access.token)
    tls = tls_for(address, *files, insecure=options.insecure)
    serve(targets, guard, lambda url: print(f"ready {url}", flush=True), tls)
    return 0


def _find(options: argparse.Namespace, name: str) -> list[PilotAddress]:
    """A pilot that was not named by its address keeps its node's name, to be found again by."""
    try:
        found = find_pilots(argparse.Namespace(**{**vars(options), "pilot": name}))
    except NotRunningError as error:
        raise ConfigError(str(error)) from None
    running = [] if ":" in name else running_pilots(found[0].access)
    by_address = {target.address: target for target in running}
    return [by_address.get(target.address, target) for target in found]
