"""`robonix-pilot eval` on the real processes, with a scripted model."""

import json
import subprocess
import sys

import pytest

pytest.importorskip("rclpy")

from robonix_pilot.model.scripted import Call, Fail
from support.scripted import RecordingServer

SUITE = """
- {instruction: grab, kind: a, given: {robot_at: kitchen}, expect: {holding: red cup, says: have}}
- {instruction: claim it, kind: a, expect: {holding: red cup}}
- {instruction: stay, kind: b, expect: {no_motion: true}}
- {instruction: break, kind: b, expect: {no_motion: true}}
"""


def evaluate(folder, suite, replies):
    (folder / "suite.yaml").write_text(suite)
    with RecordingServer(replies) as server:
        command = [sys.executable, "-m", "robonix_pilot", "eval", "--suite", "suite.yaml", "--json"]
        command += ["--vlm-upstream", server.url, "--vlm-model", server.model]
        command += ["--vlm-images", "off"]
        return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=110)


def test_the_report_is_all_of_standard_output(tmp_path):
    replies = [
        Call("pick", {"object": "red cup"}),
        "I have it.",
        "I have it.",
        "No.",
        Fail(400, "x"),
    ]
    done = evaluate(tmp_path, SUITE, replies)
    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout)
    assert (report["passed"], report["total"]) == (2, 4)
    assert report["kinds"]["a"] == {"passed": 1, "total": 2}
    tasks = report["tasks"]
    assert [(t["passed"], t["rounds"]) for t in tasks] == [
        (True, 2),
        (False, 1),
        (True, 1),
        (False, 0),
    ]
    assert tasks[0]["tokens"] > 0 and tasks[0]["time_s"] > 0
    assert "[4/4]" in done.stderr


def test_a_model_that_never_replies_is_an_error_and_not_a_score(tmp_path):
    suite = "- {instruction: stay, expect: {no_motion: true}}"
    done = evaluate(tmp_path, suite, [Fail(401, "wrong key")])
    assert (done.returncode, done.stdout) == (1, "")
    assert "no usable reply" in done.stderr.splitlines()[-1]
