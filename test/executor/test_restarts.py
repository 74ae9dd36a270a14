"""The executor, or the robot, goes away in mid-call."""

import signal
import uuid

import grpc
import pytest

pytest.importorskip("rclpy")

from robonix_pilot.core.calls import CallState
from support.executor import Executor, do, plan_of, until
from support.executor_robot import CAPABILITIES, Robot


def test_a_crashed_executor_stops_what_it_left_and_remembers_its_plans(tmp_path):
    with Robot() as robot, Executor(tmp_path, CAPABILITIES, namespace=robot.namespace) as executor:
        done = plan_of(do("switch", data=True))
        executor.execute(done).result()
        overtaken = plan_of(do("switch", data=False))
        executor.cancel(overtaken.plan_id)
        goal = executor.start("go", room="far")
        drive = executor.start("drive", speed=0.25)
        service = executor.start("slow")
        goal.progress()
        robot.saw("slow")
        until(robot.speeds)
        executor.crash()

        executor.launch()
        robot.saw("ended far")  # before anybody asks
        until(lambda: robot.speeds()[-1] == 0)
        for plan_id in (done.plan_id, goal.id, drive.id):
            assert executor.cancel(plan_id).completed
        reply = executor.cancel(service.id, wait_ms=300)
        assert reply.success and not reply.completed
        with pytest.raises(grpc.RpcError, match="already run"):
            executor.execute(done).result()
        assert executor.execute(overtaken).result().outcome is CallState.NOT_EXECUTED


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, "stdin"])
def test_it_stops_the_robot_before_it_exits(tmp_path, how):
    with Robot() as robot, Executor(tmp_path, CAPABILITIES, namespace=robot.namespace) as executor:
        run = executor.start("go", room="slow to stop")
        run.progress()
        if how == "stdin":
            executor.process.stdin.close()
        else:
            executor.process.send_signal(how)
        robot.saw("cancel")
        executor.process.send_signal(signal.SIGINT)  # impatience must not cut the stop short
        robot.release.set()
        assert run.result().outcome is CallState.CANCELLED
        assert executor.process.wait(30) == 0


def test_a_server_that_starts_late_dies_and_comes_back(tmp_path):
    namespace = f"/t{uuid.uuid4().hex[:8]}"
    with Executor(tmp_path, CAPABILITIES, namespace=namespace) as executor:
        runs = [executor.start("go", room="far"), executor.start("slow")]
        with Robot(namespace) as robot:
            runs[0].progress()
            robot.saw("slow")
        for run in runs:
            result = run.result()
            assert result.outcome is CallState.UNKNOWN
            assert "disappeared" in result.text
            assert not executor.cancel(run.id, wait_ms=50).completed
        with Robot(namespace) as robot:
            assert all(executor.cancel(run.id).completed for run in runs)
            assert robot.log == []
            assert executor.call("go", room="near").outcome is CallState.SUCCEEDED


def test_a_second_server_cannot_vouch_for_the_first(tmp_path):
    with Robot() as robot, Executor(tmp_path, CAPABILITIES, namespace=robot.namespace) as executor:
        run = executor.start("go", room="slow to stop")
        run.progress()
        with Robot(robot.namespace):
            assert run.result().outcome is CallState.UNKNOWN
            assert not executor.cancel(run.id, wait_ms=1200).completed
        robot.release.set()
        assert executor.cancel(run.id).completed
        assert "ended slow to stop" in robot.log
