"""Puts a pilot on ROS: all of its topics, services and its action."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence

from rclpy.duration import Duration
from std_msgs.msg import String

import robonix_pilot.msg as msg
from robonix_pilot.core.events import Event, Finished, Sentence
from robonix_pilot.core.pilot import Pilot
from robonix_pilot.core.ports import Monitored
from robonix_pilot.ros.node import convert, qos
from robonix_pilot.ros.node.commands import Commands
from robonix_pilot.ros.node.diagnostics import Diagnostics
from robonix_pilot.ros.node.events import EventRelay
from robonix_pilot.ros.node.lifecycle import PilotNode
from robonix_pilot.ros.node.markers import Markers
from robonix_pilot.ros.node.outbox import Outbox
from robonix_pilot.ros.node.run_task import RunTaskServer
from robonix_pilot.ros.node.status import StatusTopic
from robonix_pilot.ros.node.view import ViewPublisher
from robonix_pilot.ros.support.spinner import Spinner

HEARTBEAT_S = 1.0
VERDICTS_KEPT = 16
FAREWELL_S = 0.3  # for subscribers to acknowledge the last messages


class Interface:
    """Make it before the pilot starts, `open` it after, and `close` it after the pilot."""

    def __init__(
        self,
        node: PilotNode,
        spinner: Spinner,
        pilot: Pilot,
        monitored: Sequence[Monitored],
        robot_frame: str,
    ) -> None:
        self._node = node
        self._spinner = spinner
        self._pilot = pilot
        self._heartbeat: asyncio.Handle | None = None
        self._status = StatusTopic(node, pilot)
        self._diagnostics = Diagnostics(node, monitored)
        self._view = ViewPublisher(node)
        self._markers = Markers(node, pilot, robot_frame)
        self._events = node.create_publisher(msg.Event, "~/events", qos.EVENTS)
        self._say = node.create_publisher(String, "~/say", qos.EVENTS)
        self._verdicts = node.create_publisher(
            msg.Verdict, "~/verdicts", qos.latched(VERDICTS_KEPT)
        )
        self._commands: Commands | None = None
        self._outbox = Outbox()
        relay = EventRelay(self._events.publish, self._events.get_subscription_count)
        pilot.subscribe(self._outbox.deferring(self._tell_verdict, only=Finished))
        pilot.subscribe(self._outbox.deferring(relay))
        pilot.subscribe(self._speak)
        pilot.subscribe(self._view)

    def open(self, *, autostart: bool) -> None:
        """Start to take commands."""
        self._commands = Commands(self._node, self._spinner, self._pilot)
        self._run_task = RunTaskServer(self._node, self._spinner, self._pilot, self._outbox)
        self._node.manage(self._pilot, autostart=autostart)
        self._spinner.add(self._node)
        self._beat()

    async def close(self) -> None:
        """Publish the final status, and see the last messages out."""
        if self._heartbeat:
            self._heartbeat.cancel()
        if self._commands:
            self._commands.open = False
            await self._run_task.close()
        await self._outbox.flushed()
        self._status.close()
        await self._view.close()
        await self._markers.close()
        await self._spinner.served(FAREWELL_S)
        self._outbox.close()
        for publisher in (self._events, self._status.publisher):
            await asyncio.to_thread(publisher.wait_for_all_acked, Duration(seconds=FAREWELL_S))

    def _beat(self) -> None:
        # On the loop's clock and not a ROS timer, which stands still with a paused simulation.
        self._heartbeat = asyncio.get_running_loop().call_later(HEARTBEAT_S, self._beat)
        self._status.publish()
        self._diagnostics.publish()
        self._markers.publish()

    def _tell_verdict(self, event: Event) -> None:
        assert isinstance(event.body, Finished)
        self._verdicts.publish(convert.verdict(event.body.result))

    def _speak(self, event: Event) -> None:
        if isinstance(event.body, Sentence):
            self._say.publish(String(data=event.body.text))
