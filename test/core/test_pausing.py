"""A more urgent task pauses the one that is in its way, which then goes on."""

import asyncio
from dataclasses import replace

import pytest

pytest.importorskip("pydantic_monty")

from robonix_pilot.core import events
from robonix_pilot.core.calls import CallState
from robonix_pilot.core.hooks import Hook
from robonix_pilot.core.intake import triggers
from robonix_pilot.core.repeating import is_repeatable
from robonix_pilot.core.tasks import ErrorCode, Source, Task, Wait
from robonix_pilot.core.turn import pausing
from support.engine import bench, call
from support.guarded import driving, parts
from support.queueing import becomes, direct, ended, finish, is_sent, made, settle, states

FETCH = """
  - name: fetch
    program: |
      drive(to="shelf")
      pick()
      drive(to="table")
      pick(to="put down")
"""
FETCHED = ["drive shelf", "pick", "drive table", "pick put down"]


@pytest.fixture(autouse=True)
def quick_polls(monkeypatch):
    monkeypatch.setattr(triggers, "POLL_S", 0.01)
    monkeypatch.setattr(triggers, "FIRST_RETRY_S", 0.01)


def urgently(b, session="other"):
    return direct(b, "move", to="urgent", id="urgent", session=session, priority=1)


@pytest.mark.parametrize("session", ["default", "other"])
async def test_a_program_pauses_in_a_drive_which_is_made_again(tmp_path, session):
    async with bench(tmp_path, **parts(tmp_path, routines=FETCH)) as b:
        b.robot.slow.add("drive")
        result = b.submit("", routine="fetch")
        await finish(b, "drive", 1)
        await is_sent(b, 3)
        assert (await urgently(b, session)).succeeded
        await finish(b, "drive", 5)
        assert (await result).succeeded
        assert made(b) == [*FETCHED[:3], "move urgent", *FETCHED[2:]]
        waits = [body.waiting_for for body in b.bodies(events.StatusChanged)]
        assert Wait.PAUSED in waits and waits[-1] is not Wait.PAUSED


async def test_the_urgent_task_waits_until_the_drive_is_seen_to_end(tmp_path):
    async with bench(tmp_path) as b:
        b.robot.slow.add("drive")
        b.robot.obeys = False
        direct(b, "drive", id="patrol")
        await is_sent(b, 1)
        urgent = urgently(b)
        await b.until(lambda: b.robot.cancels)
        await settle(b)
        assert made(b) == ["drive"] and states(b) == {"patrol": "running", "urgent": "waiting"}
        b.robot.obeys = True
        b.robot.finish("drive", CallState.CANCELLED)
        assert (await urgent).succeeded


@pytest.mark.parametrize("slow", ["pick", "drive"])
async def test_a_program_is_never_parted_from_where_its_drive_has_led(tmp_path, slow):
    """A pick is finished. So is a drive that arrives just as it is cancelled."""
    async with bench(tmp_path, **parts(tmp_path, routines=FETCH)) as b:
        b.robot.slow.add(slow)
        b.robot.obeys = False
        result = b.submit("", routine="fetch")
        await is_sent(b, 1 + (slow == "pick"))
        urgent = urgently(b)
        await becomes(b, "urgent", "waiting")
        b.robot.slow.clear()
        b.robot.finish(slow)
        assert (await result).succeeded and (await urgent).succeeded
        assert made(b) == [*FETCHED[:2], "move urgent", *FETCHED[2:]]


async def test_a_drive_by_an_amount_is_finished_and_not_cut(tmp_path):
    async with bench(tmp_path) as b:
        b.robot.slow.add("drive")
        result = direct(b, "drive", metres=1)
        await is_sent(b, 1)
        urgent = urgently(b)
        await becomes(b, "urgent", "waiting")
        await settle(b)
        b.robot.finish("drive")
        assert (await result).succeeded and (await urgent).succeeded and not b.robot.cancels


@pytest.mark.parametrize(
    ("traits", "arguments", "repeatable"),
    [
        ({}, {"place": "hall", "speed": 0.3}, True),
        ({}, {"x": 1, "y": 2}, True),
        ({}, {"goal": {"pose": {"position": {"x": 1, "y": 2}}}}, True),
        ({}, {"degrees": 90}, False),
        ({}, {"step": {"metres": 1}}, False),
        ({"background": False}, {"place": "hall"}, False),
        ({"destructive": True}, {"place": "hall"}, False),
        ({"resources": ("base", "arm")}, {"place": "hall"}, False),
        ({"repeatable": False}, {"place": "hall"}, False),
        ({"repeatable": True, "resources": ("arm",)}, {"degrees": 90}, True),
    ],
)
def test_what_can_be_made_again(traits, arguments, repeatable):
    drive = driving("go")
    assert is_repeatable(replace(drive, traits=replace(drive.traits, **traits)), arguments) is (
        repeatable
    )


