"""The ROS drivers and the plan protocol, through a real executor process, gRPC and DDS."""

import json
import signal
import subprocess
import sys

import grpc
import pytest

pytest.importorskip("rclpy")

from action_msgs.srv import CancelGoal
from rclpy.action import ActionClient
from rclpy.qos import qos_profile_sensor_data
from std_msgs.msg import String

from robonix_pilot.action import SimNavigate
from robonix_pilot.core.calls import CallState
from robonix_pilot.robonix.constants import ExecutorEvent, NodeKind, NodeState
from support.executor import Executor, do, pb, plan_of, until
from support.executor_robot import CAPABILITIES, Robot


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    folder = tmp_path_factory.mktemp("executor")
    with Robot() as robot, Executor(folder, CAPABILITIES, namespace=robot.namespace) as executor:
        yield robot, executor


@pytest.fixture
def robot(pair):
    pair[0].reset()
    yield pair[0]
    pair[0].release.set()
    assert pair[1].control("cancel_all").completed


@pytest.fixture
def executor(pair, robot):
    return pair[1]


@pytest.mark.parametrize(
    ("room", "outcome", "words"),
    [
        ("near", CallState.SUCCEEDED, "arrived"),
        ("blocked", CallState.FAILED, "aborted: a door is shut"),
        ("forbidden", CallState.FAILED, "rejected the goal"),
    ],
)
def test_only_succeeded_is_success(executor, room, outcome, words):
    result = executor.call("go", room=room)
    assert (result.outcome, result.preempted) == (outcome, False)
    assert words in result.text


def test_a_cancel_is_confirmed_only_when_the_goal_has_ended(executor, robot):
    run = executor.start("go", room="slow to stop")
    assert json.loads(run.progress())["distance_remaining"] == 1.5
    reply = executor.cancel(run.id, wait_ms=100)
    assert reply.success and not reply.completed
    robot.saw("cancel")
    robot.release.set()
    assert executor.cancel(run.id).completed
    assert "ended slow to stop" in robot.log
    assert run.result().outcome is CallState.CANCELLED


def test_a_goal_that_is_not_accepted_yet_is_cancelled_when_it_is(executor, robot):
    run = executor.start("go", room="slow to accept")
    robot.saw("asked slow to accept")
    assert not executor.cancel(run.id, wait_ms=1500).completed
    robot.release.set()
    assert executor.cancel(run.id).completed
    assert robot.log[-1] == "ended slow to accept"


def test_a_refused_cancel_is_unknown_and_is_repeated(executor, robot):
    run = executor.start("go", room="stubborn")
    run.progress()
    assert not executor.cancel(run.id, wait_ms=1).completed
    result = run.result()
    assert result.outcome is CallState.UNKNOWN
    assert "refuses to cancel" in result.text
    assert not executor.cancel(run.id, wait_ms=1).completed
    health = executor.rpc(
        "RobonixSystemExecutorGetHealth", "GetModuleHealth", pb.GetModuleHealth_Request()
    )
    assert health.report.module.reason_code == "STOP_UNCONFIRMED"
    robot.release.set()
    robot.saw("ended stubborn")
    assert executor.cancel(run.id).completed


def test_another_clients_goal_preempts_and_is_left_alone(executor, robot):
    operator = robot.on_spin_thread(lambda: ActionClient(robot.node, SimNavigate, "go"))
    assert operator.wait_for_server(20)
    run = executor.start("go", room="far")
    run.progress()
    sent = robot.on_spin_thread(lambda: operator.send_goal_async(SimNavigate.Goal(room="theirs")))
    result = run.result()
    assert (result.outcome, result.preempted) == (CallState.CANCELLED, True)
    assert executor.cancel(run.id).completed
    assert "cancel" not in robot.log
    until(sent.done)
    robot.on_spin_thread(sent.result().cancel_goal_async)
    robot.saw("ended theirs")


def test_another_clients_cancel_preempts(executor, robot):
    operator = robot.on_spin_thread(
        lambda: robot.node.create_client(CancelGoal, "go/_action/cancel_goal")
    )
    assert operator.wait_for_service(20)
    run = executor.start("go", room="far")
    run.progress()
    robot.on_spin_thread(lambda: operator.call_async(CancelGoal.Request()))
    assert run.result().preempted


def test_a_lost_stream_cancels_the_plan(executor, robot):
    run = executor.execute(plan_of(do("go", room="far"), do("switch", data=True)))
    run.progress()
    run.stream.cancel()
    robot.saw("ended far")
    assert executor.cancel(run.id).completed
    assert "switch True" not in robot.log


def test_a_frozen_pilot_loses_its_plan(executor, robot):
    script = (
        "import sys; sys.path[:0] = sys.argv[2:]; from support.executor import Client;"
        "client = Client(sys.argv[1]); client.call('go', room='far')"
    )
    with subprocess.Popen([sys.executable, "-c", script, executor.address, *sys.path]) as pilot:
        try:
            robot.saw("started far")
            pilot.send_signal(signal.SIGSTOP)
            robot.saw("ended far")
        finally:
            pilot.kill()
    assert "cancel" in robot.log


def test_a_sequence_stops_at_its_first_failure(executor, robot):
    run = executor.execute(plan_of(*(do("switch", data=on) for on in (True, False, True))))
    first, second = run.results()
    assert first.outcome is CallState.SUCCEEDED
    assert (second.outcome, second.text) == (CallState.FAILED, "jammed")
    assert robot.log == ["switch True", "switch False"]
    assert run.events[0].event_kind == ExecutorEvent.STARTED
    assert run.events[-2].node_state.state == NodeState.FAILED
    assert run.events[-1].plan_complete.any_failed


