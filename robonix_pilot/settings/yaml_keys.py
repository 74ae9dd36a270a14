"""Declare the keys of a YAML mapping once, for its reader and for its JSON Schema.

    class PlaceKeys(Keys):
        x = required(number(), "Metres.")
        frame = optional(FRAME, "The frame of TF.", default="map")

`given = PlaceKeys(node)` checks the whole mapping, and raises ConfigError with the file's line.
`given.x` is then a float, and `given["x"]` is its Node, for an error that the loader finds later.
A key that is a word of Python is declared with an underscore at its end: `while_`.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import ClassVar, Generic, TypeVar, cast, overload

from robonix_pilot.settings.yaml_file import Node
from robonix_pilot.settings.yaml_kinds import Kind, Schema

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)
K = TypeVar("K", bound="Keys")


@dataclass(frozen=True)
class Key(Generic[T_co]):
    kind: Kind[T_co]
    description: str
    default: T_co | None = None
    is_required: bool = False

    def __get__(self, given: object, owner: type) -> T_co:
        """Python asks only if the file lacks the key, which is then not a required one."""
        return cast(T_co, self.default)

    @property
    def schema(self) -> Schema:
        schema = {"description": self.description, **self.kind.schema}
        if isinstance(self.default, str | int | float) and self.default != "":
            schema["default"] = self.default
        return schema


def required(kind: Kind[T], description: str) -> Key[T]:
    return Key(kind, description, is_required=True)


@overload
def optional(kind: Kind[T], description: str) -> Key[T | None]: ...
@overload
def optional(kind: Kind[T], description: str, *, default: T) -> Key[T]: ...
def optional(kind: Kind[T], description: str, *, default: T | None = None) -> Key[T | None]:
    return Key(kind, description, default)


class Keys:
    """A mapping of a file, read by the keys that a subclass declares or inherits."""

    declared: ClassVar[Mapping[str, Key[object]]] = {}  # by the attribute's name

    def __init_subclass__(cls) -> None:
        members = (member for base in reversed(cls.__mro__) for member in vars(base).items())
        cls.declared = {name: key for name, key in members if isinstance(key, Key)}

    def __init__(self, node: Node, also: Collection[str] = ()) -> None:
        """`also` names further keys that may be there, and that the caller reads."""
        attributes = dict(zip(self.names(), self.declared, strict=True))
        self.node = node
        self._nodes = node.mapping([*attributes, *also], _required(self.declared))
        for key, value in self._nodes.items():
            if name := attributes.get(key):
                setattr(self, name, self.declared[name].kind.read(value))

    @classmethod
    def names(cls) -> list[str]:
        """The declared keys, as a file spells them."""
        return [name.removesuffix("_") for name in cls.declared]

    def __getitem__(self, key: str) -> Node:
        return self._nodes[key]

    def __iter__(self) -> Iterator[str]:
        """The keys that the file has. This also answers `key in given`."""
        return iter(self._nodes)


def keys_of(keys: type[K]) -> Kind[K]:
    """A mapping with these keys, as a whole file or as a value in one."""
    return Kind(keys, mapping_schema(keys.declared))


def mapping_schema(declared: Mapping[str, Key[object]]) -> Schema:
    properties = {name.removesuffix("_"): key.schema for name, key in declared.items()}
    schema = {"properties": properties, "additionalProperties": False}
    if needed := _required(declared):
        return {"type": "object", **schema, "required": needed}
    return {"type": ["object", "null"], **schema}  # as in `recall:`, with nothing after it


def _required(declared: Mapping[str, Key[object]]) -> list[str]:
    return [name.removesuffix("_") for name, key in declared.items() if key.is_required]
