import asyncio

import pytest

pytest.importorskip("robonix_pilot.msg")

from rclpy.duration import Duration
from rclpy.node import Node
from std_msgs.msg import String

from robonix_pilot.executor.ros.link import LATCHED
from robonix_pilot.ros.support.context import ros_context
from robonix_pilot.ros.support.inbox import Inbox
from support.executor import PATIENCE_S
from support.sim import unique_namespace


async def test_a_subscription_can_be_given_up_after_its_node_has_gone():
    with ros_context() as context:
        node = Node("late", namespace=unique_namespace(), context=context)
        inbox = Inbox(node)
        subscription = inbox.subscribe(String, "topic", print, 1)
        inbox.close()
        node.destroy_node()
        inbox.unsubscribe(subscription)
        assert list(node.subscriptions) == []


async def test_a_message_that_waits_on_the_loop_is_dropped_when_the_inbox_closes():
    """Its callback would meet a destroyed node."""
    with ros_context() as context:
        node = Node("late", namespace=unique_namespace(), context=context)
        publisher = node.create_publisher(String, "topic", LATCHED)
        inbox, heard = Inbox(node), asyncio.Queue()
        inbox.subscribe(String, "topic", heard.put_nowait, LATCHED)
        publisher.publish(String(data="early"))
        assert b"early" in await asyncio.wait_for(heard.get(), PATIENCE_S)

        publisher.publish(String(data="late"))
        assert publisher.wait_for_all_acked(Duration(seconds=PATIENCE_S))
        inbox.close()
        node.destroy_node()
        await asyncio.sleep(0)  # one pass of the loop
        assert heard.empty()
