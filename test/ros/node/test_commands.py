"""Commands that reach the pilot while its loop is busy keep their order. The model is scripted."""

import asyncio
import time
import uuid
from contextlib import asynccontextmanager
from dataclasses import replace

import pytest

pytest.importorskip("robonix_pilot.msg")

from rclpy.action import ActionClient
from rclpy.node import Node
from std_msgs.msg import String
from std_srvs.srv import Trigger

from robonix_pilot.action import RunTask
from robonix_pilot.core.events import Finished
from robonix_pilot.core.tasks import ErrorCode, Wait
from robonix_pilot.msg import Task
from robonix_pilot.ros.node import commands, qos
from robonix_pilot.ros.node.commands import Commands
from robonix_pilot.ros.node.outbox import Outbox
from robonix_pilot.ros.node.run_task import RunTaskServer
from robonix_pilot.ros.support.context import ros_context
from robonix_pilot.ros.support.spinner import Spinner
from robonix_pilot.srv import Approve
from support.engine import bench, call
from support.executor import until


@asynccontextmanager
async def listening(state_dir, replies=None, *, spin=True):
    with ros_context() as context, Spinner(context) as spinner:
        async with bench(state_dir, *(replies or [call("pick"), "Done."])) as b:
            node = Node("pilot", namespace=f"t{uuid.uuid4().hex}", context=context)
            Commands(node, spinner, b.pilot)
            RunTaskServer(node, spinner, b.pilot, Outbox())
            if spin:
                spinner.add(node)
            yield b, node, spinner
            await spinner.served(10)


def publish(node, topic, text):
    publisher = node.create_publisher(String, topic, 10)
    until(publisher.get_subscription_count)
    publisher.publish(String(data=text))


def send_text(node):
    publish(node, "~/text", "pick it up")


def send_goal(node):
    client = ActionClient(node, RunTask, "~/run_task")
    assert client.wait_for_server(30)
    client.send_goal_async(RunTask.Goal(task=Task(text="pick it up")))


@pytest.mark.parametrize("send", [send_text, send_goal])
async def test_an_abort_covers_a_task_that_was_read_just_before_it(tmp_path, monkeypatch, send):
    async with listening(tmp_path) as (b, node, spinner):
        handed, to_loop = [], spinner.to_loop

        def noting(function, *arguments):
            to_loop(function, *arguments)
            handed.append(function.__name__)

        monkeypatch.setattr(spinner, "to_loop", noting)
        # Nothing is awaited here, so the loop finds both in one pass.
        send(node)
        until(lambda: handed)
        publish(node, "~/abort", "")
        until(lambda: "_abort" in handed)

        (finished,) = await b.until(lambda: b.bodies(Finished))
        assert (finished.result.error, b.robot.sent) == (ErrorCode.ABORTED, [])


@pytest.mark.parametrize("send", [send_text, send_goal])
async def test_a_stop_covers_a_task_that_is_read_after_its_answer_and_no_newer_one(tmp_path, send):
    async with listening(tmp_path, spin=False) as (b, node, spinner):
        send(node)
        await b.pilot.abort()
        spinner.add(node)
        (late,) = await b.until(lambda: b.bodies(Finished))
        assert (late.result.error, b.robot.sent) == (ErrorCode.ABORTED, [])

        send_goal(node)
        await b.until(lambda: len(b.bodies(Finished)) == 2)
        assert b.bodies(Finished)[1].result.succeeded


async def test_the_arrival_of_a_goal_is_timed_by_our_own_clock(tmp_path, monkeypatch):
    async with listening(tmp_path, spin=False) as (b, node, spinner):
        tasks, submit = [], b.pilot.submit
        monkeypatch.setattr(b.pilot, "submit", lambda *it: tasks.append(it[0]) or submit(*it))
        before = time.time()
        send_goal(node)
        after = time.time()
        spinner.add(node)
        await b.until(lambda: b.bodies(Finished))
        delivery = tasks[0].delivery
        assert before < delivery.sent < after and delivery.received > delivery.sent


async def answer(request):
    await asyncio.to_thread(until, request.done)
    return request.result()


@pytest.mark.parametrize("name", ["resume_triggers", "clear_stop"])
async def test_a_request_from_before_a_stop_lifts_nothing(tmp_path, name):
    async with listening(tmp_path, spin=False) as (b, node, spinner):
        client = node.create_client(Trigger, f"~/{name}")
        assert client.wait_for_service(30)
        late = client.call_async(Trigger.Request())
        await b.pilot.abort()
        spinner.add(node)
        refusal = await answer(late)
        assert not refusal.success and "before a stop" in refusal.message
        assert (await answer(await spinner.call(client.call_async, Trigger.Request()))).success


async def test_an_approval_from_before_a_stop_allows_no_later_call(tmp_path):
    replies = [call("discard", id="same")] * 2
    async with listening(tmp_path, replies, spin=False) as (b, node, spinner):
        b.submit()
        call_id = (await b.waits_for(Wait.APPROVAL)).waiting_call.call.call_id
        client = node.create_client(Approve, "~/approve")
        assert client.wait_for_service(30)
        late = client.call_async(Approve.Request(call_id=call_id, allow=True))
        await b.pilot.abort()
        b.submit(session="other")
        await b.until(lambda: len(b.model.requests) == 2)
        await b.waits_for(Wait.APPROVAL)
        spinner.add(node)
        assert not (await answer(late)).success and b.robot.sent == []


async def test_a_best_effort_abort_is_heard_and_a_reliable_one_only_once(tmp_path):
    async with listening(tmp_path) as (b, node, spinner):
        publishers = []
        for profile, readers in ((qos.BEST_EFFORT_COMMANDS, 1), (qos.COMMANDS, 2)):
            publishers.append(await spinner.call(node.create_publisher, String, "~/abort", profile))
            matched = publishers[-1].get_subscription_count
            await asyncio.to_thread(until, lambda: matched() == readers)  # noqa: B023
        for count, publisher in enumerate(publishers * 2, 1):
            publisher.publish(String())
            await asyncio.to_thread(until, lambda: b.pilot.status().stops >= count)  # noqa: B023
        await b.pilot.abort()  # it reads each route to its end
        assert b.pilot.status().stops == 5


async def test_a_flood_does_not_pile_up_on_a_slow_loop(tmp_path, monkeypatch):
    monkeypatch.setattr(commands, "MAX_WAIT_FOR_LOOP_S", 30)
    async with listening(tmp_path) as (b, node, spinner):
        handed, waiting, to_loop, submit = [], [], spinner.to_loop, b.pilot.submit

        def noting(function, *arguments):
            handed.append(function.__name__)
            to_loop(function, *arguments)

        def slowly(task, **route):
            time.sleep(0.01)  # as on a slow computer
            waiting.append(handed.count("submit") - len(waiting))
            submit(replace(task, text="", task_id=task.text), **route)  # refused at once

        monkeypatch.setattr(spinner, "to_loop", noting)
        monkeypatch.setattr(b.pilot, "submit", slowly)
        flood = node.create_publisher(String, "~/text", 50)
        until(flood.get_subscription_count)
        for number in range(50):
            flood.publish(String(data=f"task {number}"))

        await b.until(lambda: len(waiting) == 50)
        assert max(waiting) <= commands.MAX_HANDED_OVER
