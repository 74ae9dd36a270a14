"""What the manual says of an embedded executor that hangs. The model is scripted."""

import pytest

pytest.importorskip("robonix_pilot.msg")

import psutil

from robonix_pilot.core.tasks import State
from support.stack import Stack


def test_killing_a_hung_executor_brings_one_that_stops_the_robot(tmp_path):
    with Stack(tmp_path, "--turn-stop-timeout-s", "0.5", speed=0.05) as stack:
        stack.drive()
        (executor,) = psutil.Process(stack.pilot.popen.pid).children()
        executor.suspend()
        try:
            assert stack.grpc(context={"stop_all": True}).state is State.STOP_UNCONFIRMED
            assert stack.world.read()["moving"]
        finally:
            executor.kill()
        stack.pilot.wait_for_log("The embedded executor is back")
        stack.wait_for_world(moving=False)
        assert stack.motions() == [("navigate", "started"), ("navigate", "cancelled")]
