"""The simulated robot as a process."""

from __future__ import annotations

import signal
import sys
import threading

from robonix_pilot.stdio import at_end_of_stdin


def run(speed: float, ros_args: list[str], *, exit_with_stdin: bool) -> int:
    """Until a signal. Returns the exit status."""
    # Before the imports, which can swallow a KeyboardInterrupt.
    leaving = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: leaving.set())
    try:
        import rclpy
        from rclpy.executors import SingleThreadedExecutor
        from rclpy.signals import SignalHandlerOptions

        from robonix_pilot.sim.robot import Robot

        if leaving.is_set():  # so it need not join DDS only to leave it
            return 0
        rclpy.init(args=ros_args, signal_handler_options=SignalHandlerOptions.NO)
    except (ImportError, RuntimeError) as error:
        cause = str(error).partition("\n")[0]
        print(f"robonix-pilot sim: cannot start ROS 2: {cause}", file=sys.stderr)
        return 2

    node = rclpy.create_node("sim")
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    Robot(node, speed)
    if exit_with_stdin:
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
