"""The pilot as its routes see it."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from robonix_pilot.core.capability import Capability
from robonix_pilot.core.chat import Tool
from robonix_pilot.core.dispatch.call_hooks import CallHooks
from robonix_pilot.core.dispatch.dispatcher import Dispatcher
from robonix_pilot.core.dispatch.unconfirmed import HOW_TO_CLEAR
from robonix_pilot.core.events import Decided, Event, Observer
from robonix_pilot.core.hooks import Hook
from robonix_pilot.core.images import Found
from robonix_pilot.core.intake.receiver import Hearing, Publish, TaskReceiver
from robonix_pilot.core.intake.recovery import Recovery
from robonix_pilot.core.intake.routes import Poll, Routes
from robonix_pilot.core.intake.sessions import Sessions
from robonix_pilot.core.intake.stops import Stop, Stops
from robonix_pilot.core.intake.transcriptions import Transcriptions
from robonix_pilot.core.intake.triggers import Triggers
from robonix_pilot.core.options import Limits, TurnOptions, VoiceOptions
from robonix_pilot.core.pictures import PicturePreparer
from robonix_pilot.core.planner import Planners
from robonix_pilot.core.policy.check import Problem
from robonix_pilot.core.policy.rules import ConditionScope, Policy
from robonix_pilot.core.ports import (
    CameraSource,
    DeploymentContext,
    Executor,
    ImageScaler,
    Model,
    Sandbox,
    Transcriber,
    Verifier,
)
from robonix_pilot.core.queue.management import QueueManagement
from robonix_pilot.core.queue.overdue import count_unattended, queue_health, report_overdue
from robonix_pilot.core.queue.queue import Engine, Queue
from robonix_pilot.core.queue.scheduled import ScheduledTasks
from robonix_pilot.core.queue.submission import tell
from robonix_pilot.core.reload import Reloader
from robonix_pilot.core.routines.library import Library
from robonix_pilot.core.routines.routine import Routine
from robonix_pilot.core.spoken.filter import SpeechFilter
from robonix_pilot.core.status import HELD_BY_A_STOP, PAUSED, Health, Level, PilotStatus
from robonix_pilot.core.status_tracker import StatusTracker
from robonix_pilot.core.storage import Journal
from robonix_pilot.core.tasks import ErrorCode, Person, StopReport, Task, TaskError, TaskResult
from robonix_pilot.core.tools.builtins import Builtins, builtins_for
from robonix_pilot.core.tools.cache import ToolboxCache
from robonix_pilot.core.turn.services import Services
from robonix_pilot.core.user_files import FileSource, ReloadError, UserFiles
from robonix_pilot.core.waits import Background

SHOWN_ENTRIES = 8  # of the queue, in the status
SHUTTING_DOWN = "interrupted: the pilot is shutting down"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Ports:
    """What the pilot works through."""

    planners: Planners
    executor: Executor
    journal: Journal
    scale_image: ImageScaler
    cameras: CameraSource | None = None  # without them, the deployment's
    deployment: DeploymentContext | None = None
    look_model: Model | None = None
    verifier: Verifier | None = None
    transcriber: Transcriber | None = None
    sandbox: Sandbox | None = None
    files: FileSource | None = None  # for a reload


@dataclass(frozen=True)
class Config:
    """What the user has set."""

    turn: TurnOptions
    limits: Limits
    voice: VoiceOptions
    images: str = "attach"
    policy: Policy = field(default_factory=Policy)
    promised: Sequence[Capability] = ()  # the robot has them, but may not offer them yet
    hooks: Sequence[Hook] = ()
    routines: Sequence[Routine] = ()
    max_tools: int = 128  # that a planner can be shown; 0 is no limit


class Pilot:
    """Call every method on the asyncio loop. `abort` is `Stops.abort`."""

    def __init__(self, ports: Ports, config: Config) -> None:
        self.limits = config.limits
        self._journal = ports.journal
        self._background = background = Background()
        self._routes = Routes()
        self._hearing = Hearing(
            Transcriptions(ports.transcriber, background), SpeechFilter(config.voice)
        )
        self._services = services = self._make_services(ports, config)
        self._dispatcher, self._toolboxes = services.dispatcher, services.dispatcher.toolboxes
        self.state, self.routines, self.scheduled = (
            self._dispatcher.state,
            services.library,
            services.scheduled,
        )
        self._queue = services.queue
        self.queue = QueueManagement(services.queue, lambda: self._receiver.active)
        self._reloader = Reloader(ports.files, self._toolboxes, self.routines, self.state)
        sessions = Sessions(services, background)
        self._sessions: Sessions = sessions
        speech_filter, other_motion = self._hearing.speech_filter, ports.executor.other_motion
        self._stops: Stops = Stops(
            services, sessions, self._routes, speech_filter, other_motion, self._on_stop
        )
        self.abort = self._stops.abort
        self.triggers = Triggers(services, background, self.submit)
        publish = Publish(self._publish, self._publish_unrecorded)
        self._receiver = TaskReceiver(
            services, sessions, self._stops, self._hearing, publish, self.resume_triggers
        )
        self._status = StatusTracker()
        self._observers: list[Observer] = [self._status.observe, speech_filter.observe]
        self._watchers: list[Callable[[], None]] = []

    def _make_services(self, ports: Ports, config: Config) -> Services:
        goals = ports.planners.goals
        first = UserFiles(config.policy, tuple(config.routines), goals, config.promised)
        turn, library = config.turn, Library(first.routines, ports.journal)

        def builtins(files: UserFiles) -> Builtins:
            has_camera = bool(self._services.pictures.cameras)
            return builtins_for(
                config.images,
                has_camera=has_camera,
                programs=turn.programs,
                routines=library.beside(files.routines),
                goal_facts=files.goals.manual if files.goals else "",
                max_tools=config.max_tools,
            )

        toolboxes = ToolboxCache(ports.executor, first, builtins, config.limits.json_depth)
        pictures = PicturePreparer(ports.cameras, ports.scale_image, config.images, turn.max_images)
        hooks = CallHooks(config.hooks, pictures, turn.hook_timeout_s)
        dispatcher = Dispatcher(
            ports.executor,
            ports.journal,
            toolboxes,
            hooks,
            turn,
            self._read_stops,
            self._on_unconfirmed_change,
        )
        engine = Engine(
            start=lambda entry: self._sessions.start(entry),
            unconfirmed=lambda: dispatcher.unconfirmed.calls,
            stops_settled=lambda: self._stops.settled(),
            on_change=self._status_changed,
        )
        queue = Queue(ports.journal, config.limits, engine)
        if ports.deployment and ports.cameras is None:
            cameras = ports.deployment.cameras(dispatcher.own_calls, ports.scale_image)
            pictures = replace(pictures, cameras=cameras)
        return Services(
            planners=ports.planners,
            look_model=ports.look_model,
            verifier=ports.verifier,
            sandbox=ports.sandbox,
            deployment=ports.deployment,
            dispatcher=dispatcher,
            library=library,
            queue=queue,
            scheduled=ScheduledTasks(queue, ports.journal, self._publish),
            pictures=pictures,
            options=turn,
            limits=config.limits,
            stops_settled=engine.stops_settled,
        )

    async def start(self, *, active: bool = True) -> None:
        """Take up what the journal says was left over. Subscribe observers first."""
        self._receiver.active = self.scheduled.active = active
        self._receiver.checks.expect_repeats()
        Recovery(self._services, self._sessions, self._publish).run()
        self.triggers.start()
        self._background.spawn(self.scheduled.run())
        self._background.spawn(report_overdue(self._queue, self._services.options.overdue_s))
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

    @property
    def world(self) -> ConditionScope:
        return self._toolboxes.policy.world

    async def reload(self) -> str:
        """Read the user's files again. Returns what has changed, in words. Raises ReloadError."""
        # A caller that hangs up must not leave the change half made.
        outcome = await asyncio.shield(self._background.spawn(self._reloader.reload()))
        self._status_changed()
        if isinstance(outcome, ReloadError):
            raise outcome
        return outcome

    def approve(self, call_id: str, *, allow: bool, reason: str = "") -> bool:
        """Decide a waiting call; False if there is none with this id, or the pilot is inactive."""
        if not self._receiver.active:
            return False
        if turn := self._sessions.decide(call_id, allow=allow, reason=reason):
            turn.reporter.emit(Decided(call_id, allow, by=""))
        return turn is not None

    def clear_stop(self, by: Person | None = None) -> str:
        """An operator vouches that the robot has stopped. Returns what was cleared, in words."""
        return self._dispatcher.unconfirmed.clear(by or Person())

    def pause_triggers(self) -> None:
        self.triggers.pause("the triggers are paused")
        self._status_changed()

    def resume_triggers(self) -> str:
        """Returns what was done, in words."""
        message = self.triggers.resume()
        self._status_changed()
        return message

    async def pictures(self) -> Found:
        """A fresh one from each camera."""
        return await self._services.pictures.capture(self._dispatcher.state.last_side_effect)

    def set_active(self, active: bool) -> asyncio.Future[StopReport]:
        """An inactive pilot stops everything and refuses tasks."""
        was_active, self._receiver.active = self._receiver.active, active
        self.scheduled.active = active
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

    def status(self, *, queued: int = 16) -> PilotStatus:
        """Its `tasks` have so many of those that have not started."""
        unconfirmed = self._dispatcher.unconfirmed.calls
        status = self._status.snapshot(unconfirmed, active=self._receiver.active, queued=queued)
        if self.triggers.problems and not status.front.message:
            message = "; ".join(self.triggers.problems.values())
            status = replace(status, front=replace(status.front, message=message))
        return replace(
            status,
            triggers_paused=self.triggers.paused,
            stops=self._stops.count,
            queue=tuple(entry.listed() for entry in islice(self._queue, SHOWN_ENTRIES)),
            queue_length=len(self._queue),
        )

    def count_unattended(self) -> tuple[int, int]:
        """How many tasks are held, and how many are overdue."""
        return count_unattended(self._queue)

    def health(self) -> Sequence[Health]:
        """The rows `stop`, `policy` and `queue`, and `triggers` while they cannot fire."""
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
        triggers = [Health("triggers", Level.WARN, "; ".join(held))] if held else []
        return [stop, policy, queue_health(self._queue), *triggers]

    async def close(self) -> StopReport:
        """Stop the robot. Each task's sender is told, and the task stays in the journal's queue."""
        self._receiver.close(TaskError(ErrorCode.INTERRUPTED, SHUTTING_DOWN))
        why = TaskError(ErrorCode.INTERRUPTED, f"{SHUTTING_DOWN}. Its next start holds the task")
        ending = {turn.entry for turn in self._sessions.turns() if turn.ending}
        self._queue.close(why, self._publish_unrecorded, ending)
        await self._sessions.shut_down(why)
        await self._queue.reported()
        await self._stops.settled()
        self._routes.polls.clear()
        self._background.cancel_all()
        self._dispatcher.close()
        return self._stops.confirm("stopped")

    def _on_stop(self, stop: Stop) -> str:
        self._receiver.cover(stop)
        if stop.is_of_everything:
            self.queue.on_stop_of_everything()
        if not (stop.by_person and stop.is_of_everything):
            return ""
        self.triggers.pause("an operator stopped everything")
        self._status_changed()
        return HELD_BY_A_STOP if self.triggers.paused else ""

    def _on_unconfirmed_change(self) -> None:
        self._status_changed()
        asyncio.get_running_loop().call_soon(self._queue.advance)

    async def _read_stops(self) -> None:
        await self._routes.drain_if_busy()
        if self._hearing.transcriptions.waiting:
            await self._hearing.transcriptions.heard()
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
