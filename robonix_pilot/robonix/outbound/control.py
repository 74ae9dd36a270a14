"""ControlPlan's request, whose fields generation C renumbers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool

from robonix_pilot.rpc.schema import Message, message_class

_Field = descriptor_pb2.FieldDescriptorProto
_TYPES = {
    "action": _Field.TYPE_STRING,
    "plan_id": _Field.TYPE_STRING,
    "session_token": _Field.TYPE_STRING,
    "auth_session_token": _Field.TYPE_STRING,
}
_SHARED_FIELDS = ("action", "plan_id")  # B and the first C agree on these; a later C refuses them


class ControlLayout:
    """A field's number is its position in the contract. `wait_ms` is left at its default, 5 s."""

    def __init__(self, names: Sequence[str]) -> None:
        names = names or _SHARED_FIELDS  # an atlas without a contract registry gives none
        self.usable = "action" in names and "plan_id" in names and len(set(names)) == len(names)
        self._token_fields = [name for name in _TYPES if name in names and "token" in name]
        self.takes_token = bool(self._token_fields)
        file = descriptor_pb2.FileDescriptorProto(name="control.proto", syntax="proto3")
        message = file.message_type.add(name="Request")
        for name, kind in _TYPES.items():
            if name in names:
                number = names.index(name) + 1
                message.field.add(name=name, number=number, type=kind, label=_Field.LABEL_OPTIONAL)
        pool: Any = descriptor_pool.DescriptorPool()
        pool.AddSerializedFile(file.SerializeToString())
        self._request = message_class(pool.FindMessageTypeByName("Request"))

    def cancel(self, plan_id: str, token: str) -> Message:
        tokens = dict.fromkeys(self._token_fields, token)
        return self._request(action="cancel", plan_id=plan_id, **tokens)
