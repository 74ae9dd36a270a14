"""The doctor, beside a running pilot and the simulated robot."""

import re
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

pytest.importorskip("rclpy")

from robonix_pilot.sim import SEEING_FILE, WORLD_FILE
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


def test_it_checks_a_world_against_the_robot_and_a_mistake_stops_the_start(tmp_path):
    pytest.importorskip("cel_expr_python")
    world = WORLD_FILE.read_text().replace("flat.pddl", str(WORLD_FILE.with_name("flat.pddl")))
    (tmp_path / "field.yaml").write_text(world.replace(").objects", ").things"))
    (tmp_path / "call.yaml").write_text(world.replace("{object: ", "{item: "))
    with Stack(tmp_path) as stack, ExitStack() as exits:

        def run(*command, world):
            robot = ("--atlas", "embedded", "--capabilities-file", SEEING_FILE)
            own = ("--world-file", world, "--state-dir", tmp_path / Path(world).stem)
            where = ("--ros-args", "-r", f"__ns:={stack.namespace}")
            return exits.enter_context(closing(Process(*command, *robot, *own, *where)))

        sound, unread = (
            run("doctor", world=WORLD_FILE),
            run("doctor", world=tmp_path / "field.yaml"),
        )
        pilot = run(world=tmp_path / "call.yaml")
        assert (sound.wait(), unread.wait(), pilot.wait()) == (0, 1, 2), sound.log
        assert stack.motions() == []
    assert re.search(r"ok +facts +1 robot_at, 4 thing_at, 0 holding, 1 hand_empty", sound.log)
    assert re.search(r"ok +solver", sound.log), sound.log
    assert re.search(r"FAIL +facts .*field.yaml:\d+: facts.thing_at", unread.log, re.S), unread.log
    assert re.search(r"call.yaml:\d+: pick has no argument 'item'", pilot.log), pilot.log


def test_it_reads_the_facts_through_an_executor_that_runs(tmp_path):
    pytest.importorskip("cel_expr_python")
    robot = ("--atlas", "embedded", "--capabilities-file", SEEING_FILE)
    with Stack(tmp_path, robot=robot) as stack:
        own = ("--atlas", "embedded", "--world-file", WORLD_FILE, "--state-dir", stack.state_dir)
        where = ("--ros-args", "-r", f"__ns:={stack.namespace}")
        with closing(Process("doctor", *own, *where)) as doctor:  # it has no drivers of its own
            assert doctor.wait() == 0, doctor.log
        assert stack.motions() == []
    assert re.search(r"ok +facts +1 robot_at, 4 thing_at", doctor.log), doctor.log
