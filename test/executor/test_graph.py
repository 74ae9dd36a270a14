"""Peers that are not as the capabilities file expects: another QoS or type, absent, or inactive."""

import json

import pytest

pytest.importorskip("robonix_pilot.msg")

from geometry_msgs.msg import Twist, TwistStamped
from rcl_interfaces.msg import SetParametersResult
from rclpy.action import ActionServer, GoalResponse
from rclpy.duration import Duration
from rclpy.lifecycle import LifecycleNode
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import JointState
from std_msgs.msg import Int32, String
from std_srvs.srv import SetBool, Trigger

from robonix_pilot.action import SimNavigate
from robonix_pilot.core.calls import CallState
from support.executor import Executor, Peer, do, plan_of, until
from support.sim import spun_node

CAPABILITIES = """
moving_parts:
  arm: {joint_states: joint_states, joints: [elbow, finger]}
capabilities:
  - {name: mode, description: x, publish: {name: mode, type: std_msgs/msg/String}}
  - {name: beat, description: x, publish: {name: beat, type: std_msgs/msg/String}}
  - name: creep
    description: x
    publish: {name: cmd_vel, type: geometry_msgs/msg/Twist, message: {}, duration_s: 0.1}
  - {name: count, description: x, read: {name: count, type: std_msgs/msg/String}}
  - {name: weather, description: x, read: {name: weather, type: std_msgs/msg/String}}
  - {name: joints, description: x, read: {name: joint_states, type: sensor_msgs/msg/JointState}}
  - {name: switch, description: x, service: {name: switch, type: std_srvs/srv/Trigger}}
  - {name: wave, description: x, service: {name: wave, type: std_srvs/srv/Trigger}, moves: arm}
  - {name: go, description: x, action: {name: go, type: robonix_pilot/action/SimNavigate}}
  - name: limit
    description: x
    service:
      name: peer/set_parameters
      type: rcl_interfaces/srv/SetParameters
      message: {parameters: [{name: top_speed, value: {type: 3, double_value: 0.1}}]}
  - {name: beep, description: x, service: {name: beep, type: std_srvs/Trigger}, optional: true}
  - {name: fly, description: x, action: {name: fly, type: no_msgs/action/Fly}, optional: true}
"""
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class Robot(Peer):
    def __init__(self):
        super().__init__()
        node, self.modes, self.finger, self.closing = self.node, [], 0.0, 0
        node.create_subscription(String, "mode", lambda m: self.modes.append(m.data), LATCHED)
        punctual = QoSProfile(depth=1, deadline=Duration(seconds=1))
        node.create_subscription(String, "beat", print, punctual)
        node.create_subscription(TwistStamped, "cmd_vel", print, 1)
        node.create_service(SetBool, "switch", print)
        node.create_service(Trigger, "wave", self._wave)
        node.declare_parameter("top_speed", 0.5)
        node.add_on_set_parameters_callback(lambda _: SetParametersResult(reason="too slow"))
        self._repeat(Int32, "count", 0.1, Int32)
        for word in ("sun", "rain"):
            self._repeat(String, "weather", 0.1, lambda word=word: String(data=word))
        arm = JointState(name=["shoulder", "elbow"], position=[0.5, 1.0], velocity=[9.0, 0.0])
        self._repeat(JointState, "joint_states", 0.02, lambda: arm)
        self._repeat(JointState, "joint_states", 0.1, self._gripper)

    def _repeat(self, kind, topic, period_s, message):
        publisher = self.node.create_publisher(kind, topic, 10)
        self.node.create_timer(period_s, lambda: publisher.publish(message()))

    def _gripper(self):
        if self.closing:
            self.closing, self.finger = self.closing - 1, self.finger + 0.02
        return JointState(name=["finger"], position=[self.finger])

    def _wave(self, _request, response):
        self.closing, response.success = 8, True
        return response


@pytest.fixture(scope="module")
def robot():
    with Robot() as robot:
        yield robot


@pytest.fixture(scope="module")
def executor(robot, tmp_path_factory):
    folder = tmp_path_factory.mktemp("graph")
    with Executor(folder, CAPABILITIES, namespace=robot.namespace) as executor:
        yield executor


def test_a_latched_subscriber_gets_the_message_beside_a_recorder(executor, robot):
    recorded = []
    with spun_node(robot.namespace, "recorder") as recorder:
        recorder.create_subscription(String, "mode", lambda m: recorded.append(m.data), 10)
        until(lambda: executor.call("mode", data="slow") and recorded)
    assert until(lambda: robot.modes)[0] == recorded[0] == "slow"


def test_another_type_or_qos_is_named_even_beside_a_recorder(executor, robot):
    with spun_node(robot.namespace, "recorder") as recorder:
        recorder.create_subscription(String, "beat", print, 10)
        recorder.create_subscription(Twist, "cmd_vel", print, 10)
        causes = {
            "beat": "/peer asks for another QoS",
            "creep": "/peer uses the type geometry_msgs/msg/TwistStamped, not",
            "count": "/peer uses the type std_msgs/msg/Int32, not",
            "switch": "has the type std_srvs/srv/SetBool, not",
        }
        runs = {name: executor.start(name) for name in causes}
        for name, run in runs.items():
            result = run.result()
            assert result.outcome is CallState.FAILED and causes[name] in result.text


def test_a_refused_parameter_fails_and_the_next_call_does_not_run(executor):
    (result,) = executor.execute(plan_of(do("limit"), do("mode", data="go"))).results()
    assert (result.outcome, result.text) == (CallState.FAILED, "too slow")


def test_several_publishers_are_merged_or_mentioned(executor):
    joints = until(
        lambda: "note" not in (said := json.loads(executor.call("joints").text)) and said
    )
    assert joints["name"] == ["finger", "shoulder", "elbow"]
    assert joints["position"][1:] == [0.5, 1.0] and joints["velocity"] == [None, 9.0, 0.0]
    assert "has 2 publishers" in json.loads(executor.call("weather").text)["note"]


def test_a_call_that_moves_an_arm_ends_when_each_named_joint_stands(executor, robot):
    until(lambda: "finger" in executor.call("joints").text)
    assert executor.call("wave").outcome is CallState.SUCCEEDED
    assert (robot.closing, robot.finger) == (0, pytest.approx(0.16))


def test_an_optional_capability_is_offered_once_the_robot_has_it(executor, robot):
    assert {"beep", "fly"}.isdisjoint(executor.schemas())
    assert "fly is not offered" in executor.log
    robot.on_spin_thread(lambda: robot.node.create_service(Trigger, "beep", print))
    until(lambda: "beep" in executor.schemas())


def test_a_node_that_is_not_active_is_named(executor, robot):
    node = LifecycleNode("navigator", namespace=robot.namespace, context=robot.context)
    robot.executor.add_node(node)
    assert f"{robot.namespace}/navigator is unconfigured" in executor.call("go").text
    node.trigger_configure()
    server = robot.on_spin_thread(
        lambda: ActionServer(
            node, SimNavigate, "go", print, goal_callback=lambda _: GoalResponse.REJECT
        )
    )
    assert executor.call("go").text.endswith("/navigator is inactive")
    robot.on_spin_thread(server.destroy)
