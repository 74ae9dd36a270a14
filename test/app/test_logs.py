import contextlib
import logging
import os
import sys

import pytest

from robonix_pilot.app.logs import Scrubber, Throttle, level_of
from robonix_pilot.stdio import can_take_a_line


def record(message, *arguments, line=1, exc_info=None):
    return logging.LogRecord("test", logging.INFO, "file.py", line, message, arguments, exc_info)


@pytest.mark.parametrize(
    ("text", "level"),
    [
        ("WARN", logging.WARNING),
        ("robonix_pilot=debug,h2=warn,error", logging.DEBUG),
        ("h2=trace", logging.INFO),
        ("", logging.INFO),
    ],
)
def test_a_level_is_read_from_a_rust_filter_too(text, level):
    assert level_of(text) == level


def test_secrets_and_control_codes_leave_arguments_and_tracebacks():
    try:
        raise ValueError("bad key sk-123456")
    except ValueError:
        entry = record("100%% %s", "\x1b[2Jsk-123456", exc_info=sys.exc_info())
    assert Scrubber(["", "sk-123456"]).filter(entry)
    text = logging.Formatter().format(entry)
    assert text.startswith("100%  [2J***") and text.endswith("bad key ***")


def test_a_flood_of_one_line_is_counted_and_hides_no_other():
    now = 0.0
    throttle = Throttle(lambda: now)
    assert sum(throttle.filter(record("refused")) for _ in range(100)) == Throttle.BURST
    assert throttle.filter(record("stopped", line=2))
    now = 1.0
    assert throttle.filter(later := record("refused"))
    assert "80 lines" in later.getMessage()


def test_a_pipe_that_nobody_reads_takes_no_line():
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    with os.fdopen(reading, "rb", 0) as reader, os.fdopen(writing, "w") as stream:
        assert can_take_a_line(stream)
        with contextlib.suppress(BlockingIOError):
            while True:
                os.write(writing, b"x" * 4096)
        assert not can_take_a_line(stream)
        reader.read(65536)
        assert can_take_a_line(stream)