@pytest.mark.parametrize(
    ("then", "rest"), [("pick()", ["drive a", "pick"]), ("drive(to='b')", ["drive b"])]
)
async def test_a_program_that_waits_for_long_goes_back_if_it_needs_to(tmp_path, then, rest):
    routine = f"  - {{name: r, program: \"drive(to='a'); ask_user(question='?'); {then}\"}}"
    async with bench(tmp_path, **parts(tmp_path, routines=routine)) as b:
        result = b.submit("", routine="r")
        await b.waits_for(Wait.ANSWER)
        assert (await urgently(b)).succeeded
        b.submit("yes")
        assert (await result).succeeded and made(b) == ["drive a", "move urgent", *rest]


@pytest.mark.parametrize("long", [True, False])
async def test_only_a_long_wait_is_a_time_for_a_pause(tmp_path, monkeypatch, long):
    monkeypatch.setattr(pausing, "LONG_WAIT_S", 0 if long else 30)
    routine = f"  - {{name: r, program: \"drive(to='a'); wait(seconds={900 if long else 0.2})\"}}"
    async with bench(tmp_path, **parts(tmp_path, routines=routine)) as b:
        result = b.submit("", routine="r")
        await b.reaches("wait", CallState.RUNNING)
        assert (await urgently(b)).succeeded and result.done() is not long


async def test_a_program_that_cannot_find_its_way_back_does_not_act_on_a_guess(tmp_path):
    routine = "  - {name: r, program: \"drive(to='a'); drive(metres=1); pick()\"}"
    async with bench(tmp_path, **parts(tmp_path, routines=routine)) as b:
        b.robot.slow.add("drive")
        result = b.submit("", routine="r", task_id="r")
        await finish(b, "drive", 1)
        await is_sent(b, 2)
        pause = asyncio.ensure_future(b.pilot.queue.pause(b.pilot.queue.find("r")))
        await b.until(lambda: b.pilot.queue.find("r").give_way)
        b.robot.finish("drive")
        await pause
        await urgently(b)
        b.pilot.queue.resume_all()
        assert "cannot go on from there" in (await result).message and "pick" not in made(b)


@pytest.mark.parametrize("goes_on", [True, False])
async def test_a_model_is_told_and_a_drive_that_it_leaves_out_is_no_success(tmp_path, goes_on):
    plan = [call("drive", to="shelf"), call("pick")]
    async with bench(tmp_path, plan, plan if goes_on else "Done.") as b:
        b.robot.slow |= {"drive", "move"}
        result = b.submit(task_id="fetch")
        await is_sent(b, 1)
        urgently(b)
        await is_sent(b, 2)
        await settle(b)
        assert len(b.model.requests) == 1 and states(b)["fetch"] == "paused"
        b.robot.slow.clear()
        b.robot.finish("move")
        assert (await result).succeeded is goes_on
        assert "paused (it gave way to move)" in b.model.requests[1].messages[-1].text
        assert made(b) == ["drive shelf", "move urgent", *FETCHED[:2] * goes_on]


async def test_what_a_model_planned_before_a_pause_is_not_carried_out(tmp_path):
    thinking = asyncio.Event()
    again = [call("drive", to="shelf"), call("pick")]
    async with bench(tmp_path, call("move", to="shelf"), [thinking, call("pick")], again) as b:
        result = b.submit()
        await b.until(lambda: len(b.model.requests) == 2)
        await urgently(b)
        thinking.set()
        assert (await result).succeeded
        assert made(b) == ["move shelf", "move urgent", "drive shelf", "pick"]


async def test_an_urgent_instruction_in_a_busy_session_is_a_task_of_its_own(tmp_path):
    drive = call("drive", to="shelf")
    async with bench(tmp_path, drive, call("move", to="door"), "At the door.", drive) as b:
        b.robot.slow.add("drive")
        first = b.submit("fetch it")
        await is_sent(b, 1)
        assert (await b.submit("get the door", priority=5)).final_text == "At the door."
        await finish(b, "drive", 3)
        assert (await first).succeeded and made(b) == ["drive shelf", "move door", "drive shelf"]


async def test_a_stop_during_the_pauses_cancel_wins(tmp_path):
    async with bench(tmp_path) as b:
        b.robot.slow.add("drive")
        b.robot.obeys = False
        result = direct(b, "drive", id="patrol")
        await is_sent(b, 1)
        urgent = urgently(b)
        await b.until(lambda: b.robot.cancels)
        stop = b.pilot.abort("patrol")
        b.robot.finish("drive", CallState.CANCELLED)
        assert (await stop).confirmed and (await result).error is ErrorCode.ABORTED
        assert (await urgent).succeeded and made(b) == ["drive", "move urgent"]


