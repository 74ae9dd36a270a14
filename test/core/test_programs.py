import pytest

pytest.importorskip("pydantic_monty")

from robonix_pilot.core.calls import CallResult, CallState
from robonix_pilot.core.tasks import ErrorCode, State, Wait
from support.engine import ScriptedModel, bench, call
from support.guarded import parts

STUBBORN = "while True:\n try:\n  move(metres=1)\n except BaseException:\n  pass"


def running(tmp_path, code, *later, **turn):
    return bench(
        tmp_path,
        call("run_program", code=code),
        *later,
        turn={"programs": True, **turn},
        **parts(tmp_path),
    )


async def test_a_round_of_ten_rooms_takes_two_requests(tmp_path):
    code = "for n in range(10):\n go_to_pose(x=n, y=0)\n if battery()['percent']: print(n, end='')"
    async with running(tmp_path, code) as b:
        result = await b.submit()
        assert result.succeeded and result.calls[0].detail.endswith("0123456789")
        assert (len(b.robot.moves), len(b.model.requests)) == (10, 2)


async def test_a_plan_of_three_drives_takes_two_requests(tmp_path):
    async with bench(tmp_path, [call("drive", to=room) for room in "abc"]) as b:
        assert (await b.submit()).succeeded
        assert (len(b.robot.sent), len(b.model.requests)) == (3, 2)


@pytest.mark.parametrize(
    "typo",
    [
        "muve()",
        "go_to_pose(x=1)",
        "go_to_pose(x='a', y=1)",
        "go_to_place(place='moon')",
        "move(",
        "import os; os.system('x')",
    ],
)
async def test_a_typo_on_a_later_line_moves_nothing(tmp_path, typo):
    async with running(tmp_path, f"move()\n{typo}") as b:
        assert "line 2" in (await b.submit()).calls[0].detail
        assert b.robot.moves == []


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("while True: pass", "ime"),
        ("a = []\nwhile True: a.append('x' * 10**6)", "emory"),
        ("print(open('/etc/hostname').read())", "only the tools"),
        (STUBBORN, "at most 5 calls"),
    ],
)
async def test_a_program_is_bounded(tmp_path, code, cause):
    async with running(tmp_path, code, max_program_calls=5) as b:
        (program, *_) = (await b.submit()).calls
        assert program.state is CallState.FAILED and cause in program.detail


async def test_a_stop_ends_a_program_whatever_it_catches(tmp_path):
    async with running(tmp_path, STUBBORN) as b:
        b.robot.slow.add("move")
        result = b.submit()
        await b.reaches("move", CallState.RUNNING)
        assert b.pilot.status().front.calls[0].detail == "line 3: move(metres=1)"
        assert (await b.pilot.abort()).confirmed
        assert (await result).state is State.STOPPED and len(b.robot.moves) <= 1


async def test_a_failed_call_raises(tmp_path):
    async with running(tmp_path, "pick()\nmove()") as b:
        b.robot.results["pick"] = CallResult(CallState.FAILED, "jammed")
        assert (await b.submit()).error is ErrorCode.CALL_FAILED
        assert b.robot.moves == [("pick", {})]


@pytest.mark.parametrize("allow", [True, False])
async def test_its_calls_wait_for_approval(tmp_path, allow):
    async with running(tmp_path, "discard()\nmove()") as b:
        result = b.submit()
        waiting = (await b.waits_for(Wait.APPROVAL)).waiting_call.call
        assert waiting.name == "discard" and b.pilot.approve(waiting.call_id, allow=allow)
        assert (await result).succeeded is allow and bool(b.robot.moves) is allow


async def test_a_saved_routine_needs_approval_and_outlasts_a_restart(tmp_path):
    saving = call("save_routine", name="nudge", description="Nudge.", code="move(metres=1)")
    async with bench(tmp_path, saving, turn={"programs": True}, **parts(tmp_path)) as b:
        result = b.submit()
        b.pilot.approve((await b.waits_for(Wait.APPROVAL)).waiting_call.call.call_id, allow=True)
        assert (await result).succeeded
    async with bench(tmp_path, model=ScriptedModel(), planner=None, **parts(tmp_path)) as b:
        assert (await b.submit("", routine="nudge")).succeeded
        assert b.robot.moves == [("move", {"metres": 1})]


async def test_a_result_of_false_is_false(tmp_path):
    async with running(tmp_path, "if scan():\n move()") as b:
        b.robot.results["scan"] = CallResult(CallState.SUCCEEDED, "false")
        assert (await b.submit()).succeeded and b.robot.moves == []
