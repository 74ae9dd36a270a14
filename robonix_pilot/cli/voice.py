"""`robonix-pilot voice`: say the pilot's sentences aloud, with Piper."""

from __future__ import annotations

import asyncio
import shlex
import shutil

from robonix_pilot.settings.errors import ConfigError
from robonix_pilot.speech.synthesis import DEFAULT_VOICE, load_voice
from robonix_pilot.ui.speaker import Speaker
from robonix_pilot.ui.terminal.finding import NotRunningError, find_pilot
from robonix_pilot.ui.terminal.options import Parser


def main(argv: list[str]) -> int:
    parser = Parser("voice", "Say aloud what the pilot publishes on ~/say.")
    parser.add_argument(
        "--voice", default=DEFAULT_VOICE, help=f"a Piper voice, or its .onnx file [{DEFAULT_VOICE}]"
    )
    parser.add_argument(
        "--player", default="aplay -q", help="a command that plays WAV from its input [aplay -q]"
    )
    options = parser.read(argv)
    try:
        player, target = shlex.split(options.player), find_pilot(options)
    except (ValueError, NotRunningError) as error:
        raise ConfigError(str(error)) from None
    if not (player and shutil.which(player[0])):
        raise ConfigError(
            f"there is no program {options.player!r}: install alsa-utils, or give --player"
        )
    asyncio.run(Speaker(target.client(), load_voice(options.voice), player).run())
    return 0
