"""The cameras against real publishers in another DDS participant."""

import array
import asyncio
import time
from types import SimpleNamespace

import pytest

pytest.importorskip("rclpy")

import cv2
import numpy as np
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import String

from robonix_pilot.core.status import Level
from robonix_pilot.ros.node.cameras import Cameras, feed
from robonix_pilot.settings.camera import CameraSettings
from robonix_pilot.settings.errors import ConfigError
from support.sim import colour_of, eventually, spun_node, unique_namespace

BEST_EFFORT = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
RED, BLUE = (255, 0, 0), (0, 0, 255)
NEVER_S = 3600  # a wait that would fail the test


def frame(rgb, width=64, height=48, stamp=0):
    message = Image(encoding="rgb8", width=width, height=height, step=3 * width)
    message.header.stamp.sec = stamp
    message.data = array.array("B", rgb) * (width * height)
    return message


class Rig:
    def __init__(self, pilot, driver):
        self.pilot, self.driver = pilot, driver
        self.opened, self.streams = [], {}
        driver.create_timer(0.05, self._publish)

    def publisher(self, topic, kind=Image, qos=1):
        publisher = self.driver.create_publisher(kind, topic, qos)
        eventually(lambda: self.pilot.count_publishers(topic))
        return publisher

    def stream(self, topic, message, qos=1):
        publisher = self.publisher(topic, type(message), qos)
        self.streams[publisher] = message
        return publisher

    def cameras(self, *topics, wait_s=30.0, **settings):
        self.opened.append(Cameras(self.pilot, CameraSettings(topics, wait_s=wait_s, **settings)))
        return self.opened[-1]

    def _publish(self):
        for publisher, message in self.streams.copy().items():
            publisher.publish(message)


@pytest.fixture(scope="module")
def shared():
    namespace = unique_namespace()
    remaps = ["--ros-args", "-r", "__node:=pilot", "-r", "pilot:alias:=remapped"]
    with spun_node(namespace, arguments=remaps) as pilot, spun_node(namespace, "driver") as driver:
        yield Rig(pilot, driver)


@pytest.fixture
def rig(shared):
    yield shared
    shared.streams.clear()
    while shared.opened:
        shared.opened.pop().close()


def look(cameras):
    return asyncio.run(cameras.capture(time.monotonic()))


def picture(cameras):
    """With a short wait, a loaded machine may need several tries."""
    return eventually(lambda: [found for found in look(cameras) if hasattr(found, "data")])[0]


def test_named_cameras_of_either_type_and_any_qos_and_stamp(rig):
    blue = cv2.imencode(".jpg", np.full((8, 8, 3), BLUE[::-1], np.uint8))[1].tobytes()
    rig.stream("front", frame(RED, stamp=42), BEST_EFFORT)
    rig.stream("remapped", CompressedImage(data=blue))
    rig.stream("ahead", frame(RED, stamp=int(time.time()) + 3600))
    cameras = rig.cameras("head=front", "wrist=alias", "ahead")
    assert [(image.label, colour_of(image)) for image in look(cameras)] == [
        ("camera head", "red"),
        ("camera wrist", "blue"),
        ("camera ahead", "red"),
    ]
    assert [health.level for health in cameras.health()] == [Level.OK] * 3
    assert rig.pilot.get_node_names().count("pilot_camera_1") == 1


def test_a_five_megapixel_frame_arrives_because_reliability_follows_the_publisher(rig):
    publisher, large = rig.publisher("large"), frame(RED, 2592, 1944)
    cameras = rig.cameras("large")

    async def publish_once_subscribed():
        capture = asyncio.ensure_future(cameras.capture(0))
        while not capture.done():
            if publisher.get_subscription_count():
                publisher.publish(large)
            await asyncio.wait([capture], timeout=1)
        return capture.result()

    (image,) = asyncio.run(publish_once_subscribed())
    assert (image.width, image.height, colour_of(image)) == (640, 480, "red")


def test_it_is_subscribed_only_around_a_capture(rig):
    publisher = rig.stream("lazy", frame(RED))
    cameras = rig.cameras("lazy")
    assert cameras.health()[0].level is Level.OK
    assert rig.pilot.count_subscribers("lazy") == 0
    look(cameras)
    eventually(lambda: not publisher.get_subscription_count())
    assert colour_of(look(cameras)[0]) == "red"


def test_a_picture_is_reused_until_the_robot_moves_or_it_is_old(rig):
    rig.stream("reused", frame(RED))
    cameras = rig.cameras("reused", max_age_s=NEVER_S)
    (first,) = look(cameras)
    assert asyncio.run(cameras.capture(0))[0] is first
    assert look(cameras)[0] is not first
    cameras = rig.cameras("reused", max_age_s=0.01)
    (first,) = look(cameras)
    eventually(lambda: asyncio.run(cameras.capture(0))[0] is not first)


