"""A reading is from after the latest side effect, and whole. Through a real executor and DDS."""

import json
import time
from collections import deque

import pytest

pytest.importorskip("robonix_pilot.msg")

from geometry_msgs.msg import PointStamped, PoseStamped, TransformStamped
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import BatteryState, JointState
from std_msgs.msg import Int32, String
from std_srvs.srv import Trigger

from robonix_pilot.core.calls import LEFT_OUT, MAX_RESULT_CHARS, POLLING, CallState
from robonix_pilot.ros.support.sent_time import Delays
from robonix_pilot.ros.support.tf_message import TFMessage
from support.executor import Executor, Peer, do, plan_of, until

CAPABILITIES = """
capabilities:
  - {name: step, description: x, service: {name: step, type: std_srvs/Trigger}}
  - {name: tell, description: x, service: {name: tell, type: std_srvs/Trigger}, read_only: true}
  - {name: do_and_tell, description: x, service: {name: tell, type: std_srvs/Trigger}}
  - {name: aim, description: x, publish: {name: aim, type: geometry_msgs/PoseStamped}}
  - {name: count, description: x, read: {name: count, type: std_msgs/Int32, result: {x: $data}}}
  - {name: kept, description: x, read: {name: kept, type: std_msgs/Int32, result: {x: $data}}}
  - {name: rare, description: x, read: {name: rare, type: std_msgs/Int32, max_age_s: 600}}
  - {name: label, description: x, read: {name: label, type: std_msgs/String}}
  - name: lagging
    description: x
    read: {name: lagging, type: geometry_msgs/PointStamped, result: {x: $point.x}}
  - name: joints
    description: x
    read: {name: joints, type: sensor_msgs/JointState, result: {x: $position}}
  - name: battery
    description: x
    read: {name: battery, type: sensor_msgs/BatteryState, result: {x: $percentage|percent}}
  - {name: base, description: x, tf: {frame: map, child: base_link}}
"""
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class Robot(Peer):
    """Each call of `step` adds one to what every topic tells."""

    def __init__(self):
        super().__init__()
        self.steps, self.told, self.aims = 0, "", []
        publisher = self.node.create_publisher
        self.rare, self.battery = publisher(Int32, "rare", 1), publisher(BatteryState, "battery", 9)
        self._count, self._kept = publisher(Int32, "count", 1), publisher(Int32, "kept", LATCHED)
        self._label = publisher(String, "label", LATCHED)
        self._lagging, self._tf = (
            publisher(PointStamped, "lagging", 1),
            publisher(TFMessage, "tf", 1),
        )
        self._samples = deque(maxlen=3)
        self._label.publish(String(data="blue"))
        self.node.create_service(Trigger, "step", self._step)
        self.node.create_service(Trigger, "tell", self._tell)
        self.node.create_subscription(PoseStamped, "aim", self.aims.append, 10)
        self.node.create_timer(0.1, self._publish)
        for name, period_s in (("arm", 0.02), ("hand", 0.2)):
            self._publish_joint(name, period_s)

    def _step(self, _request, _response):
        self.steps += 1
        self._kept.publish(Int32(data=self.steps))
        return Trigger.Response(success=True)

    def _tell(self, _request, _response):
        return Trigger.Response(success=True, message=self.told)

    def _publish(self):
        self._count.publish(Int32(data=self.steps))
        # A slow pipeline: what it publishes was measured two periods earlier.
        self._samples.append((self.node.get_clock().now().to_msg(), float(self.steps)))
        point, link = PointStamped(), TransformStamped(child_frame_id="base_link")
        point.header.stamp, point.point.x = self._samples[0]
        link.header.stamp, link.transform.translation.x = self._samples[0]
        link.header.frame_id = "map"
        self._lagging.publish(point)
        self._tf.publish(TFMessage(transforms=[link]))

    def _publish_joint(self, name, period_s):
        publisher = self.node.create_publisher(JointState, "joints", 1)
        self.node.create_timer(
            period_s, lambda: publisher.publish(JointState(name=[name], position=[self.steps]))
        )


@pytest.fixture(scope="module")
def robot():
    with Robot() as robot:
        yield robot


