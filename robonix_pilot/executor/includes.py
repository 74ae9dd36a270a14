"""A capabilities file together with the files that it includes."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

from robonix_pilot.executor.capabilities_keys import CapabilitiesKeys
from robonix_pilot.executor.file_texts import FileTexts
from robonix_pilot.settings.yaml_file import Node

MAX_FILES = 50
_PACKAGE = "package://"


@dataclass
class Merged:
    capabilities: list[Node] = field(default_factory=list)
    moving_parts: dict[str, Node] = field(default_factory=dict)
    places_file: Path | None = None
    files: set[Path] = field(default_factory=set)


def read_with_includes(path: Path, texts: FileTexts | None = None) -> Merged:
    """What a file says itself replaces what it includes under the same name."""
    merged = Merged()
    _read(path.expanduser(), merged, (), texts or FileTexts())
    return merged


def _read(path: Path, merged: Merged, including: tuple[Path, ...], texts: FileTexts) -> None:
    given = CapabilitiesKeys(texts.load(path))
    if "include" not in given:
        given.node.mapping(required=["capabilities"])
    merged.files.add(path.resolve())
    including += (path.resolve(),)
    for name in given.include:
        other = _resolve(name, path, given["include"], texts)
        if other.resolve() in including or len(merged.files) >= MAX_FILES:
            raise given["include"].error(
                f"{name} includes itself, or there are over {MAX_FILES} files"
            )
        if other.resolve() not in merged.files:
            _read(other, merged, including, texts)
    if given.places_file is not None:
        merged.places_file = path.parent / Path(given.places_file).expanduser()
    merged.moving_parts |= given.moving_parts
    names = {_name(node) for node in given.capabilities}
    merged.capabilities = [node for node in merged.capabilities if _name(node) not in names]
    merged.capabilities += given.capabilities


def _name(entry: Node) -> str:
    return entry.mapping(required=["name"])["name"].text().strip()


def _resolve(name: str, beside: Path, node: Node, texts: FileTexts) -> Path:
    try:
        if name.startswith(_PACKAGE):
            from ament_index_python import get_package_share_directory

            package, _, name = name.removeprefix(_PACKAGE).partition("/")
            beside = Path(get_package_share_directory(package), "package.xml")
        path = beside.parent / Path(name).expanduser()
        if not texts.has(path):
            path.stat()
    except (ImportError, KeyError, OSError, RuntimeError, ValueError) as error:
        raise node.error(
            f"cannot include {name!r:.200}: {getattr(error, 'strerror', error)}"
        ) from None
    return path
