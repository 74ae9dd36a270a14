"""Two ways for the doctor to call a read-only capability: by a running executor, or by itself."""

from __future__ import annotations

import uuid
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import aclosing, asynccontextmanager
from pathlib import Path

from robonix_pilot.core.calls import Batch, Call, CallEnded, CallResult, CallState
from robonix_pilot.core.capability import Capability, JsonObject
from robonix_pilot.core.ports import ExecutorError
from robonix_pilot.core.state.reader import SESSION
from robonix_pilot.doctor.robonix import reach_deployment
from robonix_pilot.doctor.robot import own_host
from robonix_pilot.executor.capabilities_file import load_capabilities
from robonix_pilot.executor.driver import Report
from robonix_pilot.settings.schema import Settings

Read = Callable[[Capability], Awaitable[CallResult]]


@asynccontextmanager
async def through_executor(settings: Settings) -> AsyncIterator[Read]:
    async with reach_deployment(settings) as (deployment, _):

        async def read(one: Capability) -> CallResult:
            id_ = uuid.uuid4().hex
            call = Call(id_, one.short_name, one.provider_id, one.contract_id, "{}")
            batch = Batch(id_, SESSION, 0, (call,), is_own=True)
            try:
                await deployment.executor.capabilities()
                async with aclosing(deployment.executor.execute(batch)) as updates:
                    async for update in updates:
                        if isinstance(update, CallEnded):
                            return update.result
            except ExecutorError as error:
                return CallResult(CallState.FAILED, str(error))
            return CallResult(CallState.FAILED, "the executor gave no result")

        yield read


@asynccontextmanager
async def through_drivers(settings: Settings, ros_args: Sequence[str]) -> AsyncIterator[Read]:
    host = own_host(settings, ros_args)
    try:
        places = Path(settings.places_file) if settings.places_file else None
        entries = load_capabilities(Path(settings.capabilities_file), host, places)
        drivers = {entry.name: entry.driver for entry in entries}

        async def read(one: Capability) -> CallResult:
            driver = drivers[one.contract_id.rpartition("/")[2]]
            if cause := await driver.check_ready():
                return CallResult(CallState.FAILED, cause)
            try:
                return await driver.prepare({}).run(_Unheard())
            except ValueError as error:
                return CallResult(CallState.FAILED, str(error))

        yield read
    finally:
        await host.close()


class _Unheard(Report):
    """A read leaves nothing behind that would have to be noted."""

    def progress(self, text: str) -> None:
        pass

    def save_state(self, note: JsonObject) -> None:
        pass

    def outcome_unknown(self, cause: str) -> None:
        pass
