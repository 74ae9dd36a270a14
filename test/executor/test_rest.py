"""What counts as evidence that a part stands."""

import pytest

pytest.importorskip("robonix_pilot.msg")

from geometry_msgs.msg import TransformStamped, Twist
from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger

from robonix_pilot.core.calls import CallState
from robonix_pilot.ros.support.tf_message import TFMessage
from support.executor import Executor, Peer, pb, until

CAPABILITIES = """
moving_parts:
  base: {odometry: odom}
  arm: {joint_states: joint_states, joints: [elbow]}
  wheel: {joint_states: joint_states, joints: [wheel]}
  tail: {joint_states: nothing}
capabilities:
  - name: creep
    description: x
    publish: &creep
      name: cmd_vel
      type: geometry_msgs/msg/Twist
      message: {linear: {x: 0.5}}
      duration_s: 60
  - {name: wag, description: x, publish: *creep, moves: tail}
  - {name: wave, description: x, service: &wave {name: wave, type: std_srvs/Trigger}, moves: arm}
  - {name: roll, description: x, service: *wave, moves: wheel}
"""


class Machine(Peer):
    """It has TF but no odometry, and joints whose speeds are stale."""

    def __init__(self):
        super().__init__()
        self.x, self.commanded, self.coasting = 0.0, False, False
        self.elbow, self.bending = 1.0, 0
        self._tf = self.node.create_publisher(TFMessage, "tf", 10)
        self._joints = self.node.create_publisher(JointState, "joint_states", 10)
        self.node.create_subscription(Twist, "cmd_vel", self._obey, 10)
        self.node.create_service(Trigger, "wave", self._wave)
        self.node.create_timer(0.03, self._step)

    def _obey(self, twist):
        self.commanded = bool(twist.linear.x)

    def _wave(self, _request, response):
        self.bending, response.success = 10, True
        return response

    def _step(self):
        self.x += 0.015 * (self.commanded or self.coasting)
        link = TransformStamped(child_frame_id="base_link")
        link.header.frame_id, link.header.stamp = "odom", self.node.get_clock().now().to_msg()
        link.transform.translation.x = self.x
        self._tf.publish(TFMessage(transforms=[link]))
        if self.bending:
            self.bending, self.elbow = self.bending - 1, self.elbow + 0.02
        names = ["elbow", "wheel"]
        self._joints.publish(JointState(name=names, position=[self.elbow, 0.0], velocity=[0.6] * 2))


@pytest.fixture(scope="module")
def machine():
    with Machine() as machine:
        yield machine


@pytest.fixture(scope="module")
def executor(machine, tmp_path_factory):
    folder = tmp_path_factory.mktemp("rest")
    with Executor(folder, CAPABILITIES, namespace=machine.namespace) as executor:
        yield executor


def other_motion(executor):
    request = pb.GetModuleHealth_Request()
    return executor.rpc("RobonixSystemExecutorGetHealth", "GetModuleHealth", request).other_motion


def test_without_odometry_tf_decides_when_the_base_stands(executor, machine):
    machine.coasting = True
    until(lambda: "the base is moving, and not by us: on TF, x" in other_motion(executor))
    machine.coasting = False
    until(lambda: "the base" not in other_motion(executor))
    run = executor.start("creep")
    until(lambda: machine.commanded)
    machine.coasting = True
    assert not executor.cancel(run.id, wait_ms=1000).completed
    machine.coasting = False
    assert executor.cancel(run.id).completed
    assert "the base" not in other_motion(executor)


def test_without_any_evidence_a_stop_does_not_claim_that_the_part_stands(executor, machine):
    until(lambda: "the base" not in other_motion(executor))
    assert "tail" not in other_motion(executor)
    run = executor.start("wag")
    until(lambda: machine.commanded)
    assert executor.cancel(run.id).completed
    doubt = f"nothing shows whether the tail stands: nothing arrives on {machine.namespace}/nothing"
    assert doubt in run.result().text and doubt in other_motion(executor)


def test_a_steady_position_overrules_a_joints_speed(executor, machine):
    until(lambda: "wheel" in other_motion(executor))
    assert executor.call("wave").outcome is CallState.SUCCEEDED
    assert (machine.bending, machine.elbow) == (0, pytest.approx(1.2))


def test_a_joint_without_a_position_is_named_with_its_speed(executor):
    until(lambda: "wheel" in other_motion(executor))
    result = executor.call("roll")
    assert result.outcome is CallState.FAILED and "wheel has the speed 0.6" in result.text
