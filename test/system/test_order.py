"""A stop covers the tasks that came before it, for every pair of routes, on real DDS and gRPC."""

import json
import signal
import uuid
from contextlib import contextmanager

import grpc
import pytest

pytest.importorskip("robonix_pilot.msg")

from nav_msgs.msg import Odometry
from std_srvs.srv import Trigger

from robonix_pilot.action import RunTask
from robonix_pilot.model.scripted import Call
from robonix_pilot.msg import Event, Task, TaskResult
from robonix_pilot.rpc.schema import load, schema
from support.stack import FAR_ROOM, Stack

BURST = 12


class Routes:
    """Sends without waiting for the pilot, which may be frozen."""

    def __init__(self, stack):
        self.stack, self.probe = stack, stack.probe
        self.channel = grpc.insecure_channel(stack.address, [("grpc.enable_http_proxy", 0)])
        grpc.channel_ready_future(self.channel).result(60)
        self.odometry = self.probe.hear(Odometry, "odom")
        self.calls = []  # a gRPC call is cancelled when nothing refers to it

    def rpc(self, pb, service, name, **fields):
        method = pb.services[service].methods[name]
        make = self.channel.unary_stream if method.streams else self.channel.unary_unary
        call = make(method.path, method.request.SerializeToString)
        self.calls.append((call if method.streams else call.future)(method.request(**fields)))

    def send(self, route):
        text, session = f"go to the {FAR_ROOM}, {uuid.uuid4().hex}", "default"
        if route in ("text", "voice"):
            self.probe.publish(route, text)
        elif route == "task":
            self.probe.send(text)
        elif route == "goal":
            self.probe.begin(self.probe._action.send_goal_async, RunTask.Goal(task=Task(text=text)))
        elif route == "SubmitTask":
            self.rpc(schema(), "RobonixSystemPilot", route, text=text, session_id=session)
        else:
            self.rpc(load("control"), "Control", "Submit", text=text, session_id=session)

    def stop(self, route):
        if route in ("abort", "voice"):
            self.probe.publish(route, "" if route == "abort" else "Stop!")
        elif route == "stop":
            self.probe.begin(self.probe._clients["stop"].call_async, Trigger.Request())
        elif route == "SubmitTask":
            self.rpc(schema(), "RobonixSystemPilot", route, context_json='{"stop_all": true}')
        else:
            self.rpc(load("control"), "Control", "Stop")

    def let_time_pass(self, odometry_messages):
        """The simulator sends 25 a second."""
        wanted = len(self.odometry) + odometry_messages
        self.probe.wait(lambda: len(self.odometry) >= wanted, "odometry")

    @contextmanager
    def frozen(self, odometry_messages=2):
        self.stack.pilot.popen.send_signal(signal.SIGSTOP)
        try:
            yield
            self.let_time_pass(odometry_messages)
        finally:
            self.stack.pilot.popen.send_signal(signal.SIGCONT)

    def results(self, count):
        def finished():
            found = [event.result for event in self.probe.events if event.kind == Event.FINISHED]
            return len(found) >= count and found

        return self.probe.wait(finished, f"{count} final statuses")


@pytest.fixture(scope="module")
def connected(tmp_path_factory):
    with Stack(tmp_path_factory.mktemp("order"), "--turn-when-busy", "queue") as stack:
        stack.probe.ask(stack.probe.goal("hello").get_result_async)
        routes = Routes(stack)
        yield routes
        routes.channel.close()
    assert "Traceback" not in stack.pilot.log, stack.pilot.log


@pytest.fixture
def routes(connected):
    connected.stack.reset()
    connected.stack.play(*[Call("navigate", {"room": FAR_ROOM})] * BURST)
    return connected


TASK_ROUTES = ["text", "voice", "task", "goal", "SubmitTask", "Control"]
STOP_ROUTES = ["abort", "stop", "voice", "SubmitTask", "Control"]


@pytest.mark.parametrize("stop", STOP_ROUTES)
@pytest.mark.parametrize("task", TASK_ROUTES)
def test_a_burst_that_lies_unread_beside_a_stop_moves_nothing(routes, task, stop):
    with routes.frozen():
        for _ in range(BURST):
            routes.send(task)
        routes.stop(stop)
    assert {result.error_code for result in routes.results(BURST)} == {TaskResult.ABORTED}
    assert routes.stack.motions() == []


@pytest.mark.parametrize("stop", STOP_ROUTES)
@pytest.mark.parametrize("task", ["text", "goal"])
def test_a_stop_right_behind_a_burst_ends_all_of_it(routes, task, stop):
    for _ in range(BURST):
        routes.send(task)
    routes.stop(stop)
    assert {result.error_code for result in routes.results(BURST)} == {TaskResult.ABORTED}
    assert not routes.stack.world.read()["moving"]


@pytest.mark.parametrize(("task", "stop"), [("task", "Control"), ("Control", "abort")])
def test_nothing_moves_after_a_long_suspension_and_the_next_task_runs(routes, task, stop):
    with routes.frozen(odometry_messages=40):
        routes.send(task)
        routes.let_time_pass(40)
        routes.stop(stop)
    assert routes.results(1)[0].error_code == TaskResult.ABORTED
    assert routes.probe.stop().success and routes.stack.motions() == []
    routes.stack.play()
    assert routes.probe.run("hello").error_code == TaskResult.NONE


def test_each_accepted_goal_gets_a_result_although_the_pilot_is_told_to_end(tmp_path):
    with Stack(tmp_path, robot=("--atlas", "embedded"), speed=0) as stack:
        probe, results = stack.probe, []

        def ask_for_result(sent):
            if sent.result().accepted:
                results.append(sent.result().get_result_async())

        def send():
            goal = RunTask.Goal(task=Task(text="hello", context_json=json.dumps({"n": 1})))
            probe._action.send_goal_async(goal).add_done_callback(ask_for_result)

        probe.ask(probe.goal("hello").get_result_async)
        for number in range(80):
            probe.begin(send)
            if number == 40:
                probe.wait(lambda: results, "a first accepted goal")
                stack.pilot.popen.send_signal(signal.SIGTERM)
        assert stack.pilot.wait() == 0
        probe.wait(lambda: all(result.done() for result in results), "each result")
