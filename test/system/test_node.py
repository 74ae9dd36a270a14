"""The pilot as a ROS node: parameters, diagnostics, namespaces and time. The model is scripted."""

import pytest

pytest.importorskip("robonix_pilot.msg")

from diagnostic_msgs.msg import DiagnosticStatus
from rcl_interfaces.srv import DescribeParameters, ListParameters
from std_msgs.msg import String

from robonix_pilot.model.scripted import Call
from robonix_pilot.msg import Status, TaskResult
from robonix_pilot.settings.schema import DECLARATIONS
from support.stack import Stack


def test_every_setting_but_the_secrets_is_a_described_parameter(stack, probe, session):
    names = set(probe.call(ListParameters, "list_parameters").result.names)
    secrets = {name for name, declaration in DECLARATIONS.items() if declaration.about.secret}
    assert names & set(DECLARATIONS) == set(DECLARATIONS) - secrets
    request = DescribeParameters.Request(names=sorted(names & set(DECLARATIONS)))
    described = probe.call(DescribeParameters, "describe_parameters", request).descriptors
    assert len(described) == len(request.names) and all(each.description for each in described)
    assert probe.parameter("hooks") == []
    assert not probe.set_parameter("vlm.api_key", "sk-another").successful

    probe.run("hello", session_id=session)
    assert stack.api_key in str(dict(stack.model.requests[0].headers))


def test_the_model_changes_at_run_time(stack, probe, session):
    try:
        assert probe.set_parameter("vlm.model", "another").successful
        probe.run("hello", session_id=session)
        assert stack.model.requests[-1].body["model"] == "another"
    finally:
        assert probe.set_parameter("vlm.model", stack.model.model).successful


@pytest.mark.parametrize(
    ("name", "value", "reason"),
    [
        ("turn.max_rounds", 3, "restart"),
        ("turn.max_rounds", "many", "turn.max_rounds"),
        ("vlm.model", "", "vlm.model"),
        ("vlm.model", None, "unset"),
    ],
)
def test_a_refused_parameter_keeps_its_value(probe, name, value, reason):
    before = probe.parameter(name)
    outcome = probe.set_parameter(name, value)
    assert not outcome.successful and reason in outcome.reason
    assert probe.parameter(name) == before


def test_a_parameter_can_be_set_to_the_value_that_it_has(probe):
    assert probe.set_parameter("turn.stop_timeout_s", 5).successful


def test_diagnostics_cover_every_part(stack, probe, session):
    probe.run("look around", session_id=session)

    def healthy():
        rows = [row for array in probe.diagnostics for row in array.status]
        ours = {row.name: row for row in rows if row.hardware_id == f"{stack.namespace}/pilot"}
        return all(row.level == DiagnosticStatus.OK for row in ours.values()) and list(ours)

    names = " ".join(probe.wait(healthy, "good health"))
    for part in ("model", "atlas", "executor", "camera", "journal", "stop"):
        assert f"{stack.namespace[1:]}/pilot: {part}" in names


def test_a_second_robot_with_its_own_params_file_shares_nothing(stack, session, tmp_path):
    params = tmp_path / "params.yaml"
    params.write_text(
        "/**:\r\n  ros__parameters:\r\n    use_sim_time: true\r\n    autostart: false\r\n"
        "    turn: {stop_timeout_s: 30, max_rounds: 9}\r\n    vlm: {images: off}\r\n",
        encoding="utf-16",
    )
    ros_args = ("--params-file", params, "-p", "turn.max_rounds:=7", "-r", "~/say:=speech")
    ros_args += ("-r", "get_status:=find_objects")
    with Stack(stack.state_dir.parents[1], ros_args=ros_args, speed=0.05) as second:
        probe = second.probe
        speech = probe.hear(String, "speech")
        assert second.address != stack.address
        assert (second.state_dir / "address").read_text().strip() == second.address
        assert probe.parameter("id") != stack.probe.parameter("id")
        names = ("use_sim_time", "turn.stop_timeout_s", "turn.max_rounds", "vlm.images")
        assert [probe.parameter(name) for name in names] == [True, 30.0, 7, "off"]

        assert probe.lifecycle_state() == "unconfigured"
        assert probe.run("hello").error_code == TaskResult.INACTIVE
        assert probe.transition("configure") and probe.transition("activate")

        # No /clock is published, so ROS time stands still through all of this.
        second.play(Call("get_status"), "Found them.")
        result = probe.run("look", context_json='{"modality": "voice"}')
        assert "red cup" in result.calls[0].detail  # the executor follows the remapping
        assert probe.wait(lambda: speech)[0].data == "Found them."

        task_id = second.drive(session_id=session)
        assert stack.probe.stop().success and stack.motions() == []
        assert ("navigate", "cancelled") not in second.motions()
        assert probe.transition("shutdown")
        assert probe.result(task_id).state == Status.STOPPED
        assert all(event.session_id != session for event in stack.probe.events)
