"""Three speed measures, which use most of the rig, still run. No figure or peer is checked."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

pytest.importorskip("rclpy")
pytest.importorskip("robonix_pilot.msg")
pytest.importorskip("psutil")

ROOT = Path(__file__).parents[2]
PRINTED = {
    "abort": ["| bare relay |", "| robonix-pilot |"],
    "rounds": ["| robonix-pilot, tool with side effects |"],
    "motion": ["| robonix-pilot |"],
}


def benchmarks(*arguments):
    command = [sys.executable, "-m", "benchmarks", *map(str, arguments)]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """All at once, because most of each is waiting for processes to start."""
    folder = tmp_path_factory.mktemp("benchmarks")
    flags = ("--quick", "--folder", folder, "--peers")
    with ThreadPoolExecutor(3) as pool:
        yield {measure: pool.submit(benchmarks, measure, *flags) for measure in PRINTED}
    assert not list(folder.iterdir())


@pytest.mark.timeout(300)
@pytest.mark.parametrize("measure", PRINTED)
def test_a_measure_prints_its_table(runs, measure):
    run = runs[measure].result()
    assert run.returncode == 0, run.stderr
    assert all(line in run.stdout for line in PRINTED[measure]), run.stdout


def test_an_unknown_measure_is_named():
    run = benchmarks("rnds")
    assert (run.returncode, run.stdout) == (2, "")
    assert "there is no measure 'rnds'" in run.stderr
