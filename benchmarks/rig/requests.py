"""Goals and service calls that block, from the benchmark's own node."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from rclpy.action import ActionClient

from benchmarks.rig.operator import Operator


class Requests:
    def __init__(self, namespace: str, exits: ExitStack) -> None:
        self._operator = Operator(namespace)
        exits.callback(self._operator.close)
        self.wait, self.node = self._operator.wait, self._operator.node
        self._clients: dict[str, Any] = {}

    def send_goal(self, action: str, kind: Any, **fields: Any) -> Any:
        if action not in self._clients:
            self._clients[action] = ActionClient(self.node, kind, action)
        self.wait(self._clients[action].server_is_ready, action)
        return self.answer(self.begin(self._clients[action].send_goal_async, kind.Goal(**fields)))

    def call(self, service: str, kind: Any, **fields: Any) -> Any:
        return self.answer(self.begin_call(service, kind, **fields))

    def begin_call(self, service: str, kind: Any, **fields: Any) -> Any:
        if service not in self._clients:
            self._clients[service] = self.node.create_client(kind, service)
        self.wait(self._clients[service].service_is_ready, service)
        return self.begin(self._clients[service].call_async, kind.Request(**fields))

    def begin(self, request: Callable[..., Any], *arguments: object) -> Any:
        """Make an rclpy request on the spin thread, where its answer cannot overtake it."""
        sent: list[Any] = []
        self._operator.post(lambda: sent.append(request(*arguments)))
        self.wait(lambda: sent, "a request to leave")
        return sent[0]

    def answer(self, future: Any) -> Any:
        self.wait(future.done, "an answer")
        return future.result()
