"""`nav2_sim.launch.py`: Nav2's own loopback simulator, and its own launch file and parameters."""

import math
import os
import shutil
import signal
import subprocess

import pytest
import yaml

pytest.importorskip("nav2_loopback_sim", reason="Nav2's loopback simulator is not installed")

from ament_index_python import get_package_share_path
from nav_msgs.msg import Odometry
from rclpy.time import Time
from tf2_ros import Buffer, TransformListener

from robonix_pilot.model.scripted import Call
from robonix_pilot.msg import TaskResult
from support.probe import Probe
from support.scripted import RecordingServer

pytestmark = [
    pytest.mark.timeout(400),
    pytest.mark.skipif(not shutil.which("ros2"), reason="needs ros2 launch"),
]


def lighter_parameters(folder):
    """Two cores cannot run MPPI beside the simulator's laser within Nav2's stock timeouts."""
    stock = get_package_share_path("nav2_bringup") / "params/nav2_params.yaml"
    every = yaml.safe_load(stock.read_text())
    plugin = "nav2_regulated_pure_pursuit_controller::RegulatedPurePursuitController"
    every["controller_server"]["ros__parameters"]["FollowPath"] = {"plugin": plugin}
    every["bt_navigator"]["ros__parameters"]["default_server_timeout"] = 1000
    every["loopback_simulator"]["ros__parameters"]["scan_angle_increment"] = 0.2
    (folder / "nav2.yaml").write_text(yaml.safe_dump(every))
    return folder / "nav2.yaml"


def end(launch):
    os.killpg(launch.pid, signal.SIGINT)
    launch.wait(60)


@pytest.fixture
def launched(tmp_path):
    with RecordingServer(lambda _: "Done.") as model:
        command = ["ros2", "launch", "robonix_pilot", "nav2_sim.launch.py"]
        command += [f"upstream:={model.url}", f"model:={model.model}"]
        command += [f"nav2_params_file:={lighter_parameters(tmp_path)}"]
        command += [f"flags:=--state-dir {tmp_path} --listen 127.0.0.1:0"]
        log = tmp_path / "launch.log"
        with log.open("w") as output:
            launch = subprocess.Popen(command, stdout=output, stderr=output, start_new_session=True)
        probe = Probe("/")
        try:
            probe.wait(lambda: log.read_text().count("Managed nodes are active") == 2, "Nav2")
            probe.connect()
            yield model, probe, launch, log
        finally:
            probe.close()
            if launch.poll() is None:
                end(launch)


def test_it_drives_and_stops_a_base_whose_odometry_is_silent_at_rest(launched):
    model, probe, launch, log = launched
    tf2 = Buffer()
    probe.begin(TransformListener, tf2, probe.node)

    def position():
        there = tf2.lookup_transform("map", "base_link", Time()).transform.translation
        return there.x, there.y

    probe.wait(lambda: tf2.can_transform("map", "base_link", Time()), "the robot's pose")
    model.add(Call("go_to_place", {"place": "kitchen"}))
    assert probe.run("go to the kitchen").error_code == TaskResult.NONE
    assert math.dist(position(), (3, -1.5)) < 0.35

    odometry = probe.hear(Odometry, "odom")
    statuses = len(probe.statuses)
    probe.wait(lambda: probe.statuses[statuses + 5 :], "some seconds at rest")
    odometry.clear()
    model.add(Call("go_to_pose", {"x": 500, "y": 0}))
    assert probe.run("leave the map").error_code == TaskResult.CALL_FAILED
    assert odometry == []

    model.add(Call("go_to_place", {"place": "home"}))
    task = probe.send("go home")
    probe.wait(lambda: math.dist(position(), (3, -1.5)) > 0.6, "the drive")
    probe.publish("voice", "Stop!")
    assert probe.result(task).error_code == TaskResult.ABORTED
    stopped, statuses = position(), len(probe.statuses)
    probe.wait(lambda: probe.statuses[statuses + 2 :], "a second at rest")
    assert math.dist(position(), stopped) < 0.005

    odometry.clear()
    model.add(Call("go_to_place", {"place": "office"}))
    probe.send("go to the office")
    probe.wait(lambda: odometry and odometry[-1].twist.twist.linear.x, "the next drive")
    end(launch)
    assert "Shutdown: stopped" in log.read_text()
