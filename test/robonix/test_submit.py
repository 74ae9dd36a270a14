"""SubmitTask as each generation's clients see it, over the real engine and a scripted model."""

import asyncio
import base64
import uuid

import grpc
import pytest

from robonix_pilot.core import events as engine
from robonix_pilot.core.chat import Fault, ModelError
from robonix_pilot.core.tasks import State, Task
from robonix_pilot.robonix.constants import NodeState, PilotEvent, SessionState
from support.process import connections
from support.wire import GENERATIONS, Navigation, running, until
from support.wire_pilot import serving

each_generation = pytest.mark.parametrize("generation", GENERATIONS)
LOOK, WAVE = "robonix/primitive/camera/snapshot", "robonix/skill/wave"
ABORT = {"abort_turn": True}


def outline(events):
    def name(event):
        if event.event_kind == PilotEvent.STATUS:
            return SessionState(event.status.state).name
        if event.event_kind == PilotEvent.NODE_STATE:
            return f"{event.node_state.node_index}:{NodeState(event.node_state.state).name}"
        if event.event_kind == PilotEvent.TASK_STATE:
            return event.task_state.status
        return PilotEvent(event.event_kind).name.lower()

    return " ".join(map(name, events))


def of_kind(events, kind):
    return [getattr(e, kind.name.lower()) for e in events if e.event_kind == kind]


async def rest_of(stream):
    return [event async for event in stream]


async def thinking(served, **fields):
    """A turn whose model is in mid-reply."""
    go_on, asked = asyncio.Event(), len(served.model.requests)
    served.model.replies.append(["Hm", go_on, "."])
    events = asyncio.create_task(served.events("think", **fields))
    await until(lambda: len(served.model.requests) > asked)
    return go_on, events


@each_generation
async def test_a_turns_events_come_in_the_generations_order(generation, tmp_path):
    async with running(generation) as robonix, serving(robonix, tmp_path) as served:
        robonix.offer(WAVE, "waved")
        served.model.replies += [["Sure.", ("skill_wave", {})], ["I ", "waved."]]
        events = await served.events("wave", task_id="t1")
    (plan,), (batch,) = of_kind(events, PilotEvent.PLAN), of_kind(events, PilotEvent.BATCH_RESULT)
    assert (plan.plan_id, plan.round) == (batch.plan_id, batch.round) and plan.round == 0
    assert {event.session_id for event in events} == {"s"}
    assert of_kind(events, PilotEvent.FINAL_TEXT) == ["I waved."]
    assert (plan.calls[0] if generation == "a" else plan.nodes[1].call).contract_id == WAVE
    if robonix.modern:
        assert outline(events) == (
            "ACTIVE in_progress ACTIVE text_chunk plan 1:RUNNING 1:SUCCEEDED 0:SUCCEEDED "
            "batch_result ACTIVE text_chunk text_chunk done final_text COMPLETED"
        )
        assert events[0].status.message == "turn_id=t1" and events[1].task_state.goal == "wave"
        assert batch.results[0].leaf_result.output == "waved"
    else:
        assert outline(events) == (
            "ACTIVE text_chunk plan batch_result text_chunk text_chunk final_text COMPLETED"
        )
        assert events[0].status.message == "" and batch.results[0].output == "waved"


async def test_a_call_that_starts_early_is_told_after_its_plan(tmp_path):
    async with running("b") as robonix, serving(robonix, tmp_path) as served:
        robonix.offer(LOOK, "a wall")
        looked = asyncio.Event()
        served.pilot.subscribe(lambda e: isinstance(e.body, engine.BatchEnded) and looked.set())
        served.model.replies.append([("camera_snapshot", {}), looked])
        assert "plan 1:SUCCEEDED 0:SUCCEEDED batch_result" in outline(await served.events("look"))


@each_generation
async def test_an_abort_stops_the_robot_and_is_answered_as_the_generation_does(
    generation, tmp_path
):
    async with running(generation) as robonix, serving(robonix, tmp_path) as served:
        navigation = Navigation(robonix)
        served.model.replies.append([("navigation_navigate", {})])
        turn = asyncio.create_task(served.events("drive"))
        await navigation.moving.wait()
        await served.events(context=ABORT, session_id="")
        assert navigation.state == "RUNNING"
        assert outline(await served.events(context=ABORT)) == (
            "COMPLETED" if robonix.modern else ""
        )
        assert navigation.state == "CANCELED"
        last = (await turn)[-1].status
        assert (last.state, last.message) == (SessionState.FAILED, "interrupted")
        assert outline(await served.events("hello")).endswith("final_text COMPLETED")


@pytest.mark.parametrize("generation", ["a", "b"])
async def test_a_stop_that_is_not_seen_is_never_called_a_stop(generation, tmp_path):
    async with running(generation) as robonix, serving(robonix, tmp_path) as served:
        navigation = Navigation(robonix)
        navigation.obeys = False
        served.model.replies.append([("navigation_navigate", {})])
        turn = asyncio.create_task(served.events("drive"))
        await navigation.moving.wait()
        abort = served.submit(context=ABORT)
        assert outline(await rest_of(abort)) == ("FAILED" if robonix.modern else "")
        assert (await abort.trailing_metadata())["robonix-pilot-state"] == "stop_unconfirmed"
        assert "not seen to end" in (await turn)[-1].status.message
        navigation.obeys = True
        await until(lambda: not served.pilot.status().unconfirmed)
        assert navigation.state == "CANCELED"


