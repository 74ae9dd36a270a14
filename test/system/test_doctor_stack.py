"""The doctor, beside a running pilot and the simulated robot."""

import re

import pytest

pytest.importorskip("rclpy")

from support.process import Process
from support.stack import CAMERA, ROBOT, Stack

GHOSTS = """
capabilities:
  - {name: fly, description: Fly., action: {name: fly, type: robonix_pilot/action/SimNavigate}}
  - {name: beep, description: Beep., service: {name: beep, type: std_srvs/srv/Trigger}}
  - {name: shout, description: Shout., publish: {name: shout, type: std_msgs/msg/String}}
  - {name: smell, description: Smell., read: {name: smell, type: std_msgs/msg/String}}
"""


def test_it_finds_what_is_there_and_what_is_not_and_moves_nothing(tmp_path):
    ghosts = tmp_path / "ghosts.yaml"
    ghosts.write_text(GHOSTS)
    with Stack(tmp_path) as stack:
        common = ("--state-dir", stack.state_dir, "--ros-args", "-r", f"__ns:={stack.namespace}")
        real = Process("doctor", *ROBOT, *CAMERA, "--camera-wait-s", 20, *common)
        wrong = Process(
            *("doctor", "--atlas", "embedded", "--capabilities-file", ghosts),
            *("--camera-topics", "nowhere", *common),
        )
        try:
            assert (real.wait(), wrong.wait()) == (1, 1)  # neither was given a model
        finally:
            real.close()
            wrong.close()
        assert stack.motions() == []

    def named(mark, doctor):
        return set(re.findall(rf"^{mark} +(\w+(?: [\w/]+)?) ", doctor.log, re.M))

    assert named("FAIL", real) == {"model"}, real.log
    wanted = {"atlas", "executor", "capability navigate", "capability pick", "listen"}
    assert wanted | {"camera camera/image_raw"} <= named("ok", real), real.log
    missing = {f"capability {name}" for name in ("fly", "beep", "shout", "smell")}
    assert missing | {"camera nowhere", "model"} == named("FAIL", wrong), wrong.log
