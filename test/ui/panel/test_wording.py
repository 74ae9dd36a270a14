import json

import pytest

pytest.importorskip("robonix_pilot.msg")

from builtin_interfaces.msg import Time

from robonix_pilot.msg import Call, Status
from robonix_pilot.ui.panel import wording


def states(kind):
    return [
        value
        for name in dir(type(kind))
        if type(value := getattr(kind, name, None)) is int
        and name.isupper()
        and not name.startswith("WAIT_")
    ]


def test_every_state_has_words_and_a_new_one_is_no_success():
    unknown = wording.label_of(Status(state=200))
    assert unknown.tone is not wording.Tone.GOOD
    shown = [wording.label_of(Status(state=state)) for state in states(Status)]
    shown += [wording.step_row(Call(state=state), 0).label for state in states(Call)]
    assert len(shown) >= 20 and unknown not in shown


def test_exact_arguments_hide_no_character():
    arguments = {"to": "küche\u202e\u200b\U000e0041", "speed": 0.123456789012}
    shown = wording.exact(json.dumps(arguments, ensure_ascii=False))
    assert shown == r'{"to": "küche\u202e\u200b\udb40\udc41", "speed": 0.123456789012}'
    assert json.loads(shown) == arguments


@pytest.mark.parametrize(
    ("detail", "shown"),
    [
        ('{"success": true, "message": "Picked."}', "Picked."),
        ('{"success": false, "message": "No."}', "success: false, message: No."),
        ('{"metres_left": 7.4000001}', "metres_left: 7.4"),
        ('{"cut short": "by the pi', '{"cut short": "by the pi'),
        ("[1, 2]", "[1, 2]"),
    ],
)
def test_a_result_reads_as_words(detail, shown):
    assert wording.step_row(Call(detail=detail), 0).detail == shown


@pytest.mark.parametrize(
    ("started", "finished", "shown"),
    [(0, 0, ""), (100, 0, "2.5 s"), (10, 135, "2 min 05 s"), (200, 0, "0 ms")],
)
def test_a_step_is_timed_until_it_ends(started, finished, shown):
    call = Call(started=Time(sec=started), finished=Time(sec=finished))
    assert wording.elapsed(call, now=102.5) == shown
