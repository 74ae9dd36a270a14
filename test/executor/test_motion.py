"""A call that moves a part has ended only when the part stands. The simulator has Nav2's race."""

import json
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

pytest.importorskip("robonix_pilot.msg")

from action_msgs.msg import GoalStatus, GoalStatusArray
from rclpy.action import ActionClient, ActionServer
from rclpy.qos import qos_profile_action_status_default

from robonix_pilot.action import SimNavigate
from robonix_pilot.core.calls import CallState
from robonix_pilot.sim.client import WorldClient
from support.executor import Executor, pb, until
from support.executor_robot import Robot
from support.sim import result_of, spun_node, unique_namespace

CAPABILITIES = """
moving_parts:
  base:
    odometry: odom
    pose: {frame: map, child: base_link}
    actions: {navigate: [follow_path]}
capabilities:
  - name: go
    description: Drive.
    action: {name: navigate, type: robonix_pilot/action/SimNavigate}
    moves: base
  - name: steer
    description: Use the controller alone.
    action: {name: follow_path, type: robonix_pilot/action/SimNavigate}
    moves: base
"""
TRUSTING = "capabilities:" + CAPABILITIES.partition("capabilities:")[2].replace("moves: base", "")


class Sim:
    def __init__(self, node):
        self.node, self.world = node, WorldClient(node)
        self.namespace = node.get_namespace()
        self.clients = {
            name: ActionClient(node, SimNavigate, name) for name in ("navigate", "follow_path")
        }
        self.goals = []
        node.create_subscription(
            GoalStatusArray,
            "navigate/_action/status",
            lambda message: setattr(self, "goals", message.status_list),
            qos_profile_action_status_default,
        )
        assert all(client.wait_for_server(60) for client in self.clients.values())

    def navigating(self):
        return any(goal.status == GoalStatus.STATUS_EXECUTING for goal in self.goals)

    def events(self):
        return [entry["event"] for entry in self.world.read()["log"]]

    def rival(self, action="navigate"):
        return result_of(self.clients[action].send_goal_async(SimNavigate.Goal(room="office")))


@pytest.fixture(scope="module")
def running_sim():
    namespace = unique_namespace()
    command = [sys.executable, "-m", "robonix_pilot.sim", "--speed", "0.4", "--exit-with-stdin"]
    command += ["--ros-args", "-r", f"__ns:={namespace}"]
    with subprocess.Popen(command, stdin=subprocess.PIPE), spun_node(namespace) as node:
        yield Sim(node)


@pytest.fixture
def sim(running_sim):
    running_sim.world.reset()
    until(lambda: not running_sim.navigating())
    return running_sim


@pytest.fixture(scope="module")
def running_executor(running_sim, tmp_path_factory):
    folder = tmp_path_factory.mktemp("motion")
    with Executor(folder, CAPABILITIES, namespace=running_sim.namespace) as executor:
        yield executor


@pytest.fixture
def executor(running_executor, sim):
    yield running_executor
    sim.world.reset()
    assert running_executor.control("cancel_all", wait_ms=30_000).completed


def driving(executor, sim, name="go"):
    """Start a drive, and return it once the base has left its spot."""
    start = sim.world.read()
    run = executor.start(name, room="bedroom")
    until(lambda: (now := sim.world.read())["x"] != start["x"] or now["y"] != start["y"])
    return run


def other_motion(executor):
    request = pb.GetModuleHealth_Request()
    return executor.rpc("RobonixSystemExecutorGetHealth", "GetModuleHealth", request).other_motion


def test_a_stop_waits_for_the_braking(executor, sim):
    run = driving(executor, sim)
    assert executor.cancel(run.id).completed
    stopped = sim.world.read()
    assert not stopped["moving"]
    assert run.result().outcome is CallState.CANCELLED
    assert other_motion(executor) == ""


def test_without_moving_parts_the_simulator_runs_away_as_nav2_does(sim, tmp_path):
    with Executor(tmp_path, TRUSTING, namespace=sim.namespace) as executor:
        sim.world.reset({"fault": "late_controller"})
        run = executor.start("go", room="bedroom")
        until(sim.navigating)
        assert executor.cancel(run.id).completed
        until(lambda: sim.world.read()["moving"])
        assert sim.events() == ["started"]


def test_a_path_that_the_controller_has_not_read_yet_is_cancelled(executor, sim):
    sim.world.reset({"fault": "late_controller"})
    run = executor.start("go", room="bedroom")
    until(sim.navigating)
    assert executor.cancel(run.id).completed
    assert sim.events() == ["started", "cancelled"]
    assert not sim.world.read()["moving"]


def test_a_goal_that_is_aborted_has_not_ended_until_the_base_stands(executor, sim):
    sim.world.reset({"fault": "navigator_gives_up"})
    result = executor.call("go", room="bedroom")
    assert sim.events() == ["started", "cancelled"]
    state = sim.world.read()
    assert not state["moving"]
    assert result.outcome is CallState.FAILED
    assert "did not acknowledge" in result.text
    assert f"the base is at x {state['x']:.2f}, y {state['y']:.2f}" in result.text


def test_a_success_says_where_the_base_ended(executor, sim):
    state = sim.world.read()
    told = json.loads(executor.call("go", room="dock").text)
    assert (told["ended_at"]["x"], told["ended_at"]["y"]) == (state["x"], state["y"])
    assert "Arrived" in told["message"]


