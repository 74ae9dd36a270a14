"""The launch files. These tests need ROS's launch packages."""

import argparse
import logging
import os
import runpy
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("launch_ros")

from launch import LaunchContext
from launch.utilities import perform_substitutions

from robonix_pilot.settings.flags import add_flags, split_ros_args
from robonix_pilot.settings.load import load

# Importing launch makes every later logger keep its records from the root, and so from caplog.
logging.setLoggerClass(logging.Logger)

LAUNCH = Path(__file__).parents[2] / "launch"


def settings_of(environ=None, **arguments):
    """The settings that the pilot reads from the command line that launch builds."""
    module = runpy.run_path(str(LAUNCH / "pilot.launch.py"))
    context = LaunchContext()
    context.launch_configurations.update(arguments)
    *declarations, nodes = module["generate_launch_description"]().entities
    for declaration in declarations:
        declaration.visit(context)
    context.extend_locals({"ros_specific_arguments": {"name": "__node:=pilot", "ns": "__ns:=/"}})
    argv = [perform_substitutions(context, part) for part in nodes.visit(context)[0].cmd[1:]]
    parser = argparse.ArgumentParser()
    add_flags(parser)
    own, ros_args = split_ros_args(argv)
    return load(parser.parse_args(own), ros_args, environ=environ or {}).settings


def test_atlas_is_embedded_unless_set_anywhere():
    assert settings_of().atlas == "embedded"
    assert settings_of({"ROBONIX_ATLAS": "robot:1"}).atlas == "robot:1"


def test_only_a_given_argument_overrides_the_params_file(tmp_path):
    path = tmp_path / "my params.yaml"
    path.write_text("/**: {ros__parameters: {atlas: 'robot:1', policy_file: p, vlm: {model: a}}}")
    settings = settings_of(params_file=str(path), model="12E3", flags="--camera-topics 'a, b'")
    assert (settings.atlas, settings.policy_file) == ("robot:1", "p")
    assert (settings.vlm.model, settings.camera.topics) == ("12E3", ("a", "b"))


def python(*arguments):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True)


def test_the_demo_under_launch_testing():
    pytest.importorskip("launch_testing")
    result = python("-m", "launch_testing.launch_test", Path(__file__).with_name("demo_launch.py"))
    assert result.returncode == 0, result.stdout + result.stderr
    assert result.stderr.count("Ran 1 test") == 2


@pytest.mark.skipif(not shutil.which("ros2"), reason="needs ros2 launch")
def test_ctrl_c_in_mid_drive_ends_the_demo_cleanly(tmp_path):
    from nav_msgs.msg import Odometry

    from support.probe import Probe
    from support.sim import unique_namespace

    namespace, log = unique_namespace(), tmp_path / "launch.log"
    command = ["ros2", "launch", "robonix_pilot", "demo.launch.py", "model:=scripted", "speed:=0.3"]
    command += [f"namespace:={namespace}", "flags:=--listen 127.0.0.1:0"]
    with log.open("w") as output:
        launch = subprocess.Popen(command, stdout=output, stderr=output, start_new_session=True)
    probe = Probe(namespace)
    try:
        probe.connect()
        odometry = probe.hear(Odometry, "odom")
        probe.send("go to the bedroom")
        probe.wait(lambda: odometry and odometry[-1].twist.twist.linear.x, "the drive")
    finally:
        os.killpg(launch.pid, signal.SIGINT)
        probe.close()
        launch.wait(60)
    said = log.read_text()
    assert said.count("process has finished cleanly") == 2 and "ERROR" not in said, said
