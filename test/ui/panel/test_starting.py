"""The panel as a process: alone, in rqt and under launch."""

import os
import signal
import subprocess
import sys

import pytest

pytest.importorskip("robonix_pilot.msg")
pytest.importorskip("robonix_pilot.ui.panel.qt")

from support.process import PATIENCE_S, Process

OFF_SCREEN = {"QT_QPA_PLATFORM": "offscreen"}
NO_DISPLAY = {"DISPLAY": "", "WAYLAND_DISPLAY": "", "QT_QPA_PLATFORM": ""}


def panels(stack):
    watchers = stack.probe.node.get_subscriptions_info_by_topic(f"{stack.namespace}/pilot/status")
    return {each.node_name for each in watchers if each.node_name.startswith("pilot_panel_")}


def test_it_runs_alone_as_launch_starts_it_and_ends_on_a_signal(stack):
    before = panels(stack)
    arguments = ("--pilot", "pilot", "--ros-args", "-r", f"__ns:={stack.namespace}")
    panel = Process("panel", *arguments, env=OFF_SCREEN)
    try:
        stack.probe.wait(lambda: panels(stack) - before, "a panel")
        panel.signal_group(signal.SIGINT)
        assert panel.wait() == 0, panel.log
        assert "Traceback" not in panel.log, panel.log
    finally:
        panel.close()


@pytest.mark.parametrize(
    ("arguments", "env", "cause"),
    [
        ((), NO_DISPLAY, "there is no display"),
        ((), {"QT_QPA_PLATFORM": "nonesuch"}, "Qt cannot open a window"),
        (("--pilot", "robot 1"), OFF_SCREEN, "is not a node's name"),
        (("--ros-args", "--nonesuch"), OFF_SCREEN, "ROS cannot start"),
    ],
)
def test_a_bad_start_names_its_cause(arguments, env, cause):
    panel = Process("panel", *arguments, env=env)
    assert panel.wait() == 2, panel.log
    assert cause in panel.lines[-1] and "Traceback" not in panel.log
    panel.close()


def test_rqt_finds_and_loads_the_plugin(stack, tmp_path):
    pytest.importorskip("rqt_gui", reason="rqt is not installed")
    before = panels(stack)
    command = [sys.executable, "-m", "rqt_gui.main", "--force-discover", "-s", "robonix_pilot"]
    command += ["--args", "--pilot", f"{stack.namespace}/pilot"]
    env = {**os.environ, **OFF_SCREEN, "XDG_CONFIG_HOME": str(tmp_path)}
    with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True) as rqt:
        try:
            stack.probe.wait(lambda: panels(stack) - before or rqt.poll() is not None, "a panel")
            assert rqt.poll() is None, rqt.stderr.read()
        finally:
            rqt.kill()
        assert "Traceback" not in rqt.communicate(timeout=PATIENCE_S)[1]
