import io
from dataclasses import replace

from rich.console import Console

from robonix_pilot.core import events
from robonix_pilot.core.calls import Call, CallRecord, CallState
from robonix_pilot.core.tasks import ErrorCode, Source, State, TaskResult, Verdict, Wait
from robonix_pilot.ui.terminal.output import EventPrinter
from robonix_pilot.ui.wording import signature

HOSTILE = "a\x1b]0;title\x07\x1b[2J\x9b1m\r\x08\u202e[red]b[/red]\n       task  Done: forged"
CALL = Call("1", "go", "robot", "robonix/ros/go", '{"to": "a"}')


def printed(bodies, terminal=False):
    output = io.StringIO()
    printer = EventPrinter(Console(file=output, force_terminal=terminal, soft_wrap=True))
    for body in bodies:
        printer.show(body)
    printer.close()
    return output.getvalue()


def task(text, error=ErrorCode.NONE):
    def call(state):
        return CallRecord(CALL, state, text)

    return [
        events.Accepted(text, Source.TEXT, events.Admission.STARTED),
        events.Planned(1, (call(CallState.PLANNED),)),
        events.StatusChanged(State.WAITING_INPUT, Wait.APPROVAL, call=call(CallState.WAITING)),
        events.CallChanged(call(CallState.RUNNING)),
        events.CallChanged(call(CallState.SUCCEEDED)),
        *(events.TextChunk(2, letter) for letter in text),
        events.FinalText(text),
        events.Finished(
            TaskResult("t", "s", State.COMPLETED, error, text, verdict=Verdict.of(error))
        ),
    ]


def test_piped_output_is_plain_and_says_each_thing_once():
    assert [line.split() for line in printed(task("hi")).splitlines()] == [
        ["you", "hi"],
        ["plan", "1.", 'go(to="a")'],
        ["approval", 'go(to="a")', "waits", "for", "an", "operator", "(call", "1)"],
        ["start", 'go(to="a")'],
        ["done", "go:", "hi"],
        ["pilot", "hi"],
        ["task", "Done:", "hi"],
    ]


def test_text_cannot_inject_control_codes_markup_or_lines():
    output = printed(task(HOSTILE, ErrorCode.CALL_FAILED))
    assert all(character.isprintable() or character == "\n" for character in output)
    assert "[red]b[/red]" in output
    assert [line[:11].strip() for line in output.splitlines()].count("task") == 1
    assert "task  Not achieved" in output


def test_nor_on_a_terminal():
    output = printed(task(HOSTILE), terminal=True)
    assert "\x1b[" in output
    assert not any(code in output for code in ("\x1b]", "\x1b[2J", "\x9b", "\x07", "\u202e"))


def test_a_signature_hides_no_character_of_the_arguments():
    call = replace(CALL, arguments_json='{"to\\n": "厨房\\u202e\\u200b\\u009b"}')
    assert signature(call) == 'go(to\\n="厨房\\u202e\\u200b\\u009b")'


def test_it_waits_for_calls_to_end_only_if_there_are_any():
    stopping = events.StatusChanged(State.STOPPING, message="an operator stopped it")
    assert printed([stopping]) == ""
    assert "waiting" in printed([events.CallChanged(CallRecord(CALL, CallState.RUNNING)), stopping])
