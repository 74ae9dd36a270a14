"""`robonix-pilot sim`: run the simulated robot."""

from __future__ import annotations

import argparse
import math
import signal
import sys
import threading

from robonix_pilot.stdio import at_end_of_stdin


def main(argv: list[str]) -> int:
    split = argv.index("--ros-args") if "--ros-args" in argv else len(argv)
    parser = argparse.ArgumentParser(
        prog="robonix-pilot sim",
        description="Run a simulated robot in a small flat.",
        epilog="ROS arguments follow --ros-args.",
    )
    parser.add_argument("--speed", type=speed, default=1.0, help="how many times as fast it drives")
    parser.add_argument("--exit-with-stdin", action="store_true", help="exit when input closes")
    options = parser.parse_args(argv[:split])
    # Before the imports, which can swallow a KeyboardInterrupt.
    leaving = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: leaving.set())
    try:
        import rclpy
        from rclpy.executors import SingleThreadedExecutor
        from rclpy.signals import SignalHandlerOptions

        from robonix_pilot.sim.robot import Robot

        rclpy.init(args=argv[split:], signal_handler_options=SignalHandlerOptions.NO)
    except (ImportError, RuntimeError) as error:
        cause = str(error).partition("\n")[0]
        print(f"robonix-pilot sim: cannot start ROS 2: {cause}", file=sys.stderr)
        return 2

    node = rclpy.create_node("sim")
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    Robot(node, options.speed)
    if options.exit_with_stdin:
        at_end_of_stdin(leaving.set)
    while not leaving.is_set():
        try:
            executor.spin_once(timeout_sec=1.0)
        except RuntimeError as error:
            # rclpy raises when it cannot answer a client that has just died.
            node.get_logger().warning(str(error))
    node.destroy_node()
    rclpy.shutdown()
    return 0


def speed(text: str) -> float:
    """An argparse type."""
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError("must be a positive number")
    return float(text)
