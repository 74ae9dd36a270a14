import importlib
import sys
from contextlib import ExitStack

import pytest

from support.commands import ROOT
from support.scripted import RecordingServer

sys.path.append(str(ROOT))  # last, so that it hides no installed package


@pytest.fixture(scope="module")
def running_rig(tmp_path_factory):
    pytest.importorskip("nav2_msgs", reason="Nav2 is not installed")
    if cause := importlib.import_module("benchmarks.nav2.stack").why_not():
        pytest.skip(cause)
    from benchmarks.nav2.rig import Rig

    with ExitStack() as exits:
        rig = Rig(tmp_path_factory.mktemp("nav2"), exits, server=RecordingServer)
        with rig.client() as client:

            def offered():
                return {one.name.rpartition("/")[2] for one in client.capabilities()}

            rig.wait(lambda: offered() >= {"visit_places", "dock"}, "the optional capabilities")
        yield rig


@pytest.fixture
def rig(running_rig):
    """Real Nav2. Tests judge by the base's true pose and by cmd_vel; the model is scripted."""
    running_rig.wait(lambda: running_rig.stop().success, "the base to stand")
    running_rig.model.requests.clear()
    yield running_rig
    assert "Traceback" not in running_rig.pilot.log.read_text()
