"""The Control API and its Python clients, over real sockets."""

import asyncio
import json
import re
import subprocess
import sys
from pathlib import Path

import grpc
import pytest

from robonix_pilot.client import (
    AsyncClient,
    Client,
    PilotError,
    PilotUnreachableError,
    asynchronous,
    connection,
)
from robonix_pilot.control.messages import CONTROL, decode, enum_numbers, is_sent, pb
from robonix_pilot.core import events
from robonix_pilot.core.calls import CallResult, CallState
from robonix_pilot.core.ports import ExecutorError
from robonix_pilot.core.tasks import ErrorCode, Source, State, TaskResult, Wait, WhenBusy
from robonix_pilot.rpc import backlog
from robonix_pilot.rpc.access import Access
from robonix_pilot.rpc.channel import Channel
from robonix_pilot.rpc.server import Server
from support.certificates import self_signed
from support.engine import call
from support.terminal import pilot_in
from support.wire import Relay


async def up_to_finished(stream):
    seen = []
    async for event in stream:
        seen.append(event)
        if isinstance(event.body, events.Finished):
            return seen
    raise AssertionError("no final status")


async def test_the_sender_and_a_watcher_get_the_pilots_own_events(tmp_path):
    replies = (["On my ", "way.", call("move", to="dock")], "There.")
    async with pilot_in(tmp_path, *replies) as b, AsyncClient(b.address) as client:
        everybody, other = await client.subscribe(), await client.subscribe(session_id="other")
        sent = [event async for event in client.submit("go")]
        assert sent == await up_to_finished(everybody) == list(filter(is_sent, b.events))
        assert await client.status() == b.pilot.status()
        await client.run("hello", session_id="other")
        assert {event.session_id for event in await up_to_finished(other)} == {"other"}
        await b.service.close()
        with pytest.raises(PilotUnreachableError, match="shut down"):
            await anext(other)


async def test_a_failed_task_is_a_result_and_not_an_error(tmp_path):
    async with pilot_in(tmp_path, call("pick"), "Got it!") as b, AsyncClient(b.address) as client:
        b.robot.results["pick"] = CallResult(CallState.FAILED, "it slipped")
        result = await client.run("pick it \ud800", task_id="t1")
        assert (result.succeeded, result.error_code, result.state) == (False, 404, State.COMPLETED)
        assert (result.final_text, result.calls[0].detail) == ("Got it!", "it slipped")
        assert (await client.run("again", task_id="t1")).error is ErrorCode.DUPLICATE
        assert (await client.run("")).error is ErrorCode.INVALID_TASK
        assert (await client.run("hello")).error_code == 0


async def test_a_direct_call_asks_no_model(tmp_path):
    async with pilot_in(tmp_path) as b, AsyncClient(b.address) as client:
        listed = {each.name: each for each in await client.capabilities()}
        assert listed["battery"].read_only and "to" in listed["move"].schema["properties"]
        result = await client.call("move", to="dock", metres=1.5)
        assert result.succeeded and result.calls[0].call.arguments == {"to": "dock", "metres": 1.5}
        assert not (await client.call("move", metres="far")).succeeded
        assert not (await client.call("fly", name="high")).succeeded
        assert (b.robot.sent, b.model.requests) == ([["move"]], [])
        b.robot.offered = ExecutorError("the executor is away")
        with pytest.raises(PilotError, match="away"):
            await client.capabilities()


@pytest.mark.parametrize(
    "fields",
    [
        {"call": {"name": "move", "arguments_json": '{"metres": NaN}'}},
        {"call": {"name": "move", "arguments_json": "[1]"}},
        {"when_busy": 99},
    ],
)
async def test_a_malformed_request_never_runs_as_plain_text(tmp_path, fields):
    async with pilot_in(tmp_path) as b:
        channel = Channel(b.address, Access())
        stream = channel.call(CONTROL.methods["Submit"], pb.SubmitRequest(text="go", **fields), 30)
        assert await stream.code() is grpc.StatusCode.INVALID_ARGUMENT
        await channel.close()
    assert b.events == []


async def test_a_tasks_options_reach_the_pilot(tmp_path):
    async with pilot_in(tmp_path, [asyncio.Event()]) as b, AsyncClient(b.address) as client:
        first = b.submit()
        await b.waits_for(Wait.MODEL)
        assert (await client.run("no", when_busy="reject")).error is ErrorCode.BUSY
        assert (await client.run("no", expected_turn_id="t0")).error is ErrorCode.WRONG_TURN
        picture = {"name": "cup", "data": b"picture"}
        assert (await client.run("this?", when_busy="replace", attachments=[picture])).succeeded
        assert (await first).error is ErrorCode.REPLACED
        shown = [getattr(message, "images", ()) for message in b.model.requests[-1].messages]
        assert [image.data for images in shown for image in images] == [b"picture"]
        assert (await client.run(maintenance="MAINTENANCE_FORGET")).succeeded
        assert b.history() == []


