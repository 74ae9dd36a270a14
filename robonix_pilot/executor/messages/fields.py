"""The fields of a ROS interface, read from its generated class."""

from __future__ import annotations

import importlib
import sys
from dataclasses import dataclass
from functools import cache
from typing import Any

from rosidl_parser import definition as idl

from robonix_pilot.settings.errors import MissingTypeError, suggestion
from robonix_pilot.settings.yaml_file import Node

BATTERY = "sensor_msgs/BatteryState"
POSE_STAMPED = "geometry_msgs/PoseStamped"
POSE_ESTIMATE = "geometry_msgs/PoseWithCovarianceStamped"
QUATERNION = "geometry_msgs/Quaternion"
DURATION = "builtin_interfaces/Duration"
TIME = "builtin_interfaces/Time"

FLOAT32_MAX = 3.4028234663852886e38
_INTEGERS = {
    **{f"int{bits}": (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": (0, 2**bits - 1) for bits in (8, 16, 32, 64)},
    "octet": (0, 255),
    "char": (0, 255),
}


@dataclass(frozen=True)
class Field:
    kind: str  # as in JSON Schema: boolean, integer, number, string, array or object
    name: str = ""  # the ROS type
    low: float = 0  # bounds the value of a number, and the length of a string or array
    high: float | None = None
    item: Field | None = None  # of an array
    message: Any = None  # the class of an object

    @classmethod
    def of_message(cls, message: Any) -> Field:
        return cls(
            "object", f"{message.__module__.split('.')[0]}/{message.__name__}", message=message
        )

    @property
    def fields(self) -> dict[str, Field]:
        return _fields_of(self.message) if self.message else {}


def load_interface(node: Node, kind: str) -> Any:
    """The class that `package/kind/Name` or `package/Name` stands for. Raises ConfigError."""
    parts = node.text().strip().split("/")
    if len(parts) == 2:
        parts.insert(1, kind)
    if len(parts) != 3 or parts[1] != kind or not all(part.isidentifier() for part in parts):
        raise node.error(f"type must look like package/{kind}/Name, not '{node.text()}'")
    try:
        module = importlib.import_module(f"{parts[0]}.{kind}")
    except ImportError:
        cause = f"cannot load {node.text()}; is the package {parts[0]} installed and sourced?"
        raise MissingTypeError(str(node.error(cause))) from None
    known = [name for name in dir(module) if name[0].isupper() and "_" not in name]
    if parts[2] not in known:
        cause = f"{parts[0]} has no {kind} {parts[2]}{suggestion(parts[2], known)}"
        raise MissingTypeError(str(node.error(cause)))
    return getattr(module, parts[2])


@cache
def _fields_of(message: Any) -> dict[str, Field]:
    names = message.get_fields_and_field_types()
    return {name: _field(slot) for name, slot in zip(names, message.SLOT_TYPES, strict=False)}


def _field(slot: Any) -> Field:
    if isinstance(slot, idl.Array):
        return Field("array", low=slot.size, high=slot.size, item=_field(slot.value_type))
    if isinstance(slot, idl.AbstractSequence):
        return Field(
            "array", high=getattr(slot, "maximum_size", None), item=_field(slot.value_type)
        )
    if isinstance(slot, idl.AbstractGenericString):
        name = "wstring" if isinstance(slot, idl.AbstractWString) else "string"
        return Field("string", name, high=getattr(slot, "maximum_size", None))
    if isinstance(slot, idl.NamespacedType):
        module = importlib.import_module(".".join(slot.namespaces))
        return Field.of_message(getattr(module, slot.name))
    if slot.typename == "boolean":
        return Field("boolean", "bool")
    if slot.typename in _INTEGERS:
        return Field("integer", slot.typename, *_INTEGERS[slot.typename])
    if slot.typename == "float":
        return Field("number", "float32", -FLOAT32_MAX, FLOAT32_MAX)
    return Field("number", "float64", -sys.float_info.max, sys.float_info.max)
