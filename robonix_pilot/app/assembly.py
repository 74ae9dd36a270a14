"""Builds a running pilot from its settings, and takes it down again."""

from __future__ import annotations

import asyncio
import gc
import logging
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from robonix_pilot.app.embedded import EmbeddedExecutor
from robonix_pilot.app.files import FilesOnDisk, PilotFiles, refuse
from robonix_pilot.app.hooks import load_hooks
from robonix_pilot.app.service import PilotService
from robonix_pilot.app.task_log import log_event
from robonix_pilot.app.tracing.switch import tracing
from robonix_pilot.core.capability import Capability
from robonix_pilot.core.pilot import Config, Pilot, Ports
from robonix_pilot.core.ports import ExecutorError, Monitored
from robonix_pilot.core.storage import JournalError
from robonix_pilot.core.tasks import TaskError
from robonix_pilot.journal.reader import read_journal
from robonix_pilot.journal.sqlite import SqliteJournal
from robonix_pilot.model.factory import Models
from robonix_pilot.notify.notifier import PhoneNotifier
from robonix_pilot.notify.sending import check_urls
from robonix_pilot.planners.by_settings import (
    keep_prompt_read,
    look_model,
    planners_for,
    verifier,
)
from robonix_pilot.planners.choice import NO_MODEL
from robonix_pilot.robonix.outbound.deployment import Deployment
from robonix_pilot.rpc.access import Access
from robonix_pilot.rpc.people import People
from robonix_pilot.sandbox.monty import MontySandbox
from robonix_pilot.settings.errors import ConfigError
from robonix_pilot.settings.namespace import ATLAS_ADDRESS_FILE, PILOT_ADDRESS_FILE
from robonix_pilot.settings.schema import Settings
from robonix_pilot.speech.factory import transcriber_for
from robonix_pilot.vision.scaler import Scaler

if TYPE_CHECKING:
    from robonix_pilot.app.ros_side import RosSide

log = logging.getLogger(__name__)


