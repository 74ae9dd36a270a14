"""The keys of the `vla` driver. They are not beside the driver, which needs ROS."""

from __future__ import annotations

from robonix_pilot.executor.pose import FRAMES
from robonix_pilot.settings import yaml_kinds as kinds
from robonix_pilot.settings.yaml_keys import Keys, keys_of, optional, required
from robonix_pilot.settings.yaml_kinds import ANYTHING, TEXT, TEXTS, Kind, listed, number, unread

TWIST_AXES = ("x", "y", "z", "rx", "ry", "rz")

_ROS_NAME = unread(TEXT)
_NUMBER = number(-1e9, 1e9)
_PIXELS = kinds.integer(1, 2048)
_NUMBERS = Kind(
    lambda node: listed(_NUMBER).read(node) if node.is_sequence else (_NUMBER.read(node),),
    kinds.any_of(_NUMBER, listed(_NUMBER)),
)
_SIZE = Kind(
    lambda node: listed(_PIXELS).read(node) if node.is_sequence else (_PIXELS.read(node),) * 2,
    kinds.any_of(_PIXELS, listed(_PIXELS)),
)


class ScaledKeys(Keys):
    scale = optional(_NUMBERS, "A factor for all numbers, or one for each.", default=(1.0,))
    offset = optional(_NUMBERS, "What is added after the factor.", default=(0.0,))


class SourceKeys(Keys):
    max_age_s = optional(number(0.01, 1e6), "How old it may be. By default, as the entry says.")


class JointsSourceKeys(SourceKeys, ScaledKeys):
    joints = required(TEXTS, "The joints, in the order that the server expects.")
    field = optional(
        kinds.choice(["position", "velocity", "effort"]), "What of them.", default="position"
    )


class TopicSourceKeys(SourceKeys, ScaledKeys):
    topic = required(_ROS_NAME, "A topic with numbers.")
    type = required(unread(TEXT), "Its ROS type.")
    field = required(unread(TEXT), "The field with the numbers, such as $data or $wrench.force.")


class TfSourceKeys(SourceKeys, ScaledKeys):
    tf = required(FRAMES, "The frames of TF that give a position and a rotation.")
    rotation = optional(
        kinds.choice(["axis_angle", "quaternion", "none"]), "Its form.", default="axis_angle"
    )


class ImageSourceKeys(SourceKeys):
    image = required(_ROS_NAME, "The topic of a camera, raw or compressed.")
    size = optional(_SIZE, "The side in pixels, or [width, height].", default=(224, 224))
    layout = optional(kinds.choice(["hwc", "chw"]), "The order of the axes.", default="hwc")


class TextSourceKeys(Keys):
    text = required(listed(unread(TEXT)), "Words and $ARGUMENTS, which are joined with spaces.")


class SwitchKeys(Keys):
    at = required(_NUMBER, "The policy's number at which the gripper switches.")
    below = required(_NUMBER, "What is sent up to that number.")
    above = required(_NUMBER, "What is sent above it.")


class GripperKeys(Keys):
    joint = required(TEXT, "Its name, in a command and under limits.")
    name = optional(_ROS_NAME, "Its topic or action. Without, it is the command's last joint.")
    type = optional(unread(TEXT), "The ROS type of that topic or action.")
    switch = optional(keys_of(SwitchKeys), "For a gripper that is either open or closed.")
    max_effort = optional(number(0), "The force of each goal, for an action.")


class CommandKeys(ScaledKeys):
    name = required(_ROS_NAME, "The controller's topic.")
    type = required(unread(TEXT), "Float64MultiArray, JointTrajectory, JointState, or a twist.")
    joints = optional(TEXTS, "The joints, in the order of an action's numbers.", default=())
    relative = optional(kinds.FLAG, "An action is a change of each joint's target.", default=False)
    axes = optional(listed(kinds.choice(TWIST_AXES)), "Those of a twist.", default=TWIST_AXES)
    pose = optional(FRAMES, "For a twist: its frame, and the tool's.")
    gripper = optional(keys_of(GripperKeys), "It gets the last number of each action.")


class BoundKeys(Keys):
    min = optional(_NUMBER, "The lowest position, in rad or m.")
    max = optional(_NUMBER, "The highest position.")
    max_speed = optional(number(1e-6, 1e9), "In rad/s or m/s.")


class VlaKeys(Keys):
    url = required(TEXT, "The policy server, as ws://HOST:PORT or wss://HOST:PORT.")
    api_key_env = optional(TEXT, "The environment variable with the server's API key.", default="")
    observation = required(unread(kinds.named(ANYTHING)), "The keys that the server expects.")
    command = required(keys_of(CommandKeys), "Where the actions go.")
    limits = optional(kinds.named(keys_of(BoundKeys)), "By joint, or by axis.", default={})
    urdf = optional(_ROS_NAME, "The topic of the URDF, whose limits also hold.")
    rate_hz = required(number(1, 200), "Actions a second: the rate that the policy was made for.")
    max_s = required(number(0.1, 3600), "A call that is not done after so many seconds fails.")
    horizon = optional(kinds.integer(1), "A new chunk is due after so many of its actions.")
    start_s = optional(number(0.1, 600), "How long the first chunk may take.", default=10.0)
    max_latency_s = optional(number(0.01, 10), "How long any other chunk may take.", default=1.0)
    max_age_s = optional(number(0.01, 10), "How old an observation may be.", default=0.5)
    max_lag_s = optional(
        number(0.01, 10), "How far a joint may lag its target, at its max_speed.", default=0.5
    )
