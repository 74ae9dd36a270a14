import pytest

pytest.importorskip("rclpy")

from builtin_interfaces.msg import Time
from geometry_msgs.msg import TransformStamped
from rclpy.serialization import serialize_message
from std_msgs.msg import Header

from robonix_pilot.bridge.tf_buffer import TfBuffer, TransformError
from robonix_pilot.tf_message import TFMessage


def buffer_with(*links):
    buffer = TfBuffer()
    for parent, child, second, x in links:
        header = Header(frame_id=parent, stamp=Time(sec=second))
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
