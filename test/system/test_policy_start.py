"""With the embedded executor, a policy that cannot be applied stops the start."""

from contextlib import closing

import pytest

pytest.importorskip("robonix_pilot.msg")

from support.process import Process

ROBOT = """
capabilities:
  - name: grab
    description: Grab.
    arguments: {to: {type: string}}
    service: {name: grab, type: robonix_pilot/srv/SimPick, message: {object: $to}}
  - name: wave
    description: It is not offered yet, since its type is not installed.
    arguments: {times: {type: integer}}
    service: {name: wave, type: no_such_package/srv/Wave}
    optional: true
  - {name: list_places, description: Read., places: list}
"""


def start(folder, policy):
    (folder / "robot.yaml").write_text(ROBOT)
    (folder / "policy.yaml").write_text(policy)
    files = "--capabilities-file", folder / "robot.yaml", "--policy-file", folder / "policy.yaml"
    flags = "--atlas=embedded", "--listen=127.0.0.1:0", "--state-dir", folder
    return closing(Process(*flags, *files))


@pytest.mark.parametrize(
    ("policy", "cause"),
    [
        ('rules:\n- {match: "*/garb", deny: true}', "policy.yaml:2: the rule '*/garb' matches no"),
        ("rules: [{match: wave, limits: {time: {max: 1}}}]", "has no argument 'time'"),
        ('state: {p: list_places}\nrules: [{match: "*", deny: true}]', "which a rule denies"),
    ],
)
def test_it_is_refused_with_the_cause(tmp_path, policy, cause):
    with start(tmp_path, policy) as pilot:
        assert pilot.wait() == 2 and cause in pilot.log and "Ready" not in pilot.log


def test_a_rule_may_name_what_comes_later_or_is_optional(tmp_path):
    rules = ["{match: wave, limits: {times: {max: 1}}}", "{match: fly, deny: true, optional: true}"]
    with start(tmp_path, f"rules: [{', '.join(rules)}, {{match: say, deny: true}}]") as pilot:
        pilot.wait_for_log("Ready:")
        assert "cannot be applied" not in pilot.log
