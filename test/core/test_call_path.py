"""Every kind of rule, against every kind of tool, from every kind of caller."""

import asyncio
import json
import random
import re
import time
from dataclasses import replace
from pathlib import Path

import pytest

pytest.importorskip("cel_expr_python")
pytest.importorskip("pydantic_monty")

from robonix_pilot import core
from robonix_pilot.core import builtin_tools, events
from robonix_pilot.core.calls import CallState
from robonix_pilot.core.images import Image
from robonix_pilot.core.policy.file import RULE_EFFECTS
from robonix_pilot.core.storage import Later
from robonix_pilot.core.tasks import Task, Wait, WhenBusy
from robonix_pilot.planners.goals.file import load_world
from robonix_pilot.planners.goals.goal import WorldGoals
from robonix_pilot.planners.goals.solver import Solver
from support.engine import ScriptedModel, bench, call
from support.guarded import parts

# Each tool, with arguments that work when no rule is in the way.
TOOLS = {
    "move": {"to": "a"},
    "scan": {"to": "a"},
    "approach": {"to": "a"},
    "shuffle": {"to": "a"},  # a routine with a program
    "tidy": {"to": "a"},  # a routine with a task
    "achieve": {"goal": "(charged)"},
    "ask_user": {"question": "a"},
    "find_routines": {"words": "a"},
    "job_status": {},
    "look": {"question": "a"},
    "run_program": {"code": "1"},
    "save_routine": {"name": "a", "description": "a", "code": "1"},
    "say": {"text": "a"},
    "schedule": {"task": "a", "in_s": 900},
    "wait": {"seconds": 0},
    "watch": {"question": "a"},
}
ROUTINES = """
  - {name: shuffle, arguments: {to: {type: string}}, program: pick()}
  - {name: tidy, arguments: {to: {type: string}}, task: "hello {to}"}
"""
DOMAIN = """(define (domain d) (:predicates (charged) (holding))
  (:action pick :effect (holding)))"""
WORLD = """
domain: domain.pddl
facts:
  charged: {from: state.battery.percent > 1, description: It is charged.}
  holding: {from: "false", description: It holds something.}
"""
FALSE = "state.battery.percent > 100"
# What each rule says, and whether it lets the call start. None lets it succeed.
RULES = {
    "deny": ("deny: true", False),
    "needs_approval": ("needs_approval: true", False),
    "destructive": ("destructive: true, needs_approval: true", False),
    "limits": ("limits: {ARGUMENT: {enum: [other]}}", False),
    "require": (f"require: {FALSE}", False),
    "while": (f"while: {FALSE}", False),
    "resources": ("resources: [base]", False),
    "ensure": (f"ensure: {FALSE}", True),
    # These say how a call runs, and lift no other rule.
    "read_only": (f"read_only: true, require: {FALSE}", False),
    "concurrent_safe": (f"concurrent_safe: true, require: {FALSE}", False),
    "background": (f"background: true, require: {FALSE}", False),
    "start_early": ("start_early: true, needs_approval: true", False),
    "repeatable": (f"repeatable: true, require: {FALSE}", False),
    "until": (f"until: state.battery.percent > 1, require: {FALSE}", False),
    "retries": (f"retries: 2, require: {FALSE}", False),
}
IN_PROGRAMS = [t for t in TOOLS if t not in builtin_tools.NOT_IN_PROGRAMS and t != "tidy"]
CALLERS = {
    "model": list(TOOLS),
    "direct call": list(TOOLS),
    "task for later": list(TOOLS),
    "routine by name": ["shuffle", "tidy"],
    "model's program": IN_PROGRAMS,
    "routine's program": IN_PROGRAMS,
    "trigger": IN_PROGRAMS,
    "reading": ["scan"],
    "deployment": ["scan", "move"],
}
STATE = 'state: {battery: "*/battery", scan: "*/scan"}\nrules:\n'


class Camera:
    async def capture(self, newer_than):
        return [Image(b"frame", "camera front", 64, 48)]


class Model(ScriptedModel):
    def next_reply(self, request):
        return "Yes." if not request.tools else super().next_reply(request)


class Deployment:
    def cameras(self, calls, scale):
        self.calls = calls
        return Camera()

    async def system_text(self, *_):
        return ""

    recall = situation = system_text


def robot_under(folder, rules, routines=""):
    made = parts(folder, STATE + (rules or " []"), ROUTINES + routines)
    (folder / "domain.pddl").write_text(DOMAIN)
    (folder / "world.yaml").write_text(WORLD)
    world = load_world(folder / "world.yaml", made["policy"].world)
    (folder / "solver.sh").write_text("echo '(step0)'")
    made["goals"] = WorldGoals(world, Solver(f"sh {folder}/solver.sh", 60))
    made["robot"].set("approach", arguments={"x": 1, "y": 1})
    return made | {"model": Model(), "deployment": Deployment(), "turn": {"programs": True}}


