"""Each way in which a user can say stop, and the way back."""

from __future__ import annotations

import asyncio
import contextlib
import json
import random
import time
import uuid
from typing import TYPE_CHECKING

import grpc

from benchmarks.faults.evidence import Evidence, Stop
from robonix_pilot.client import AsyncClient, PilotUnreachableError
from robonix_pilot.rpc.channel import Channel
from robonix_pilot.rpc.schema import schema

if TYPE_CHECKING:
    from benchmarks.faults.ros_client import RosClient

FOR_A_SESSION = ("Control", "SubmitTask", "~/abort")
FOR_ALL = (*FOR_A_SESSION, "~/stop", "~/voice")
SPOKEN = ("Stop!", "Careful, the cat, stop!", "Bitte anhalten.", "别走了，停！")
SERVICE_S = 10.0


class StopRoutes:
    def __init__(
        self,
        client: AsyncClient,
        channel: Channel,
        ros: RosClient,
        seen: Evidence,
        chance: random.Random,
    ) -> None:
        self._seen = seen
        self._chance = chance
        self._client = client
        self._channel = channel
        self._ros = ros

    async def stop(self, session: str = "", after_s: float = 0.0, route: str = "") -> bool:
        """On a random route, unless one is given. True if the pilot confirmed it."""
        route = route or self._chance.choice(FOR_A_SESSION if session else FOR_ALL)
        await asyncio.sleep(after_s)
        sent = time.monotonic()
        self._seen.stop_routes.append(route)
        if (confirmed := await self._send(route, session)) is not None:
            self._seen.stops.append(Stop(session, sent, time.monotonic(), confirmed))
        return bool(confirmed)

    async def resume_triggers(self) -> None:
        sent = time.monotonic()
        with contextlib.suppress(PilotUnreachableError):
            await self._client.manage_routines(paused=False)
        self._seen.resumes.append((sent, time.monotonic()))

    async def _send(self, route: str, session: str) -> bool | None:
        """Whether the pilot confirmed it; None with no answer, which a topic never gives."""
        with contextlib.suppress(PilotUnreachableError, grpc.aio.AioRpcError, asyncio.TimeoutError):
            match route:
                case "Control":
                    return (await self._client.stop(session_id=session)).confirmed
                case "SubmitTask":
                    return await self._submit_stop(session)
                case "~/stop":
                    return await asyncio.wait_for(self._ros.stop(), SERVICE_S)
                case "~/abort":
                    self._ros.publish("abort", session)
                case "~/voice":
                    self._ros.publish("voice", self._chance.choice(SPOKEN))
        return None

    async def _submit_stop(self, session: str) -> bool:
        method = schema().services["RobonixSystemPilot"].methods["SubmitTask"]
        context = json.dumps({"abort_turn" if session else "stop_all": True})
        task = method.request(task_id=uuid.uuid4().hex, session_id=session, context_json=context)
        call = self._channel.call(method, task, None)
        async for _ in call:
            pass
        return bool((await call.trailing_metadata()).get("robonix-pilot-error") == "none")
