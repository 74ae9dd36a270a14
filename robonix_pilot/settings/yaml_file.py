"""Load the YAML files that users write.

YAML guesses a value's type from its looks, so that a room named `off` becomes False and `1e-3`
stays text. Here the caller says which type it expects, and every error names the file and line.
"""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import yaml

from robonix_pilot.settings import scalars
from robonix_pilot.settings.errors import ConfigError, suggestion
from robonix_pilot.settings.yaml_lines import Lines
from robonix_pilot.settings.yaml_syntax import compose

T = TypeVar("T")

MAX_BYTES = 1_000_000

_NULLS = ("", "~", "null", "Null", "NULL")
# The tags that are understood: ROS marks text with one, and `ros2 launch` a list with the other.
_KNOWN_TAGS: dict[type, str] = {
    yaml.ScalarNode: "tag:yaml.org,2002:str",
    yaml.SequenceNode: "tag:yaml.org,2002:python/tuple",
}


def load(path: Path | str) -> Node:
    return parse(read(path), str(path))


def read(path: Path | str) -> bytes:
    try:
        with Path(path).expanduser().open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise ConfigError(f"cannot read {path}: {error.strerror}") from None
    except (RuntimeError, ValueError) as error:  # an unknown ~user, or a NUL in the path
        raise ConfigError(f"cannot read {path}: {error}") from None


def parse(content: str | bytes, source: str) -> Node:
    """Read YAML that came from `source`, the name that errors give it."""
    if len(content) > MAX_BYTES:
        raise ConfigError(f"{source} is larger than {MAX_BYTES} bytes")
    root = compose(content, source)
    if root is None:
        return Node(yaml.ScalarNode("", ""), Lines(""), source, 1, "the file")
    return Node(root, Lines(content), source, root.start_mark.line + 1, "the file")