class Assembly:
    """Parts close in the reverse of the order in which they open, after the robot has stopped."""

    def __init__(self, settings: Settings, ros_args: Sequence[str]) -> None:
        self.summary = ""
        self._settings = settings
        self._ros_args = ros_args
        self._state_dir = Path(settings.state_dir)
        self._stack = AsyncExitStack()
        self._pilot: Pilot | None = None
        self._why_no_ros = ""

    async def start(self, on_shutdown: Callable[[], None]) -> None:
        """Raises ConfigError. Call `close` however it ends."""
        settings, stack = self._settings, self._stack
        written, hooks = PilotFiles.read(settings), load_hooks(settings.hooks)
        goals = written.goals
        if goals and (no_solver := goals.solver.why_missing()):
            log.error("Each goal will fail: %s", no_solver)
        access, people = Access.load(settings.grpc), People.load(settings.grpc)
        models = self._open_models()
        if transcriber := transcriber_for(settings.speech, self._state_dir):
            stack.push_async_callback(transcriber.close)
        journal = self._open_journal()  # its lock comes before anything that two pilots would share

        embedded = self._spawn_executor()
        if settings.notify.urls:  # while the executor loads
            await check_urls(settings.notify.urls)
        ros = self._join_ros()
        cameras = ros.cameras if ros else None
        robonix = await self._find_robonix(access, embedded)
        service = PilotService(settings, access, robonix, people)
        stack.push_async_callback(service.close)

        planners = planners_for(
            settings, models, journal, robonix.context, lambda: datetime.now().astimezone(), goals
        )
        written = written.with_promises(settings)
        files = written.files
        ports = Ports(
            planners,
            robonix.executor,
            journal,
            Scaler(settings.camera),
            cameras=cameras or None,
            deployment=robonix.context,
            look_model=look_model(settings, models) if models else None,
            verifier=verifier(settings, models) if models and settings.verify == "model" else None,
            transcriber=transcriber,
            sandbox=MontySandbox(settings.turn.program_cpu_s, settings.turn.program_memory_bytes),
            files=FilesOnDisk(settings, written, robonix, planners),
        )
        options = settings.turn, settings.limits, settings.voice, settings.vlm.images
        of_the_user = files.policy, files.promised, hooks, files.routines
        pilot = Pilot(ports, Config(*options, *of_the_user, settings.vlm.max_tools))
        pilot.subscribe(log_event)
        if tracer := stack.enter_context(tracing(settings.id)):
            pilot.subscribe(tracer)
        parts: list[Monitored | None] = [models, robonix, cameras, transcriber, journal, pilot]
        if settings.notify.urls:
            parts.append(notifier := PhoneNotifier(settings, pilot))
            stack.callback(notifier.close)
        monitored = [part for part in parts if part]
        interface = ros and ros.attach(pilot, monitored, partial(_reconfigure, models))

        self._pilot = pilot
        try:
            await pilot.start(active=settings.autostart)
        except JournalError as error:
            raise ConfigError(str(error)) from error
        if embedded and goals:
            written.check_world(await _offered(robonix), pilot.routines.saved.values())
        if embedded and settings.policy_file:
            await _refuse_idle_rules(pilot, files.promised)
        if interface:
            interface.open(autostart=settings.autostart)
        await service.start(
            pilot,
            on_shutdown=on_shutdown,
            monitored=monitored,
            set_active=ros.node.set_active if ros else None,
            open_history=lambda: read_journal(self._state_dir),
            language=settings.language,
            hears=transcriber is not None,
        )
        self._note_address(PILOT_ADDRESS_FILE, service.address)
        # The model's client loads late, and a full collection that walked it would stall an abort.
        if models:
            models.warm().add_done_callback(lambda _: gc.freeze())
        if transcriber:
            transcriber.warm()
        if models and settings.vlm.mode == "plan":
            stack.callback(asyncio.create_task(keep_prompt_read(planners, pilot)).cancel)

        node = f"node {ros.node.get_fully_qualified_name()}" if ros else self._why_no_ros
        atlas = f"embedded at {embedded.address}" if embedded else f"at {settings.atlas}"
        self.summary = (
            f"{node}, gRPC at {service.address}, atlas {atlas}, state in {self._state_dir}"
        )

    async def close(self) -> bool:
        """False if the robot was not seen to stop."""
        async with self._stack:
            if not self._pilot:
                return True
            report = await self._pilot.close()
            log.log(
                logging.INFO if report.confirmed else logging.ERROR, "Shutdown: %s", report.message
            )
        return report.confirmed

    def _open_models(self) -> Models | None:
        if not (self._settings.vlm.upstream or self._settings.vlm.model):
            if self._settings.verify == "model":
                raise ConfigError("verify is model, but no model is set")
            if not self._settings.planner:
                log.warning("%s", NO_MODEL)
            return None
        models = Models(self._settings.vlm)
        self._stack.push_async_callback(models.close)
        return models

    def _open_journal(self) -> SqliteJournal:
        try:
            journal = SqliteJournal(self._state_dir, self._settings.journal_max_bytes)
        except JournalError as error:
            raise ConfigError(str(error)) from error
        self._stack.callback(journal.close)
        return journal

    def _spawn_executor(self) -> EmbeddedExecutor | None:
        if self._settings.atlas != "embedded":
            return None
        embedded = EmbeddedExecutor(self._settings, self._ros_args)
        self._stack.push_async_callback(embedded.close)
        return embedded

    async def _find_robonix(self, access: Access, embedded: EmbeddedExecutor | None) -> Deployment:
        address = self._settings.atlas
        if embedded:
            access = Access(token=access.token)
            await embedded.ready(access)
            address = embedded.address
            self._note_address(ATLAS_ADDRESS_FILE, address)
        robonix = Deployment(self._settings, access, atlas=address)
        self._stack.push_async_callback(robonix.close)
        return robonix

    def _join_ros(self) -> RosSide | None:
        settings = self._settings
        needs = {"camera.topics": settings.camera.topics, "autostart=false": not settings.autostart}
        if settings.ros != "off":
            needs |= {"--ros-args": self._ros_args, "ros=on": settings.ros == "on"}
        needed_by = next((name for name, needed in needs.items() if needed), "")
        if settings.ros == "off":
            cause = "ros is off"
        else:
            try:
                from robonix_pilot.app.ros_side import RosSide

                return RosSide(self._stack, settings, self._ros_args)
            except ImportError as error:
                cause = f"{str(error).splitlines()[0]}; source ROS and the pilot's workspace"
            except ConfigError as error:
                if needed_by:
                    raise
                cause = str(error)
        if needed_by:
            raise ConfigError(f"{needed_by} needs ROS: {cause}")
        self._why_no_ros = f"no ROS ({cause})"
        return None

    def _note_address(self, name: str, address: str) -> None:
        path = self._state_dir / name
        self._stack.callback(path.unlink, missing_ok=True)
        try:
            path.write_text(f"{address}\n")
        except OSError as error:
            log.warning("Cannot write %s: %s", path, error.strerror)


async def _refuse_idle_rules(pilot: Pilot, promised: Sequence[Capability]) -> None:
    """Where a capability may still come, such a rule only blocks side effects until it has."""
    try:
        refuse(await pilot.policy_problems(), promised)
    except TaskError as error:
        raise ConfigError(f"the policy cannot be checked: {error}") from None


async def _offered(robonix: Deployment) -> Sequence[Capability]:
    try:
        return await robonix.executor.capabilities()
    except ExecutorError as error:
        raise ConfigError(f"the world cannot be checked: {error}") from None


def _reconfigure(models: Models | None, changed: Settings) -> None:
    if models is None:
        raise ConfigError("the pilot was started without a model; start it again with one")
    models.reconfigure(changed.vlm)