def test_a_frame_queued_before_a_motion_ended_is_not_shown(rig, monkeypatch):
    monkeypatch.setattr(feed, "FAST_ROUND_S", NEVER_S)
    publisher = rig.stream("moved", frame(RED))
    cameras = rig.cameras("moved", wait_s=0.5)
    picture(cameras)
    picture(cameras)
    assert rig.pilot.count_subscribers("moved") == 1  # a fast run keeps its subscription
    rig.streams.clear()
    publisher.publish(frame(RED))
    time.sleep(0.3)  # no event tells that a frame lies in the reader's queue
    assert look(cameras)[0].reason.startswith("stale")
    assert "stale" in cameras.health()[0].message
    rig.streams[publisher] = frame(BLUE)
    eventually(lambda: cameras.health()[0].level is Level.OK)
    assert colour_of(picture(cameras)) == "blue"


def test_a_latched_frame_is_not_fresh_and_a_dead_camera_is_waited_for_once(rig):
    rig.publisher("latched", qos=LATCHED).publish(frame(RED))
    cameras = rig.cameras("latched", wait_s=0.5)
    # With a wait each, these would outlast the test's time limit.
    assert all(look(cameras)[0].reason.startswith("no frames") for _ in range(500))


def test_a_camera_that_starts_late_is_found(rig, monkeypatch):
    monkeypatch.setattr(feed, "DISCOVERY_WAIT_S", 0.3)
    cameras = rig.cameras("late", wait_s=0.3)
    assert all(look(cameras)[0].reason.startswith("no publisher") for _ in range(500))
    assert cameras.health()[0].level is Level.ERROR
    rig.stream("late", frame(RED))
    assert colour_of(picture(cameras)) == "red"


async def test_the_first_picture_waits_for_discovery_however_long_the_pilot_took_to_start(
    rig, monkeypatch
):
    with monkeypatch.context() as patch:
        patch.setattr(feed, "time", SimpleNamespace(monotonic=lambda: time.monotonic() - NEVER_S))
        cameras = rig.cameras("undiscovered")
    capture = asyncio.ensure_future(cameras.capture(0))
    await asyncio.wait([capture], timeout=0.2)
    rig.stream("undiscovered", frame(RED))
    assert [type(found).__name__ for found in await capture] == ["Image"]


async def test_the_first_picture_waits_longer_for_discovery_than_for_a_frame(rig, monkeypatch):
    monkeypatch.setattr(feed, "DISCOVERY_WAIT_S", NEVER_S)
    capture = asyncio.ensure_future(rig.cameras("announced", wait_s=1.0).capture(0))
    await asyncio.wait([capture], timeout=1.2)
    assert not capture.done()
    rig.stream("announced", frame(RED))
    assert colour_of((await capture)[0]) == "red"


def test_a_mismatch_and_a_wrong_type_are_named(rig, monkeypatch):
    monkeypatch.setattr(feed, "DISCOVERY_WAIT_S", 0.1)
    rig.stream("lossy", frame(RED), BEST_EFFORT)
    rig.publisher("words", String)
    mismatch, wrong = look(rig.cameras("lossy", "words", reliability="reliable", wait_s=0.1))
    assert mismatch.reason.startswith("QoS mismatch")
    assert "std_msgs/msg/String" in wrong.reason


def test_a_bad_frame_is_dropped_with_its_reason(rig):
    publisher = rig.stream("broken", Image(encoding="rgb8", width=2, height=2, step=6))
    cameras = rig.cameras("broken")
    assert look(cameras)[0].reason.startswith("bad frame: 0 bytes")
    assert "bad frame" in cameras.health()[0].message
    rig.streams[publisher] = frame(RED)
    assert colour_of(picture(cameras)) == "red"


async def test_a_capture_can_be_cancelled_and_closing_does_not_wait(rig):
    publisher = rig.publisher("quiet")
    cameras = rig.cameras("quiet", wait_s=NEVER_S)
    capture = asyncio.ensure_future(cameras.capture(0))
    await asyncio.to_thread(eventually, publisher.get_subscription_count)
    capture.cancel()
    with pytest.raises(asyncio.CancelledError):
        await capture
    cameras.close()
    eventually(lambda: not publisher.get_subscription_count())


@pytest.mark.parametrize("topics", [("not a topic",), ("front=",), ("a=one", "a=two")])
def test_bad_topics_are_a_configuration_error(rig, topics):
    with pytest.raises(ConfigError, match=r"^camera.topics: [^\n]*$"):
        rig.cameras(*topics)
