"""The least that can carry an abort over the pilot's hops: a topic, a gRPC call, a cancel request.

`python -m benchmarks.rig.relay NAMESPACE` is the far end, and prints its port. With that port
after it, it is the near end. Each callback sends the next message itself: there is no event loop,
no journal and nothing to look up.
"""

from __future__ import annotations

import sys
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import grpc
import rclpy
from action_msgs.srv import CancelGoal
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from std_msgs.msg import String


def far_end(node: Node) -> None:
    client = node.create_client(CancelGoal, "drive/_action/cancel_goal")
    every_goal = CancelGoal.Request()

    def cancel(_request: bytes, _context: object) -> bytes:
        client.call_async(every_goal)
        return b""

    server = grpc.server(ThreadPoolExecutor(1))
    methods: dict[str, Any] = {"Cancel": grpc.unary_unary_rpc_method_handler(cancel)}
    server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler("Relay", methods)])
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    client.wait_for_service()
    print("ready", port, flush=True)
    rclpy.spin(node)


def near_end(node: Node, port: str) -> None:
    channel = grpc.insecure_channel(f"127.0.0.1:{port}", [("grpc.enable_http_proxy", 0)])
    cancel: Any = channel.unary_unary("/Relay/Cancel")
    node.create_subscription(String, "abort", lambda _: cancel(b""), 10)
    print("ready", flush=True)
    rclpy.spin(node)


if __name__ == "__main__":
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    if sys.argv[2:]:
        near_end(Node("near_end", namespace=sys.argv[1]), sys.argv[2])
    else:
        far_end(Node("far_end", namespace=sys.argv[1]))
