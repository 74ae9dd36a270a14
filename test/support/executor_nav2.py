"""Servers of the real nav2_msgs types under Nav2's names. They are not Nav2: nothing is planned."""

import math

from geometry_msgs.msg import PoseWithCovarianceStamped
from nav2_msgs.action import BackUp, NavigateToPose, Spin
from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from sensor_msgs.msg import BatteryState

from support.executor import Peer

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
FAR_M = 100  # a goal beyond this runs until it is cancelled


class Nav2Servers(Peer):
    def __init__(self, namespace=None):
        super().__init__(namespace)
        self.goals = []
        self.error_code = 0
        self._pose = self.node.create_publisher(PoseWithCovarianceStamped, "amcl_pose", LATCHED)
        self.stand_at(0.0, 0.0, 0.0)
        battery = self.node.create_publisher(BatteryState, "battery_state", qos_profile_sensor_data)
        state = BatteryState(percentage=0.83, voltage=math.nan)
        self.node.create_timer(0.1, lambda: battery.publish(state))
        self._servers = [
            ActionServer(
                self.node,
                kind,
                name,
                self._executor_for(kind),
                cancel_callback=lambda _: CancelResponse.ACCEPT,
                callback_group=ReentrantCallbackGroup(),
            )
            for kind, name in (
                (NavigateToPose, "navigate_to_pose"),
                (Spin, "spin"),
                (BackUp, "backup"),
            )
        ]

    def stand_at(self, x, y, yaw):
        message = PoseWithCovarianceStamped()
        message.header.frame_id = "map"
        pose = message.pose.pose
        pose.position.x, pose.position.y = x, y
        pose.orientation.z, pose.orientation.w = math.sin(yaw / 2), math.cos(yaw / 2)
        self._pose.publish(message)

    def _executor_for(self, kind):
        async def execute(handle):
            self.goals.append(handle.request)
            if self.error_code:
                handle.abort()
                return kind.Result(error_code=self.error_code)
            if kind is NavigateToPose:
                goal = handle.request.pose.pose
                while goal.position.x > FAR_M:
                    if handle.is_cancel_requested:
                        handle.canceled()
                        return kind.Result()
                    handle.publish_feedback(kind.Feedback(distance_remaining=12.5))
                    await self.pause()
                yaw = 2 * math.atan2(goal.orientation.z, goal.orientation.w)
                self.stand_at(goal.position.x, goal.position.y, yaw)
            handle.succeed()
            return kind.Result()

        return execute
