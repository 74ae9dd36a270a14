"""Named places: those of the user's file, and those that the robot was told to remember."""

from __future__ import annotations

import math
import os
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import yaml

from robonix_pilot.executor.pose import Pose
from robonix_pilot.settings import yaml_file
from robonix_pilot.settings.errors import suggestion
from robonix_pilot.settings.yaml_keys import Keys, keys_of, optional, required
from robonix_pilot.settings.yaml_kinds import FRAME, named, number

MAX_PLACES = 500
MAX_NAME_CHARS = 60

_HEADER = "# Places that the robot was told to remember. Edit only while it is not running.\n"


class PlaceKeys(Keys):
    x = required(number(), "Metres.")
    y = required(number(), "Metres.")
    yaw_deg = optional(number(), "The heading in degrees, from x towards y.", default=0.0)
    frame = optional(FRAME, "Its own frame, if that is not the file's.")


class PlacesKeys(Keys):
    frame = optional(FRAME, "The frame of TF that the places are in.", default="map")
    places = required(named(keys_of(PlaceKeys)), "The places, by name.")


@dataclass(frozen=True)
class Place:
    name: str
    x: float
    y: float
    yaw: float  # radians
    frame: str

    @property
    def pose(self) -> Pose:
        return Pose(self.x, self.y, self.yaw, self.frame)

    def __str__(self) -> str:
        return f"x {self.x:g}, y {self.y:g}, heading {math.degrees(self.yaw):.0f} in {self.frame}"


class Places:
    """Remembered places have a file of their own, so that the user's is never rewritten."""

    def __init__(self, remembered_file: Path) -> None:
        self.folder = remembered_file.parent
        self._file = remembered_file
        self._written: dict[str, Place] = {}
        self._remembered = _read(remembered_file) if remembered_file.exists() else {}
        self._listeners: list[Callable[[], None]] = []

    def load(self, path: Path) -> None:
        """Read the user's file. Raises ConfigError."""
        self._written = _read(path)

    def use(self, written: dict[str, Place]) -> None:
        """These are now the places of the user's file."""
        self._written = written
        for listener in self._listeners:
            listener()

    @contextmanager
    def trying(self, written: dict[str, Place]) -> Iterator[None]:
        """As it would be with them. Await nothing meanwhile."""
        before, self._written = self._written, written
        try:
            yield
        finally:
            self._written = before

    def all(self) -> dict[str, Place]:
        return dict(sorted((self._remembered | self._written).items()))

    def on_change(self, listener: Callable[[], None]) -> None:
        self._listeners.append(listener)

    def free_name(self, name: str, *, replacing: bool = False) -> str:
        """The name under which a place would be remembered. Raises ValueError."""
        name = unicodedata.normalize("NFC", " ".join(name.split()))
        if len(name) > MAX_NAME_CHARS or not name.isprintable():
            raise ValueError(f"a place's name takes at most {MAX_NAME_CHARS} printable characters")
        if not any(char.isalnum() for char in name):
            raise ValueError("a place's name needs a letter or a digit")
        name = next((known for known in self.all() if known.casefold() == name.casefold()), name)
        if name in self._written:
            raise ValueError(f"'{name}' is set in the places file; choose another name")
        if not replacing and name not in self._remembered and len(self._remembered) >= MAX_PLACES:
            raise ValueError(f"no more than {MAX_PLACES} places can be remembered")
        return name

    def is_remembered(self, name: str) -> bool:
        return name in self._remembered and name not in self._written

    def nearest(self, x: float, y: float, frame: str) -> dict[str, Any]:
        """As the model is shown it. Empty if there is no place in that frame."""
        here = Pose(x, y, 0.0, frame)
        ranked = [
            (here.distance_to(p.pose), name) for name, p in self.all().items() if p.frame == frame
        ]
        return (
            {"nearest_place": min(ranked)[1], "metres_from_it": round(min(ranked)[0], 1)}
            if ranked
            else {}
        )

    def remember(self, place: Place) -> None:
        """Raises OSError, and then nothing has changed."""
        self._store(self._remembered | {place.name: place})

    def rename(self, name: str, new_name: str) -> str:
        """Returns what was done, in words. Raises ValueError."""
        old, free = self._changeable(name), self.free_name(new_name, replacing=True)
        if free in self._remembered and free != old.name:
            raise ValueError(f"there is already a place named '{free}'")
        free = " ".join(new_name.split()) if free == old.name else free  # a change of case
        self._replace(old, {free: replace(old, name=free)})
        return f"'{old.name}' is now named '{free}'"

    def forget(self, name: str) -> str:
        """Returns what was done, in words. Raises ValueError."""
        self._replace(old := self._changeable(name), {})
        return f"forgot '{old.name}', which was at {old}"

    def _changeable(self, name: str) -> Place:
        wanted = unicodedata.normalize("NFC", " ".join(name.split())).casefold()
        place = next((p for known, p in self.all().items() if known.casefold() == wanted), None)
        if place is None:
            raise ValueError(f"there is no place named {name!r:.70}{suggestion(name, self.all())}")
        if not self.is_remembered(place.name):
            raise ValueError(f"'{place.name}' is set in the places file; change it there")
        return place

    def _replace(self, old: Place, new: dict[str, Place]) -> None:
        try:
            self._store({n: p for n, p in self._remembered.items() if n != old.name} | new)
        except OSError as error:
            raise ValueError(f"the places cannot be saved: {error.strerror}") from None

    def _store(self, remembered: dict[str, Place]) -> None:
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
    return read_places(yaml_file.load(path))


def read_places(node: yaml_file.Node) -> dict[str, Place]:
    """Raises ConfigError."""
    file = PlacesKeys(node)
    places = {}
    for key, given in file.places.items():
        name = unicodedata.normalize("NFC", key.strip())
        if not name or name in places:
            raise given.node.error(f"each place needs a name of its own, and {key!r} is not one")
        frame = file.frame if given.frame is None else given.frame
        places[name] = Place(name, given.x, given.y, math.radians(given.yaw_deg), frame)
    return places
