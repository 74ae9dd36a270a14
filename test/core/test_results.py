"""Results are whole for guards, programs and clients, and a failure that was seen is retried."""

import json
from dataclasses import replace

import pytest

pytest.importorskip("cel_expr_python")
pytest.importorskip("pydantic_monty")

from robonix_pilot.core import events
from robonix_pilot.core.calls import MAX_RESULT_CHARS, CallResult, CallState
from robonix_pilot.core.hooks import Hook
from robonix_pilot.core.messages import Origin
from robonix_pilot.journal.reader import read_journal
from robonix_pilot.settings.errors import ConfigError
from support.engine import bench, call, capability
from support.guarded import parts

SEEN = ["chair"] * 500 + ["person"] + ["table"] * 500
JAMMED = CallResult(CallState.FAILED, "jammed")


def guarded(folder, rule, routines=""):
    return parts(folder, f"state: {{scan: scan}}\nrules:\n  - match: pick\n    {rule}\n", routines)


async def pick(b):
    return await b.submit("", call={"name": "pick"})


async def test_a_guard_a_program_and_a_client_get_a_long_result_whole(tmp_path):
    careful = """  - {name: careful, program: "if 'person' not in scan()['seen']: move()"}"""
    made = guarded(tmp_path, "require: \"!('person' in state.scan.seen)\"", careful)
    async with bench(tmp_path, call("scan"), **made) as b:
        b.robot.set("scan", seen=SEEN)
        await b.submit("hello")
        shown = json.loads(b.model.requests[1].messages[-1].text)["seen"]
        assert len(shown) < 500 and "more left out" in shown[-1]
        assert json.loads((await b.submit("", call={"name": "scan"})).final_text) == {"seen": SEEN}
        assert len((await pick(b)).message) < 200
        assert (await b.submit("", routine="careful")).succeeded and b.robot.moves == []


async def test_a_result_past_the_limit_is_an_error(tmp_path):
    made = guarded(tmp_path, "ensure: \"!result.contains('x')\"", "  - {name: r, program: move()}")
    async with bench(tmp_path, **made) as b:
        huge = CallResult(CallState.SUCCEEDED, "x" * (MAX_RESULT_CHARS + 1))
        b.robot.results |= dict.fromkeys(["scan", "pick", "move"], huge)
        assert "the limit is" in (await b.submit("", call={"name": "scan"})).message
        assert "too long" in (await pick(b)).message
        assert "the limit is" in (await b.submit("", routine="r")).message


async def test_a_reading_is_shown_whole_and_again_only_when_it_has_changed(tmp_path):
    def drained(_):
        b.robot.set("battery", percent=7)
        return call("pick")

    made = parts(tmp_path, "state: {scan: scan, battery: battery}")
    async with bench(tmp_path, call("move"), drained, **made) as b:
        b.robot.set("scan", seen=SEEN[400:600])
        await b.submit()
        first, second = (note.text for note in b.told(Origin.NOTE))
        assert json.dumps(SEEN[400:600]) in first
        assert second.endswith('state: battery {"percent": 7}')


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("require: state.scan.n > 0 && state.scan.n * 2 > 9", "policy: state.scan.n is 3, so `"),
        ("require: state.scan.state.n > 5", "state.scan.state.n is 4, so"),
        ("require: state.scan.n > 9\n    message: The arm is cold", "The arm is cold (state.scan"),
        ("ensure: result.grams > state.scan.n", "it ended, but result.grams is 2 and"),
        (
            "require: |\n      state.scan.n > 0 // warm\n      && state.scan.n > 9",
            "n > 9` is false",
        ),
        (
            "require: >\n      state.scan.n > 0 // warm\n      && state.scan.n > 9",
            "n > 9` is false",
        ),
        ("require: state.scan.n > 0 // warm\n      && state.scan.n > 9", "n > 9` is false"),
        ("require: state.scan.url != 'a://b  && c'", 'url is "a://b  && c"'),
        ("require: state.scan.n > 9 && true || state.scan.n % 2 == 0", "n % 2 == 0` is false"),
    ],
)
async def test_a_failed_guard_gives_the_cause_first(tmp_path, rule, cause):
    async with bench(tmp_path, **guarded(tmp_path, rule)) as b:
        b.robot.set("scan", n=3, state={"n": 4}, url="a://b  && c")
        b.robot.set("pick", grams=2)
        assert cause in (await pick(b)).message


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("require: result.ok", "only `ensure` can read it"),
        ("deny: true\n    message: No", "this rule has none"),
        ("retries: 1.5", "whole number"),
    ],
)
def test_a_rule_that_makes_no_sense_is_refused(tmp_path, rule, cause):
    with pytest.raises(ConfigError, match=cause):
        guarded(tmp_path, rule)


