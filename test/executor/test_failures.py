"""Failures in the body of a reply, and the statuses in it that are none."""

import pytest

pytest.importorskip("sensor_msgs")
pytest.importorskip("rosidl_generator_py")

from action_msgs.srv import CancelGoal
from diagnostic_msgs.msg import DiagnosticStatus
from diagnostic_msgs.srv import SelfTest
from lifecycle_msgs.msg import State, Transition, TransitionDescription
from lifecycle_msgs.srv import GetAvailableTransitions, GetState
from nav_msgs.srv import LoadMap
from rcl_interfaces.msg import SetParametersResult
from rcl_interfaces.srv import SetParameters, SetParametersAtomically
from std_srvs.srv import Empty, Trigger

from robonix_pilot.core.calls import CallState
from robonix_pilot.executor.driver import DriverConfig
from robonix_pilot.executor.messages.convert import convert
from robonix_pilot.executor.messages.failures import explanation, reports_failure
from robonix_pilot.executor.messages.fields import Field
from robonix_pilot.executor.messages.reply import ReplyReader
from robonix_pilot.settings import yaml_file
from support.message_types import generate

REFUSAL = SetParametersResult(successful=False, reason="top_speed is too low")
CONSENT = SetParametersResult(successful=True)
TYPES = {
    "StepResult": "int8 UNKNOWN=-1; int8 SUCCESS=0; int8 NO_PATH=1; int8 status; string message",
    "Report": "StepResult execution",
    "Job": "uint8 STATUS_RUNNING=0; uint8 STATUS_SUCCEEDED=1; uint8 STATUS_FAILED=2; uint8 status",
    "Motor": "uint8 OK=0; uint8 HOT=1; uint8 status; bool ok; uint8 error_code",
    "Grasp": "byte GRASP_SUCCESS=1; byte GRASP_NOT_SUCCESS=2; byte val",
    "Reply": "Report report; Report[] steps; StepResult last_result; Motor motor; Grasp grasp",
    "Decided": "bool success; Report[] attempts; StepResult result",
    "JobReply": "Job status",
    "Modes": "uint8 MODE_OK=5; uint8 NONE=0; uint8 SUCCESS=1; uint8 mode; uint8 status",
    "Run": "int8 FAILED=0; int8 SUCCEEDED=5; int8 status; int8 error_code; int8 exit_code",
    "Turn": "int8 IDLE=0; int8 COMPLETED=10; int8 state; int8 error_code",
    "Gripper": "float64 position; bool stalled",
    "OnlyFailures": "uint8 OPENED=0; uint8 CLOSED=1; uint8 JAM_ERROR=2; uint8 result",
}
GOOD = {"grasp": {"val": 1}}
NO_PATH = {"status": 1, "message": "a door is shut"}
WORDS = "NO_PATH (status 1): a door is shut"


@pytest.fixture(scope="module")
def make(tmp_path_factory):
    types = generate(tmp_path_factory.mktemp("types"), "failure_msgs", TYPES)
    return lambda name, fields: convert(Field.of_message(getattr(types, name)), fields, None)


