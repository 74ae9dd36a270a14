"""A stop is confirmed only by seeing the work end, whatever an executor claims."""

import asyncio
import dataclasses

import pytest

from robonix_pilot.core.calls import CallState
from robonix_pilot.core.ports import ExecutorError
from robonix_pilot.core.status import Level
from robonix_pilot.robonix.constants import Lifecycle
from robonix_pilot.robonix.outbound import executor, jobs, run
from support.wire import (
    GENERATIONS,
    NAVIGATE,
    Navigation,
    Relay,
    batch_of,
    joined,
    results_of,
    running,
    until,
)

each_generation = pytest.mark.parametrize("generation", GENERATIONS)
MOVE = "robonix/primitive/chassis/move"


@pytest.fixture(autouse=True)
def _quick_polls(monkeypatch):
    monkeypatch.setattr(jobs, "POLL_S", 0.01)


class Move:
    """A synchronous call, which no generation can cancel."""

    def __init__(self, robonix):
        self.begun, self.arrive = asyncio.Event(), asyncio.Event()
        robonix.offer(MOVE, self)

    async def __call__(self, _arguments):
        self.begun.set()
        await self.arrive.wait()
        return "moved"


async def driving(robonix, pilot, **batch):
    navigation, batch = Navigation(robonix), batch_of(NAVIGATE, **batch)
    results = asyncio.create_task(results_of(pilot.executor, batch))
    await navigation.followed.wait()
    return navigation, batch, results


async def unconfirmed(monkeypatch, pilot, batch):
    with monkeypatch.context() as patch:
        patch.setattr(executor, "CANCEL_S", 0.15)
        return not await pilot.executor.cancel(batch)


@each_generation
@pytest.mark.parametrize("ending", ["SUCCEEDED", "FAILED", "CANCELED"])
async def test_navigation_ends_as_its_provider_says(generation, ending):
    async with running(generation) as robonix, joined(robonix) as pilot:
        navigation, _, results = await driving(robonix, pilot)
        assert not results.done()
        navigation.state = ending
        (result,) = await results
        assert result.outcome.name == ending.replace("CANCELED", "CANCELLED")
        assert result.preempted == (ending == "CANCELED")
        assert navigation.cancels == []


@each_generation
@pytest.mark.parametrize("raises", [True, False])
@pytest.mark.parametrize("earlier_run", ["", "SUCCEEDED", "CANCELED"])
async def test_a_refused_goal_has_failed_and_leaves_nothing_to_stop(
    generation, raises, earlier_run
):
    async with running(generation) as robonix, joined(robonix) as pilot:
        navigation, batch = Navigation(robonix), batch_of(NAVIGATE)
        navigation.refusal, navigation.raises, navigation.state = "no map", raises, earlier_run
        (result,) = await results_of(pilot.executor, batch)
        assert result.outcome is CallState.FAILED and not result.preempted
        assert await pilot.executor.cancel(batch) and navigation.cancels == []


@pytest.mark.parametrize(
    "refusal", ["Error executing tool navigate", "Sentinel denied capability call by rule 'night'"]
)
async def test_a_refusal_has_failed_even_while_another_client_drives(refusal):
    async with running("c") as robonix, joined(robonix) as pilot:
        navigation, batch = Navigation(robonix), batch_of(NAVIGATE)
        navigation.refusal, navigation.state = refusal, "RUNNING"
        (result,) = await results_of(pilot.executor, batch)
        assert (result.outcome, result.text) == (CallState.FAILED, refusal)
        assert await pilot.executor.cancel(batch) and navigation.cancels == []


async def test_a_drive_that_ends_like_the_one_before_it_succeeds():
    async with running("b") as robonix, joined(robonix) as pilot:
        navigation = Navigation(robonix)
        navigation.state = "SUCCEEDED"
        results = asyncio.create_task(results_of(pilot.executor, batch_of(NAVIGATE)))
        await navigation.moving.wait()
        sent = robonix.called.index((NAVIGATE, {}))
        await until(lambda: (f"{NAVIGATE}/status", {"run_id": ""}) in robonix.called[sent:])
        navigation.state = "SUCCEEDED"
        assert (await results)[0].outcome is CallState.SUCCEEDED