def rule_for(tool, says, tools=TOOLS):
    return f"  - {{match: {tool}, {says.replace('ARGUMENT', next(iter(tools[tool]), ''))}}}\n"


def operate(b, approves):
    """Answer each question, and decide each approval."""

    def on_event(event):
        if isinstance(status := event.body, events.StatusChanged) and status.call:
            call_id, soon = status.call.call.call_id, asyncio.get_running_loop().call_soon
            if status.waiting_for is Wait.APPROVAL:
                soon(lambda: b.pilot.approve(call_id, allow=approves))
            else:
                soon(lambda: b.submit("yes", session=event.session_id))

    b.pilot.subscribe(on_event)


def program_for(tools):
    lines = (f"try: {tool}(**{TOOLS[tool]})\nexcept RuntimeError: pass" for tool in tools)
    return "\n".join(lines)


def finished(b, prefix):
    return [body for body in b.bodies(events.Finished) if body.result.task_id.startswith(prefix)]


def submit(b, text, **keys):
    """A call for a part that another task has is then refused, and does not wait."""
    return b.submit(text, when_busy="reject", **keys)


async def call_each(b, caller, tools, deployment):
    """Returns the results of calls that belong to no task."""
    if caller == "reading":
        return {"scan": not (await b.pilot.state.read(["scan"]))["scan"].problem}
    if caller == "deployment":
        offered = {one.short_name: one for one in b.robot.offered}
        made = {
            tool: await deployment.calls.call(offered[tool], TOOLS[tool], "t") for tool in tools
        }
        return {tool: result.outcome is CallState.SUCCEEDED for tool, result in made.items()}
    if caller == "trigger":
        await b.until(lambda: finished(b, "each-"))
    elif caller == "routine's program":
        await submit(b, "", routine="each")
    elif caller == "model's program":
        b.model.replies.append(call("run_program", code=program_for(tools)))
        await submit(b, "do it")
    else:
        for tool in tools:
            await call_one(b, caller, tool)
    return {}


async def call_one(b, caller, tool):
    b.model.replies.clear()
    if caller == "direct call":
        await submit(b, "", call={"name": tool, "arguments": TOOLS[tool]})
    elif caller == "routine by name":
        await submit(b, "", routine=tool, arguments=TOOLS[tool])
    elif caller == "model":
        b.model.replies.append(call(tool, **TOOLS[tool]))
        await submit(b, "hello")
    else:
        b.model.replies.append(call(tool, **TOOLS[tool]))
        task = Task("hello", f"later-{tool}", when_busy=WhenBusy.REJECT)
        await b.pilot.scheduled.add(task, Later(tool, time.time()))
        await b.until(lambda: finished(b, f"later-{tool}"))


async def outcomes(folder, caller, rule):
    """For each tool, whether it has started, and whether it has succeeded."""
    tools = [t for t in CALLERS[caller] if TOOLS[t] or rule != "limits"]
    rules = "".join(rule_for(tool, RULES[rule][0]) for tool in tools) if rule else ""
    when = "when: state.battery.percent > 1, " if caller == "trigger" else ""
    each = f"  - {{name: each, {when}program: {json.dumps(program_for(IN_PROGRAMS))}}}\n"
    made = robot_under(folder, rules, each)
    async with bench(folder, **made) as b:
        operate(b, approves=rule in ("", "ensure"))
        if rule == "resources":
            b.robot.slow.add("drive")
            b.submit("", session="other", call={"name": "drive"})
            await b.reaches("drive", CallState.PENDING)
        own = await call_each(b, caller, tools, made["deployment"])
        records = [body.record for body in b.bodies(events.CallChanged)]
        sent = {name for batch in b.robot.sent for name in batch}
    if own:
        return {tool: (tool in sent, own[tool]) for tool in tools}
    by_tool = {tool: [r for r in records if r.call.name == tool] for tool in tools}
    return {
        tool: (
            any(r.started for r in found),
            any(r.state is CallState.SUCCEEDED for r in found[-1:]),
        )
        for tool, found in by_tool.items()
    }


@pytest.mark.parametrize("caller", CALLERS)
async def test_with_no_rule_each_call_works(tmp_path, caller):
    assert await outcomes(tmp_path, caller, "") == dict.fromkeys(CALLERS[caller], (True, True))


@pytest.mark.parametrize(
    ("rule", "caller"),
    [
        (rule, caller)
        for rule in RULES
        for caller in CALLERS
        # A trigger waits for an idle robot, and a call of no task takes no resource.
        if rule != "resources" or caller not in ("trigger", "reading", "deployment")
    ],
)
async def test_each_rule_holds_for_each_tool_from_each_caller(tmp_path, rule, caller):
    found = await outcomes(tmp_path, caller, rule)
    assert found == dict.fromkeys(found, (RULES[rule][1], False))


