"""The speed benchmarks still run, and report. No figure is checked, and no peer is installed."""

import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("rclpy")
pytest.importorskip("robonix_pilot.msg")
pytest.importorskip("psutil")

ROOT = Path(__file__).parents[2]


def benchmarks(*arguments):
    command = [sys.executable, "-m", "benchmarks", *map(str, arguments)]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("measure", "lines"),
    [
        ("abort", ["| bare relay |", "| robonix-pilot |"]),
        ("rounds", ["| robonix-pilot, tool with side effects |"]),
        ("scale", ["| 300 capabilities |"]),
        ("memory", ["| 10 |"]),
        ("motion", ["| robonix-pilot |"]),
        ("reads", ["| the soonest possible | 750 ms |"]),
        ("idle", ["| 720p at 30 Hz |"]),
        ("start", ["| robonix-pilot --ros off |"]),
        ("fleet", ["Met: 2 of 2 aborts", "Met: 2 of 2 topics"]),
    ],
)
def test_a_measure_prints_its_table(tmp_path, measure, lines):
    run = benchmarks(measure, "--quick", "--folder", tmp_path, "--peers")
    assert run.returncode == 0, run.stderr
    assert all(line in run.stdout for line in lines), run.stdout
    assert not list(tmp_path.iterdir())


def test_an_unknown_measure_is_named():
    run = benchmarks("rnds")
    assert (run.returncode, run.stdout) == (2, "")
    assert "there is no measure 'rnds'" in run.stderr