@dataclass(frozen=True)
class Node:
    """A value and its place in a file. Each reader raises ConfigError if it is something else."""

    _yaml: yaml.Node = field(repr=False)
    _lines: Lines = field(repr=False)
    source: str
    line: int
    name: str  # the key that it stands under

    @property
    def where(self) -> str:
        return f"{self.source}:{self.line}"

    @property
    def is_mapping(self) -> bool:
        return isinstance(self._yaml, yaml.MappingNode)

    @property
    def is_sequence(self) -> bool:
        return isinstance(self._yaml, yaml.SequenceNode)

    @property
    def is_null(self) -> bool:
        return self._is_unquoted and self._yaml.value in _NULLS

    @property
    def content(self) -> str:
        """The same for the same value, wherever it stands and whatever comments are around it."""
        return repr(self._content(self._yaml))

    def error(self, cause: str) -> ConfigError:
        return ConfigError(f"{self.where}: {cause}")

    def error_in_line(self, line: int, cause: str) -> ConfigError:
        """About a line of its text. Only a `|` block has the same lines as the file."""
        if getattr(self._yaml, "style", None) != "|":
            return self.error(f"line {line} of {self.name}: {cause}")
        in_file = self._yaml.start_mark.line + 1 + line
        return ConfigError(f"{self.source}:{in_file}: {self.name}: {cause}")

    def mapping(
        self, allowed: Collection[str] | None = None, required: Collection[str] = ()
    ) -> dict[str, Node]:
        """The entries by key. Required keys are allowed too."""
        entries = self._entries()
        known = sorted({*(allowed or ()), *required})
        for key, entry in entries.items():
            if allowed is not None and key not in known:
                advice = suggestion(key, known) or f"; the keys here are {', '.join(known)}"
                raise entry.error(f"unknown key {key!r:.60}{advice}")
        for key in required:
            if key not in entries:
                raise self.error(f"{self.name} needs the key '{key}'")
        return entries

    def sequence(self) -> list[Node]:
        self._refuse_tag()
        if self.is_null:
            return []
        if not self.is_sequence:
            raise self.error(f"{self.name} must be a list; start each item with '- '")
        return [self._child(item, item, f"an item of {self.name}") for item in self._yaml.value]

    def text(self) -> str:
        text = self._scalar()
        if self._is_unquoted and self._lines.is_cut_by_comment(self._yaml):
            raise self.error(
                f"YAML ends {self.name} at ' #'; put the whole text in quotes, "
                "or put a space after the '#' of a comment"
            )
        return text

    def unfolded_text(self) -> str:
        """Like `text`, with the file's line breaks in every style of scalar.

        YAML joins the lines of all but a `|` block, and a comment in code would swallow the rest.
        """
        self.text()
        return self._lines.unfolded(self._yaml)

    def texts(self) -> tuple[str, ...]:
        """A list of names. A single name may stand without brackets."""
        if self.is_sequence or self.is_null:
            return tuple(item.text() for item in self.sequence())
        if self._is_unquoted and "," in self.text():
            raise self.error(f"{self.name} is a list; put its items between [ and ]")
        return (self.text(),)

    def number(self, minimum: float | None = None, maximum: float | None = None) -> float:
        return self._read(lambda text: scalars.number(text, minimum, maximum))

    def integer(self, minimum: float | None = None, maximum: float | None = None) -> int:
        return self._read(lambda text: scalars.integer(text, minimum, maximum))

    def flag(self) -> bool:
        return self._read(scalars.flag)

    def choice(self, choices: Collection[str]) -> str:
        return self._read(lambda text: scalars.choice(text, choices))

    def data(self) -> Any:
        """Plain JSON-like data, for where no type is expected. Scalars follow YAML 1.2."""
        if self.is_mapping:
            return {key: entry.data() for key, entry in self._entries().items()}
        if self.is_sequence:
            return [item.data() for item in self.sequence()]
        if self.is_null:
            return None
        text = self._scalar()
        if not self._is_unquoted:
            return text
        if text.lower() in ("true", "false"):
            return self.flag()
        if scalars.INTEGER.fullmatch(text):
            return self.integer()
        meant_as_number = scalars.NUMBER.fullmatch(text) or scalars.DECIMAL_COMMA.fullmatch(text)
        if meant_as_number or text.lower().lstrip("+-") in (".inf", ".nan"):
            return self.number()
        return self.text()

    @property
    def _is_unquoted(self) -> bool:
        return isinstance(self._yaml, yaml.ScalarNode) and not (self._yaml.style or self._yaml.tag)

    def _content(self, node: yaml.Node) -> object:
        if isinstance(node, yaml.MappingNode):
            return [(self._content(key), self._content(value)) for key, value in node.value]
        if isinstance(node, yaml.SequenceNode):
            return (*map(self._content, node.value),)
        assert isinstance(node, yaml.ScalarNode)
        # In code with a comment, a line break matters even where YAML folds it.
        has_comment = "#" in node.value or "//" in node.value
        text = self._lines.unfolded(node) if has_comment else node.value
        return f"{node.tag}{node.style or ''} {text}"

    def _child(self, value: yaml.Node, place: yaml.Node, name: str) -> Node:
        return Node(value, self._lines, self.source, place.start_mark.line + 1, name)

    def _refuse_tag(self) -> None:
        """Only what is read is refused: other programs' parts of a file may have tags."""
        if self._yaml.tag not in ("", _KNOWN_TAGS.get(type(self._yaml))):
            raise self.error(
                f"{self.name} starts with '!', which YAML reads as a tag and takes out; "
                "put the whole text in double quotes"
            )

    def _scalar(self) -> str:
        self._refuse_tag()
        if self.is_null:
            raise self.error(f"{self.name} has no value")
        if not isinstance(self._yaml, yaml.ScalarNode):
            found = "a list" if self.is_sequence else "keys and values"
            raise self.error(f"{self.name} must be one value, not {found}")
        return str(self._yaml.value)

    def _read(self, reader: Callable[[str], T]) -> T:
        try:
            return reader(self._scalar())
        except ValueError as error:
            raise self.error(f"{self.name} {error}") from None

    def _entries(self) -> dict[str, Node]:
        self._refuse_tag()
        if self.is_null:
            return {}
        if not self.is_mapping:
            raise self.error(f"{self.name} must hold 'key: value' lines, with a space after ':'")
        entries = {}
        for key, value in self._yaml.value:
            self._child(key, key, "this key")._refuse_tag()
            entries[key.value] = self._child(value, key, key.value)
        if merged := entries.pop("<<", None):
            for base in merged.sequence() if merged.is_sequence else [merged]:
                entries = base._entries() | entries
        return entries
