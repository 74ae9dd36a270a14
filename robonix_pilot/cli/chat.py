"""`robonix-pilot chat`: talk to a running pilot, and steer it while it works."""

from __future__ import annotations

from robonix_pilot.core.tasks import DEFAULT_SESSION
from robonix_pilot.ui.terminal.chat import KEYS, chat
from robonix_pilot.ui.terminal.ending import run
from robonix_pilot.ui.terminal.finding import find_pilot
from robonix_pilot.ui.terminal.options import Parser


def main(argv: list[str]) -> int:
    parser = Parser("chat", f"Talk to a running pilot. {KEYS}")
    parser.add_argument("--session", default=DEFAULT_SESSION, help="the conversation [default]")
    options = parser.read(argv)
    return run(lambda: chat(find_pilot(options), options.session))