@pytest.mark.parametrize(
    ("fault", "cause"), [("no_brakes", "is still moving"), ("silent_odometry", "has fallen silent")]
)
def test_without_evidence_of_rest_a_stop_is_unconfirmed(executor, sim, fault, cause):
    sim.world.reset({"fault": fault})
    run = driving(executor, sim)
    start = sim.world.read()
    until(
        lambda: abs((now := sim.world.read())["x"] - start["x"]) + abs(now["y"] - start["y"]) > 0.1
    )
    assert not executor.cancel(run.id, wait_ms=1).completed
    result = run.result()
    assert result.outcome is CallState.UNKNOWN and cause in result.text
    assert not executor.cancel(run.id, wait_ms=1).completed
    refused = executor.call("go", room="kitchen")
    assert refused.outcome is CallState.FAILED and "not started" in refused.text
    sim.world.reset()
    assert executor.cancel(run.id).completed


@pytest.mark.parametrize("ours", ["go", "steer"])
def test_a_rivals_drive_takes_over_and_is_left_alone(executor, sim, ours):
    run = driving(executor, sim, ours)
    theirs = sim.rival()
    result = run.result()
    assert (result.outcome, result.preempted) == (CallState.CANCELLED, True)
    assert executor.cancel(run.id).completed
    assert "not by us: another client has a goal on" in other_motion(executor)
    assert sim.events()[-1] == "started"
    assert result_of(theirs.cancel_goal_async()).goals_canceling


@pytest.mark.parametrize("action", ["navigate", "follow_path"])
def test_nothing_starts_while_a_rival_has_the_base(executor, sim, action):
    sim.rival(action)
    until(lambda: other_motion(executor))
    for name in ("go", "steer"):
        result = executor.call(name, room="kitchen")
        assert result.outcome is CallState.FAILED and "another client" in result.text
    assert sim.events() == ["started"]


@pytest.mark.parametrize("fault", [None, "late_controller"])
@pytest.mark.parametrize("ending", ["close", "crash"])
def test_the_base_stands_when_the_executor_has_ended_or_is_back(sim, tmp_path, fault, ending):
    with Executor(tmp_path, CAPABILITIES, namespace=sim.namespace) as executor:
        sim.world.reset({"fault": fault})
        run = executor.start("go", room="bedroom")
        until(sim.navigating)
        getattr(executor, ending)()
        if ending == "crash":
            executor.launch()
            assert executor.cancel(run.id).completed
        assert sim.events() == ["started", "cancelled"]
        assert not sim.world.read()["moving"]


def test_a_robot_without_the_odometry_and_frame_of_its_file_stops_truly(sim, tmp_path):
    lacking = CAPABILITIES.replace("odometry: odom", "odometry: none").replace("map,", "mars,")
    with Executor(tmp_path, lacking, namespace=sim.namespace) as executor:
        assert executor.call("go", room="dock").outcome is CallState.SUCCEEDED
        assert executor.cancel(driving(executor, sim).id).completed
        assert not sim.world.read()["moving"]
    doctor = [sys.executable, "-m", "robonix_pilot", "doctor", "--atlas", "embedded"]
    doctor += ["--capabilities-file", Path(tmp_path, "capabilities.yaml"), "--state-dir", tmp_path]
    doctor += ["--listen", "127.0.0.1:0", "--ros-args", "-r", f"__ns:={sim.namespace}"]
    said = " ".join(subprocess.run(doctor, capture_output=True, text=True).stdout.split())
    assert "TF has no frame 'mars'" in said


def test_an_inner_server_that_was_never_discovered_may_still_hold_a_goal(tmp_path):
    """A server that is frozen cannot be discovered. Its client shows that there is one.

    The helper's id has nothing in common with the navigator's, as under Zenoh.
    """
    capabilities = CAPABILITIES.replace("navigate: [", "go: [spin, ").replace("navigate", "go")
    capabilities = capabilities.replace("odometry: odom", "")
    with Robot() as robot, spun_node(robot.namespace, "peer_go_rclcpp_node") as helper:

        def serve(action):
            robot.on_spin_thread(lambda: ActionServer(robot.node, SimNavigate, action, print))

        robot.on_spin_thread(lambda: ActionClient(robot.node, SimNavigate, "follow_path"))
        ActionClient(helper, SimNavigate, "spin")
        with Executor(tmp_path, capabilities, namespace=robot.namespace) as executor:
            run = executor.start("go", room="near")
            result = run.result()
            assert result.outcome is CallState.UNKNOWN
            assert "follow_path does not answer" in result.text
            serve("follow_path")
            assert not executor.cancel(run.id, wait_ms=4000).completed
            serve("spin")
            assert executor.cancel(run.id).completed


@pytest.mark.parametrize("stalled_at", ["the stop", "an earlier time"])
def test_a_goal_that_dds_sends_again_after_a_stall_is_cancelled(tmp_path, stalled_at):
    """The controller answers again before the goal that it lost has been sent a second time."""
    capabilities = CAPABILITIES.replace("navigate", "go").replace("odometry: odom", "")
    with (
        Robot() as navigator,
        Robot(navigator.namespace, "follow_path") as controller,
        Executor(tmp_path, capabilities, namespace=navigator.namespace) as executor,
    ):
        path = navigator.on_spin_thread(
            lambda: ActionClient(navigator.node, SimNavigate, "follow_path")
        )
        assert path.wait_for_server(60)
        assert executor.call("steer", room="near").outcome is CallState.SUCCEEDED
        run = executor.start("go", room="far")
        navigator.saw("asked far")

        def stall_and_resend():
            if stalled_at == "the stop":
                ready.set()
                navigator.saw("cancel")
            time.sleep(1.5)
            threading.Timer(1, path.send_goal_async, [SimNavigate.Goal(room="far")]).start()
            ready.set()

        ready = threading.Event()
        controller.executor.create_task(stall_and_resend)
        assert ready.wait(60)
        until(lambda: executor.cancel(run.id).completed)
        assert controller.log.index("asked far") < controller.log.index("cancel")
