import time

import pytest

pytest.importorskip("rclpy")

from builtin_interfaces.msg import Time
from geometry_msgs.msg import Quaternion, TransformStamped
from rclpy.serialization import serialize_message
from std_msgs.msg import Header

from robonix_pilot.ros.support.optical_frame import optical_frame
from robonix_pilot.ros.support.tf_buffer import BEHIND_FOR_S, SAMPLES_KEPT, TfBuffer, TransformError
from robonix_pilot.ros.support.tf_message import TFMessage


def buffer_with(*links, buffer=None):
    buffer = buffer or TfBuffer()
    for parent, child, second, x in links:
        header = Header(
            frame_id=parent, stamp=Time(sec=int(second), nanosec=round(second % 1 * 1e9))
        )
        link = TransformStamped(header=header, child_frame_id=child)
        link.transform.translation.x = float(x)
        buffer.add(serialize_message(TFMessage(transforms=[link])))
    return buffer


ODOMETRY = ("odom", "base", 100, 0), ("odom", "base", 101, 1)


@pytest.mark.parametrize("ahead_s", [1, 3])
def test_a_transform_that_amcl_stamped_in_the_future_holds_now(ahead_s):
    buffer = buffer_with(*ODOMETRY, ("map", "odom", 101 + ahead_s, 10))
    assert buffer.at("map", "base", 100.5)[0, 3] == pytest.approx(10.5)


@pytest.mark.parametrize(
    ("localised", "picture"),
    [(101, 100.5), (200, 100.5), (102, 99), (102, 101.5)],
    ids=["localised later", "another clock", "before the odometry", "after the odometry"],
)
def test_nothing_else_is_extrapolated(localised, picture):
    with pytest.raises(TransformError, match="at the picture's stamp"):
        buffer_with(*ODOMETRY, ("map", "odom", localised, 10)).at("map", "base", picture)


def moving(*seconds):
    return [("odom", "base", second, second) for second in seconds]


@pytest.mark.parametrize("late_s", [0.01, 1.49])
def test_a_late_sample_is_put_in_order(late_s):
    full = moving(*(102 - tick / 50 for tick in reversed(range(SAMPLES_KEPT))))
    buffer = TfBuffer()
    for link in [*full, ("odom", "base", 102 - late_s, 7)]:
        buffer_with(link, buffer=buffer).latest("odom", "base")
    found = [buffer.at("odom", "base", stamp)[0, 3] for stamp in (100.11, 102 - late_s)]
    assert found == pytest.approx([100.11, 7], abs=1e-3)
    assert buffer.latest("odom", "base")[0, 3] == 102


def test_a_clock_that_is_set_back_starts_a_new_history():
    assert buffer_with(*moving(100, 101, 5)).latest("odom", "base")[0, 3] == 5
    buffer = buffer_with(*moving(100, 101, 100.1, 100.2))
    time.sleep(BEHIND_FOR_S)  # only time tells a small jump from late samples
    assert buffer_with(*moving(100.4), buffer=buffer).latest("odom", "base")[0, 3] == 100.4


LEVEL, OPTICAL = Quaternion(), Quaternion(x=-0.5, y=0.5, z=-0.5, w=0.5)
TILTED, FLIPPED = Quaternion(y=0.26, w=0.97), Quaternion(x=1.0, w=0.0)


def optical_frame_of(name, rotation, *below):
    links = [("map", name, rotation, 0.0), *((name, child, OPTICAL, y) for child, y in below)]
    buffer = TfBuffer()
    for parent, child, turn, y in links:
        link = TransformStamped(header=Header(frame_id=parent), child_frame_id=child)
        link.transform.rotation, link.transform.translation.y = turn, y
        buffer.add_static(serialize_message(TFMessage(transforms=[link])))
    return optical_frame(buffer, name, "map", 1)


@pytest.mark.parametrize(
    ("tree", "found"),
    [
        (("camera_link", OPTICAL), "camera_link"),
        (("overhead", FLIPPED), "overhead"),
        (("ceiling_optical", LEVEL), "ceiling_optical"),
        (("camera_link", TILTED, ("lens", 0.0)), "lens"),
        (("camera", LEVEL, ("rgb_optical", 0.0), ("depth_optical", 0.0)), "depth_optical"),
    ],
)
def test_the_optical_frame_is_found(tree, found):
    assert optical_frame_of(*tree) == found


@pytest.mark.parametrize(
    ("tree", "named"),
    [
        (("camera", LEVEL), "camera_optical"),
        (("camera", TILTED), "camera_optical"),
        (("camera_link", FLIPPED), "camera_link_optical"),
        (("camera", LEVEL, ("left_optical", 0.1), ("right_optical", -0.1)), "left_optical, right"),
    ],
)
def test_an_optical_frame_is_not_guessed(tree, named):
    with pytest.raises(TransformError, match=named):
        optical_frame_of(*tree)