@each_generation
async def test_navigation_is_cancelled_at_its_provider(generation):
    token = "s3cret" if generation == "c" else ""
    async with running(generation, login=token) as robonix, joined(robonix) as pilot:
        navigation, batch, results = await driving(robonix, pilot, token=token)
        assert await pilot.executor.cancel(batch)
        (result,) = await results
        assert result.outcome is CallState.CANCELLED and not result.preempted
        assert set(navigation.cancels) == {"goal-7"}
        assert bool(robonix.controls) == robonix.modern


@each_generation
async def test_a_provider_that_drives_on_is_not_reported_stopped(generation, monkeypatch):
    async with running(generation) as robonix, joined(robonix) as pilot:
        navigation, batch, results = await driving(robonix, pilot)
        navigation.obeys = False
        assert await unconfirmed(monkeypatch, pilot, batch)
        assert not results.done()
        navigation.obeys = True
        assert await pilot.executor.cancel(batch)
        assert (await results)[0].outcome is CallState.CANCELLED


@each_generation
async def test_a_provider_that_falls_silent_leaves_the_outcome_unknown(generation):
    async with running(generation) as robonix, joined(robonix) as pilot:
        navigation, batch, results = await driving(robonix, pilot)
        navigation.answers = navigation.obeys = False
        assert (await results)[0].outcome is CallState.UNKNOWN
        assert not await pilot.executor.cancel(batch)
        navigation.answers = navigation.obeys = True
        assert await pilot.executor.cancel(batch)
        assert navigation.state == "CANCELED"


@each_generation
async def test_a_synchronous_call_is_unconfirmed_until_it_ends(generation, monkeypatch):
    async with running(generation) as robonix, joined(robonix) as pilot:
        move, batch = Move(robonix), batch_of(MOVE)
        results = asyncio.create_task(results_of(pilot.executor, batch))
        await move.begun.wait()
        assert await unconfirmed(monkeypatch, pilot, batch)
        move.arrive.set()
        assert await pilot.executor.cancel(batch)
        assert (await results)[0].outcome is CallState.SUCCEEDED


@each_generation
async def test_an_unknown_plan_confirms_nothing_and_is_then_never_sent(generation):
    async with running(generation) as robonix, joined(robonix) as pilot:
        robonix.offer(MOVE, "moved")
        batch = batch_of(MOVE)
        assert not await pilot.executor.cancel(batch)
        assert (await results_of(pilot.executor, batch))[0].outcome is CallState.NOT_EXECUTED
        assert robonix.called == []


async def test_a_cancel_that_overtakes_its_plan_is_repeated():
    async with running("b") as robonix, joined(robonix) as pilot:
        navigation, batch = Navigation(robonix), batch_of(NAVIGATE)
        robonix.accepting.clear()
        results = asyncio.create_task(results_of(pilot.executor, batch))
        await until(lambda: robonix.arrived)
        stopped = asyncio.create_task(pilot.executor.cancel(batch))
        await until(lambda: robonix.controls)
        robonix.accepting.set()
        assert await stopped and navigation.state == "CANCELED"
        await results


@each_generation
async def test_a_new_pilot_stops_what_the_last_one_left_driving(generation):
    async with running(generation) as robonix:
        async with joined(robonix) as pilot:
            navigation, batch, results = await driving(robonix, pilot)
        await asyncio.gather(results, return_exceptions=True)
        assert navigation.state == "RUNNING"
        async with joined(robonix) as pilot:
            assert await pilot.executor.cancel(batch)
        assert navigation.state == "CANCELED"