@pytest.mark.parametrize(
    ("kind", "fields", "of_an_action", "of_a_reading"),
    [
        ("StepResult", NO_PATH, WORDS, WORDS),
        ("StepResult", {"status": -1}, "UNKNOWN (status -1)", "UNKNOWN (status -1)"),
        ("StepResult", {"status": 9}, "status 9", "status 9"),
        ("Reply", GOOD, None, None),
        ("Reply", GOOD | {"report": {"execution": NO_PATH}}, WORDS, WORDS),
        ("Reply", GOOD | {"steps": [{}, {"execution": NO_PATH}]}, WORDS, None),
        ("Reply", {"grasp": {"val": 2}}, "GRASP_NOT_SUCCESS (val 2)", None),
        ("Reply", GOOD | {"last_result": NO_PATH}, None, None),
        ("Reply", GOOD | {"motor": {"status": 1, "ok": False, "error_code": 7}}, None, None),
        ("Decided", {"success": True, "attempts": [{"execution": NO_PATH}, {}]}, None, None),
        ("Decided", {"success": True, "result": NO_PATH}, WORDS, WORDS),
        ("JobReply", {"status": {"status": 2}}, "STATUS_FAILED (status 2)", None),
        ("JobReply", {"status": {"status": 0}}, None, None),
        ("Job", {"status": 2}, "STATUS_FAILED (status 2)", None),
        ("Motor", {"ok": True, "status": 1}, "HOT (status 1)", None),
        ("Modes", {"status": 1, "mode": 3}, None, None),
        ("Modes", {"status": 0, "mode": 5}, "NONE (status 0)", "NONE (status 0)"),
        ("Modes", {"status": 5}, "status 5", "status 5"),
        ("Run", {"status": 5, "exit_code": 3}, None, None),
        ("Run", {"status": 0}, "FAILED (status 0)", "FAILED (status 0)"),
        ("Turn", {"state": 0}, None, None),
        ("Turn", {"state": 10, "error_code": 10}, "error code 10", "error code 10"),
        ("OnlyFailures", {"result": 1}, None, None),
        ("OnlyFailures", {"result": 2}, "JAM_ERROR (result 2)", "JAM_ERROR (result 2)"),
    ],
)
def test_a_status_is_judged_by_its_own_constants(make, kind, fields, of_an_action, of_a_reading):
    reply = make(kind, fields)
    for reads, words in ((False, of_an_action), (True, of_a_reading)):
        assert reports_failure(reply, reads=reads) == (words is not None)
        assert words is None or explanation(reply, reads=reads) == words


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (SetParameters.Response(results=[CONSENT, REFUSAL]), "top_speed is too low"),
        (SetParametersAtomically.Response(result=REFUSAL), "top_speed is too low"),
        (Trigger.Response(success=False, message="jammed"), "jammed"),
        (LoadMap.Response(result=1), "RESULT_MAP_DOES_NOT_EXIST (result 1)"),
        (CancelGoal.Response(return_code=1), "ERROR_REJECTED (return code 1)"),
    ],
)
def test_a_failure_in_a_common_type_is_found_and_named(reply, words):
    assert reports_failure(reply)
    assert explanation(reply) == words


@pytest.mark.parametrize(
    "reply",
    [
        SetParameters.Response(results=[CONSENT]),
        Trigger.Response(success=True),
        LoadMap.Response(result=0),
        CancelGoal.Response(),
        Empty.Response(),
        GetState.Response(current_state=State(id=State.TRANSITION_STATE_ERRORPROCESSING)),
        GetAvailableTransitions.Response(
            available_transitions=[TransitionDescription(transition=Transition(id=11))]
        ),
        SelfTest.Response(status=[DiagnosticStatus(level=DiagnosticStatus.ERROR)]),
    ],
)
def test_an_ordinary_reply_is_no_failure(reply):
    assert not reports_failure(reply) and not reports_failure(reply, reads=True)


def reader(reply, result=None, succeeded_if=None):
    result, condition = (text and yaml_file.parse(text, "f") for text in (result, succeeded_if))
    entry = DriverConfig(None, None, succeeded_if=condition)
    return ReplyReader(type(reply), result, entry, {"properties": {"width": {}}})


def test_a_failure_shows_what_else_its_result_holds(make):
    stalled, step = (
        make("Gripper", {"position": 0.031, "stalled": True}),
        make("StepResult", NO_PATH),
    )
    assert reader(stalled).failure(stalled, "aborted").text == (
        'aborted; its result is {"position": 0.031, "stalled": true}'
    )
    assert reader(stalled, "{at: $position}").failure(stalled, "aborted").text == (
        'aborted; its result is {"at": 0.031}'
    )
    assert reader(stalled, "{}").failure(stalled, "aborted").text == "aborted"
    assert reader(step).read(step, {}).text == WORDS


@pytest.mark.parametrize(
    ("condition", "words"),
    [
        ("result.status == 1", None),  # in place of the constants
        ("result.status < args.width && result.message.contains('door')", None),
        ("result.status == 0", "result.status is 1"),
        ("result.message > args.width", "cannot be evaluated"),
        ("result.status", "cannot be evaluated"),
    ],
)
def test_succeeded_if_sees_the_whole_reply_and_the_arguments(make, condition, words):
    pytest.importorskip("cel_expr_python")
    reply = make("StepResult", NO_PATH)
    result = reader(reply, "{}", condition).read(reply, {"width": 2})
    assert result.outcome is (CallState.FAILED if words else CallState.SUCCEEDED)
    assert not words or (words in result.text and "a door is shut" in result.text)
