from dataclasses import replace

import pytest

from robonix_pilot.core import events
from robonix_pilot.core.calls import Call
from robonix_pilot.core.capability import Capability
from robonix_pilot.core.hooks import RefusedError
from robonix_pilot.core.policy.limits import Limit, check_limits
from robonix_pilot.core.policy.rules import Policy, Rule
from robonix_pilot.core.status import Level
from robonix_pilot.core.tools.builtins import Builtins
from robonix_pilot.core.tools.toolbox import Toolbox
from support.engine import bench, call, capability
from support.guarded import parts

LIMITS = {"command.forward_m": Limit(-0.5, 2), "mode": Limit(enum=("slow", 1))}


def check(arguments):
    check_limits(LIMITS, arguments, {})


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
    shell = Capability("executor", "robonix/system/executor/builtin/run_command", "", {})
    assert Policy().target(shell).denied
    assert Policy([Rule("*", traits={"timeout_s": 5})]).target(shell).denied
    assert not Policy([Rule("*/run_command", deny=False)]).target(shell).denied


def test_only_the_policy_sets_start_early_and_it_overrides_the_provider():
    schema = {"type": "object", "x-pilot": {"start_early": True, "destructive": True}}
    declared = Capability.declared("p", "a/b", "", schema)
    assert (declared.schema, declared.traits.start_early) == ({"type": "object"}, False)
    assert declared.traits.waits_for_approval
    traits = (
        Policy([Rule("a/*", traits={"needs_approval": False, "start_early": True})])
        .target(declared)
        .capability.traits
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


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        (Rule("*/mvoe", deny=True), "'*/mvoe' matches no capability"),
        (Rule("*/move", limits={"meters": Limit(max=1)}), "has no argument 'meters'"),
        (Rule("move", limits={"meters": Limit(max=1)}, optional=True), "has no argument 'meters'"),
        (Rule("decline", deny=True), "no rule applies to decline"),
    ],
)
async def test_a_rule_that_cannot_be_applied_blocks_side_effects(tmp_path, rule, cause):
    async with bench(tmp_path, call("battery"), call("pick"), policy=Policy([rule])) as b:
        assert cause in (await b.submit()).message
        assert b.robot.sent == [["battery"]] and cause in b.bodies(events.Notice)[0].text
        assert b.pilot.health()[1].level is Level.ERROR


async def test_a_rule_blocks_until_it_has_matched_once(tmp_path):
    rules = [Rule("*/late", deny=True), Rule("*/never", deny=True, optional=True)]
    async with bench(tmp_path, policy=Policy(rules)) as b:
        usual, worked = b.robot.offered, []
        for b.robot.offered in (usual, (*usual, capability("late")), usual):
            worked.append((await b.submit("", call={"name": "pick"})).succeeded)
        assert worked == [False, True, True]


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
    target = Policy([Rule("*", traits={"destructive": True})]).target(declared)
    assert target.capability.traits.waits_for_approval


async def test_limits_and_guards_see_the_default_that_is_sent(tmp_path):
    pytest.importorskip("cel_expr_python")
    speed = {"type": "number", "default": 1.5}
    legs = {"type": "array", "items": {"type": "object", "properties": {"speed": speed}}}
    properties = {"speed": speed, "legs": legs, "turn": {"type": "number"}}
    rules = {
        "a": "limits: {speed: {max: 0.3}}",
        "b": "require: args.speed <= 0.3",
        "c": "limits: {legs.speed: {max: 0.3}}",
        "d": "limits: {turn: {max: 1}}",
        "e": "limits: {speed: {max: 2}}",
    }
    made = parts(
        tmp_path, "rules:\n" + "".join(f"- {{match: {n}, {r}}}\n" for n, r in rules.items())
    )
    made["robot"].offered = [
        replace(capability(n), schema={"properties": properties}) for n in rules
    ]
    async with bench(tmp_path, **made) as b:
        causes = [
            (await b.submit("", call={"name": name, "arguments": {"legs": [{}]}})).message
            for name in rules
        ]
        assert all("1.5" in cause for cause in causes[:3]) and "turn must be given" in causes[3]
        (sent,) = [made.arguments for batch in b.robot.batches for made in batch.calls]
        assert sent == {"legs": [{"speed": 1.5}], "speed": 1.5}


def test_a_later_rule_replaces_only_the_bounds_that_it_names():
    rules = [Rule("*", limits={"v": Limit(-1, 0.3)}), Rule("move", limits={"v": Limit(min=0)})]
    assert Policy(rules).target(capability("move")).limits == {"v": Limit(0, 0.3)}
