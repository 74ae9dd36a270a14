"""The pilot as its routes see it."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial

from robonix_pilot.core.builtin_tools import builtins_for
from robonix_pilot.core.capability import Capability
from robonix_pilot.core.chat import Tool
from robonix_pilot.core.context.pictures import Found, Pictures
from robonix_pilot.core.context.toolbox import ToolboxCache
from robonix_pilot.core.dispatch.call_hooks import CallHooks
from robonix_pilot.core.dispatch.dispatcher import Dispatcher
from robonix_pilot.core.dispatch.unconfirmed import HOW_TO_CLEAR
from robonix_pilot.core.events import Event, Observer
from robonix_pilot.core.hooks import Hook
from robonix_pilot.core.intake.checks import Checks
from robonix_pilot.core.intake.receiver import TaskReceiver
from robonix_pilot.core.intake.recovery import recover
from robonix_pilot.core.intake.routes import Poll, Routes
from robonix_pilot.core.intake.sessions import Sessions
from robonix_pilot.core.intake.stops import Stops
from robonix_pilot.core.intake.transcriptions import Transcriptions
from robonix_pilot.core.intake.triggers import Triggers
from robonix_pilot.core.options import Limits, TurnOptions, VoiceOptions
from robonix_pilot.core.planners import NoPlanner
from robonix_pilot.core.policy import Policy
from robonix_pilot.core.policy_check import Problem
from robonix_pilot.core.ports import (
    CameraSource,
    DeploymentContext,
    Executor,
    ImageScaler,
    Model,
    Planner,
    Sandbox,
    Transcriber,
    Verifier,
)
from robonix_pilot.core.routines.library import Library
from robonix_pilot.core.routines.routine import Routine
from robonix_pilot.core.routines.scheduled import ScheduledTasks
from robonix_pilot.core.speech_filter import SpeechFilter
from robonix_pilot.core.status import PAUSED, Health, Level, PilotStatus
from robonix_pilot.core.status_tracker import StatusTracker
from robonix_pilot.core.storage import Journal
from robonix_pilot.core.tasks import ErrorCode, StopReport, Task, TaskError, TaskResult
from robonix_pilot.core.turn.services import Services
from robonix_pilot.core.turn.submission import tell
from robonix_pilot.core.waits import Background

log = logging.getLogger(__name__)


class Pilot:
    """Call every method on the asyncio loop. `abort` is `Stops.abort`."""

    def __init__(
        self,
        planners: Sequence[Planner],  # the second is the fallback; with none, direct calls work
        executor: Executor,
        journal: Journal,
        scale_image: ImageScaler,
        turn: TurnOptions,
        limits: Limits,
        voice: VoiceOptions,
        *,
        images: str = "attach",
        cameras: CameraSource | None = None,
        look_model: Model | None = None,
        verifier: Verifier | None = None,
        transcriber: Transcriber | None = None,
        deployment: DeploymentContext | None = None,
        policy: Policy | None = None,
        promised: Sequence[Capability] = (),  # the robot has them, but may not offer them yet
        hooks: Sequence[Hook] = (),
        routines: Sequence[Routine] = (),
        sandbox: Sandbox | None = None,
        now: Callable[[], datetime] | None = None,  # with it, the model is told the time
    ) -> None:
        policy, speech_filter = policy or Policy(), SpeechFilter(voice)
        self._journal = journal
        self._background = background = Background()
        self._routes = Routes()
        self._transcriptions = Transcriptions(transcriber, background)
        self.world = policy.world
        self.routines = Library(routines, journal)
        self.scheduled = ScheduledTasks(journal, lambda task: self.triggers.on_scheduled(task))
        builtins = partial(builtins_for, images, programs=turn.programs)
        self._toolboxes = toolboxes = ToolboxCache(
            executor,
            policy,
            lambda: builtins(
                has_camera=bool(self._pictures.cameras), routines=self.routines.routines
            ),
            promised,
            limits.json_depth,
        )
        pictures = Pictures(cameras, scale_image, images, turn.max_images)
        call_hooks = CallHooks(hooks, pictures, turn.hook_timeout_s)
        self._dispatcher = dispatcher = Dispatcher(
            executor, journal, toolboxes, call_hooks, turn, self._read_stops, self._status_changed
        )
        if deployment and cameras is None:
            pictures = replace(
                pictures, cameras=deployment.cameras(dispatcher.own_calls, scale_image)
            )
        self._pictures: Pictures = pictures
        self.state = dispatcher.state
        services = Services(
            planners or [NoPlanner(None)],
            *(look_model, verifier, sandbox, dispatcher, self.routines, self.scheduled),
            *(pictures, deployment, turn, limits),
            stops_settled=lambda: self._stops.settled(),
            now=now,
        )
        self._sessions = sessions = Sessions(services, background)
        self._stops: Stops = Stops(
            dispatcher, sessions, self.scheduled, self._routes, speech_filter, executor.other_motion
        )
        self.abort = self._stops.abort
        self.triggers: Triggers = Triggers(
            services, sessions, background, self.submit, self._publish
        )
        self._stops.on_stop_of_everything = self.pause_triggers
        self._checks = Checks(journal, limits, turn.repeat_window_s, policy.world)
        self._receiver = TaskReceiver(
            *(self._checks, sessions, self._transcriptions, self._stops, dispatcher),
            *(speech_filter, limits, self._publish, self._publish_unrecorded),
            *(self.routines, self.resume_triggers),
        )
        self._status = StatusTracker()
        self._observers: list[Observer] = [self._status.observe, speech_filter.observe]
        self._watchers: list[Callable[[], None]] = []

    async def start(self, *, active: bool = True) -> None:
        """Take up what the journal says was left over. Subscribe observers first."""
        self._receiver.active = active
        self._checks.expect_repeats()
        self.triggers.start()
        recover(self._journal, self._dispatcher, self._sessions, self._publish, self.world)
        self._background.spawn(self._sessions.keep_tidy())
        self._background.spawn(self._routes.watch_for_suspension())

    def add_route(self, poll: Poll) -> None:
        """A way in whose unread requests a stop, and each side effect, has to wait for."""
        self._routes.polls.append(poll)

    def submit(
        self, task: Task, observer: Observer | None = None, *, channel: str = ""
    ) -> asyncio.Future[TaskResult]:
        """Take a task without waiting. It never raises: a refusal is a result too.

        The observer gets the task's own events, and those of a turn that it joins, up to its own
        Finished, possibly before this returns. A task with no id has it in those events. Control
        tasks and dropped repeats reach that observer only. The future is cancelled, with no
        Finished, only when the pilot closes while the task waits for an operator.

        `channel` names a way in that keeps its order, such as one topic.
        """
        self._routes.count_arrival()
        return self._receiver.receive(task, observer, channel).result

    async def capabilities(self) -> Sequence[Tool]:
        """What a planner or a direct call may call now. Raises TaskError."""
        return (await self._toolboxes.get()).tools

    async def policy_problems(self) -> Sequence[Problem]:
        """What of the policy cannot be applied to the capabilities of now. Raises TaskError."""
        await self._toolboxes.get()
        return self._toolboxes.problems

    def approve(self, call_id: str, *, allow: bool, reason: str = "") -> bool:
        """Decide a waiting call; False if there is none with this id, or the pilot is inactive."""
        if not self._receiver.active:
            return False
        return self._sessions.decide(call_id, allow=allow, reason=reason) is not None

    def clear_stop(self) -> str:
        """An operator vouches that the robot has stopped. Returns what was cleared, in words."""
        return self._dispatcher.unconfirmed.clear()

    def pause_triggers(self) -> None:
        self.triggers.pause()
        self._status_changed()

    def resume_triggers(self) -> str:
        """Returns what was done, in words."""
        message = self.triggers.resume()
        self._status_changed()
        return message

    async def pictures(self) -> Found:
        """A fresh one from each camera."""
        return await self._pictures.capture(self._dispatcher.last_motion)

    def set_active(self, active: bool) -> asyncio.Future[StopReport]:
        """An inactive pilot stops everything and refuses tasks."""
        was_active, self._receiver.active = self._receiver.active, active
        self._status_changed()
        if was_active and not active:
            return self.abort(cause="the pilot was deactivated", by_person=False)
        unchanged: asyncio.Future[StopReport] = asyncio.Future()
        unchanged.set_result(self._stops.confirm("nothing was stopped"))
        return unchanged

    def subscribe(self, observer: Observer) -> None:
        self._observers.append(observer)

    def watch_status(self, changed: Callable[[], None]) -> None:
        """`changed` is called often, with each text chunk too: read `status()` when it suits."""
        self._watchers.append(changed)

    def status(self) -> PilotStatus:
        unconfirmed = self._dispatcher.unconfirmed.calls
        status = self._status.snapshot(unconfirmed, active=self._receiver.active)
        if self.triggers.problems and not status.front.message:
            message = "; ".join(self.triggers.problems.values())
            status = replace(status, front=replace(status.front, message=message))
        return replace(status, triggers_paused=self.triggers.paused, stops=self._stops.count)

    def health(self) -> Sequence[Health]:
        """The rows `stop` and `policy`, and `triggers` while they cannot fire."""
        stop = Health("stop", Level.OK, "no unconfirmed stop")
        if calls := self._dispatcher.unconfirmed.describe():
            stop = Health("stop", Level.ERROR, f"{calls}. {HOW_TO_CLEAR}")
        elif warning := self._stops.warning():
            stop = Health("stop", Level.WARN, f"{warning}. An empty abort stops everything")
        policy = Health("policy", Level.OK, "every rule can be applied")
        if problems := self._toolboxes.problems:
            level = Level.WARN if all(one.of_a_reading for one in problems) else Level.ERROR
            policy = Health("policy", level, "; ".join(one.message for one in problems))
        held = [PAUSED] if self.triggers.paused else list(self.triggers.problems.values())
        return [stop, policy, *([Health("triggers", Level.WARN, "; ".join(held))] if held else [])]

    async def close(self) -> StopReport:
        """Stop the robot and end every task, except one that waits for an operator."""
        why = TaskError(ErrorCode.INTERRUPTED, "interrupted: the pilot is shutting down")
        self._receiver.close(why)
        await asyncio.gather(*(session.shut_down(why) for _, session in self._sessions.busy()))
        await self._stops.settled()
        self._routes.polls.clear()
        self._background.cancel_all()
        self._dispatcher.close()
        return self._stops.confirm("stopped")

    async def _read_stops(self) -> None:
        await self._routes.drain_if_busy()
        if self._transcriptions.waiting:
            await self._transcriptions.heard()
            await self._routes.drain_if_busy()

    def _publish(self, event: Event) -> None:
        tell([self._journal.record], event)
        self._publish_unrecorded(event)

    def _publish_unrecorded(self, event: Event) -> None:
        tell(self._observers, event)
        self._status_changed()

    def _status_changed(self) -> None:
        for changed in self._watchers:
            try:
                changed()
            except Exception:  # a watcher's fault must not reach the robot
                log.exception("a status watcher failed")
