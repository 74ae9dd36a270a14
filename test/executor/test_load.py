"""A fast topic and goal after goal, under which rclpy has left futures pending for ever."""

import threading

import pytest

pytest.importorskip("rclpy")

from std_msgs.msg import String

from robonix_pilot.core.calls import CallState
from support.executor import Executor
from support.executor_robot import CAPABILITIES, Robot

GOALS = 50


def test_every_goal_ends_and_a_cancel_still_works(tmp_path):
    with Robot() as robot, Executor(tmp_path, CAPABILITIES, namespace=robot.namespace) as executor:
        mood, done = robot.node.create_publisher(String, "mood", 1), threading.Event()

        def flood():
            while not done.wait(1 / 500):
                mood.publish(String(data="busy"))

        flooding = threading.Thread(target=flood)
        flooding.start()
        try:
            assert "busy" in executor.call("mood").text
            outcomes = {executor.call("go", room="near").outcome for _ in range(GOALS)}
            assert outcomes == {CallState.SUCCEEDED}
            run = executor.start("go", room="far")
            run.progress()
            assert executor.cancel(run.id).completed and "ended far" in robot.log
        finally:
            done.set()
            flooding.join()