def test_parallel_calls_overlap_and_are_listed(executor, robot):
    run = executor.execute(plan_of(do("slow"), do("slow"), kind=NodeKind.PARALLEL))
    until(lambda: robot.log == ["slow", "slow"])
    request = pb.ListActivePlans_Request()
    reply = executor.rpc("RobonixSystemExecutorListActivePlans", "ListActivePlans", request)
    (listed,) = json.loads(reply.plans_json)["plans"]
    assert [op["state"] for op in listed["ops"]] == ["running"] * 3
    robot.release.set()
    assert [result.outcome for result in run.results()] == [CallState.SUCCEEDED] * 2


def test_stop_at_ends_the_plan_after_a_step(executor, robot):
    run = executor.execute(plan_of(do("slow"), do("switch", data=True)))
    robot.saw("slow")
    assert not executor.control("stop_at", run.id, op_id="9").success
    assert executor.control("stop_at", run.id, op_id="1").success
    robot.release.set()
    assert [r.outcome for r in run.results()] == [CallState.SUCCEEDED, CallState.NOT_EXECUTED]


def test_cancel_all_stops_every_plan(executor, robot):
    runs = [executor.start("go", room="far"), executor.start("slow_look")]
    robot.saw("started far")
    robot.saw("slow")
    request = pb.CancelAll_Request()
    assert executor.rpc("RobonixSystemExecutorCancelAllPlans", "CancelAll", request).success
    assert [run.result().outcome for run in runs] == [CallState.CANCELLED] * 2


def test_a_stop_waits_for_a_service_and_keeps_its_real_outcome(executor, robot):
    run = executor.start("slow")
    robot.saw("slow")
    assert not executor.cancel(run.id, wait_ms=50).completed
    robot.release.set()
    assert executor.cancel(run.id).completed
    assert run.result().outcome is CallState.SUCCEEDED


def test_a_plan_id_runs_once(executor, robot):
    plan = plan_of(do("switch", data=True))
    executor.execute(plan).result()
    with pytest.raises(grpc.RpcError) as refusal:
        executor.execute(plan).result()
    assert refusal.value.code() is grpc.StatusCode.ALREADY_EXISTS
    assert robot.log == ["switch True"]


def test_a_cancel_that_overtakes_its_plan_confirms_nothing_and_bars_it(executor, robot):
    plan = plan_of(do("switch", data=True))
    for _ in range(2):
        reply = executor.cancel(plan.plan_id)
        assert not reply.success and not reply.completed
    assert executor.execute(plan).result().outcome is CallState.NOT_EXECUTED
    assert executor.cancel(plan.plan_id).completed
    assert robot.log == []


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        ("drive", '{"speed": 0.6}', "maximum of 0.5"),
        ("drive", '{"speed": NaN}', "not a finite number"),
        ("drive", '{"speed": "0.1"}', "not of type"),
        ("drive", '{"speed": 0.1, "seconds": 1e999}', "not a finite number"),
        ("drive", '{"speed": 0.1, "seconds": 1e99}', "at most 60"),
        ("drive", '{"speed": 0.1, "turn": 1}', "turn"),
        ("go", '{"room": "a\\u0000b"}', "valid text"),
        ("go", "[]", "JSON object"),
        ("go", "[" * 5000, "not valid JSON"),
        ("fly", "{}", "not available"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_calls_never_reach_the_robot(executor, robot, name, arguments, cause):
    result = executor.execute(plan_of(do(name) | {"args_json": arguments})).result()
    assert result.outcome is CallState.REJECTED
    assert cause in result.text
    assert robot.log == robot.velocities == []


def test_missing_peers_fail_by_name(executor):
    names = ("no_action", "no_service", "no_topic", "no_listener")
    results = executor.execute(plan_of(*map(do, names), kind=NodeKind.PARALLEL)).results()
    assert {result.outcome for result in results} == {CallState.FAILED}
    texts = "\n".join(result.text for result in results)
    for words in ("action server /t", "service /t", "nothing publishes", "nothing subscribes"):
        assert words in texts


def test_a_velocity_ends_in_zero(executor, robot):
    assert executor.call("drive", speed=0.25, seconds=0.1).outcome is CallState.SUCCEEDED
    until(lambda: robot.speeds()[-4:] == [0.0] * 4)
    assert robot.speeds()[0] == 0.25
    assert {message.header.frame_id for message in robot.velocities} == {"base"}


def test_a_cancelled_velocity_ends_in_zero(executor, robot):
    run = executor.start("drive", speed=0.25)
    until(lambda: 0.25 in robot.speeds())
    assert executor.cancel(run.id).completed
    assert run.result().outcome is CallState.CANCELLED
    until(lambda: robot.speeds()[-4:] == [0.0] * 4)


def test_a_single_message_is_published_once(executor, robot):
    assert executor.call("say", data="héllo").outcome is CallState.SUCCEEDED
    assert until(lambda: robot.said) == ["héllo"]


def test_read_follows_a_late_best_effort_publisher(executor, robot):
    run = executor.start("mood")

    def publish():
        publisher = robot.node.create_publisher(String, "mood", qos_profile_sensor_data)
        return robot.node.create_timer(0.02, lambda: publisher.publish(String(data="calm")))

    timer = robot.on_spin_thread(publish)
    assert json.loads(run.result().text) == {"data": "calm"}
    robot.on_spin_thread(timer.cancel)
    stale = until(lambda: (r := executor.call("mood")).outcome is CallState.FAILED and r)
    assert "s old" in stale.text
