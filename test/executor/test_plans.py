"""Plan validation, the store, and a driver from another package in an executor without ROS."""

import os

import pytest

from robonix_pilot.core.calls import CallState
from robonix_pilot.executor.plan_check import check_plan
from robonix_pilot.executor.store import Store, StoreError
from support.executor import Executor, do, pb, plan_of, until

PLUGIN = """
import asyncio, fcntl, os, resource, signal
from robonix_pilot.core.calls import CallResult, CallState
from robonix_pilot.executor.driver import Driver, Operation

print("a library that writes to stdout must not pass for the ready line", flush=True)

class Lamp(Driver):
    def prepare(self, arguments):
        return Shine(self.entry.options.text())

class Shine(Operation):
    def __init__(self, mode):
        self.mode = mode
        self.halted = asyncio.Event()

    async def run(self, report):
        if self.mode == "broken":
            raise RuntimeError("no bulb")
        if self.mode == "fill the disk":
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (4096, -1))
            return CallResult(CallState.SUCCEEDED)
        if self.mode == "pause the terminal":
            os.dup2(os.pipe()[1], 2)
            os.write(2, bytes(fcntl.fcntl(2, fcntl.F_GETPIPE_SZ)))
        report.progress("on")
        await self.halted.wait()
        return CallResult(CallState.CANCELLED, "off")

    def halt(self):
        if self.mode != "deaf":
            self.halted.set()
"""
CAPABILITIES = """
capabilities:
  - {name: shine, description: x, lamp: works}
  - {name: broken, description: x, lamp: broken}
  - {name: deaf, description: x, lamp: deaf}
  - {name: pause, description: x, lamp: pause the terminal}
  - {name: fill, description: x, lamp: fill the disk}
"""


@pytest.fixture
def executor(tmp_path):
    (tmp_path / "lamp.py").write_text(PLUGIN)
    (tmp_path / "rclpy.py").write_text("raise ImportError('this machine has no ROS')")
    (info := tmp_path / "lamp-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: lamp\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[robonix_pilot.drivers]\nlamp = lamp:Lamp\n")
    path = os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])
    with Executor(tmp_path, CAPABILITIES, env={"PYTHONPATH": path}) as executor:
        yield executor


def test_a_plugin_runs_and_halts_and_its_faults_confirm_nothing(executor):
    run = executor.start("shine")
    assert run.progress() == "on"
    assert executor.cancel(run.id).completed
    assert run.result().text == "off"

    run = executor.start("deaf")
    run.progress()
    assert not executor.cancel(run.id, wait_ms=1).completed
    assert "asked to stop" in run.result().text
    executor.crash()
    executor.launch()
    reply = executor.cancel(run.id)
    assert reply.success and not reply.completed


def test_a_driver_that_raises_leaves_an_unknown_outcome(executor):
    run = executor.start("broken")
    assert run.result().outcome is CallState.UNKNOWN
    assert not executor.cancel(run.id).completed
    until(lambda: "no bulb" in executor.log)
    executor.forget_log()


def test_a_blocked_stderr_does_not_block_a_stop(executor):
    run = executor.start("pause")
    run.progress()
    run.stream.cancel()  # which the executor wants to log
    request = pb.ListActivePlans_Request()
    listing = ("RobonixSystemExecutorListActivePlans", "ListActivePlans", request)
    until(lambda: run.id not in executor.rpc(*listing).plans_json)
    assert executor.cancel(run.id).completed


def test_nothing_runs_that_cannot_be_recorded(executor):
    assert executor.call("fill").outcome is CallState.SUCCEEDED
    run = executor.start("shine")
    result = run.result()
    assert result.outcome is CallState.NOT_EXECUTED
    assert "could not be recorded" in result.text
    assert executor.cancel(run.id).completed


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda plan: plan.ClearField("nodes"), "nodes"),
        (lambda plan: plan.ClearField("plan_id"), "plan_id"),
        (lambda plan: setattr(plan, "root_index", 9), "no node 9"),
        (lambda plan: plan.nodes[0].children.append(0), "reached twice"),
        (lambda plan: plan.nodes[0].children.append(1), "reached twice"),
        (lambda plan: plan.nodes[1].children.append(0), "cannot have children"),
        (lambda plan: setattr(plan.nodes[0], "node_kind", 7), "unknown kind"),
        (lambda plan: setattr(plan.nodes[1], "op_id", "0"), "op_id"),
        (lambda plan: plan.nodes[1].ClearField("description"), "description"),
        (lambda plan: plan.nodes[1].ClearField("call"), "needs a call"),
    ],
)
def test_a_malformed_plan_is_refused(spoil, cause):
    plan = plan_of(do("go"))
    check_plan(plan)
    spoil(plan)
    with pytest.raises(ValueError, match=cause):
        check_plan(plan)


def test_the_store_is_bounded_and_has_one_holder(tmp_path):
    store = Store(tmp_path, max_plans=2)
    for plan_id in "abc":
        store.add_plan(plan_id, received=True)
    with pytest.raises(StoreError, match="another executor"):
        Store(tmp_path, lock_wait_s=0)
    store.close()
    store = Store(tmp_path)
    assert [store.received(plan_id) for plan_id in "abc"] == [False, True, True]
    store.close()
