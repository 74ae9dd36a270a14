"""The node itself, whose lifecycle state says whether the pilot takes tasks."""

from __future__ import annotations

import asyncio
import logging

from lifecycle_msgs.srv import ChangeState
from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.context import Context
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn

from robonix_pilot.core.pilot import Pilot
from robonix_pilot.core.tasks import StopReport
from robonix_pilot.ros.support.context import one_line
from robonix_pilot.ros.support.spinner import Spinner

log = logging.getLogger(__name__)


class PilotNode(LifecycleNode):  # type: ignore[misc]
    """Its topics and services work in every state: an inactive pilot can still be stopped."""

    def __init__(self, context: Context, spinner: Spinner) -> None:
        super().__init__("pilot", context=context)
        self._spinner = spinner
        self._switched: asyncio.Future[StopReport] | None = None

    def manage(self, pilot: Pilot, *, autostart: bool) -> None:
        """Tie the pilot to the lifecycle. Call it on the loop, before the node spins."""
        self._pilot = pilot
        service = next(each for each in self.services if each.srv_type is ChangeState)
        self._change_state = service.callback
        service.callback = self._change_state_and_wait
        service.callback_group = MutuallyExclusiveCallbackGroup()
        service.callback_group.add_entity(service)
        if autostart:
            self._move(True)

    async def set_active(self, active: bool) -> StopReport | None:
        """Make the transitions for a caller from outside ROS, so that the two states agree."""
        await self._spinner.call(self._move, active)
        return await self._settled()

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._spinner.to_loop(self._switch, True)
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._spinner.to_loop(self._switch, False)
        return TransitionCallbackReturn.SUCCESS

    on_shutdown = on_deactivate

    async def _change_state_and_wait(
        self, request: ChangeState.Request, response: ChangeState.Response
    ) -> ChangeState.Response:
        """Answer once the robot has stopped, for which rclpy's own callbacks cannot wait.

        An unconfirmed stop is a failure. The state changes all the same, so no task can start.
        """
        try:
            self._change_state(request, response)
        except RuntimeError as error:  # left to itself, rclpy would never answer
            log.warning("Refused a lifecycle transition: %s", one_line(error))
            response.success = False
        report = await self._spinner.serve(self._settled)()
        is_active = self._state_machine.current_state[1] == "active"
        if report and not report.confirmed and not is_active:
            response.success = False
        return response

    def _move(self, active: bool) -> None:
        steps = {"unconfigured": self.trigger_configure, "inactive": self.trigger_activate}
        for state, trigger in (steps if active else {"active": self.trigger_deactivate}).items():
            if self._state_machine.current_state[1] == state:
                trigger()

    def _switch(self, active: bool) -> None:
        self._switched = self._pilot.set_active(active)

    async def _settled(self) -> StopReport | None:
        switched, self._switched = self._switched, None
        report = await switched if switched else None
        if report and not report.confirmed:
            log.error("%s", report.message)
        return report