async def test_a_stop_covers_what_it_names_and_says_whether_it_was_seen(tmp_path):
    async with (
        pilot_in(tmp_path, call("move"), turn={"stop_timeout_s": 0.01}) as b,
        AsyncClient(b.address) as client,
    ):
        b.robot.slow, b.robot.obeys = {"move"}, False
        task = asyncio.create_task(client.run("go", task_id="t1"))
        await b.reaches("move", CallState.RUNNING)
        assert (await client.stop("t2")).confirmed
        assert (await client.stop("t1", session_id="other")).confirmed
        assert b.robot.cancels == []
        assert not (await client.stop()).confirmed
        assert (await task).error is ErrorCode.STOP_UNCONFIRMED
        assert (await client.status()).unconfirmed[0].call.name == "move"
        assert (await client.clear_stop()).startswith("cleared")
        assert (await client.stop()).confirmed


async def test_a_stop_that_the_link_loses_is_repeated(tmp_path, monkeypatch):
    monkeypatch.setattr(asynchronous, "REPEAT_STOP_S", 60)
    async with (
        pilot_in(tmp_path, call("move")) as b,
        Relay(b.address) as relay,
        AsyncClient(relay.address) as client,
    ):
        b.robot.slow.add("move")
        task = b.submit()
        await b.reaches("move", CallState.RUNNING)
        await client.check()
        relay.spoil()
        assert (await client.stop()).confirmed
        assert (await task).state is State.STOPPED and b.pilot.status().stops == 1


async def test_a_senders_repeats_and_late_tasks_are_put_in_order(tmp_path):
    async with (
        pilot_in(tmp_path, call("move"), call("move")) as b,
        AsyncClient(b.address) as client,
    ):
        b.robot.slow.add("move")
        channel = Channel(b.address, Access())

        def stop(number, **fields):
            request = pb.StopRequest(sender={"id": "phone", "stops": number}, **fields)
            return channel.call(CONTROL.methods["Stop"], request, 60)

        first = await stop(2)
        late = await client.run("go", sender={"id": "phone", "stops": 1})
        assert late.error is ErrorCode.ABORTED and b.robot.sent == []
        task = asyncio.create_task(client.run("go", sender={"id": "phone", "stops": 2}))
        await b.reaches("move", CallState.RUNNING)
        assert await stop(2) == await stop(1) == first and b.robot.cancels == []
        assert (await stop(3, age_s=90)).confirmed
        assert "90 s ago" in (await task).message
        with pytest.raises(grpc.aio.AioRpcError, match="another stop"):
            await channel.call(CONTROL.methods["ClearStop"], pb.ClearStopRequest(stops=1), 60)
        await channel.close()


async def test_decisions_and_the_history_that_they_leave(tmp_path):
    replies = (call("discard", to="bin"), "Gone.", call("discard", to="sea"))
    async with pilot_in(tmp_path, *replies) as b, AsyncClient(b.address) as client:
        task = asyncio.create_task(client.run("tidy up", task_id="t1"))
        call_id = (await b.waits_for(Wait.APPROVAL)).waiting_call.call.call_id
        wrong = await client.approve("other")
        assert not wrong.taken and "no call other waits" in wrong.message
        assert (await client.approve(call_id)).taken
        assert not (await client.approve(call_id)).taken
        assert all(each.error is ErrorCode.NONE for each in (await client.status()).tasks)
        result, record = await task, await client.task("t1")
        assert (record.text, record.final_text, record.calls) == ("tidy up", "Gone.", result.calls)
        assert [each.turn_id for each in await client.tasks()].count("t1") == 2
        assert len(await client.tasks(last=1)) == 1 and await client.tasks(session_id="x") == []
        with pytest.raises(PilotError, match="there is no task 't2'"):
            await client.task("t2")

        task = asyncio.create_task(client.run("more", task_id="t2"))
        call_id = (await b.waits_for(Wait.APPROVAL)).waiting_call.call.call_id
        assert (await client.task("t2")).finished == 0
        assert (await client.approve(call_id, allow=False, reason="stop")).stop.confirmed
        assert (await task).state is State.STOPPED
    assert b.robot.sent == [["discard"]]


