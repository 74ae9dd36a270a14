"""kill -9 after one journal write after another, in the real process. The model is scripted."""

import itertools
import os
import signal
from pathlib import Path

import pytest

pytest.importorskip("robonix_pilot.msg")

from robonix_pilot.client import PilotUnreachableError
from robonix_pilot.core.calls import CallState
from robonix_pilot.core.events import Finished
from robonix_pilot.core.tasks import ErrorCode
from robonix_pilot.journal.reader import read_journal
from robonix_pilot.model.scripted import Call, Say
from support.stack import Stack

STRIDE = int(os.environ.get("ROBONIX_TEST_KILL_STRIDE", 4))
FETCH = Say(Call("navigate", {"room": "kitchen"}), Call("pick", {"object": "red cup"}))
MOTIONS = [("navigate", "kitchen"), ("pick", "red cup"), ("navigate", "office")]


@pytest.mark.timeout(600)
def test_no_kill_repeats_a_motion_or_loses_a_task(tmp_path):
    path = os.pathsep.join([str(Path(__file__).parents[1]), os.environ.get("PYTHONPATH", "")])
    flags = ("--hooks", "support.killer:make")
    with Stack(tmp_path, *flags, env={"PYTHONPATH": path}, speed=30) as stack:
        for write in itertools.count(1, STRIDE):
            stack.reset()
            stack.play(FETCH, Call("navigate", {"room": "office"}), "Done.")
            try:
                assert stack.grpc("fetch the cup", task_id=f"kill-{write}").succeeded
                break  # the task has fewer writes than this
            except PilotUnreachableError:
                killed = stack.pilot
            assert killed.popen.wait() == -signal.SIGKILL
            stack.start_pilot()
            killed.wait()
            check_recovery(stack, f"kill-{write}")
        assert write > 25


def check_recovery(stack, task_id):
    with read_journal(stack.state_dir) as journal:
        task = journal.tasks()[-1]
        calls = journal.calls(task)
    assert task.task_id == task_id
    with stack.client() as client:
        held = [entry.task_id for entry in client.queue() if entry.state == "held"]
    assert held == [task_id] or (task.finished and task.error is ErrorCode.NONE and len(calls) == 3)
    assert all(record.state.final for record in calls)

    stack.play()
    assert stack.grpc("fetch the cup", task_id=task_id).error is ErrorCode.DUPLICATE
    assert stack.grpc("carry on").succeeded
    assert stack.model.refusals == []  # the server is strict about the history

    world = stack.world.read()
    done = [
        (e["action"], e["argument"])
        for e in world["log"]
        if e["action"] == "pick" or e["event"] == "started"
    ]
    assert not world["moving"] and done == MOTIONS[: len(done)]
    untouched = (CallState.NOT_EXECUTED, CallState.REJECTED)
    assert all(record.state not in untouched for record in calls[: len(done)])
    assert all(record.state is not CallState.SUCCEEDED for record in calls[len(done) :])
    assert len(calls) >= len(done)
    with stack.client() as client:
        client.clear_stop()
        if held:  # the model asks for all of it again
            stack.play(FETCH, Call("navigate", {"room": "office"}), "Done.")
            events = client.events()
            client.manage_queue(resume=task_id)
            next(event for event in events if isinstance(event.body, Finished))
    assert sum(e["action"] == "pick" for e in stack.world.read()["log"]) <= 1
