"""A ROS client that hears all of a pilot's topics, and calls its services."""

import threading
import time
import uuid

from diagnostic_msgs.msg import DiagnosticArray
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from rcl_interfaces.srv import DescribeParameters, GetParameters, ListParameters, SetParameters
from rclpy.action import ActionClient
from rclpy.context import Context
from rclpy.duration import Duration
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter, parameter_value_to_python
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import Image
from std_msgs.msg import String
from std_srvs.srv import Trigger

from robonix_pilot.action import RunTask
from robonix_pilot.msg import Event, Status, Task
from robonix_pilot.srv import Approve
from support.process import PATIENCE_S

LATCHED = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
SERVICES = {
    "stop": Trigger,
    "clear_stop": Trigger,
    "reload": Trigger,
    "approve": Approve,
    "change_state": ChangeState,
    "get_state": GetState,
    "list_parameters": ListParameters,
    "describe_parameters": DescribeParameters,
    "get_parameters": GetParameters,
    "set_parameters": SetParameters,
}


class Probe:
    """Every method blocks. What it has heard is in `events`, `statuses`, `said` and so on."""

    def __init__(self, namespace, pilot="pilot"):
        self._pilot = pilot
        self._context = Context()
        self._context.init([])
        self.node = Node("probe", namespace=namespace, context=self._context)
        self._changed = threading.Condition()
        self.events = self.hear(Event, f"{pilot}/events")
        self.statuses = self.hear(Status, f"{pilot}/status", LATCHED)
        self.said = self.hear(String, f"{pilot}/say")
        self.views = self.hear(Image, f"{pilot}/view", LATCHED)
        self.diagnostics = self.hear(DiagnosticArray, "/diagnostics")
        kinds = {"task": Task, "text": String, "voice": String, "abort": String}
        self._publishers = {
            name: self.node.create_publisher(kind, f"{pilot}/{name}", 1000)
            for name, kind in kinds.items()
        }
        # Made now, because DDS can lose the answer to a client that it has only just discovered.
        self._clients = {
            name: self.node.create_client(kind, f"{pilot}/{name}")
            for name, kind in SERVICES.items()
        }
        # With rclpy's depth of 10, the client itself drops some of a burst.
        parts = ("feedback_sub", "goal_service", "result_service")
        deep = {f"{part}_qos_profile": QoSProfile(depth=1000) for part in parts}
        self._action = ActionClient(self.node, RunTask, f"{pilot}/run_task", **deep)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._spinning = True
        self._thread = threading.Thread(target=self._spin, daemon=True)
        self._thread.start()

    def close(self):
        self._spinning = False
        self._executor.create_task(lambda: None)
        self._thread.join()
        self._executor.shutdown()
        self._action.destroy()
        self.node.destroy_node()
        self._context.shutdown()

    def hear(self, kind, topic, qos=5000):
        heard = []
        self.node.create_subscription(kind, topic, lambda message: heard.append(message), qos)
        return heard

    def wait(self, find, what="it"):
        """The first true value of `find`, which is asked again after each callback."""
        deadline = time.monotonic() + PATIENCE_S
        with self._changed:
            while not (found := find()):
                assert time.monotonic() < deadline, f"{what} did not happen"
                self._changed.wait(0.05)  # discovery has no callback
        return found

    def connect(self):
        """Wait until the pilot that runs now hears this probe, and is heard by it."""
        since = len(self.statuses)
        self.wait(lambda: self.statuses[since:], "a status")
        task_id = f"hello-{uuid.uuid4().hex[:8]}"
        attempts = 0
        while not any(event.task_id.startswith(task_id) for event in self.events):
            attempts += 1
            assert attempts < 10 * PATIENCE_S, "the pilot does not answer"
            self.send("", task_id=f"{task_id}-{attempts}")  # refused, with an event
            with self._changed:
                self._changed.wait_for(
                    lambda: self.events and self.events[-1].task_id.startswith(task_id), 0.2
                )

    def forget(self):
        for heard in (self.events, self.said, self.views, self.diagnostics, self.statuses):
            heard.clear()

    def publish(self, topic, message):
        publisher = self._publishers[topic]
        self.wait(publisher.get_subscription_count, f"a subscription to {topic}")
        publisher.publish(String(data=message) if isinstance(message, str) else message)

    def delivered(self, topic):
        assert self._publishers[topic].wait_for_all_acked(Duration(seconds=PATIENCE_S))

    def send(self, text, **fields):
        """Publish a task, and return its id."""
        fields.setdefault("task_id", uuid.uuid4().hex)
        self.publish("task", Task(text=text, **fields))
        return fields["task_id"]

    def event(self, kind, **fields):
        """Wait for the first event of this kind with these fields."""
        return self._first(self.events, {"kind": kind, **fields})

    def status(self, **fields):
        return self._first(self.statuses, fields)

    def result(self, task_id):
        return self.event(Event.FINISHED, task_id=task_id).result

    def run(self, text, **fields):
        return self.result(self.send(text, **fields))

    def goal(self, text, feedback=None, **fields):
        """Send a goal; its events are appended to `feedback`."""
        assert self._action.wait_for_server(PATIENCE_S)
        heard = [] if feedback is None else feedback
        goal = RunTask.Goal(task=Task(text=text, **fields))
        return self.ask(
            self._action.send_goal_async, goal, lambda message: heard.append(message.feedback.event)
        )

    def begin(self, request, *arguments):
        """Make an rclpy request on the spin thread, where its answer cannot overtake it."""
        sent = []
        self._executor.create_task(lambda: sent.append(request(*arguments)))
        return self.wait(lambda: sent, "a request")[0]

    def ask(self, request, *arguments):
        answer = self.begin(request, *arguments)
        self.wait(answer.done, "an answer")
        return answer.result()

    def call(self, kind, name, request=None):
        if name not in self._clients:
            self._clients[name] = self.node.create_client(kind, f"{self._pilot}/{name}")
        assert self._clients[name].wait_for_service(PATIENCE_S), f"no service {name}"
        return self.ask(self._clients[name].call_async, request or kind.Request())

    def stop(self):
        return self.call(Trigger, "stop")

    def clear_stop(self):
        """Asked again until it is answered: after a restart, DDS can lose the first request."""
        answers = []
        for _ in range(PATIENCE_S):
            answers.append(self.begin(self._clients["clear_stop"].call_async, Trigger.Request()))
            with self._changed:
                self._changed.wait_for(lambda: any(answer.done() for answer in answers), 1)
            for answer in answers:
                if answer.done():
                    return answer.result()
        raise AssertionError("clear_stop was not answered")

    def approve(self, call_id, allow, reason=""):
        request = Approve.Request(call_id=call_id, allow=allow, reason=reason)
        return self.call(Approve, "approve", request)

    def transition(self, label):
        request = ChangeState.Request(transition=Transition(label=label))
        return self.call(ChangeState, "change_state", request).success

    def lifecycle_state(self):
        return self.call(GetState, "get_state").current_state.label

    def parameter(self, name):
        reply = self.call(GetParameters, "get_parameters", GetParameters.Request(names=[name]))
        return parameter_value_to_python(reply.values[0]) if reply.values else None

    def set_parameter(self, name, value):
        request = SetParameters.Request(
            parameters=[Parameter(name, value=value).to_parameter_msg()]
        )
        return self.call(SetParameters, "set_parameters", request).results[0]

    def _first(self, heard, fields):
        def matches(message):
            return all(getattr(message, name) == value for name, value in fields.items())

        return self.wait(lambda: next(filter(matches, heard), None), f"a message with {fields}")

    def _spin(self):
        while self._spinning:
            self._executor.spin_once()
            with self._changed:
                self._changed.notify_all()
