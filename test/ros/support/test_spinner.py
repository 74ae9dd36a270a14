import asyncio
import logging
import threading
import uuid
from contextlib import contextmanager

import pytest

pytest.importorskip("rclpy")

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from std_srvs.srv import Trigger

from robonix_pilot.ros.support.context import RosError, ros_context
from robonix_pilot.ros.support.logs import log_to_ros
from robonix_pilot.ros.support.spinner import Spinner


@contextmanager
def spinning():
    with ros_context() as context, Spinner(context) as spinner:
        node = Node("bridge", namespace=f"t{uuid.uuid4().hex}", context=context)
        spinner.add(node)
        yield spinner, node


async def test_functions_run_in_order_on_the_spin_thread():
    with spinning() as (spinner, _):
        seen = []
        for number in range(200):
            spinner.post(seen.append, number)
        assert await spinner.call(threading.current_thread) is not threading.current_thread()
        assert seen == list(range(200))


async def test_the_thread_survives_an_exception(caplog):
    with spinning() as (spinner, _):
        spinner.post(int, "posted")
        with pytest.raises(ValueError, match="called"):
            await spinner.call(int, "called")
        assert await spinner.call(int, "3") == 3
    assert "posted" in caplog.text


async def test_closing_runs_what_was_posted_and_refuses_more():
    seen = []
    with spinning() as (spinner, _):
        spinner.call(seen.append, "cancelled").cancel()
        spinner.post(seen.append, "last")
    assert seen == ["cancelled", "last"]
    with pytest.raises(RuntimeError, match="shut down"):
        await spinner.call(print)


async def test_a_waiting_service_blocks_nothing():
    arrived, release = asyncio.Queue(), asyncio.Event()

    async def slow(_, response):
        arrived.put_nowait(None)
        await release.wait()
        response.success = True
        return response

    with spinning() as (spinner, node):
        group = ReentrantCallbackGroup()
        node.create_service(Trigger, "slow", spinner.serve(slow), callback_group=group)
        client = node.create_client(Trigger, "slow")
        assert client.wait_for_service(30)
        replies = []
        for _ in range(2):
            replies.append(asyncio.create_task(asyncio.to_thread(client.call, Trigger.Request())))
            await asyncio.wait_for(arrived.get(), 30)
        release.set()
        assert all(reply.success for reply in await asyncio.wait_for(asyncio.gather(*replies), 30))


async def test_one_line_logs_at_every_severity(capfd):
    log = logging.getLogger("bridge_test")
    log.setLevel(logging.INFO)
    with spinning() as (_, node), log_to_ros(node.get_logger()):
        for level in (logging.INFO, logging.WARNING, logging.ERROR):
            log.log(level, "100%% of %s", "level\0\ud800")
    lines = [line for line in capfd.readouterr().err.splitlines() if "100% of level ?" in line]
    assert [line.split()[0] for line in lines] == ["[INFO]", "[WARN]", "[ERROR]"]


def test_bad_arguments_give_one_line():
    with pytest.raises(RosError, match="bogus") as caught, ros_context(["--ros-args", "--bogus"]):
        pass
    assert "\n" not in str(caught.value)
