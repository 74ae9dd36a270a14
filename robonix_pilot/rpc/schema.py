"""gRPC messages and methods, with one pool for each descriptor set.

Robonix's generations reuse names and field numbers with other types, so they cannot share a pool.
"""

from __future__ import annotations

import enum
import functools
from collections.abc import Callable
from dataclasses import dataclass
from importlib import resources
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

Message = Any  # the classes are made at run time
Handler = Callable[[Message, Any], Any]
"""`async def handler(request, context)`, which returns its reply or yields its stream."""

MAX_MESSAGE_BYTES = 32 * 2**20  # a raw 1080p frame in base64 is 8 MiB

# Only a server that cancels the work of a lost caller has this gRPC method.
WATCHFUL_SERVICE, WATCHFUL_METHOD = "robonix_pilot.Watchful", "Check"


class Generation(enum.Enum):
    A = "a"
    A2 = "a2"
    B = "b"
    C = "c"


@dataclass(frozen=True)
class Method:
    path: str
    request: Any
    response: Any  # None: leave the reply as bytes
    streams: bool
    takes_stream: bool = False


@dataclass(frozen=True)
class Service:
    name: str
    methods: dict[str, Method]


class Schema:
    """Message classes are attributes, by their short names: `schema().Plan(plan_id="1")`."""

    def __init__(self, descriptor_set: bytes) -> None:
        pool: Any = descriptor_pool.DescriptorPool()
        self.services: dict[str, Service] = {}
        self.files = descriptor_pb2.FileDescriptorSet.FromString(descriptor_set).file
        for file in self.files:
            pool.AddSerializedFile(file.SerializeToString())
            for message in file.message_type:
                descriptor = pool.FindMessageTypeByName(f"{file.package}.{message.name}")
                setattr(self, message.name, message_class(descriptor))
            for service in file.service:
                name = f"{file.package}.{service.name}"
                methods = {method.name: self._method(name, method) for method in service.method}
                self.services[service.name] = Service(name, methods)

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"this generation has no message {name}")

    def _method(self, service: str, method: descriptor_pb2.MethodDescriptorProto) -> Method:
        request, response = (
            getattr(self, name.rpartition(".")[2])
            for name in (method.input_type, method.output_type)
        )
        path = f"/{service}/{method.name}"
        return Method(path, request, response, method.server_streaming, method.client_streaming)


def serialize(message: Message | bytes) -> bytes:
    return message if isinstance(message, bytes) else bytes(message.SerializeToString())


def message_class(descriptor: Any) -> Any:
    factory: Any = message_factory
    if hasattr(factory, "GetMessageClass"):
        return factory.GetMessageClass(descriptor)
    return factory.MessageFactory(descriptor.file.pool).GetPrototype(descriptor)  # before 4.22


def schema(generation: Generation = Generation.B) -> Schema:
    """Atlas's messages are in every generation's schema. C shares B's."""
    return load("b" if generation is Generation.C else generation.value)


@functools.cache
def load(name: str) -> Schema:
    """One of the descriptor sets that proto/compile.py makes."""
    folder = resources.files(__package__) / "descriptors"
    return Schema((folder / f"{name}.binpb").read_bytes())
