"""gRPC's standard health and reflection services.

Their contracts are compiled here like the others. The packages grpcio-health-checking and
grpcio-reflection hold generated code, which needs a newer protobuf than ROS 2 Humble has.
"""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator
from dataclasses import replace
from typing import Any

from grpc import StatusCode

from robonix_pilot.core.pilot import Pilot
from robonix_pilot.core.tasks import State
from robonix_pilot.rpc.schema import Message, load
from robonix_pilot.rpc.server import Server

_pb = load("grpc")


class HealthService:
    """The server as a whole always serves. Its named services do so while the pilot is active."""

    def __init__(self, server: Server, pilot: Pilot) -> None:
        self._server = server
        self._pilot = pilot
        self._changed = asyncio.Event()
        pilot.watch_status(self._changed.set)
        server.add(_pb.services["Health"], Check=self._check, Watch=self._watch)
        server.open_to_viewers(_pb.services["Health"], "Check", "Watch")

    async def _check(self, request: Message, context: Any) -> Message:
        if (status := self._status(request.service)) == "SERVICE_UNKNOWN":
            await context.abort(StatusCode.NOT_FOUND, "there is no such service")
        return _pb.HealthCheckResponse(status=status)

    async def _watch(self, request: Message, _context: Any) -> AsyncIterator[Message]:
        sent = ""
        while True:
            if (status := self._status(request.service)) != sent:
                sent = status
                yield _pb.HealthCheckResponse(status=status)
            else:
                self._changed.clear()
                await self._changed.wait()

    def _status(self, service: str) -> str:
        if service and service not in self._server.services:
            return "SERVICE_UNKNOWN"
        inactive = service and self._pilot.status().state is State.INACTIVE
        return "NOT_SERVING" if inactive else "SERVING"


class Reflection:
    """It describes Robonix's services in their newest generation."""

    def __init__(self, server: Server) -> None:
        self._server = server
        self._files: dict[str, Any] = {
            f.name: f for name in ("b", "control", "grpc") for f in load(name).files
        }
        self._symbols = {
            f"{file.package}.{item.name}": file.name
            for file in self._files.values()
            for item in (*file.service, *file.message_type, *file.enum_type)
        }
        for version in ("v1", "v1alpha"):
            name = f"grpc.reflection.{version}.ServerReflection"
            service = replace(_pb.services["ServerReflection"], name=name)
            server.add(service, ServerReflectionInfo=self._info)
            server.open_to_viewers(service, "ServerReflectionInfo")

    async def _info(self, requests: Any, _context: Any) -> AsyncIterator[Message]:
        async for request in requests:
            yield _pb.ServerReflectionResponse(original_request=request, **self._answer(request))

    def _answer(self, request: Message) -> dict[str, Any]:
        if request.HasField("list_services"):
            names = [{"name": name} for name in self._server.services]
            return {"list_services_response": {"service": names}}
        if (extended := request.all_extension_numbers_of_type) in self._symbols:
            return {"all_extension_numbers_response": {"base_type_name": extended}}
        symbol = request.file_containing_symbol + "."  # it may be a method, or a nested type
        owners = (file for name, file in self._symbols.items() if symbol.startswith(f"{name}."))
        if (name := next(owners, request.file_by_filename)) not in self._files:
            code = StatusCode.NOT_FOUND.value[0]
            return {"error_response": {"error_code": code, "error_message": "not found"}}
        files = [
            self._files[n].SerializeToString() for n in dict.fromkeys(self._with_imports(name))
        ]
        return {"file_descriptor_response": {"file_descriptor_proto": files}}

    def _with_imports(self, name: str) -> list[str]:
        return [
            name,
            *(n for used in self._files[name].dependency for n in self._with_imports(used)),
        ]
