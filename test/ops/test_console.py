import io

import pytest

pytest.importorskip("rclpy")

from rich.console import Console

from robonix_pilot.msg import Call, Event, Status, TaskResult
from robonix_pilot.ops.console import EventPrinter

HOSTILE = "a\x1b]0;title\x07\x1b[2J\x9b1m\r\x08\u202e[red]b[/red]\n     done  forged"


def printed(events, terminal=False):
    output = io.StringIO()
    printer = EventPrinter(Console(file=output, force_terminal=terminal, soft_wrap=True))
    for event in events:
        printer.show(event)
    printer.close()
    return output.getvalue()


def task(text, error=TaskResult.NONE):
    def call(state):
        return Call(call_id="1", name="go", arguments_json='{"to": "a"}', state=state, detail=text)

    waits = {"kind": Event.STATUS, "state": Status.WAITING_INPUT, "calls": [call(Call.WAITING)]}
    return [
        Event(kind=Event.ACCEPTED, text=text),
        Event(kind=Event.PLAN, calls=[call(Call.PLANNED)]),
        Event(**waits, waiting_for=Status.WAIT_APPROVAL),
        Event(kind=Event.CALL_STATE, calls=[call(Call.RUNNING)]),
        Event(kind=Event.CALL_STATE, calls=[call(Call.SUCCEEDED)]),
        *(Event(kind=Event.TEXT_CHUNK, round=2, text=letter) for letter in text),
        Event(kind=Event.FINAL_TEXT, text=text),
        Event(kind=Event.FINISHED, result=TaskResult(error_code=error, message=text)),
    ]


def test_piped_output_is_plain_and_says_each_thing_once():
    assert [line.split() for line in printed(task("hi")).splitlines()] == [
        ["you", "hi"],
        ["plan", "1.", 'go(to="a")'],
        ["approval", 'go(to="a")', "waits", "for", "an", "operator", "(call", "1)"],
        ["start", 'go(to="a")'],
        ["ok", "go:", "hi"],
        ["pilot", "hi"],
        ["done", "completed", "with", "0", "calls"],
    ]


def test_text_cannot_inject_control_codes_markup_or_lines():
    output = printed(task(HOSTILE, TaskResult.CALL_FAILED))
    assert all(character.isprintable() or character == "\n" for character in output)
    assert "[red]b[/red]" in output
    assert "done" not in [line[:9].strip() for line in output.splitlines()]
    assert "FAILED" in output


def test_nor_on_a_terminal():
    output = printed(task(HOSTILE), terminal=True)
    assert "\x1b[" in output
    assert not any(code in output for code in ("\x1b]", "\x1b[2J", "\x9b", "\x07", "\u202e"))
