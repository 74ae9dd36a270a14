"""Reads the user's files, at the start and for a reload."""

from __future__ import annotations

import asyncio
import json
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import grpc

from robonix_pilot.control.messages import pb
from robonix_pilot.core.capability import Capability
from robonix_pilot.core.policy.check import Problem
from robonix_pilot.core.policy.file import load_policy
from robonix_pilot.core.ports import ExecutorError
from robonix_pilot.core.routines.file import load_routines
from robonix_pilot.core.routines.routine import Routine
from robonix_pilot.core.user_files import NewFiles, ReloadError, UserFiles
from robonix_pilot.executor.promised import PROVIDER_ID, may_come_later, promised_by
from robonix_pilot.planners.by_settings import goals_for, use_goals
from robonix_pilot.planners.choice import PlannerChoice
from robonix_pilot.planners.goals.check import problems
from robonix_pilot.planners.goals.goal import WorldGoals
from robonix_pilot.robonix.outbound.deployment import Deployment
from robonix_pilot.rpc.channel import Channel, cause
from robonix_pilot.rpc.schema import Message
from robonix_pilot.settings import yaml_file
from robonix_pilot.settings.errors import ConfigError
from robonix_pilot.settings.schema import Settings

STORE = pb.services["CapabilityStore"]
PREPARE_S = 60.0
FINISH_S = 10.0


@dataclass(frozen=True)
class PilotFiles:
    """Those that the pilot's own process reads."""

    files: UserFiles
    goals: WorldGoals | None
    world: object  # equal for the same world file and domain

    @classmethod
    def read(cls, settings: Settings) -> PilotFiles:
        """Raises ConfigError."""
        goals, policy = goals_for(settings, load_policy(settings.policy_file))
        routines = load_routines(settings.routines_file, policy.world, goals)
        world = goals and (yaml_file.load(settings.world_file).content, goals.world.domain)
        return cls(UserFiles(policy, tuple(routines), goals), goals, world)

    def with_promises(self, settings: Settings) -> PilotFiles:
        """Call it once the executor has accepted the capabilities file. Raises ConfigError."""
        has_rules = settings.policy_file or self.goals
        if not (settings.atlas == "embedded" and settings.capabilities_file and has_rules):
            return self
        promised = promised_by(Path(settings.capabilities_file))
        return replace(self, files=replace(self.files, promised=promised))

    def check_world(self, offered: Sequence[Capability], saved: Iterable[Routine]) -> None:
        """Raises ConfigError."""
        if self.goals:
            files = self.files
            found = problems(self.goals.world, files.policy, offered, [*saved, *files.routines])
            # An optional entry comes with its server.
            later = {one.short_name for one in files.promised}
            refuse((one for one in found if one.unmatched not in later), files.promised)


class FilesOnDisk:
    """A `core.user_files.FileSource`. The executor reads the capabilities and the places."""

    def __init__(
        self, settings: Settings, first: PilotFiles, robonix: Deployment, planners: PlannerChoice
    ) -> None:
        self._settings = settings
        self._in_force = self._new = first
        self._robonix = robonix
        self._planners = planners
        self._prepared_id = ""

    async def read(self, saved: Sequence[Routine]) -> NewFiles:
        # In threads, because a large file would hold up a stop.
        try:
            new = await asyncio.to_thread(PilotFiles.read, self._settings)
            offered, changes = await self._prepare()
            self._new = new = await asyncio.to_thread(new.with_promises, self._settings)
            await asyncio.to_thread(new.check_world, offered, saved)
        except (ConfigError, ExecutorError) as error:
            raise ReloadError(str(error)) from None
        changes += ["world: changed"] * (new.world != self._in_force.world)
        return NewFiles(new.files, offered, changes)

    def may_come_later(self, match: str) -> bool:
        promised = self._new.files.promised
        return bool(promised) and may_come_later(match, promised)

    async def commit(self, still_read: Collection[Capability]) -> None:
        if self._prepared_id:
            await self._finish(commit=True, still_read=[one.contract_id for one in still_read])
            with suppress(ExecutorError):  # the next round asks again
                await self._robonix.directory.refresh()
        self._in_force = self._new
        if self._new.goals:
            use_goals(self._planners, self._new.goals)

    async def discard(self) -> None:
        if self._prepared_id:
            with suppress(ReloadError):  # the executor drops it at the next reload
                await self._finish(commit=False)

    async def _prepare(self) -> tuple[Sequence[Capability], list[str]]:
        """Robonix's own executor has no file, and its capabilities stay as they are."""
        present = await self._robonix.executor.capabilities()
        if (reply := await self._ask("Prepare", PREPARE_S)) is None:
            return present, []
        self._prepared_id = reply.id
        ours = [
            Capability.declared(PROVIDER_ID, one.name, one.description, json.loads(one.schema_json))
            for one in reply.offered
        ]
        others = [one for one in present if one.provider_id != PROVIDER_ID]
        # In the order of atlas, so that the toolbox that is made for them is kept.
        offered = sorted([*others, *ours], key=lambda one: (one.contract_id, one.provider_id))
        return tuple(offered), list(reply.changes)

    async def _finish(self, **fields: object) -> None:
        prepared_id, self._prepared_id = self._prepared_id, ""
        await self._ask("Finish", FINISH_S, id=prepared_id, **fields)

    async def _ask(self, name: str, seconds: float, **fields: object) -> Message | None:
        """None if the executor is not ours. Its port is that of atlas."""
        method = STORE.methods[name]
        channel = Channel(self._robonix.address, self._robonix.access)
        try:
            return await channel.call(method, method.request(**fields), seconds)
        except grpc.aio.AioRpcError as error:
            if error.code() is grpc.StatusCode.UNIMPLEMENTED:
                return None
            is_refusal = error.code() is grpc.StatusCode.FAILED_PRECONDITION
            why = error.details() if is_refusal else f"the executor: {cause(error)}"
            raise ReloadError(why) from None
        finally:
            await channel.close()


def refuse(found: Iterable[Problem], promised: Sequence[Capability]) -> None:
    """Raises ConfigError. Where a capability may still come, its absence is no mistake."""
    for problem in found:
        if not (problem.unmatched and may_come_later(problem.unmatched, promised)):
            raise ConfigError(problem.message)
