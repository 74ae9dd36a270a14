"""The keys of the built-in drivers. They are not beside the drivers, which need ROS."""

from __future__ import annotations

from robonix_pilot.executor.pose import FRAMES
from robonix_pilot.executor.vla_keys import VlaKeys
from robonix_pilot.settings import yaml_kinds as kinds
from robonix_pilot.settings.yaml_keys import Keys, keys_of, optional, required
from robonix_pilot.settings.yaml_kinds import ANYTHING, FRAME, TEXT, TEXTS, Kind, number, unread

MAX_DURATION_S = 60.0
# The arguments of each thing that the driver `places` can do.
PLACES_ACTIONS = {"list": (), "rename": ("name", "new_name"), "forget": ("name",)}

ROS_NAME = unread(TEXT)  # the node resolves it


class InterfaceKeys(Keys):
    name = required(ROS_NAME, "The ROS name. One with no leading / is in the robot's namespace.")
    type = required(unread(TEXT), "The ROS type, such as std_srvs/srv/Trigger.")


class SenderKeys(InterfaceKeys):
    message = optional(ANYTHING, "The fields to send. $NAME stands for an argument.")


class ServiceKeys(SenderKeys):
    result = optional(ANYTHING, "The fields of the reply to give, as NAME: $FIELD. By default all.")


class GripKeys(Keys):
    joint = required(TEXT, "The joint that the gripper's controller moves.")
    open = required(number(), "Its position when the gripper is open.")
    closed = required(number(), "Its position when the gripper is closed and empty.")
    must_hold = optional(kinds.FLAG, "The call fails if it holds nothing.", default=False)


class ActionKeys(ServiceKeys):
    feedback = optional(ANYTHING, "The fields of the feedback to show, as NAME: $FIELD.")
    grip = optional(keys_of(GripKeys), "For a gripper: the result tells whether it holds a thing.")


class PublishKeys(SenderKeys):
    duration_s = optional(
        unread(Kind(TEXT.read, kinds.any_of(number(0.001, MAX_DURATION_S), TEXT))),
        "For how many seconds to publish, or $ARGUMENT. Without it, one message is sent.",
    )
    rate_hz = optional(number(1, 100), "Messages a second, during duration_s.", default=10.0)
    stop_message = optional(ANYTHING, "What ends duration_s. For a velocity, zero by default.")


class TopicKeys(InterfaceKeys):
    max_age_s = optional(number(0.001), "How old a message may be: 5 s, or any age if latched.")


class ReadKeys(TopicKeys):
    result = optional(ANYTHING, "The fields to give, as NAME: $FIELD. By default all.")


class TfPoseKeys(Keys):
    tf = required(unread(FRAMES), "The frames of TF that give the robot's pose.")


class McpKeys(Keys):
    tool = required(TEXT, "The tool's name. A pattern with * imports all tools that match.")
    url = optional(TEXT, "The address of a server that speaks HTTP.")
    command = optional(kinds.listed(kinds.VERBATIM), "A server to start, with its arguments.")
    env = optional(kinds.named(kinds.VERBATIM), "Variables for the command.", default={})
    halt = optional(
        kinds.choice(["notify", "wait"]),
        "Whether a stop tells the server to cancel, or waits for the tool's reply.",
        default="notify",
    )


class DetectorKeys(Keys):
    model = optional(TEXT, "An OWL-ViT model.", default="google/owlvit-base-patch32")
    python = optional(TEXT, "An interpreter that has the extra `detector`.", default="")


class KeepLookingKeys(Keys):
    every_s = required(number(0.1), "Seconds between two looks.")
    for_ = optional(TEXTS, "The things to look for. With detections, all by default.", default=())


class CameraKeys(Keys):
    image = required(ROS_NAME, "The topic of the picture.")
    camera_info = required(ROS_NAME, "The topic of its calibration.")
    depth = optional(ROS_NAME, "The topic of the depth picture.")
    depth_info = optional(ROS_NAME, "The depth camera's own calibration, if it is not aligned.")
    frame = optional(FRAME, "The map's frame.", default="map")
    optical_frame = optional(FRAME, "The camera's frame with z ahead and y down.", default="")
    max_age_s = optional(number(0.01), "A picture is stale after so many seconds.", default=2.0)
    detections = optional(keys_of(InterfaceKeys), "The topic of the robot's own detector.")


class LocateKeys(CameraKeys):
    classes = optional(TEXTS, "The names of the detections' classes, by number.", default=())
    detector = optional(keys_of(DetectorKeys), "The model that runs if there are no detections.")
    min_score = optional(number(0, 1), "The least score: 0.3 from a topic, 0.1 from OWL-ViT.")
    keep_looking = optional(keys_of(KeepLookingKeys), "Look for things in passing.")


class ApproachKeys(TfPoseKeys):
    drive = required(TEXT, "The capability that drives. It must take x, y and yaw_deg.")
    map = required(ROS_NAME, "The topic of the occupancy grid.")
    distance_m = optional(number(0.1, 10), "How far from the thing to stop.", default=0.8)
    radius_m = optional(number(0.01, 5), "The free room that the robot needs.", default=0.3)


class ReachKeys(Keys):
    move = required(TEXT, "The capability that moves the hand. It must take x, y and z.")
    frame = required(FRAME, "The frame of that capability's coordinates.")
    above_m = optional(number(0, 2), "How far above the thing the hand's link ends.", default=0.2)
    max_age_s = optional(number(0.001), "An older sighting is not trusted.", default=60.0)


PLACES_ACTION = kinds.choice(PLACES_ACTIONS)
_POSE_SOURCE = Kind(ANYTHING.read, kinds.any_of(keys_of(TfPoseKeys), keys_of(TopicKeys)))


class DriverKeys(Keys):
    """The key `tf` names the class `TfDriver` in `drivers.tf`, and so on. It reads the value."""

    action = optional(unread(keys_of(ActionKeys)), "Send a goal to a ROS action.")
    service = optional(unread(keys_of(ServiceKeys)), "Call a ROS service.")
    publish = optional(unread(keys_of(PublishKeys)), "Publish on a topic, once or for a time.")
    read = optional(unread(keys_of(ReadKeys)), "Give a fresh message of a topic.")
    tf = optional(unread(FRAMES), "Give a pose from TF, and the nearest place.")
    remember = optional(_POSE_SOURCE, "Save the robot's pose, from TF or a topic, as a place.")
    mcp = optional(unread(keys_of(McpKeys)), "Call a tool of an MCP server.")
    places = optional(unread(PLACES_ACTION), "List the places, or change a remembered one.")
    locate = optional(unread(keys_of(LocateKeys)), "Find a thing in the camera's picture.")
    recall = optional(unread(keys_of(Keys)), "Tell where things were seen.")
    approach = optional(unread(keys_of(ApproachKeys)), "Drive to a thing that was seen.")
    reach = optional(unread(keys_of(ReachKeys)), "Move the hand above a thing that was seen.")
    vla = optional(unread(keys_of(VlaKeys)), "Let a learned policy on a server move an arm.")
