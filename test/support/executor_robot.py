"""A robot of real ROS servers that misbehave on request."""

import threading

from geometry_msgs.msg import TwistStamped
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from std_msgs.msg import String
from std_srvs.srv import SetBool, Trigger

from robonix_pilot.action import SimNavigate
from support.executor import Peer, until

CAPABILITIES = """
capabilities:
  - name: go
    description: Drive.
    action: {name: go, type: robonix_pilot/action/SimNavigate}
  - name: switch
    description: Switch.
    service: {name: switch, type: std_srvs/SetBool}
  - name: slow
    description: Answer when released.
    service: {name: slow, type: std_srvs/srv/Trigger}
  - name: slow_look
    description: The same, without side effects.
    service: {name: slow, type: std_srvs/srv/Trigger}
    read_only: true
  - name: drive
    description: Drive blind.
    arguments:
      speed: {type: number, minimum: -0.5, maximum: 0.5}
      seconds: {type: number, default: 30}
    publish:
      name: cmd_vel
      type: geometry_msgs/msg/TwistStamped
      message: {header: {frame_id: base, stamp: now}, twist: {linear: {x: $speed}}}
      duration_s: $seconds
      rate_hz: 50
  - name: say
    description: Say.
    publish: {name: say, type: std_msgs/msg/String}
  - name: mood
    description: Read.
    read: {name: mood, type: std_msgs/msg/String, max_age_s: 0.5}
  - {name: no_action, description: x, action: {name: none, type: robonix_pilot/action/SimNavigate}}
  - {name: no_service, description: x, service: {name: none, type: std_srvs/srv/Trigger}}
  - {name: no_topic, description: x, read: {name: none, type: std_msgs/msg/String}}
  - {name: no_listener, description: x, publish: {name: nobody, type: std_msgs/msg/String}}
"""


class Robot(Peer):
    """The goal's room picks the behaviour. Most goals run until they are cancelled."""

    def __init__(self, namespace=None, action="go"):
        super().__init__(namespace)
        self.release = threading.Event()
        self.log = []
        self.velocities = []
        self.said = []
        self._newest = None
        group = ReentrantCallbackGroup()
        self.node.create_service(SetBool, "switch", self._switch)
        self.node.create_service(Trigger, "slow", self._slow, callback_group=group)
        self.node.create_subscription(TwistStamped, "cmd_vel", self.velocities.append, 100)
        self.node.create_subscription(String, "say", lambda m: self.said.append(m.data), 10)
        self.server = ActionServer(
            self.node,
            SimNavigate,
            action,
            self._execute,
            goal_callback=self._goal,
            cancel_callback=self._cancel,
            callback_group=group,
        )

    def __exit__(self, *details):
        self._open = False
        self._thread.join()
        self.server.destroy()
        super().__exit__(*details)

    def reset(self):
        self.release.clear()
        for record in (self.log, self.velocities, self.said):
            record.clear()

    def saw(self, entry):
        until(lambda: entry in self.log)

    def speeds(self):
        return [message.twist.linear.x for message in self.velocities]

    async def _released(self):
        while not self.release.is_set():
            await self.pause()

    async def _goal(self, goal):
        self.log.append(f"asked {goal.room}")
        if goal.room == "slow to accept":
            await self._released()
        return GoalResponse.REJECT if goal.room == "forbidden" else GoalResponse.ACCEPT

    def _cancel(self, handle):
        self.log.append("cancel")
        stubborn = handle.request.room == "stubborn" and not self.release.is_set()
        return CancelResponse.REJECT if stubborn else CancelResponse.ACCEPT

    async def _execute(self, handle):
        room, self._newest = handle.request.room, handle
        self.log.append(f"started {room}")
        while room not in ("near", "blocked") and not handle.is_cancel_requested:
            if self._newest is not handle:
                break
            handle.publish_feedback(SimNavigate.Feedback(distance_remaining=1.5))
            await self.pause()
        if room == "slow to stop":
            await self._released()
        self.log.append(f"ended {room}")
        if handle.is_cancel_requested:
            handle.canceled()
        elif room == "near":
            handle.succeed()
        else:
            handle.abort()
        return SimNavigate.Result(message="a door is shut" if room == "blocked" else "arrived")

    def _switch(self, request, response):
        self.log.append(f"switch {request.data}")
        response.success, response.message = request.data, "on" if request.data else "jammed"
        return response

    async def _slow(self, _request, response):
        self.log.append("slow")
        await self._released()
        response.success = True
        return response