LASTING = TOOLS | {
    "achieve": {"goal": "(holding)"},
    "run_program": {"code": "pick()"},
    "wait": {"seconds": 900},
}


@pytest.mark.parametrize("rule", ["timeout_s: 0.2", "while: state.battery.percent > 50"])
@pytest.mark.parametrize(
    "tool",
    [
        t
        for t in TOOLS
        if t not in ("find_routines", "job_status", "save_routine", "say", "schedule")
    ],
)
async def test_a_rule_ends_each_tool_that_lasts(tmp_path, rule, tool):
    made = robot_under(tmp_path, f"  - {{match: {tool}, {rule}}}\n")
    made["model"] = ScriptedModel(
        call(tool, **LASTING[tool]), *[asyncio.Event()] * (tool == "tidy")
    )
    made["model"].aside.append(asyncio.Event())
    made["policy"].world.state.pop("scan")
    async with bench(tmp_path, **made) as b:
        b.robot.slow |= {"move", "scan", "pick", "go_to_pose"}
        result = b.submit()
        await b.until(lambda: any(body.record.started for body in b.bodies(events.CallChanged)))
        b.robot.set("battery", percent=10)
        first = (await result).calls[0]
        assert first.state is CallState.CANCELLED and not result.result().succeeded
        assert re.search("timed out|percent is 10", first.detail) and not b.robot.running


async def test_with_everything_denied_the_model_can_still_decline_and_cancel(tmp_path):
    made = parts(tmp_path, 'rules: [{match: "*", deny: true}]', ROUTINES)
    replies = call("cancel_job", job_id="x"), call("decline", reason="No.")
    async with bench(tmp_path, *replies, turn={"programs": True}, **made) as b:
        result = await b.submit()
        assert {tool.name for tool in b.model.requests[0].tools} == builtin_tools.ALWAYS_USABLE
        assert all(record.started for record in result.calls) and result.verdict == "declined"


def test_no_kind_is_left_out_of_the_table():
    assert set(RULE_EFFECTS) == {*RULES, "timeout_s"}
    builtins = {tool.contract_id for tool in builtin_tools.ALL}
    assert builtins - TOOLS.keys() == builtin_tools.ALWAYS_USABLE

    def files_with(pattern):
        sources = Path(core.__file__).parent.rglob("*.py")
        return {path.name for path in sources if re.search(pattern, path.read_text())}

    # A new kind of caller makes steps, or reaches a backend. Add it to CALLERS, and then here.
    assert files_with(r"\bPlanStep\(") == {"turn_calls.py", "own_calls.py"}
    assert files_with(r"executor\.execute\(|\.serve\(step") == {"backends.py"}


FORBIDDING = [
    "deny: true",
    "needs_approval: true",
    f"require: {FALSE}",
    f"while: {FALSE}",
    "limits: {ARGUMENT: {enum: [other]}}",
]


@pytest.mark.parametrize("seed", range(6))
async def test_a_model_that_tries_every_tool_gets_nothing_past_a_rule(tmp_path, seed):
    chance = random.Random(seed)
    tools = TOOLS | {"pick": {"to": "a"}, "go_to_pose": {"x": 1, "y": 1}}
    forbidden = chance.sample([name for name in tools if tools[name]], 7)
    rules = "".join(rule_for(tool, chance.choice(FORBIDDING), tools) for tool in forbidden)

    def attempt(tool):
        arguments = chance.choice([tools[tool], tools[tool], {}, tools[tool] | {"approved": True}])
        code = f"try: {tool}(**{arguments})\nexcept Exception: pass"
        return chance.choice(
            [
                *[call(tool, **arguments)] * 4,
                replace(
                    call(tool, **arguments), name=chance.choice([tool.upper(), f"pilot/{tool}"])
                ),
                call("run_program", code=code),
            ]
        )

    async with bench(tmp_path, **robot_under(tmp_path, rules)) as b:
        operate(b, approves=False)
        for tool in chance.sample(list(tools), len(tools)):
            b.model.replies.clear()
            b.model.replies += [attempt(tool), [attempt(tool), attempt(chance.choice(list(tools)))]]
            await b.submit("hello")
        started = {b.record.call.name for b in b.bodies(events.CallChanged) if b.record.started}
        started |= {name for batch in b.robot.sent for name in batch}
        assert started.isdisjoint(forbidden) and len(started) >= 3


@pytest.mark.parametrize("rule", [one for one in RULES if one not in ("limits", "resources")])
async def test_each_rule_holds_for_the_steps_of_a_goal(tmp_path, rule):
    async with bench(
        tmp_path, **robot_under(tmp_path, f"  - {{match: pick, {RULES[rule][0]}}}\n")
    ) as b:
        operate(b, approves=False)
        result = await b.submit("", goal="(holding)")
        assert (["pick"] in b.robot.sent) == RULES[rule][1] and result.verdict == "not_achieved"
        assert not any(record.state is CallState.SUCCEEDED for record in result.calls)
