"""`./run` as a user calls it. Nothing here sets up a second environment."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]

under_run = pytest.mark.skipif(
    not Path(sys.prefix, "made-for").exists(), reason="the tests were not started by ./run"
)


def run(*arguments, cwd=None, **variables):
    command = [shutil.which("bash"), ROOT / "run", *arguments]
    environment = os.environ | variables
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)


@under_run
def test_exec_keeps_the_folder_the_arguments_and_the_status(tmp_path):
    script = "import os, sys; print(os.getcwd(), sys.prefix, sys.argv[1:]); sys.exit(7)"
    result = run("exec", "python", "-c", script, "a b", "", cwd=tmp_path)
    assert (result.returncode, result.stdout) == (7, f"{tmp_path} {sys.prefix} ['a b', '']\n")


@under_run
def test_exec_becomes_the_command_so_that_signals_reach_it():
    command = [ROOT / "run", "exec", "sh", "-c", "echo $$; exec sleep 60"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert int(process.stdout.readline()) == process.pid
        process.terminate()
        assert process.wait() == -signal.SIGTERM


@pytest.mark.parametrize(
    ("arguments", "variables", "cause"),
    [
        (["dmeo"], {}, "unknown command 'dmeo'"),
        (["exec"], {}, "exec needs a command"),
        (["setup"], {"PILOT_ROS": "foxy"}, "PILOT_ROS must be"),
        (["setup"], {"PILOT_PYTHON": "python0"}, "python0 is not installed"),
        (["setup"], {"PILOT_ENV": "/a folder"}, "a path with no spaces"),
    ],
)
def test_a_mistake_gives_one_line(arguments, variables, cause):
    result = run(*arguments, **variables)
    assert result.returncode == 2
    assert cause in result.stderr and result.stderr.count("\n") == 1


def test_a_missing_compiler_is_named_before_anything_is_installed(tmp_path):
    command = [
        sys.executable,
        ROOT / "tools" / "environment.py",
        tmp_path,
        "jazzy",
        "locked",
        "",
        "",
    ]
    result = subprocess.run(command, env=os.environ | {"PATH": ""}, capture_output=True, text=True)
    assert result.returncode == 2
    assert "apt install" in result.stdout
    assert not (tmp_path / "venv").exists()
