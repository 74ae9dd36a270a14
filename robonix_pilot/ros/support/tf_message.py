"""The type of the messages on `tf` and `tf_static`, also where `tf2_msgs` is not installed.

The ROS wheels have no `tf2_msgs`. DDS matches a topic by the name of its type, so there our own
message of the same layout is given that name. To install a second package called `tf2_msgs`
would hide the real one from whoever builds it later.
"""

import ctypes

_PACKAGE = ctypes.c_char_p(b"tf2_msgs::msg")  # kept for as long as the middleware may read it
_TYPE_SUPPORT = "rosidl_typesupport_fastrtps_c"  # the wheels have no other middleware


class _TypeSupport(ctypes.Structure):
    """The start of `rosidl_message_type_support_t`. Its data begins with the package's name."""

    _fields_ = (("identifier", ctypes.c_char_p), ("data", ctypes.POINTER(ctypes.c_void_p)))


def _rename_our_type() -> None:
    library = ctypes.CDLL(f"librobonix_pilot__{_TYPE_SUPPORT}.so")
    get = library[
        f"{_TYPE_SUPPORT}__get_message_type_support_handle__robonix_pilot__msg__TFMessage"
    ]
    get.restype = ctypes.POINTER(_TypeSupport)
    get().contents.data[0] = ctypes.cast(_PACKAGE, ctypes.c_void_p)


try:
    from tf2_msgs.msg import TFMessage
except ImportError:
    from robonix_pilot.msg import TFMessage

    _rename_our_type()

__all__ = ["TFMessage"]
