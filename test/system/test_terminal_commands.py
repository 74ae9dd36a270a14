"""The terminal commands find a real pilot in a namespace, and stop the simulated robot."""

import signal

import pytest

pytest.importorskip("rclpy")

from support.process import Process
from support.stack import Stack


def test_ask_stop_and_history_need_no_address(tmp_path):
    def run(*arguments):
        return Process(*arguments, env={"XDG_STATE_HOME": str(tmp_path)})

    def ended(process):
        process.popen.stdin.close()
        return process.wait()

    with Stack(tmp_path, speed=0.1, env={"OTEL_TRACES_EXPORTER": "console"}) as stack:
        ask = stack.drive(lambda text: run("ask", text))
        assert (ended(run("stop")), ended(ask)) == (0, 3)
        assert stack.motions() == [("navigate", "started"), ("navigate", "cancelled")]

        ask = stack.drive(lambda text: run("ask", text, "--pilot", stack.namespace))
        ask.signal_group(signal.SIGINT)
        assert ended(ask) == 130 and not stack.world.read()["moving"]

        history = run("history", "last")
        assert ended(history) == 0 and 'cancelled  navigate(room="bedroom")' in history.log
    assert "execute_tool navigate" in stack.pilot.log or "Tracing is off" in stack.pilot.log
