import importlib
import sys
from contextlib import ExitStack

import pytest

from support.commands import ROOT

sys.path.append(str(ROOT))  # last, so that it hides no installed package


def start_rig(folder, exits, **setup):
    pytest.importorskip("moveit_msgs", reason="MoveIt is not installed")
    stack = importlib.import_module("benchmarks.arm.stack")
    if cause := stack.why_not():
        pytest.skip(cause)
    return importlib.import_module("benchmarks.arm.rig").Rig(folder, exits, stack.Setup(**setup))


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    """Real MoveIt and ros2_control, on mock hardware. Tests judge by the joint states."""
    with ExitStack() as exits:
        yield start_rig(tmp_path_factory.mktemp("arm"), exits)


@pytest.fixture
def own_rig(tmp_path):
    """Starts one with another set-up, for this test alone."""
    with ExitStack() as exits:
        yield lambda **setup: start_rig(tmp_path, exits, **setup)
