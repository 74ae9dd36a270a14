"""The simulator as a real process, seen only through ROS."""

import queue
import signal
import subprocess
import sys
import threading

import pytest

pytest.importorskip("rclpy")

from action_msgs.msg import GoalStatus
from nav_msgs.msg import OccupancyGrid, Odometry
from rclpy.action import ActionClient
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import BatteryState, Image
from std_srvs.srv import Trigger
from visualization_msgs.msg import MarkerArray

from robonix_pilot.action import SimNavigate
from robonix_pilot.ros.support.tf_message import TFMessage
from robonix_pilot.sim.client import WorldClient
from robonix_pilot.srv import SimPick
from support.sim import eventually, result_of, spun_node, unique_namespace

SIM = [sys.executable, "-m", "robonix_pilot.sim"]
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class Robot:
    def __init__(self, node):
        self.node, self.world = node, WorldClient(node)
        self.feedback = queue.Queue()
        self._navigate = ActionClient(node, SimNavigate, "navigate")
        assert self._navigate.wait_for_server(60)
        self.world.read()

    def go(self, room):
        goal = SimNavigate.Goal(room=room)
        return result_of(self._navigate.send_goal_async(goal, self.feedback.put))

    def call(self, kind, name, **fields):
        client = self.node.create_client(kind, name)
        assert client.wait_for_service(30)
        return result_of(client.call_async(kind.Request(**fields)))

    def hear(self, kind, topic, qos=1):
        heard = queue.Queue()
        self.node.create_subscription(kind, topic, heard.put, qos)
        return heard.get(timeout=30)


def running(speed):
    namespace = unique_namespace()
    flags = ["--speed", speed, "--exit-with-stdin", "--ros-args", "-r", f"__ns:={namespace}"]
    with subprocess.Popen(SIM + flags, stdin=subprocess.PIPE) as sim, spun_node(namespace) as node:
        yield Robot(node)
    assert sim.returncode == 0


@pytest.fixture(scope="module")
def fast():
    yield from running("100")


@pytest.fixture(scope="module")
def slow():
    yield from running("0.05")


def test_it_fetches_an_object(fast):
    fast.world.reset()
    assert not fast.call(SimPick, "pick", object="red cup").success
    assert result_of(fast.go("kitchen").get_result_async()).status == GoalStatus.STATUS_SUCCEEDED
    assert fast.call(SimPick, "pick", object="red cup").success
    assert "kitchen, holding the red cup" in fast.call(Trigger, "get_status").message
    result_of(fast.go("office").get_result_async())
    assert fast.call(Trigger, "place").success
    assert fast.world.read()["object_at"]["red cup"] == "office"
    assert "The red cup is in the office." in fast.call(Trigger, "find_objects").message


def test_an_unknown_room_aborts_the_goal(fast):
    ended = result_of(fast.go("garden").get_result_async())
    assert ended.status == GoalStatus.STATUS_ABORTED
    assert "no room 'garden'" in ended.result.message


def test_a_new_goal_preempts_and_a_cancel_stops(slow):
    first = slow.go("kitchen")
    assert slow.feedback.get(timeout=30).feedback.distance_remaining > 5
    second = slow.go("bedroom")
    assert result_of(first.get_result_async()).status == GoalStatus.STATUS_ABORTED
    assert slow.world.read()["moving"]
    assert result_of(second.cancel_goal_async()).goals_canceling
    assert result_of(second.get_result_async()).status == GoalStatus.STATUS_CANCELED
    state = eventually(lambda: (state := slow.world.read())["moving"] is False and state)
    assert [e["event"] for e in state["log"]] == ["started", "preempted", "started", "cancelled"]


def test_a_bad_reset_is_refused(fast):
    with pytest.raises(ValueError, match="'garden' is not one of"):
        fast.world.reset({"robot_at": "garden"})


def test_its_topics_tell_the_true_state(fast):
    state = fast.world.reset({"robot_at": "office", "battery": 40})
    position = fast.hear(Odometry, "odom").pose.pose.position
    assert (position.x, position.y) == (state["x"], state["y"])
    assert fast.hear(BatteryState, "battery_state").percentage == pytest.approx(0.4)
    frame = fast.hear(Image, "camera/image_raw")
    assert len(frame.data) == frame.step * frame.height == 512 * 384 * 3
    grid = fast.hear(OccupancyGrid, "map", LATCHED)
    assert (grid.data[0], grid.data[40 * grid.info.width + 40]) == (100, 0)
    markers = fast.hear(MarkerArray, "objects", LATCHED).markers
    assert sum(marker.ns == "objects" for marker in markers) == 4


def test_it_publishes_its_transform(fast):
    state = fast.world.reset({"robot_at": "bedroom"})
    links = fast.hear(TFMessage, "tf").transforms
    assert [(one.header.frame_id, one.child_frame_id) for one in links] == [
        ("map", "odom"),
        ("odom", "base_link"),
    ]
    base = links[1]
    assert base.transform.translation.y == state["y"]


@pytest.mark.parametrize("flags", [["--speed", "0"], ["--ros-args", "-r", "nonsense"]])
def test_bad_flags_give_no_traceback(flags):
    ended = subprocess.run(SIM + flags, capture_output=True, text=True, timeout=60, check=False)
    assert ended.returncode == 2
    assert "Traceback" not in ended.stderr, ended.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_while_it_loads_ends_it_cleanly(number):
    command = [sys.executable, "-X", "importtime", *SIM[1:], "--exit-with-stdin"]
    command += ["--ros-args", "-r", f"__ns:={unique_namespace()}"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as sim:
        next(line for line in sim.stderr if "rclpy" in line)
        sim.send_signal(number)
        threading.Thread(target=sim.stderr.read, daemon=True).start()
        try:
            assert sim.wait(60) == 0
        finally:
            sim.kill()
