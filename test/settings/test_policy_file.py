from pathlib import Path

import pytest

from robonix_pilot.core.capability import Capability
from robonix_pilot.core.hooks import RefusedError
from robonix_pilot.core.policy.file import load_policy
from robonix_pilot.core.policy.limits import check_limits
from robonix_pilot.settings.errors import ConfigError


@pytest.fixture
def policy(tmp_path):
    def load(text):
        (tmp_path / "policy.yaml").write_text(text)
        return load_policy(tmp_path / "policy.yaml")

    return load


def target(policy, contract_id):
    return policy.target(Capability("ros", contract_id, "", {}))


def allows(policy, contract_id, **arguments):
    try:
        check_limits(target(policy, contract_id).limits, arguments, {})
    except RefusedError:
        return False
    return not target(policy, contract_id).denied


def traits(policy, contract_id):
    return target(policy, contract_id).capability.traits


def test_the_example():
    example = load_policy(Path(__file__).parents[2] / "config" / "policy.yaml")
    assert allows(example, "robonix/ros/navigate", room="kitchen")
    assert not allows(example, "robonix/ros/navigate", room="bedroom")
    assert not allows(example, "robonix/ros/find_objects")
    assert traits(example, "robonix/ros/pick").waits_for_approval


def test_no_file_keeps_the_default_denials():
    assert not allows(load_policy(""), "robonix/builtin/run_command")


def test_loose_spellings_mean_what_they_say(policy):
    loose = policy("""
        rules:
          - match: a
            needs_approval: "yes"
            timeout_s: "30"
            resources: base
            limits: {x: {min: "-1", max: 1e-3}, mode: {enum: [off, no]}}
    """)
    assert allows(loose, "a", x=0.001, mode="off")
    assert not allows(loose, "a", x=0.002)
    assert not allows(loose, "a", mode=False)
    read = traits(loose, "a")
    assert (read.needs_approval, read.timeout_s, read.resources) == (True, 30.0, ("base",))


def test_a_quoted_number_in_an_enum_is_a_number_too(policy):
    floors = policy("rules: [{match: a, limits: {floor: {enum: ['1', 2]}}}]")
    assert all(allows(floors, "a", floor=floor) for floor in (1, "1", 2, "2"))
    assert not allows(floors, "a", floor=3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "needs the key 'rules'"),
        ("rules:", "rules has no value"),
        ("rule: []", r"did you mean 'rules'\?"),
        ("rules:\n- match: a", ":2: this rule does nothing"),
        ("rules:\n- deny: true", "needs the key 'match'"),
        ("rules:\n- {match: '', deny: true}", "match is empty"),
        ("rules:\n- match: a\n  need_approval: true", r":3: .* did you mean 'needs_approval'\?"),
        ("rules:\n- match: a\n  deny:", ":3: deny has no value"),
        ("rules:\n- match: a\n  limits:\n  deny: no", ":3: limits has no value"),
        ("rules:\n- {match: a, deny: ture}", "deny must be true or false"),
        ("rules:\n- {match: a, timeout_s: 0}", "must be a positive number"),
        ("rules:\n- {match: a, limits: {x: {}}}", "needs min, max or enum"),
        ("rules:\n- {match: a, limits: {x: {maximum: 1}}}", r"did you mean 'max'\?"),
        ("rules:\n- {match: a, limits: {x: {min: 2, max: 1}}}", "max must be at least 2"),
        ("rules:\n- {match: a, limits: {x: {max: 0,5}}}", r"write 0\.5"),
        ("rules:\n- {match: a, limits: {x: {max: .inf}}}", "finite"),
        ("rules:\n- {match: a, limits: {x: {enum: []}}}", "allows no value"),
    ],
)
def test_an_unclear_policy_is_refused(policy, text, message):
    with pytest.raises(ConfigError, match=message):
        policy(text)
