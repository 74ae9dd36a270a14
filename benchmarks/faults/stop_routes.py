"""Each way in which a user can say stop."""

from __future__ import annotations

import asyncio
import contextlib
import json
import uuid
from typing import TYPE_CHECKING

import grpc

from robonix_pilot.client import AsyncClient, PilotUnreachableError
from robonix_pilot.wire.channel import Channel
from robonix_pilot.wire.schema import schema

if TYPE_CHECKING:
    from benchmarks.faults.ros_client import RosClient

FOR_A_SESSION = ("Control", "SubmitTask", "~/abort")
FOR_ALL = (*FOR_A_SESSION, "~/stop", "~/voice")
SERVICE_S = 10.0


class StopRoutes:
    def __init__(self, client: AsyncClient, channel: Channel, ros: RosClient) -> None:
        self._client = client
        self._channel = channel
        self._ros = ros

    async def stop(self, route: str, session: str) -> bool | None:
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
                    self._ros.publish("voice", "Stop!")
        return None

    async def _submit_stop(self, session: str) -> bool:
        method = schema().services["RobonixSystemPilot"].methods["SubmitTask"]
        context = json.dumps({"abort_turn" if session else "stop_all": True})
        task = method.request(task_id=uuid.uuid4().hex, session_id=session, context_json=context)
        call = self._channel.call(method, task, None)
        async for _ in call:
            pass
        return bool((await call.trailing_metadata()).get("robonix-pilot-error") == "none")
