"""A planner of another package, as the manual builds it."""

import os
import re
from contextlib import closing

import pytest

from robonix_pilot.client import Client
from robonix_pilot.core.planner import Calls, Planner, Step
from robonix_pilot.core.tasks import ErrorCode, Wait
from support.commands import ROOT
from support.engine import bench
from support.process import Process

(EXAMPLE,) = re.findall(r"(?ms)^```python\n(.*?)^```", (ROOT / "docs/planners.md").read_text())


def installed(folder):
    (folder / "phrases.py").write_text(EXAMPLE)
    (info := folder / "phrases-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: phrases\nVersion: 1\n")
    points = "phrases = phrases:PhrasePlanner\nbroken = phrases:PHRASES"
    (info / "entry_points.txt").write_text(f"[robonix_pilot.planners]\n{points}\n")
    return {"PYTHONPATH": os.pathsep.join([str(folder), os.getenv("PYTHONPATH", "")])}


def test_the_manuals_planner_drives_the_simulated_robot(tmp_path):
    pytest.importorskip("robonix_pilot.msg")
    from support.stack import Stack

    assert len(EXAMPLE.splitlines()) <= 60
    with Stack(tmp_path, "--planner", "phrases", env=installed(tmp_path)) as stack:
        with Client(stack.address) as pilot:
            fetched = pilot.run("Go to the kitchen and pick up the red cup.")
            failed, declined = pilot.run("pick up the blue box"), pilot.run("put it down and sing")
        assert [record.call.name for record in fetched.calls] == ["navigate", "pick"]
        assert fetched.succeeded and failed.error is ErrorCode.CALL_FAILED
        assert (declined.verdict, declined.final_text) == ("declined", "I do not know 'sing'.")
        assert stack.model.requests == []


@pytest.mark.parametrize(
    ("name", "cause"), [("phrase", "did you mean 'phrases'"), ("broken", "cannot load broken")]
)
def test_a_planner_that_does_not_load_stops_the_start(tmp_path, name, cause):
    flags = "--ros=off", "--atlas=127.0.0.1:1", "--listen=127.0.0.1:0", "--state-dir", tmp_path
    with closing(Process("--planner", name, *flags, env=installed(tmp_path))) as pilot:
        assert pilot.wait() == 2 and cause in pilot.log


class Faulty(Planner):
    def __init__(self, session_id):
        self.decisions = [Calls([Step("discard")]), "no decision"]

    async def plan(self, situation, turn):
        return self.decisions.pop(0 if situation.task == "discard" else -1)

    def end(self, situation):
        raise ValueError("a bug")


async def test_a_faulty_planner_fails_only_its_task(tmp_path):
    async with bench(tmp_path, planner=Faulty) as b:
        assert "no decision" in (await b.submit()).message
        assert (await b.submit("", call={"name": "pick"})).succeeded


async def test_a_wait_of_a_planner_that_cannot_save_ends_with_the_pilot(tmp_path):
    async with bench(tmp_path, planner=Faulty) as b:
        result = b.submit("discard")
        await b.waits_for(Wait.APPROVAL)
    assert result.result().error is ErrorCode.INTERRUPTED and b.robot.sent == []