async def test_a_steer_takes_the_turns_events_over(tmp_path):
    async with running("b") as robonix, serving(robonix, tmp_path) as served:
        _, first = await thinking(served, task_id="t1")
        with pytest.raises(grpc.aio.AioRpcError) as refusal:
            await served.events("no", {"expected_turn_id": "t0", "strict_expected_turn": True})
        assert refusal.value.code() is grpc.StatusCode.FAILED_PRECONDITION
        second = await served.events("can you sing?", {"expected_turn_id": "t0"})
        assert outline(await first) == "ACTIVE in_progress ACTIVE text_chunk"
        assert outline(second) == "in_progress ACTIVE text_chunk done final_text COMPLETED"
        assert second[0].task_state.goal == "can you sing?"


@pytest.mark.parametrize("generation", ["a", "a2"])
async def test_before_b_a_task_for_a_busy_session_queues(generation, tmp_path):
    async with running(generation) as robonix, serving(robonix, tmp_path) as served:
        go_on, first = await thinking(served)
        second = asyncio.create_task(served.events("and can you sing?"))
        await until(lambda: len(served.pilot.status().tasks) == 2)
        go_on.set()
        assert of_kind(await first, PilotEvent.FINAL_TEXT) == ["Hm."]
        assert outline(await second) == "ACTIVE text_chunk final_text COMPLETED"


async def test_ids_session_end_and_attachments(tmp_path):
    async with running("b") as robonix, serving(robonix, tmp_path) as served:
        robonix.offer("robonix/service/memory/compact", {})
        first, *_ = await served.events("hi", session_id="", source=9)
        assert uuid.UUID(first.session_id) and uuid.UUID(first.status.message.split("=")[1])
        url = "data:image/png;base64," + base64.b64encode(b"picture").decode()
        assert await served.events("this?", {"attachments": [{"dataUrl": url}]}, task_id="t")
        shown = [getattr(m, "images", ()) for m in served.model.requests[-1].messages]
        assert [image.data for images in shown for image in images] == [b"picture"]
        assert await served.events("this?", task_id="t") == []
        assert outline(await served.events(context={"session_end": True})) == "ACTIVE COMPLETED"
        assert robonix.called == [("robonix/service/memory/compact", {})]
        assert len(served.model.requests) == 2


async def test_failures_end_in_a_status_and_a_grpc_error(tmp_path):
    async def failure():
        events = []
        with pytest.raises(grpc.aio.AioRpcError) as error:  # noqa: PT012
            async for event in served.submit("go"):
                events.append(event)
        assert outline(events).endswith("failed FAILED")
        return error.value.code(), error.value.details()

    async with running("b") as robonix, serving(robonix, tmp_path) as served:
        served.model.replies.append([ModelError("模型 " * 9000, Fault.PERMANENT)])
        code, details = await failure()
        assert code is grpc.StatusCode.INTERNAL and details.startswith("模型")
        robonix.registry.unregister("executor")
        code, details = await failure()
        assert code is grpc.StatusCode.UNAVAILABLE and "atlas" in details


async def test_an_approval_is_asked_for_by_its_call_id(tmp_path):
    async with running("c", login="s3cret") as robonix, serving(robonix, tmp_path) as served:
        robonix.offer(WAVE, "waved", {"type": "object", "x-pilot": {"needs_approval": True}})
        served.model.replies.append([("skill_wave", {})])
        events = []
        async for event in served.submit("wave", auth_session_token="s3cret"):
            events.append(event)
            if event.status.state == SessionState.WAITING_INPUT:
                assert robonix.called == []
                call_id = event.status.message.split()[0].removeprefix("call_id=")
                await served.events(context={"approve": call_id})
        assert "WAITING_INPUT ACTIVE" in outline(events).replace(" 1:RUNNING", "")
        assert outline(events).endswith("done final_text COMPLETED")
        assert robonix.called == [(WAVE, {})]
        assert not any(b"s3cret" in event.SerializeToString() for event in events)


async def test_a_reader_that_stalls_or_leaves_holds_nothing_up(tmp_path):
    async with running("b") as robonix, serving(robonix, tmp_path) as served:
        served.model.replies.append(["word "] * 6000)
        stalled = served.submit("any news?")
        await until(lambda: served.pilot.status().state is State.COMPLETED)
        events = await rest_of(stalled)
        assert "".join(of_kind(events, PilotEvent.TEXT_CHUNK)) == "word " * 6000
        assert outline(events).endswith("done final_text COMPLETED")
        go_on, leaving = await thinking(served)
        leaving.cancel()
        await asyncio.wait([leaving])
        go_on.set()
        await until(lambda: served.pilot.status().front.reply == "Hm.")


async def test_a_thousand_turns_leave_nothing_open(tmp_path):
    async def turns(count):
        """Side by side, and one of them over gRPC, to keep the test short."""
        served.model.replies += [[("camera_snapshot", {})]] * count
        tasks = [Task("look", uuid.uuid4().hex, uuid.uuid4().hex) for _ in range(count - 1)]
        events, *results = await asyncio.gather(
            served.events("look", session_id=""), *map(served.pilot.submit, tasks)
        )
        assert events[-1].status.state == SessionState.COMPLETED
        assert all(result.succeeded for result in results)

    async with running("b") as robonix, serving(robonix, tmp_path) as served:
        robonix.offer(LOOK, "a wall")
        await turns(1)
        sockets, tasks = len(connections()), len(asyncio.all_tasks())
        for _ in range(50):
            await turns(20)
        assert len(robonix.called) == 1001
        await until(lambda: not robonix.registry.channels)
        await until(lambda: len(connections()) <= sockets)
        await until(lambda: len(asyncio.all_tasks()) <= tasks + 1)  # the waiting is one
