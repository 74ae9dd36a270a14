"""The kinds of value in a YAML file. Each kind has both its reader and its JSON Schema."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from robonix_pilot.settings.yaml_file import Node

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)
Schema = Mapping[str, object]


@dataclass(frozen=True)
class Kind(Generic[T_co]):
    """The reader decides what is valid. The schema gives editors the usual spelling."""

    read: Callable[[Node], T_co]  # raises ConfigError
    schema: Schema

    def then(self, convert: Callable[[T_co], T]) -> Kind[T]:
        return Kind(lambda node: convert(self.read(node)), self.schema)


def number(minimum: float | None = None, maximum: float | None = None) -> Kind[float]:
    return Kind(lambda node: node.number(minimum, maximum), _bounded("number", minimum, maximum))


def integer(minimum: float | None = None, maximum: float | None = None) -> Kind[int]:
    return Kind(lambda node: node.integer(minimum, maximum), _bounded("integer", minimum, maximum))


def choice(choices: Collection[str]) -> Kind[str]:
    return Kind(lambda node: node.choice(choices), {"enum": list(choices)})


def listed(item: Kind[T]) -> Kind[Sequence[T]]:
    def read(node: Node) -> Sequence[T]:
        return tuple(item.read(one) for one in node.sequence())

    return Kind(read, {"type": "array", "items": item.schema})


def named(value: Kind[T]) -> Kind[Mapping[str, T]]:
    """Values under names that the user chooses."""

    def read(node: Node) -> Mapping[str, T]:
        return {name: value.read(one) for name, one in node.mapping().items()}

    return Kind(read, {"type": "object", "additionalProperties": value.schema})


def unread(kind: Kind[object]) -> Kind[Node]:
    """For a value that is read later, since that needs more than the file: a ROS type, say."""
    return Kind(lambda node: node, kind.schema)


def any_of(*kinds: Kind[object]) -> Schema:
    """The schema of a value that can be written in several ways."""
    return {"anyOf": [kind.schema for kind in kinds]}


def _bounded(name: str, minimum: float | None, maximum: float | None) -> Schema:
    schema = {"type": name, "minimum": minimum, "maximum": maximum}
    return {keyword: value for keyword, value in schema.items() if value is not None}


ANYTHING: Kind[Node] = Kind(lambda node: node, {})
FLAG = Kind(Node.flag, {"type": "boolean"})
VERBATIM = Kind(Node.text, {"type": ["string", "number", "boolean"]})  # as it is written
TEXT = Kind(lambda node: node.text().strip(), {"type": "string"})
TEXTS = Kind(Node.texts, any_of(TEXT, listed(VERBATIM)))  # one may stand without brackets
ONE_LINE = TEXT.then(lambda text: " ".join(text.split()))
FRAME = TEXT.then(lambda text: text.lstrip("/"))  # of TF, which refuses ROS 1's leading slash
