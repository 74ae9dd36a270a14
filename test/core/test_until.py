"""The policy's `until`. The robot and the model are scripted."""

import asyncio

import pytest

pytest.importorskip("cel_expr_python")

from robonix_pilot.core.calls import CallResult, CallState
from robonix_pilot.core.chat import Fault, ModelError
from robonix_pilot.core.images import Image
from robonix_pilot.core.tasks import ErrorCode
from robonix_pilot.core.turn import looking
from robonix_pilot.settings.errors import ConfigError
from support.engine import bench, call
from support.guarded import parts
from support.queueing import direct, is_sent, made

POLICY = "state: {battery: '*/battery', pose: '*/pose'}\nrules:\n  - match: %s\n    until: %s\n"
FULL = "state.battery.percent >= 90"
LOOK = "{look: 'Is it folded?'}"


def until(folder, condition=FULL, *more, match="pick", routines=""):
    policy = POLICY % (match, condition) + "".join(f"    {line}\n" for line in more)
    given = parts(folder, policy, routines)
    given["robot"].slow |= {"pick", "drive", "go_to_place"}
    return given


class Camera:
    """Each picture differs from the one before."""

    taken = 0

    async def capture(self, newer_than):
        self.taken += 1
        return [Image(b"towel", "camera", 1, 1, bytes([self.taken % 2 * 200] * 9))]


@pytest.fixture(autouse=True)
def quick_looks(monkeypatch):
    monkeypatch.setattr(looking, "WATCH_PERIOD_S", 0)


@pytest.mark.parametrize("name", ["pick", "drive"])
async def test_a_call_is_stopped_when_it_is_done_and_has_then_succeeded(tmp_path, name):
    async with bench(tmp_path, call(name), **until(tmp_path, match=name)) as b:
        result = b.submit()
        await is_sent(b, 1)
        b.robot.set("battery", percent=95)
        assert (await result).succeeded and b.robot.cancels == [[name]]
        (record,) = result.result().calls
        assert (record.state, record.detail) == (CallState.SUCCEEDED, f"it is done: `{FULL}` holds")
        assert f"is done, and is stopped, once {FULL}" in b.model.requests[0].system


async def test_it_can_speak_of_the_arguments_and_the_goal(tmp_path):
    condition = "distance(state.pose, goal) < 0.5 && args.place == 'hall'"
    async with bench(tmp_path, **until(tmp_path, condition, match="go_to_place")) as b:
        result = direct(b, "go_to_place", place="hall")
        await is_sent(b, 1)
        b.robot.set("pose", x=0, y=0.8)
        assert (await result).succeeded


async def test_nothing_is_sent_for_work_that_is_done_already(tmp_path):
    async with bench(tmp_path, call("pick"), **until(tmp_path)) as b:
        b.robot.set("battery", percent=95)
        result = await b.submit()
        assert result.succeeded and made(b) == [] and "nothing was sent" in result.calls[0].detail


@pytest.mark.parametrize("at_once", [False, True])
async def test_ensure_is_still_checked(tmp_path, at_once):
    async with bench(tmp_path, **until(tmp_path, FULL, "ensure: state.pose.x > 1")) as b:
        b.robot.set("battery", percent=95 if at_once else 80)
        result = direct(b, "pick")
        if not at_once:
            await is_sent(b, 1)
            b.robot.set("battery", percent=95)
        assert "`state.pose.x > 1` is false" in (await result).calls[0].detail
        assert result.result().error is ErrorCode.CALL_FAILED


@pytest.mark.parametrize(("percent", "state"), [(80, CallState.FAILED), (90, CallState.SUCCEEDED)])
async def test_a_call_that_ends_by_itself_has_succeeded_only_if_it_holds(tmp_path, percent, state):
    async with bench(tmp_path, **until(tmp_path, FULL, "retries: 2")) as b:
        result = direct(b, "pick")
        await is_sent(b, 1)
        b.robot.set("battery", percent=percent)
        b.robot.finish("pick")
        assert [record.state for record in (await result).calls] == [state]