class Mends(Hook):
    """The robot fails twice, and then works."""

    def __init__(self, robot):
        self.robot = robot

    async def after(self, call, result):
        if len(self.robot.moves) == 2:
            self.robot.results.clear()
        return result


@pytest.mark.parametrize("background", ["true", "false"])
@pytest.mark.parametrize(("retries", "last"), [(1, "failed"), (5, "succeeded")])
async def test_each_try_is_a_call_in_the_journal(tmp_path, retries, last, background):
    made = guarded(tmp_path, f"retries: {retries}\n    background: {background}")
    async with bench(tmp_path, call("pick"), hooks=[Mends(made["robot"])], **made) as b:
        b.robot.results["pick"] = JAMMED
        result = await b.submit()
        states = [record.state.value for record in result.calls]
        assert states == ["failed"] * min(retries, 2) + [last]
        assert result.succeeded is (last == "succeeded") and len(b.robot.moves) == len(states)
        assert last in str(b.model.requests[-1].messages)
        assert not b.journal.open_batches()
    with read_journal(tmp_path) as journal:
        assert journal.calls(journal.tasks()[0]) == list(result.calls)


@pytest.mark.parametrize(
    ("result", "rule"),
    [
        (CallResult(CallState.UNKNOWN), ""),
        (CallResult(CallState.REJECTED), ""),
        (CallResult(CallState.CANCELLED), ""),
        (replace(JAMMED, preempted=True), ""),
        (CallResult(CallState.SUCCEEDED), "\n    ensure: 'false'"),
    ],
)
async def test_nothing_but_a_failure_that_was_seen_is_retried(tmp_path, result, rule):
    async with bench(tmp_path, **guarded(tmp_path, f"retries: 3{rule}")) as b:
        b.robot.results["pick"] = result
        assert not (await pick(b)).succeeded and len(b.robot.moves) == 1


async def test_a_call_that_fails_as_it_is_stopped_is_not_retried(tmp_path):
    async with bench(tmp_path, **guarded(tmp_path, "retries: 3")) as b:
        b.robot.slow.add("pick")
        b.robot.obeys = False
        b.submit("", call={"name": "pick"})
        await b.reaches("pick", CallState.RUNNING)
        stop = b.pilot.abort()
        b.robot.finish("pick", CallState.FAILED)
        assert (await stop).confirmed and len(b.robot.moves) == 1


@pytest.mark.parametrize(("program", "picks"), [("pick()", 3), ("move(); pick()", 1)])
async def test_a_routine_is_retried_only_if_that_repeats_no_side_effect(tmp_path, program, picks):
    made = parts(
        tmp_path, "rules: [{match: r, retries: 2}]", f"  - {{name: r, program: {program}}}"
    )
    async with bench(tmp_path, **made) as b:
        b.robot.results["pick"] = JAMMED
        await b.submit("", routine="r")
        assert b.robot.moves.count(("pick", {})) == picks


async def test_a_finished_program_reports_what_failed_and_not_its_source(tmp_path):
    program = call("run_program", code="try: pick()\nexcept RuntimeError: pass  # never mind")
    async with bench(tmp_path, program, turn={"programs": True}, **parts(tmp_path)) as b:
        b.robot.results["pick"] = JAMMED
        assert not (await b.submit()).succeeded
        (told,) = b.told(Origin.OUTCOME)
        assert "pick failed: jammed" in told.text and "never mind" not in told.text


@pytest.mark.parametrize("name", ["open", "print", "list", "next"])
async def test_a_program_can_call_a_capability_that_has_a_name_of_python(tmp_path, name):
    made = parts(
        tmp_path, routines=f"""  - {{name: r, program: "'ü'; {name}(to='ü'); {name}()"}}"""
    )
    made["robot"].offered += (capability(name),)
    async with bench(tmp_path, **made) as b:
        assert (await b.submit("", routine="r")).succeeded
        assert len(b.bodies(events.BatchSent)) == 2
