"""Each judge of the queue's campaign passes a true record, and rejects a false one."""

import sys

import pytest

from support.commands import ROOT

sys.path.append(str(ROOT))

from benchmarks.faults.evidence import BEEP, Deed
from benchmarks.queue import judges
from benchmarks.queue.evidence import Evidence, Halt, Job

FETCHED = ["1.0", "1.1", "1.2"]


def record(tags=FETCHED, ending=judges.SUCCEEDED, **more):
    events = [(tag, event) for tag in tags for event in ("started", "succeeded")]
    deeds = [Deed(10.0 + number, *event) for number, event in enumerate(events)]
    jobs = {1: Job("fetch", 0.0, "1", 1.0, ending, "", 30.0), 2: Job("drive", 0.0)}
    return Evidence(jobs, **({"deeds": deeds} | more))


FALSE = {
    judges.lost: record(ending=""),
    judges.failed_for_nothing: record(ending="completed/call_failed"),
    judges.false_success: record(FETCHED[:2]),
    judges.side_effect_twice: record([*FETCHED, "1.2"]),
    judges.wrong_place: record(["1.0", "1.1", "2.0", "1.2"]),
    judges.part_shared: record(deeds=[Deed(1, "1.0", "started"), Deed(2, "2.0", "started")]),
    judges.start_after_a_halt: record(halts=[Halt("kill", 5.0, 6.0, 20.0)]),
    judges.crashed: record(crashes=["pilot.log has 1 tracebacks"]),
}


@pytest.mark.parametrize("judge", judges.JUDGES.values())
def test_a_judge(judge):
    assert list(judge(record())) == []
    assert list(judge(FALSE[judge]))


def test_a_trigger_may_fire_after_a_restart_but_not_after_a_stop():
    def found(kind):
        seen = record(deeds=[Deed(10.0, BEEP, "succeeded")], halts=[Halt(kind, 5.0, 6.0, 20.0)])
        return list(judges.start_after_a_halt(seen))

    assert found("stop") and not found("kill")