@pytest.fixture(scope="module")
def executor(robot, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fresh")
    with Executor(folder, CAPABILITIES, namespace=robot.namespace) as executor:
        until(lambda: executor.call("joints").text == '{"x": [0.0, 0.0]}')  # both are discovered
        yield executor


def value(result):
    assert result.outcome is CallState.SUCCEEDED, result.text
    return json.loads(result.text)["x"]


@pytest.mark.parametrize("name", ["count", "kept", "lagging", "base", "joints"])
def test_a_reading_is_from_after_the_call_before_it(executor, robot, name):
    for _ in range(3):
        _, reading = executor.execute(plan_of(do("step"), do(name))).results()
        assert value(reading) == ([robot.steps] * 2 if name == "joints" else robot.steps)


def test_a_latched_value_that_the_call_did_not_change_still_holds(executor):
    _, reading = executor.execute(plan_of(do("step"), do("label"))).results()
    assert json.loads(reading.text) == {"data": "blue"}


def test_only_polling_takes_the_message_from_before_a_call(executor, robot):
    def poll():
        plan = plan_of(do("rare"))
        plan.session_id = POLLING
        return executor.execute(plan).result().text

    until(robot.rare.get_subscription_count)
    timer = robot.on_spin_thread(
        lambda: robot.node.create_timer(0.05, lambda: robot.rare.publish(Int32(data=1)))
    )
    assert executor.call("rare").text == '{"data": 1}'
    robot.on_spin_thread(timer.cancel)
    assert executor.call("tell").outcome is CallState.SUCCEEDED
    assert poll() == '{"data": 1}'
    executor.call("count")  # it is published after the last of `rare`, which has so arrived
    executor.call("step")
    waiting = executor.start("rare")
    assert poll() == '{"data": 1}'
    robot.on_spin_thread(
        lambda: robot.node.create_timer(0.05, lambda: robot.rare.publish(Int32(data=2)))
    )
    assert waiting.result().text == '{"data": 2}'


@pytest.mark.parametrize("clock_s", [1.7e9, 12.0])
def test_a_message_that_was_held_up_is_known_whatever_the_senders_clock_says(clock_s):
    delays, now = Delays(), time.monotonic()
    assert delays.of(now, clock_s, 1) == 0
    assert delays.of(now + 1.4, clock_s + 1, 1) == pytest.approx(0.4, abs=1e-3)
    delays.of(now + 2, clock_s - 9, 1)  # that clock was set back
    assert delays.of(now + 8, clock_s - 3, 1) == pytest.approx(0, abs=1e-3)


def test_a_battery_that_counts_to_100_is_not_full_at_1(executor, robot):
    def percent():
        return (result := executor.call("battery")).outcome is CallState.SUCCEEDED and value(result)

    charge = [50.0]
    robot.on_spin_thread(
        lambda: robot.node.create_timer(
            0.05, lambda: robot.battery.publish(BatteryState(percentage=charge[0]))
        )
    )
    until(lambda: percent() == 50)
    charge[0] = 1.0
    assert until(lambda: (now := percent()) != 50 and now) == 1
    executor.close()
    executor.launch()
    assert until(percent) == 1


def test_a_result_is_whole_up_to_the_limit_and_never_cut(executor, robot):
    robot.told = "x" * (MAX_RESULT_CHARS - 100) + " person"
    assert json.loads(executor.call("tell").text)["message"] == robot.told
    robot.told *= 2
    reading, done = executor.call("tell"), executor.call("do_and_tell")
    assert reading.outcome is CallState.FAILED and "limit is 250,000" in reading.text
    assert done.outcome is CallState.SUCCEEDED
    assert json.loads(done.text).keys() == {LEFT_OUT}


def test_what_is_no_rotation_is_not_published(executor, robot):
    for orientation in ({"w": 0}, {"x": 1, "y": 1, "z": 1, "w": 0.68}, {"z": 0.7}):
        result = executor.call("aim", pose={"orientation": orientation})
        assert result.outcome is CallState.REJECTED and "pose.orientation" in result.text
    executor.call("aim", pose={"orientation": {"z": 0.7, "w": 0.7}})
    (sent,) = until(lambda: robot.aims)
    assert sent.pose.orientation.z == sent.pose.orientation.w == pytest.approx(0.5**0.5)
