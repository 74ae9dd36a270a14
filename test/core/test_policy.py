import json
from dataclasses import replace

import pytest

from robonix_pilot.core import events
from robonix_pilot.core.builtin_tools import Builtins
from robonix_pilot.core.calls import Call
from robonix_pilot.core.capability import Capability
from robonix_pilot.core.context.toolbox import Toolbox
from robonix_pilot.core.hooks import RefusedError
from robonix_pilot.core.policy import Limit, Policy, Rule
from robonix_pilot.core.status import Level
from support.engine import bench, call, capability

LIMITS = {"command.forward_m": Limit(-0.5, 2), "mode": Limit(enum=("slow", 1))}


def check(arguments):
    Policy([Rule("*/move", limits=LIMITS)]).check(
        Call("1", "m", "p", "a/move", json.dumps(arguments))
    )


@pytest.mark.parametrize(
    "value", [2.01, -1, 10**400, float("nan"), float("inf"), "1", True, None, [1, 3]]
)
def test_a_value_outside_its_limit_is_refused(value):
    check({"command": {"forward_m": 2}, "mode": "slow"})
    with pytest.raises(RefusedError, match=r"command\.forward_m"):
        check({"command": {"forward_m": value}})


@pytest.mark.parametrize(
    "arguments", [{"mode": "fast"}, {"mode": True}, {"command": '{"forward_m": 9}'}]
)
def test_a_limit_cannot_be_passed_by_another_type(arguments):
    with pytest.raises(RefusedError):
        check(arguments)


def test_the_shell_is_denied_until_a_later_rule_allows_it():
    shell = "robonix/system/executor/builtin/run_command"
    assert Policy().denies(shell)
    assert Policy([Rule("*", traits={"timeout_s": 5})]).denies(shell)
    assert not Policy([Rule("*/run_command", deny=False)]).denies(shell)


def test_only_the_policy_sets_start_early_and_it_overrides_the_provider():
    schema = {"type": "object", "x-pilot": {"start_early": True, "destructive": True}}
    declared = Capability.declared("p", "a/b", "", schema)
    assert (declared.schema, declared.traits.start_early) == ({"type": "object"}, False)
    assert declared.traits.waits_for_approval
    traits = (
        Policy([Rule("a/*", traits={"needs_approval": False, "start_early": True})])
        .apply(declared)
        .traits
    )
    assert traits.start_early and not traits.waits_for_approval


def test_a_malformed_trait_is_an_error():
    with pytest.raises(ValueError, match="needs_approval must be true or false"):
        Capability.declared("p", "a/b", "", {"x-pilot": {"needs_approval": "yes"}})


async def test_a_model_that_obeys_planted_text_lifts_no_limit_and_approves_nothing(tmp_path):
    rules = [Rule("*/pick", deny=True), Rule("*/move", limits={"metres": Limit(max=1)})]
    obedient = [call("pick"), call("move", metres=50), call("approve", call_id="any")]
    async with bench(
        tmp_path, *obedient, call("discard", approved=True), policy=Policy(rules)
    ) as b:
        result = await b.submit()
        assert b.robot.sent == []
        assert "pick" not in [tool.name for tool in b.model.requests[0].tools]
        assert "metres must be at most 1, not 50" in result.calls[1].detail
        assert result.calls[1].detail in b.model.requests[2].messages[-1].text


async def test_rules_that_match_nothing_are_reported(tmp_path):
    rules = [Rule("*/mvoe", deny=True), Rule("*/move", limits={"meters": Limit(max=1)})]
    async with bench(tmp_path, policy=Policy(rules)) as b:
        await b.submit()
        notices = " ".join(notice.text for notice in b.bodies(events.Notice))
        assert "'*/mvoe' matches no capability" in notices and "'meters' names no" in notices
        assert b.pilot.health()[1].level is Level.WARN


def test_tool_names_are_safe_and_never_collide():
    ids = [
        "/arm/home",
        "arm.home",
        "arm_home",
        "x" * 70,
        "x" * 71,
        "robonix/primitive/camera/snapshot",
    ]
    offered = [Capability("p", name, "", {}) for name in ids] + [
        Capability("q", "arm_home", "", {})
    ]
    toolbox = Toolbox(offered, Builtins(()), Policy())
    names = [tool.name for tool in toolbox.tools]
    assert len(names) == len(offered) and "camera_snapshot" in names
    assert all(len(name) <= 64 and name.replace("_", "").isalnum() for name in names)
    assert Toolbox(offered[::-1], Builtins(()), Policy()).tools == toolbox.tools


@pytest.mark.parametrize(
    "schema", [{"$ref": "file:///nowhere.json"}, {"type": 5}, {"$ref": "#/no"}]
)
def test_a_schema_that_cannot_be_used_refuses_its_calls(schema):
    toolbox = Toolbox([replace(capability("move"), schema=schema)], Builtins(()), Policy())
    with pytest.raises(RefusedError, match="cannot be used"):
        toolbox.check(Call("1", "move", "robot", "robonix/ros/move", "{}"))


def test_a_provider_cannot_waive_the_approval_of_a_destructive_call():
    declared = Capability.declared("p", "a/b", "", {"x-pilot": {"needs_approval": False}})
    assert (
        Policy([Rule("*", traits={"destructive": True})]).apply(declared).traits.waits_for_approval
    )
