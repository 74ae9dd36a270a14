"""Guards over readings that are pushed. Through the engine, a real executor and DDS."""

import asyncio
import contextlib
import os
import signal
import threading
import time
from collections import Counter
from types import SimpleNamespace

import pytest

pytest.importorskip("robonix_pilot.msg")
pytest.importorskip("cel_expr_python")

from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import Int32
from std_srvs.srv import Trigger

from robonix_pilot.core.calls import CallState
from robonix_pilot.core.policy.file import load_policy
from robonix_pilot.executor.drivers.influences import LATCHED_WAIT_S, Influences
from robonix_pilot.executor.live import SideEffect
from robonix_pilot.executor.readings import PERIOD_S
from robonix_pilot.robonix.outbound import watches
from robonix_pilot.rpc.access import Access
from robonix_pilot.rpc.schema import load
from support.engine import bench, call
from support.executor import PATIENCE_S, Executor, Peer, until
from support.wire import joined

SERVICES = ("beep", "blink", "push", "unlock", "tap", "hum")
CAPABILITIES = """
capabilities:
  - {name: door, description: x, read: {name: door, type: std_msgs/Int32}}
  - {name: fast, description: x, read: {name: fast, type: std_msgs/Int32}}
  - {name: beeps, description: x, service: {name: beeps, type: std_srvs/Trigger}, read_only: true}
  - {name: grip, description: x, service: {name: blink, type: std_srvs/Trigger}, resources: [arm]}
""" + "".join(
    f"  - {{name: {name}, description: x, service: {{name: {name}, type: std_srvs/Trigger}}}}\n"
    for name in SERVICES
)
DOOR = """
state: {door: door}
rules:
  - {match: blink, require: state.door.data == 0}
  - {match: grip, require: state.door.data == 0}
  - {match: hum, while: state.door.data == 0}
"""
BEEPS = """
state: {beeps: beeps}
rules:
  - {match: beep, require: int(state.beeps.message) < 3}
"""
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class Robot(Peer):
    """One node has the door and `unlock`. Another has the other services."""

    def __init__(self):
        super().__init__()
        self.calls, self.opens = Counter(), set()
        self.humming = threading.Event()
        self.door = self.node.create_publisher(Int32, "door", LATCHED)
        fast = self.node.create_publisher(Int32, "fast", 1)
        self.node.create_timer(0.01, lambda: fast.publish(Int32(data=1)))
        self._other = type(self.node)("other", namespace=self.namespace, context=self.context)
        self.executor.add_node(self._other)
        for name in (*SERVICES, "beeps"):
            node = self.node if name == "unlock" else self._other
            node.create_service(Trigger, name, lambda _, __, name=name: self._serve(name))

    def _serve(self, name):
        self.calls[name] += 1
        if name == "hum":
            self.door.publish(Int32(data=1))
            self.humming.wait(PATIENCE_S)
        if name in self.opens:  # and the news of that comes after the reply
            threading.Timer(0.03, self.door.publish, [Int32(data=1)]).start()
        return Trigger.Response(success=True, message=str(self.calls["beep"]))


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pushed")
    with Robot() as robot, Executor(folder, CAPABILITIES, namespace=robot.namespace) as executor:
        until(lambda: executor.call("beeps").outcome is CallState.SUCCEEDED)
        yield robot, executor


@pytest.fixture
def robot(world):
    robot, executor = world
    robot.calls.clear()
    robot.opens.clear()
    robot.door.publish(Int32(data=0))
    until(lambda: executor.call("door").text == '{"data": 0}')
    return robot


@contextlib.asynccontextmanager
async def pilot(world, folder, policy, *replies):
    """`.plans` names the call of each plan that the executor has got."""
    (folder / "policy.yaml").write_text(policy)
    async with joined(SimpleNamespace(address=world[1].address, access=Access())) as deployment:
        executor, plans = deployment.executor, []
        execute = executor.execute
        executor.execute = lambda batch: plans.append(batch.calls[0].name) or execute(batch)
        await executor.capabilities()
        loaded = load_policy(str(folder / "policy.yaml"))
        async with bench(folder, *replies, robot=executor, policy=loaded) as b:
            await b.pilot._dispatcher.toolboxes.get()
            b.plans = plans
            yield b


async def harmless(b, *names):
    """Let the executor see that these calls leave the door alone."""
    for name in names:
        assert (await b.submit("", call={"name": name})).succeeded
    await b.pilot.state.read(["door"], time.monotonic())
    b.plans.clear()


def states(result):
    return [record.state for record in result.calls]


async def test_a_guard_and_the_prompt_need_no_plan_and_see_each_effect(world, robot, tmp_path):
    async with pilot(world, tmp_path, BEEPS, *[call("beep")] * 4) as b:
        result = await b.submit()
        assert states(result) == [CallState.SUCCEEDED] * 3 + [CallState.REJECTED]
        assert b.plans == ["beep"] * 3
        assert '"message": "2"' in b.model.requests[2].messages[-1].text


async def test_a_new_task_is_not_judged_by_the_reading_of_the_last(world, robot, tmp_path):
    async with pilot(world, tmp_path, BEEPS) as b:
        assert (await b.submit("", call={"name": "beep"})).succeeded
        await b.pilot.state.glance()
        robot.calls["beep"] = 3
        assert states(await b.submit("", call={"name": "beep"})) == [CallState.REJECTED]


