"""Named places: those of the user's file, and those that the robot was told to remember."""

from __future__ import annotations

import math
import os
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import yaml

from robonix_pilot.settings import yaml_file

MAX_PLACES = 500
MAX_NAME_CHARS = 60

_HEADER = "# Places that the robot was told to remember. Edit only while it is not running.\n"


@dataclass(frozen=True)
class Place:
    name: str
    x: float
    y: float
    yaw: float  # radians
    frame: str


class Places:
    """Remembered places have a file of their own, so that the user's is never rewritten."""

    def __init__(self, remembered_file: Path) -> None:
        self._file = remembered_file
        self._written: dict[str, Place] = {}
        self._remembered = _read(remembered_file) if remembered_file.exists() else {}
        self._listeners: list[Callable[[], None]] = []

    def load(self, path: Path) -> None:
        """Read the user's file. Raises ConfigError."""
        self._written = _read(path)

    def all(self) -> dict[str, Place]:
        return dict(sorted((self._remembered | self._written).items()))

    def on_change(self, listener: Callable[[], None]) -> None:
        self._listeners.append(listener)

    def free_name(self, name: str) -> str:
        """The name under which a place would be remembered. Raises ValueError."""
        name = unicodedata.normalize("NFC", " ".join(name.split()))
        if len(name) > MAX_NAME_CHARS or not name.isprintable():
            raise ValueError(f"a place's name takes at most {MAX_NAME_CHARS} printable characters")
        if not any(char.isalnum() for char in name):
            raise ValueError("a place's name needs a letter or a digit")
        name = next((known for known in self.all() if known.casefold() == name.casefold()), name)
        if name in self._written:
            raise ValueError(f"'{name}' is set in the places file; choose another name")
        if name not in self._remembered and len(self._remembered) >= MAX_PLACES:
            raise ValueError(f"no more than {MAX_PLACES} places can be remembered")
        return name

    def remember(self, place: Place) -> None:
        """Raises OSError, and then nothing has changed."""
        remembered = self._remembered | {place.name: place}
        entries = {
            name: {"x": p.x, "y": p.y, "yaw_deg": round(math.degrees(p.yaw), 3), "frame": p.frame}
            for name, p in remembered.items()
        }
        text = yaml.safe_dump({"places": entries}, allow_unicode=True, default_flow_style=None)
        temporary = self._file.with_suffix(".new")
        with temporary.open("w", encoding="utf-8") as file:
            file.write(_HEADER + text)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(self._file)
        self._remembered = remembered
        for listener in self._listeners:
            listener()


def _read(path: Path) -> dict[str, Place]:
    top = yaml_file.load(path).mapping(["frame"], required=["places"])
    frame = top["frame"].text() if "frame" in top else "map"
    places = {}
    for key, node in top["places"].mapping().items():
        name = unicodedata.normalize("NFC", key.strip())
        if not name or name in places:
            raise node.error(f"each place needs a name of its own, and {key!r} is not one")
        given = node.mapping(["yaw_deg", "frame"], required=["x", "y"])
        places[name] = Place(
            name,
            given["x"].number(),
            given["y"].number(),
            math.radians(given["yaw_deg"].number()) if "yaw_deg" in given else 0.0,
            given["frame"].text() if "frame" in given else frame,
        )
    return places
