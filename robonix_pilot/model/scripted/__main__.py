"""Run the scripted server as a process. It prints its URL, and serves until a signal ends it."""

from __future__ import annotations

import argparse
import contextlib
import json
import pkgutil
import signal
from pathlib import Path
from typing import Any

from robonix_pilot.model.scripted.replies import Call, Say
from robonix_pilot.model.scripted.server import Script, ScriptedServer


def _reply(entry: Any) -> Say:
    parts = entry if isinstance(entry, list) else [entry]
    return Say(*(part if isinstance(part, str) else Call(**part) for part in parts))


def _load(source: str) -> Script:
    if source.endswith(".json"):
        return [_reply(entry) for entry in json.loads(Path(source).read_bytes())]
    function: Script = pkgutil.resolve_name(source)
    return function


def main() -> None:
    parser = argparse.ArgumentParser("python -m robonix_pilot.model.scripted", description=__doc__)
    parser.add_argument(
        "script",
        help="package.module:function, or a .json list of replies, "
        'each a text, a {"name": ..., "arguments": ...} or a list of those',
    )
    parser.add_argument("--host", default="127.0.0.1")
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument("--tokens-per-s", type=float, default=0.0)
    parser.add_argument("--context-window", type=int, default=32768)
    parser.add_argument("--no-strict", dest="strict", action="store_false")
    options = vars(parser.parse_args())
    try:
        server = ScriptedServer(_load(options.pop("script")), **options)
    except (OSError, ValueError, TypeError, ImportError, AttributeError) as error:
        parser.exit(2, f"scripted server: {error}\n")
    with server, contextlib.suppress(KeyboardInterrupt):
        print(server.url, flush=True)
        signal.pause()


if __name__ == "__main__":
    main()
