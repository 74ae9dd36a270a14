"""Sets and reads a running simulator's true state, for whoever scores the robot."""

from __future__ import annotations

import json
import threading
import time
from collections.abc import Mapping
from typing import Any

from rclpy.node import Node

from robonix_pilot.sim import STATE_SERVICE
from robonix_pilot.srv import SimState

_RESEND_S = 2.0


class WorldClient:
    """Every method blocks, so another thread must spin the node."""

    def __init__(self, node: Node) -> None:
        self._client = node.create_client(SimState, STATE_SERVICE)

    def read(self, timeout_s: float = 20.0) -> dict[str, Any]:
        """The keys of `World.snapshot`. Raises TimeoutError if the simulator is away."""
        return self._ask("", timeout_s)

    def reset(
        self, given: Mapping[str, Any] | None = None, timeout_s: float = 20.0
    ) -> dict[str, Any]:
        """Restore the default world with `given` on top. Raises ValueError if that is bad."""
        return self._ask(json.dumps(dict(given or {})), timeout_s)

    def _ask(self, reset_json: str, timeout_s: float) -> dict[str, Any]:
        deadline = time.monotonic() + timeout_s
        answered = threading.Event()
        # DDS can lose the answer to a request that is sent during discovery.
        while (left := deadline - time.monotonic()) > 0 and self._client.wait_for_service(left):
            future = self._client.call_async(SimState.Request(reset_json=reset_json))
            future.add_done_callback(lambda _: answered.set())
            answered.wait(min(left, _RESEND_S))
            if future.done():
                if not future.result().success:
                    raise ValueError(future.result().message)
                return dict(json.loads(future.result().state_json))
            self._client.remove_pending_request(future)
            answered.clear()
        raise TimeoutError(f"the simulator did not answer within {timeout_s:g} s")