async def test_a_drive_that_is_not_yet_sent_is_not_sent(tmp_path):
    checking, checked = asyncio.Event(), asyncio.Event()

    class Slow(Hook):
        async def before(self, call):
            if call.name == "drive" and not checking.is_set():
                checking.set()
                await checked.wait()

    async with bench(tmp_path, hooks=[Slow()]) as b:
        result = direct(b, "drive")
        await checking.wait()
        await urgently(b)
        assert (await result).succeeded and made(b) == ["move urgent", "drive"]


async def test_a_guard_is_checked_after_the_wait(tmp_path):
    async with bench(tmp_path, **parts(tmp_path)) as b:
        b.robot.slow.add("move")
        direct(b, "move")
        await is_sent(b, 1)
        result = direct(b, "go_to_place", place="hall", id="later", session="other")
        await becomes(b, "later", "waiting")
        b.robot.set("battery", percent=3)
        b.robot.finish("move")
        assert "policy" in (await result).message and made(b) == ["move"]


LOW = "  - {name: low, when: state.battery.percent < 20, program: 'move(to=\"home\")', %s}\n"


@pytest.mark.parametrize("key", ["priority: 1", "when_busy: replace"])
async def test_a_low_battery_pauses_a_persons_routine_which_comes_back(tmp_path, key):
    async with bench(tmp_path, **parts(tmp_path, routines=FETCH + LOW % key)) as b:
        b.robot.slow.add("drive")
        result = b.submit("", routine="fetch")
        await is_sent(b, 1)
        b.robot.slow.clear()
        b.robot.set("battery", percent=15)
        assert (await result).succeeded and made(b) == ["drive shelf", "move home", *FETCHED]


async def test_a_firing_that_waits_ends_with_its_condition(tmp_path):
    async with bench(tmp_path, **parts(tmp_path, routines=LOW % "when_busy: wait")) as b:
        b.robot.slow.add("pick")
        direct(b, "pick")
        await is_sent(b, 1)
        for _ in range(2):
            b.robot.set("battery", percent=15)
            await b.until(lambda: len(states(b)) == 2)
            waiting = list(states(b))[1]
            b.robot.set("battery", percent=50)
            assert "its condition ended" in (await ended(b, waiting)).message


@pytest.mark.parametrize(("program", "again"), [("move()", True), ("pick(); move()", False)])
async def test_a_failed_firing_is_tried_again_unless_that_repeats_something(
    tmp_path, program, again
):
    routine = f"  - {{name: low, when: state.battery.percent < 20, program: '{program}'}}"
    async with bench(tmp_path, **parts(tmp_path, routines=routine)) as b:
        b.robot.slow.add("move")
        b.robot.set("battery", percent=15)
        await b.reaches("move", CallState.RUNNING)
        b.robot.slow.clear()
        b.robot.finish("move", CallState.FAILED, "Nav2 is not up")
        last, wanted = b.pilot.triggers.last, "succeeded" if again else "Nav2 is not up"
        while wanted not in last["low"]:  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        readings = len(b.robot.batches)
        while len(b.robot.batches) < readings + 5:  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        assert made(b) == (["move", "move"] if again else ["pick", "move"])


async def test_routines_that_are_due_together_all_run(tmp_path, monkeypatch):
    woken = set()

    async def sleep_until(_):
        if asyncio.current_task() in woken:
            await asyncio.Event().wait()
        woken.add(asyncio.current_task())
        return True

    monkeypatch.setattr(triggers, "sleep_until", sleep_until)
    routines = "".join(
        f"  - {{name: r{n}, cron: '0 8 * * *', program: 'move(metres={n})'}}\n" for n in range(3)
    )
    async with bench(tmp_path, **parts(tmp_path, routines=routines)) as b:
        await b.until(lambda: len(b.bodies(events.Finished)) == 3)
        assert sorted(made(b)) == ["move 0", "move 1", "move 2"]


@pytest.mark.parametrize(
    "answer", [Task("yes"), Task("yes", session_id="kitchen-microphone", source=Source.AUDIO)]
)
async def test_whoever_is_there_answers_a_triggered_routine(tmp_path, answer):
    program = "move(to=ask_user(question='Shall I?'))"
    routine = f'  - {{name: low, when: state.battery.percent < 20, program: "{program}"}}'
    async with bench(tmp_path, **parts(tmp_path, routines=routine)) as b:
        b.robot.set("battery", percent=15)
        await b.waits_for(Wait.ANSWER)
        await b.submit("hello", session="far away")
        assert (await b.pilot.submit(answer)).succeeded and made(b) == ["move yes"]


async def test_a_routine_may_wait_for_longer_than_a_session_may_be_idle(tmp_path):
    given = parts(tmp_path, routines="  - {name: r, program: 'wait(seconds=0.2); move()'}")
    async with bench(tmp_path, turn={"session_idle_s": 0.02}, **given) as b:
        assert (await b.submit("", routine="r")).succeeded
