"""Commands that reach the pilot while its loop is busy keep their order. The model is scripted."""

import time
import uuid
from contextlib import asynccontextmanager
from dataclasses import replace

import pytest

pytest.importorskip("robonix_pilot.msg")

from rclpy.action import ActionClient
from rclpy.node import Node
from std_msgs.msg import String

from robonix_pilot.action import RunTask
from robonix_pilot.bridge.context import ros_context
from robonix_pilot.bridge.spinner import Spinner
from robonix_pilot.core.events import Finished
from robonix_pilot.core.tasks import ErrorCode
from robonix_pilot.msg import Task
from robonix_pilot.ros import commands
from robonix_pilot.ros.commands import Commands
from robonix_pilot.ros.outbox import Outbox
from robonix_pilot.ros.run_task import RunTaskServer
from support.engine import bench, call
from support.executor import until


@asynccontextmanager
async def listening(state_dir):
    with ros_context() as context, Spinner(context) as spinner:
        async with bench(state_dir, call("pick"), "Done.") as b:
            node = Node("pilot", namespace=f"t{uuid.uuid4().hex}", context=context)
            Commands(node, spinner, b.pilot)
            RunTaskServer(node, spinner, b.pilot, Outbox())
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