async def test_a_burst_of_chunks_loses_neither_text_nor_the_final_status(tmp_path):
    words = [f"{number} " for number in range(6000)]
    async with pilot_in(tmp_path, words) as b, AsyncClient(b.address) as client:
        watched = await client.subscribe()
        for seen in ([e async for e in client.submit("talk")], await up_to_finished(watched)):
            chunks = [event.body.text for event in seen if isinstance(event.body, events.TextChunk)]
            assert "".join(chunks) == "".join(words) and seen[-1].body.result.succeeded


async def test_with_a_full_backlog_a_task_still_ends_and_a_watcher_is_told(tmp_path, monkeypatch):
    monkeypatch.setattr(backlog, "MAX_EVENTS", 5)
    async with pilot_in(tmp_path, ["word "] * 100) as b, AsyncClient(b.address) as client:
        watched = await client.subscribe()
        assert (await client.run("talk")).succeeded
        with pytest.raises(PilotUnreachableError, match="fell behind"):
            await up_to_finished(watched)


async def test_a_pilot_that_falls_silent_does_not_hang_the_client(tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "QUIET_S", 0.01)
    monkeypatch.setattr(asynchronous, "REPEAT_STOP_S", 0)
    async with (
        pilot_in(tmp_path, [asyncio.Event()]) as b,
        Relay(b.address) as relay,
        AsyncClient(relay.address) as client,
    ):
        task = asyncio.create_task(client.run("think"))
        await b.waits_for(Wait.MODEL)
        monkeypatch.setattr(connection, "ANSWER_S", 0.05)
        relay.flowing.clear()
        for request in (task, client.stop()):
            with pytest.raises(PilotUnreachableError, match="no answer in time"):
                await request


async def test_a_server_with_no_control_api_confirms_no_stop():
    other = Server("127.0.0.1:0", Access())
    await other.start()
    async with AsyncClient(other.address) as client:
        for request in (client.run("hello"), client.stop(), client.clear_stop()):
            with pytest.raises(PilotUnreachableError, match="no Control API"):
                await request
    await other.close()


SCRIPT = """
import json, sys, threading
from robonix_pilot.client import Client

with Client(sys.argv[1], token=sys.argv[2], ca_file=sys.argv[3]) as client:
    seen, results = client.events(), []
    worker = threading.Thread(target=lambda: results.append(client.run("go")))
    worker.start()
    next(event for event in seen if type(event.body).__name__ == "CallChanged")
    confirmed = client.stop().confirmed
    worker.join()
    last = list(client.submit("hello"))[-1].body.result
    print(json.dumps([confirmed, results[0].error_code, last.final_text, list(sys.modules)]))
"""


async def test_a_plain_script_works_over_tls_and_imports_nothing_heavy(tmp_path):
    keys = self_signed(tmp_path / "keys")
    async with pilot_in(tmp_path, call("move"), access=Access.load(keys)) as b:
        b.robot.slow.add("move")
        line = [sys.executable, "-c", SCRIPT, b.address, keys.token, keys.ca_file]
        ran = await asyncio.to_thread(subprocess.run, line, capture_output=True, timeout=60)
    assert ran.stderr == b""
    *outcome, loaded = json.loads(ran.stdout)
    assert outcome == [True, 200, "Done."]
    assert not {"rclpy", "openai", "numpy", "cv2", "jsonschema", "rich"} & set(loaded)


def test_the_two_clients_have_the_same_methods():
    def methods(kind):
        return {name for name in vars(kind) if not name.startswith("_")}

    assert methods(Client) == methods(AsyncClient) - {"subscribe"}


@pytest.mark.parametrize(
    "kind", [ErrorCode, State, Wait, Source, WhenBusy, CallState, events.Admission]
)
def test_each_value_of_the_core_has_a_number(kind):
    assert set(enum_numbers(kind.__name__)) - {"UNSPECIFIED"} == set(kind.__members__)


def test_error_codes_have_the_numbers_of_the_ros_message():
    text = (Path(__file__).parents[2] / "msg" / "TaskResult.msg").read_text()
    numbers = {name: int(n) for name, n in re.findall(r"(?m)^uint16 (\w+) ?= ?(\d+)", text)}
    assert enum_numbers("ErrorCode") == numbers


def test_an_error_code_of_a_later_release_is_no_success():
    assert not decode(TaskResult, pb.TaskResult(state=7, error_code=987)).succeeded
