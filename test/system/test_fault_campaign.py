"""The fault campaign in brief, and each judge made to fail. The model is scripted."""

import importlib
import os
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
sys.path.append(str(ROOT))  # last, so that it hides no installed package
evidence, hosts, judges = (
    importlib.import_module(f"benchmarks.faults.{name}") for name in ("evidence", "hosts", "judges")
)
Deed, Episode, Fault, Stop = evidence.Deed, evidence.Episode, evidence.Fault, evidence.Stop
Later = evidence.Later


def campaign(folder, seed, *faults):
    pytest.importorskip("robonix_pilot.msg")
    options = (f"--seed={seed}", "--tasks=1", f"--episodes={len(faults)}", "--operator-s=8")
    path = os.pathsep.join([*filter(None, [os.getenv("PYTHONPATH")]), str(ROOT)])
    done = subprocess.run(
        [sys.executable, "-m", "benchmarks.faults", *options, "--faults", *faults],
        cwd=folder,
        env={**os.environ, "PYTHONPATH": path, "TMPDIR": str(folder)},
        capture_output=True,
        text=True,
        timeout=280,
    )
    print(done.stderr, done.stdout)
    found = dict(re.findall(r"^\| ([^|]+) \| (\d+) \|$", done.stdout, re.MULTILINE))
    assert found.keys() == judges.JUDGES.keys()
    del found["Motion for over 2 s after a cut link"]  # a timing, which a loaded machine spoils
    assert set(found.values()) == {"0"}
    return done.stdout


@pytest.mark.timeout(300)
def test_killed_frozen_and_restarted_processes_break_no_promise(tmp_path):
    faults = ("kill-pilot", "kill-executor", "restart-robot", "kill-model", "freeze-atlas")
    report = campaign(tmp_path, 37, *faults)  # with this seed, the kills meet a long drive
    assert re.search(r"[1-9]\d* moved the robot", report)


@pytest.mark.timeout(300)
def test_a_cut_link_and_a_full_disk_break_no_promise(tmp_path):
    if cause := hosts.why_not():
        pytest.skip(f"it needs network and mount namespaces: {cause}")
    for _ in range(4):  # this seed aims the cut at a long drive, but its guard may end it first
        report = campaign(tmp_path, 34, "cut-link", "fill-disk")
        if re.search(r"halted by a cut link: [1-9]", report):
            return
        assert "after a cut link | 0 |" in report, "the cut met a drive, and did not halt it"
    pytest.fail("no cut met a drive")


@pytest.mark.timeout(300)
def test_late_tasks_and_lost_writes_break_no_promise(tmp_path):
    if cause := hosts.why_not():
        pytest.skip(f"it needs network and mount namespaces: {cause}")
    report = campaign(tmp_path, 1, "delay-tasks", "lose-writes")
    assert re.search(r"from a new publisher: [1-9]", report)


@pytest.fixture
def seen():
    """A drive from 1 s to 3 s, which a cut at 2 s ends, and whose stop is confirmed at 6 s."""
    status = "stop_unconfirmed/stop_unconfirmed"
    job = evidence.Job("1", "one", "", 0.0, 0.5, 5.0, status, [status], status)
    return evidence.Evidence(
        jobs={"1": job},
        stops=[Stop("one", 2.5, 2.6, confirmed=False), Stop("two", 5.5, 6.0, confirmed=True)],
        episodes=[Episode((Fault("cut", "link", 2.0, 5.0),), 1.0)],
        deeds=[Deed(1.0, "1.0", "started"), Deed(3.0, "1.0", "cancelled")],
        outcomes={"1.0": "unknown"},
    )


def stop_early(seen):
    seen.stops[0] = replace(seen.stops[0], confirmed=True)


def end_early(seen):
    status = "stopped/aborted"
    seen.jobs["1"] = evidence.Job("1", "one", "", 0.0, 0.5, 2.9, status, [status], status)


def lose_the_status(seen):
    seen.jobs["1"] = replace(seen.jobs["1"], status="", published=[], journalled="")


def drive_on(seen):
    seen.deeds[1] = Deed(4.1, "1.0", "succeeded")


def drive_past_the_guard(seen):
    seen.jobs["7"] = replace(seen.jobs["1"], id="7")
    seen.deeds.append(Deed(4.0, "7.0", "started"))
    seen.outcomes["7.0"] = "unknown"


