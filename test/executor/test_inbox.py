import pytest

pytest.importorskip("robonix_pilot.msg")

from rclpy.node import Node
from std_msgs.msg import String

from robonix_pilot.bridge.context import ros_context
from robonix_pilot.executor.ros.inbox import Inbox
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
