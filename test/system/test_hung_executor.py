"""An embedded executor that hangs without dying. The model is scripted."""

import os

import pytest

pytest.importorskip("robonix_pilot.msg")

from rclpy.utilities import get_rmw_implementation_identifier

from support.stack import Stack


@pytest.mark.skipif(
    os.environ.get("ROS_DISTRO") == "humble" and "fastrtps" in get_rmw_implementation_identifier(),
    reason="with an older Fast DDS's shared memory, a frozen process's successor is cut off",
)
def test_it_is_replaced_by_one_that_stops_the_robot(tmp_path):
    with Stack(tmp_path, "--turn-stop-timeout-s", "0.5", speed=0.05) as stack:
        stack.drive()
        stack.pilot.executor().suspend()
        with stack.client() as client:
            assert not client.stop().confirmed
        assert not stack.probe.transition("deactivate")
        assert stack.probe.lifecycle_state() == "inactive"
        stack.pilot.wait_for_log("does not answer, and is killed")
        stack.pilot.wait_for_log("The embedded executor is back")
        stack.wait_for_world(moving=False)
        assert stack.motions() == [("navigate", "started"), ("navigate", "cancelled")]
