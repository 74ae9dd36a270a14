"""The real engine behind gRPC, with no ROS, and the commands that an operator runs on it."""

import asyncio
import contextlib
import os
import re
import subprocess
import sys

from robonix_pilot.app.service import PilotService
from robonix_pilot.journal.reader import read_journal
from robonix_pilot.rpc.access import Access
from robonix_pilot.settings.namespace import PILOT_ADDRESS_FILE
from robonix_pilot.settings.wire import WireSettings
from support.engine import bench
from support.process import PATIENCE_S
from support.wire import joined, running


@contextlib.asynccontextmanager
async def pilot_in(home, *replies, name="pilot", access=None, people=None, **parts):
    """A `support.engine.Bench` that serves, where a pilot of this name would leave its address."""
    folder = home / "robonix_pilot" / name
    async with (
        running("b") as robonix,
        joined(robonix) as deployment,
        bench(folder, *replies, **parts) as made,
    ):
        settings = WireSettings(listen="127.0.0.1:0")
        service = PilotService(settings, access or Access(), deployment, people)
        await service.start(made.pilot, open_history=lambda: read_journal(folder))
        (folder / PILOT_ADDRESS_FILE).write_text(service.address)
        made.address, made.service = service.address, service
        try:
            yield made
        finally:
            await service.close()


class Command:
    """A `robonix-pilot` process, on pipes or on a terminal of its own."""

    def __init__(self, home, *arguments, terminal=False, **variables):
        self.output, self._seen, self._terminal = "", 0, terminal
        self._command = [sys.executable, "-m", "robonix_pilot", *map(str, arguments)]
        self._env = os.environ | {"XDG_STATE_HOME": str(home), "TERM": "xterm", **variables}
        self._env["PROMPT_TOOLKIT_NO_CPR"] = "1"
        self._changed, self._ended = asyncio.Event(), False

    async def __aenter__(self):
        if self._terminal:
            self._reads, stdout = os.openpty()
            self._writes, stdin = os.dup(self._reads), os.dup(stdout)
        else:
            (self._reads, stdout), (stdin, self._writes) = os.pipe(), os.pipe()
        self.process = subprocess.Popen(  # noqa: ASYNC220
            self._command, stdin=stdin, stdout=stdout, stderr=subprocess.PIPE, env=self._env
        )
        os.close(stdin)
        os.close(stdout)
        asyncio.get_running_loop().add_reader(self._reads, self._read)
        return self

    async def __aexit__(self, *_):
        self.process.kill()
        self.process.wait()
        self.process.stderr.close()
        self.end_input()
        self.stop_reading()

    def type(self, text):
        os.write(self._writes, text.encode())

    def end_input(self):
        if self._writes is not None:
            os.close(self._writes)
            self._writes = None

    def stop_reading(self):
        if not self._ended:
            self._ended = True
            asyncio.get_running_loop().remove_reader(self._reads)
            os.close(self._reads)

    async def shows(self, pattern):
        """Wait for it, after whatever was waited for last."""
        while not (match := re.compile(pattern).search(self.output, self._seen)):
            assert not self._ended, f"no {pattern!r} in:\n{self.output}"
            await self._more()
        self._seen = match.end()
        return match

    async def ends(self):
        while not self._ended:
            await self._more()
        self.status = await asyncio.to_thread(self.process.wait, PATIENCE_S)
        self.errors = self.process.stderr.read().decode()
        assert "Traceback" not in self.errors, self.errors
        return self.status

    async def _more(self):
        self._changed.clear()
        await asyncio.wait_for(self._changed.wait(), PATIENCE_S)

    def _read(self):
        data = b""
        with contextlib.suppress(OSError):  # how a terminal ends
            data = os.read(self._reads, 65536)
        self.output += data.decode(errors="replace")
        if not data:
            self.stop_reading()
        self._changed.set()


async def command(home, *arguments, **variables):
    """Run it to its end."""
    async with Command(home, *arguments, **variables) as ran:
        await ran.ends()
        return ran