@each_generation
async def test_a_restarted_executor_cannot_vouch_for_a_call(generation):
    async with running(generation) as robonix, joined(robonix) as pilot:
        move, batch = Move(robonix), batch_of(MOVE)
        results = asyncio.create_task(results_of(pilot.executor, batch))
        await move.begun.wait()
        await robonix.stop_executor()
        with pytest.raises(ExecutorError) as lost:
            await results
        assert lost.value.maybe_sent
        await robonix.start_executor()
        assert not await pilot.executor.cancel(batch)
        assert len(robonix.called) == 1


@each_generation
async def test_a_stop_needs_no_atlas(generation):
    async with running(generation) as robonix, joined(robonix) as pilot:
        navigation, batch, results = await driving(robonix, pilot)
        await robonix.stop_atlas()
        assert await pilot.executor.cancel(batch) and navigation.state == "CANCELED"
        await results


@pytest.mark.parametrize(
    "executor_has", [{"publishes_layout": False}, {"layout": ("verb", "target")}], ids=str
)
async def test_the_provider_is_asked_when_the_executor_takes_no_cancel(executor_has):
    async with running("c", **executor_has) as robonix, joined(robonix) as pilot:
        navigation, batch, results = await driving(robonix, pilot)
        assert await pilot.executor.cancel(batch) and navigation.state == "CANCELED"
        assert (await results)[0].outcome is CallState.CANCELLED
        assert pilot.health()[1].level is Level.WARN and "layout" in pilot.health()[1].message


async def test_a_new_pilot_asks_the_provider_too():
    async with running("c", publishes_layout=False) as robonix:
        async with joined(robonix) as pilot:
            navigation, batch, results = await driving(robonix, pilot)
        await asyncio.gather(results, return_exceptions=True)
        async with joined(robonix) as pilot:
            while not await pilot.executor.cancel(batch):  # noqa: ASYNC110
                await asyncio.sleep(0.01)
        assert navigation.state == "CANCELED"


@pytest.mark.parametrize("layout", [("action", "plan_id", "wait_ms"), ("plan_id", "x", "action")])
async def test_any_published_control_layout_works(layout):
    async with running("c", layout=layout) as robonix, joined(robonix) as pilot:
        _, batch, results = await driving(robonix, pilot)
        assert await pilot.executor.cancel(batch)
        await results


async def test_a_silent_executor_is_noticed_and_its_late_word_is_heard(monkeypatch):
    monkeypatch.setattr(run, "WATCH_S", 0.05)
    monkeypatch.setattr(run, "ANSWER_S", 0.5)
    async with running("a") as robonix, Relay(robonix.executor_address) as relay:
        offers = robonix.registry.providers["executor"].offers
        offers.update(
            {k: dataclasses.replace(o, endpoint=relay.address) for k, o in offers.items()}
        )
        async with joined(robonix) as pilot:
            move, batch = Move(robonix), batch_of(MOVE)
            results = asyncio.create_task(results_of(pilot.executor, batch))
            await move.begun.wait()
            relay.flowing.clear()
            with pytest.raises(ExecutorError, match="no answer in time") as lost:
                await results
            assert lost.value.maybe_sent
            relay.flowing.set()
            assert not await pilot.executor.cancel(batch)
            move.arrive.set()
            while not await pilot.executor.cancel(batch):  # noqa: ASYNC110
                await asyncio.sleep(0.01)


@each_generation
async def test_a_drive_is_cancelled_when_its_provider_shuts_down(generation, monkeypatch):
    """`rbnx shutdown` ends the providers first, while the executor can still take a cancel."""
    monkeypatch.setattr(run, "WATCH_S", 0.05)
    async with running(generation) as robonix, joined(robonix) as pilot:
        navigation, _, results = await driving(robonix, pilot)
        robonix.registry.set_state("robot", Lifecycle.TERMINATED)
        assert (await results)[0].outcome is CallState.CANCELLED
        assert navigation.state == "CANCELED"
