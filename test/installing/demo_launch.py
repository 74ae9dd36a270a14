"""For launch_test: demo.launch.py in a namespace, with the scripted stand-in for a model."""

import json
import os
import unittest
from pathlib import Path

import launch_testing
import rclpy
from ament_index_python.packages import get_package_share_directory
from launch import LaunchDescription
from launch.actions import IncludeLaunchDescription
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch_testing.actions import ReadyToTest
from launch_testing.asserts import assertExitCodes
from rclpy.action import ActionClient
from rclpy.executors import SingleThreadedExecutor

from robonix_pilot.action import RunTask
from robonix_pilot.srv import SimState

NAMESPACE = f"/launch_{os.getpid()}"
PATIENCE_S = 90


def generate_test_description():
    path = Path(get_package_share_directory("robonix_pilot"), "launch", "demo.launch.py")
    arguments = {"namespace": NAMESPACE, "model": "scripted", "speed": "20"}
    demo = IncludeLaunchDescription(
        PythonLaunchDescriptionSource(str(path)), launch_arguments=arguments.items()
    )
    return LaunchDescription([demo, ReadyToTest()])


class TestRunning(unittest.TestCase):
    def setUp(self):
        context = rclpy.Context()
        rclpy.init(args=[], context=context)
        self.addCleanup(context.shutdown)
        self.node = rclpy.create_node("tester", namespace=NAMESPACE, context=context)
        self.addCleanup(self.node.destroy_node)
        self.executor = SingleThreadedExecutor(context=context)
        self.executor.add_node(self.node)

    def answer(self, future):
        self.executor.spin_until_future_complete(future, timeout_sec=PATIENCE_S)
        assert future.done()
        return future.result()

    def test_a_task_moves_the_robot(self, proc_output):
        proc_output.assertWaitFor("Ready:", timeout=PATIENCE_S, stream="stderr")
        pilot = ActionClient(self.node, RunTask, "pilot/run_task")
        world = self.node.create_client(SimState, "sim/state")
        assert pilot.wait_for_server(PATIENCE_S) and world.wait_for_service(PATIENCE_S)
        goal = RunTask.Goal()
        goal.task.text = "go to the kitchen"
        ended = self.answer(self.answer(pilot.send_goal_async(goal)).get_result_async())
        assert ended.result.error_code == 0, ended.result.message
        state = self.answer(world.call_async(SimState.Request())).state_json
        assert json.loads(state)["robot_at"] == "kitchen"


@launch_testing.post_shutdown_test()
class TestEnded(unittest.TestCase):
    def test_every_process_ends_cleanly(self, proc_info):
        assertExitCodes(proc_info)
