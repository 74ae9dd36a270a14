"""An input line that stays at the bottom of the terminal while the pilot's words scroll above."""

from __future__ import annotations

import contextlib
import io
import sys
from collections.abc import Callable

from prompt_toolkit.application import Application
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.filters import Condition
from prompt_toolkit.formatted_text import ANSI
from prompt_toolkit.key_binding import KeyBindings
from prompt_toolkit.layout import (
    AnyContainer,
    ConditionalContainer,
    FormattedTextControl,
    HSplit,
    Layout,
    Window,
)
from prompt_toolkit.widgets import TextArea
from rich.text import Text


class Prompt(io.StringIO):
    """It is the printer's file, and its activity line too."""

    def __init__(self) -> None:
        super().__init__()
        self._unfinished = ""  # a line that is still streaming
        self._activity = ""
        self._application: Application[None] | None = None

    async def run(self, on_line: Callable[[str], None], on_ctrl_c: Callable[[], None]) -> None:
        """Until Ctrl-D or `leave`."""

        def accept(buffer: Buffer) -> bool:
            on_line(buffer.text)
            return False

        field = TextArea(multiline=False, wrap_lines=False, accept_handler=accept)
        field.window.get_line_prefix = lambda *_: [("bold ansicyan", "        >  ")]
        keys = KeyBindings()

        @keys.add("c-c", eager=True)
        def _stop(_: object) -> None:
            on_ctrl_c()
            field.buffer.reset()

        keys.add("c-d", filter=Condition(lambda: not field.text))(lambda _: self.leave())
        rows: list[AnyContainer] = [
            _row(lambda: self._unfinished, wrap=True),
            _row(lambda: self._activity and f"{'':11}\x1b[90m{self._activity}", wrap=False),
            field,
        ]
        self._application = Application(
            Layout(HSplit(rows)), key_bindings=keys, erase_when_done=True, min_redraw_interval=0.02
        )
        try:
            with contextlib.suppress(EOFError, OSError):  # the terminal has closed
                await self._application.run_async(handle_sigint=False)
        finally:
            self._application = None

    def leave(self) -> None:
        if self._application and self._application.is_running and not self._application.is_done:
            self._application.exit()

    def write(self, text: str) -> int:
        whole, newline, self._unfinished = (self._unfinished + text).rpartition("\n")
        if newline:
            if self._application:
                self._application.renderer.erase()
            sys.stdout.write(whole + newline)
            sys.stdout.flush()
        self._redraw()
        return len(text)

    def isatty(self) -> bool:
        return True

    def fileno(self) -> int:
        return sys.stdout.fileno()

    def update(self, status: Text, /) -> None:
        self._activity = status.plain

    def start(self) -> None:
        self._redraw()

    def stop(self) -> None:
        self._activity = ""
        self._redraw()

    def _redraw(self) -> None:
        if self._application:
            self._application.invalidate()


def _row(text: Callable[[], str], *, wrap: bool) -> ConditionalContainer:
    control = FormattedTextControl(lambda: ANSI(text()))
    window = Window(control, wrap_lines=wrap, dont_extend_height=True)
    return ConditionalContainer(window, Condition(lambda: bool(text())))
