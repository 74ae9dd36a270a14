"""Takes service replies and serialised messages from ROS, and hands them to the asyncio loop.

Replies come through rclpy's executor. Messages do not: this thread keeps one wait set, made with
`rclpy.impl` as `rclpy.wait_for_message` makes its own. A message of a 100 Hz topic then costs
0.5 ms of CPU. Through an executor, which rebuilds its wait set each time, it costs 1.9 ms, or
1.1 ms on a node of its own (measured on Jazzy with Fast DDS).
"""

from __future__ import annotations

import asyncio
import threading
from contextlib import ExitStack
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node

from robonix_pilot.core.waits import hand_over, settle
from robonix_pilot.ros.support.reader import Reader, Timed

JOIN_TIMEOUT_S = 5.0
_FOREVER = -1


class Inbox(Reader):
    """Use it on the asyncio loop, where it calls back. Close it before its node is destroyed."""

    def __init__(self, node: Node) -> None:
        super().__init__(node)
        self._loop = asyncio.get_running_loop()
        self._changed = node.create_guard_condition(lambda: None, self._group)
        self._lock = threading.Lock()  # so that nothing is destroyed on its way into the wait set
        self._open = True
        self._thread = threading.Thread(target=self._run, name="inbox", daemon=True)
        self._thread.start()

    def client(self, kind: Any, name: str) -> Any:
        """A service client for `ask`."""
        return self.node.create_client(kind, name, callback_group=ReentrantCallbackGroup())

    def ask(self, client: Any, request: Any) -> asyncio.Future[Any]:
        """Send a request at once. There is no deadline: cancel the future to forget it."""
        answer = self._loop.create_future()
        sent = client.call_async(request)
        sent.add_done_callback(lambda _: hand_over(self._loop, settle, answer, sent.result(), None))
        answer.add_done_callback(lambda _: client.remove_pending_request(sent))
        return answer

    def subscribe_timed(self, kind: Any, topic: str, callback: Timed, qos: Any) -> Any:
        with self._lock:
            subscription = super().subscribe_timed(kind, topic, callback, qos)
        self._changed.trigger()
        return subscription

    def unsubscribe(self, subscription: Any) -> None:
        if not self._open:  # a timer may outlast the node, which took its subscriptions with it
            return
        with self._lock:
            super().unsubscribe(subscription)  # its end is put off while the wait set holds it
        self._changed.trigger()

    def close(self) -> None:
        self._open = False
        self._changed.trigger()
        self._thread.join(JOIN_TIMEOUT_S)

    def _run(self) -> None:
        while self._open:
            with ExitStack() as held:
                with self._lock:
                    subscriptions = list(self._callbacks.items())
                    for entity in (self._changed, *(one[0] for one in subscriptions)):
                        held.enter_context(entity.handle)
                context = self.node.context.handle
                held.enter_context(context)
                wait_set = rclpy_implementation.WaitSet(len(subscriptions), 1, 0, 0, 0, 0, context)
                held.callback(wait_set.destroy_when_not_in_use)
                while self._take_ready(wait_set, subscriptions):
                    pass

    def _take_ready(self, wait_set: Any, subscriptions: list[Any]) -> bool:
        """Wait once. False when the entities have changed."""
        wait_set.clear_entities()
        wait_set.add_guard_condition(self._changed.handle)
        for subscription, _ in subscriptions:
            wait_set.add_subscription(subscription.handle)
        wait_set.wait(_FOREVER)
        for index, (subscription, callback) in enumerate(subscriptions):
            if wait_set.is_ready("subscription", index) and (taken := self._take(subscription)):
                hand_over(self._loop, self._deliver, callback, *taken)
        return not wait_set.is_ready("guard_condition", 0)

    def _deliver(self, callback: Timed, serialised: bytes, source_time: float) -> None:
        if self._open:  # or the callback would meet a destroyed node
            callback(serialised, source_time)