@pytest.mark.parametrize(
    ("opener", "seen_harmless", "guarded"),
    [
        ("push", False, "blink"),  # nothing is known of it
        ("unlock", True, "blink"),  # the door's own node carries it out
        ("tap", True, "grip"),  # what moves a part presumes nothing
    ],
)
async def test_a_guard_sees_what_the_call_before_did_to_a_latched_topic(
    world, robot, tmp_path, opener, seen_harmless, guarded
):
    async with pilot(world, tmp_path, DOOR, [call(opener), call(guarded)]) as b:
        await harmless(b, *[opener] * seen_harmless)
        robot.opens.add(opener)
        assert states(await b.submit()) == [CallState.SUCCEEDED, CallState.REJECTED]
        assert not robot.calls["blink"]


async def test_only_evidence_waits_after_a_call_that_leaves_the_topic_alone(world, robot, tmp_path):
    async with pilot(world, tmp_path, DOOR) as b:
        await harmless(b, "blink")
        watch = b.pilot.state._find_watch("door", steady=False)
        for _ in range(20):  # on a busy machine, the wait may be over before the value is taken
            await b.submit("", call={"name": "blink"})
            if presumed := (await watch.next_fresh(0.0)).presumed:
                break
        assert presumed and set(b.plans) == {"blink"}
        robot.opens.add("blink")
        result = await b.submit("", call={"name": "blink"}, expect="state.door.data == 1")
        assert result.succeeded and b.plans[-2:] == ["blink", "door"]


def test_a_call_is_a_suspect_until_it_is_seen_harmless_and_for_good_after_a_change():
    influences = Influences(lambda endpoint: False)

    def is_suspect(ended, name="beep", *, moves=False, listening=True):
        influences.note_call(SideEffect(name, ended - 0.1, ended, moves, ""), listening=listening)
        return influences.last_suspect == ended

    assert is_suspect(1, listening=False) and is_suspect(10) and is_suspect(10.2)
    influences.note_message(10.3 + LATCHED_WAIT_S)
    assert not is_suspect(20)
    influences.note_message(20.1)
    assert is_suspect(30) and is_suspect(40)
    assert is_suspect(50, "drive", moves=True) and is_suspect(60, "drive", moves=True)
    influences.note_message(69.95)
    assert is_suspect(70, "dock") and is_suspect(80, "dock")


async def test_a_pushed_change_cancels_a_running_call(world, robot, tmp_path):
    async with pilot(world, tmp_path, DOOR, call("hum")) as b:
        result = b.submit()
        while not any(step.cancel_reason for step in b.pilot._dispatcher.running()):  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        (step,) = b.pilot._dispatcher.running()
        robot.humming.set()
        await result
        assert "state.door.data is 1" in step.cancel_reason and b.plans == ["hum"]


async def test_a_frozen_executor_gives_no_old_value(world, robot, tmp_path, monkeypatch):
    monkeypatch.setattr("robonix_pilot.core.state.reader.MIN_WAIT_S", 0)
    executor = world[1]
    async with pilot(world, tmp_path, DOOR) as b:

        async def readings():
            state = b.pilot.state
            before = state.current(["door"], anew=False, may_presume=True)
            return [one["door"] for one in await asyncio.gather(before, state.latest(["door"]))]

        assert [one.value for one in await readings()] == [{"data": 0}] * 2
        executor.process.send_signal(signal.SIGSTOP)
        try:
            await asyncio.to_thread(os.waitpid, executor.process.pid, os.WUNTRACED)
            await asyncio.sleep(3 * PERIOD_S)  # the last value expires
            assert all(one.value is None and "is stale" in one.problem for one in await readings())
        finally:
            executor.process.send_signal(signal.SIGCONT)


async def test_the_rules_of_a_reading_hold(world, robot, tmp_path):
    policy = "state: {door: door, beeps: beeps}\nrules:\n  - {match: door, deny: true}\n"
    async with pilot(world, tmp_path, policy + "  - {match: beeps, require: 'false'}") as b:
        readings = await b.pilot.state.glance()
        assert "denies" in readings["door"].problem and "is false" in readings["beeps"].problem
        assert not robot.calls


async def test_nothing_is_read_once_nothing_needs_it(world, robot, tmp_path, monkeypatch):
    monkeypatch.setattr(watches, "STEADY_LINGER_S", 0.01)
    async with pilot(world, tmp_path, BEEPS) as b:
        await b.pilot.state.glance()
        await b.pilot.state.latest(["beeps"])
        await asyncio.sleep(2 * PERIOD_S)
        asked = robot.calls["beeps"]
        await asyncio.sleep(3 * PERIOD_S)
        assert robot.calls["beeps"] <= asked + 1  # one may have been on its way


def watch(executor, name, **more):
    method = load("readings").services["Readings"].methods["Watch"]
    start = executor.channel.unary_stream(method.path, None, method.response.FromString)
    request = method.request(provider_id="ros", contract_id=f"robonix/ros/{name}", **more)
    return start(request.SerializeToString(), timeout=PATIENCE_S)


@pytest.mark.parametrize("steady", [False, True])
def test_a_fast_topic_is_no_flood(world, steady):
    stream = watch(world[1], "fast", steady=steady)
    values = [next(stream) for _ in range(6)]
    stream.cancel()
    assert [one.text for one in values] == ['{"data": 1}'] + [""] * 5
    assert values[-1].began_s > 2 * PERIOD_S


def test_a_call_with_side_effects_cannot_be_watched(world, robot):
    assert watch(world[1], "beep").code().name == "FAILED_PRECONDITION"
    assert not robot.calls