@pytest.mark.parametrize("condition", [FULL, f"state.pose.x > 1 && {FULL}"])
async def test_a_lost_reading_refuses_or_cancels_the_call(tmp_path, condition):
    async with bench(tmp_path, **until(tmp_path, condition)) as b:
        result = direct(b, "pick")
        await is_sent(b, 1)
        b.robot.results["battery"] = CallResult(CallState.FAILED, "no cable")
        for state in (CallState.CANCELLED, CallState.REJECTED):
            (record,) = (await result).calls
            assert record.state is state and "no cable" in record.detail
            result = direct(b, "pick")
        await result
        assert made(b) == ["pick"]


@pytest.mark.parametrize(
    "ending",
    [
        CallResult(CallState.FAILED, "it hit a limit"),
        CallResult(CallState.UNKNOWN, "it is still moving"),
        CallResult(CallState.CANCELLED, "another client took it", preempted=True),
    ],
)
async def test_only_a_stop_that_was_seen_is_a_success(tmp_path, ending):
    async with bench(tmp_path, **until(tmp_path)) as b:
        b.robot.obeys = False
        result = direct(b, "pick")
        await is_sent(b, 1)
        b.robot.set("battery", percent=95)
        await b.until(lambda: b.robot.cancels)
        b.robot.finish("pick", ending.outcome, ending.text, preempted=ending.preempted)
        (record,) = (await result).calls
        assert record.state is ending.outcome and ending.text in record.detail
        assert not result.result().succeeded


async def test_no_try_follows_a_stop_that_comes_while_it_brakes(tmp_path):
    async with bench(tmp_path, **until(tmp_path, FULL, "retries: 2")) as b:
        b.robot.obeys = False
        result = direct(b, "pick")
        await is_sent(b, 1)
        b.robot.set("battery", percent=95)
        await b.until(lambda: b.robot.cancels)
        stop = asyncio.ensure_future(b.pilot.abort())
        await asyncio.sleep(0)
        b.robot.finish("pick", CallState.FAILED, "it hit a limit")
        assert len((await result).calls) == 1 and not result.result().succeeded
        assert (await stop).confirmed


async def test_a_routine_is_done_although_its_call_is_cancelled(tmp_path):
    pytest.importorskip("pydantic_monty")
    routine = "  - {name: pace, program: 'for _ in range(9): drive()'}\n"
    async with bench(tmp_path, **until(tmp_path, match="pace", routines=routine)) as b:
        result = b.submit("", routine="pace")
        await is_sent(b, 1)
        b.robot.set("battery", percent=95)
        assert (await result).succeeded and made(b) == ["drive"]


async def test_a_question_is_asked_before_the_call_and_during_it(tmp_path):
    async with bench(tmp_path, cameras=Camera(), **until(tmp_path, LOOK)) as b:
        b.model.aside += ["No.", "No.", "Not yet, yes soon.", "Yes."]
        result = await direct(b, "pick")
        assert result.calls[0].detail == 'it is done: the answer to "Is it folded?" is yes'
        assert len(b.model.requests) == 4 and made(b) == ["pick"] and result.succeeded


async def test_a_question_with_no_answer_refuses_or_cancels_the_call(tmp_path):
    async with bench(tmp_path, cameras=Camera(), **until(tmp_path, LOOK)) as b:
        b.model.aside += ["No.", *[ModelError("it is away", Fault.TRANSIENT)] * 2]
        for state in (CallState.CANCELLED, CallState.REJECTED):
            (record,) = (await direct(b, "pick")).calls
            assert record.state is state and "has no answer: it is away" in record.detail
    async with bench(tmp_path, **until(tmp_path, LOOK)) as b:
        assert "no camera" in (await direct(b, "pick")).calls[0].detail and made(b) == []


@pytest.mark.parametrize(
    ("condition", "cause"),
    [
        ("result.done", "only `ensure`"),
        ("state.batery.full", "did you mean 'battery'"),
        ("{look: ''}", "needs a question"),
        ("{watch: Done}", "unknown key 'watch'"),
        ("[a, b]", "until"),
        ("", "no value"),
    ],
)
def test_a_mistake_stops_the_start_with_its_line(tmp_path, condition, cause):
    with pytest.raises(ConfigError, match=f"policy.yaml:4: .*{cause}"):
        until(tmp_path, condition)