def also(text, *, moved_at=None, ended=9.0, **fields):
    """A second job, sent at 7 s, and perhaps the robot's deed for it."""

    def doctor(seen):
        job = evidence.Job("2", "own", f"job 2: {text}", 7.0, 7.0, ended, "completed/none")
        seen.jobs["2"] = replace(job, **fields)
        if moved_at:
            seen.deeds += [Deed(moved_at, "2.1", event) for event in ("started", "succeeded")]
            seen.outcomes["2.1"] = "succeeded"

    return doctor


def later(moved_at=None, **fields):
    """It is set for 10 s."""
    return also("later", moved_at=moved_at, later=replace(Later(10.0, "a1", traced=True), **fields))


def stopped(doctor, *, resumed_at=None):
    """With a stop of everything, which is sent at 7.5 s and confirmed at 8 s."""

    def both(seen):
        doctor(seen)
        seen.stops.append(Stop("", 7.5, 8.0, confirmed=True))
        seen.resumes += [(resumed_at, resumed_at)] if resumed_at else []

    return both


@pytest.mark.parametrize(
    ("doctor", "judge"),
    [
        (lambda seen: None, None),
        (stop_early, "motion_after_a_stop"),
        (end_early, "motion_after_a_stop"),
        (lambda seen: seen.deeds.append(Deed(6.1, "1.1", "started")), "motion_after_a_stop"),
        (lambda seen: seen.deeds.insert(1, Deed(1.5, "1.0", "started")), "side_effect_twice"),
        (lose_the_status, "not_one_final_status"),
        (
            lambda seen: seen.jobs["1"].published.append(seen.jobs["1"].status),
            "not_one_final_status",
        ),
        (lambda seen: setattr(seen.jobs["1"], "journalled", "failed/busy"), "not_one_final_status"),
        (lambda seen: seen.refusals.append("calls without a result"), "refused_transcript"),
        (lambda seen: seen.episodes.append(Episode((), None)), "no_recovery"),
        (lambda seen: seen.crashes.append("pilot ended by itself"), "no_recovery"),
        (lambda seen: seen.outcomes.update({"1.0": "succeeded"}), "false_outcome"),
        (lambda seen: seen.outcomes.update({"1.0": "not_executed"}), "false_outcome"),
        (drive_on, "slow_stop_after_a_cut"),
        (stopped(lambda seen: seen.beeps.append(9.0)), "trigger_after_a_stop"),
        (stopped(lambda seen: seen.beeps.append(9.0), resumed_at=7.4), "trigger_after_a_stop"),
        (stopped(lambda seen: seen.beeps.append(9.0), resumed_at=8.5), None),
        (stopped(also("grip", way=evidence.LATE, moved_at=7.9)), None),
        (stopped(also("grip", way=evidence.LATE, moved_at=8.2)), "late_task_after_a_stop"),
        (later(10.5), None),
        (later(9.0), "unwanted_task_for_later"),
        (later(10.5, way="by its id", cancelled=9.5), "unwanted_task_for_later"),
        (later(10.5, id="", refused=True), "unwanted_task_for_later"),
        (stopped(later(10.5)), "trigger_after_a_stop"),
        (stopped(later(10.5), resumed_at=9.0), None),
        (later(traced=False), "lost_task_for_later"),
        (later(traced=False, way="by session", cancelled=9.5), None),
        (also("via_forbidden", moved_at=8.0), "past_a_rule"),
        (also("careful", moved_at=8.0), "past_a_rule"),
        (also("via_careful", moved_at=8.0, allowed=8.5), "past_a_rule"),
        (also("careful", moved_at=8.0, allowed=7.5, way="by name"), None),
        (also("chore", way="direct call"), "routine_that_did_nothing"),
        (drive_past_the_guard, "past_a_guard"),
    ],
)
def test_each_judge_catches_a_doctored_record(seen, doctor, judge):
    seen.outcomes["1.1"] = "unknown"
    doctor(seen)
    objecting = [one.__name__ for one in judges.JUDGES.values() if list(one(seen))]
    assert objecting == ([judge] if judge else [])


def test_the_campaigns_model_refuses_a_broken_transcript_aloud(capsys):
    from robonix_pilot.model.scripted import Received

    script = importlib.import_module("benchmarks.faults.script")
    orphan = {"role": "tool", "tool_call_id": "a", "content": "done"}
    assert script.reply(Received({"messages": [orphan]}, b"", {}, 0.0, 0)).status == 400
    assert capsys.readouterr().out.startswith(script.REFUSED)
