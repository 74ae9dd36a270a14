"""The demo's report: the history of its tasks, and a map of where the robot really went."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

from robonix_pilot.core.task_record import TaskRecord
from robonix_pilot.journal.reader import read_journal
from robonix_pilot.sim import flat
from robonix_pilot.ui.history.markup import tag
from robonix_pilot.ui.history.report import write_report

_SCALE = 40  # units of the drawing to a metre
_MARGIN = 4
_BADGE_PITCH = 21


def write_demo_report(
    path: Path, state_dir: Path, since: float, world: Mapping[str, Any], model: str
) -> None:
    """`world` is the simulator's state. Raises ConfigError or JournalError."""
    with read_journal(state_dir) as journal:
        tasks = [journal.whole(task) for task in journal.turns() if task.accepted >= since]
        title, about = "Demo on the simulated robot", f"model: {model}"
        write_report(
            path, journal, lambda: tasks, title=title, about=about, figure=_map(world, tasks)
        )


def _map(world: Mapping[str, Any], tasks: Sequence[TaskRecord]) -> Element:
    size = (flat.WIDTH * _SCALE + 2 * _MARGIN, flat.DEPTH * _SCALE + 2 * _MARGIN)
    points = [(x, y) for _, x, y in world["path"]] + [(world["x"], world["y"])]
    drawing = tag(
        "svg",
        *_rooms(),
        tag("polyline.path", points=" ".join("{},{}".format(*_at(point)) for point in points)),
        *_objects(world),
        *_task_ends(world["path"], tasks),
        viewBox=f"{-_MARGIN} {-_MARGIN} {size[0]} {size[1]}",
        role="img",
        aria_label="A map of the flat, with the robot's path",
    )
    caption = "The robot's path, where each task ended, and the objects."
    return tag("figure.map.card", drawing, tag("figcaption", caption))


def _rooms() -> Iterator[Element]:
    for name, room in flat.ROOMS.items():
        x0, y0, x1, y1 = room.box
        (left, top), (right, bottom) = _at((x0, y1)), _at((x1, y0))
        yield tag("rect.room", x=left, y=top, width=right - left, height=bottom - top)
        # In a corner, clear of the path and the table.
        y = top + 20 if y0 else bottom - 10
        yield tag("text.name", name.replace("_", " "), x=right - 8, y=y, text_anchor="end")
    for wall in flat.WALLS:
        (x1, y1), (x2, y2) = _at(wall[:2]), _at(wall[2:])
        yield tag("line.wall", x1=x1, y1=y1, x2=x2, y2=y2)


def _objects(world: Mapping[str, Any]) -> Iterator[Element]:
    places = world["object_at"]
    for name, room in places.items():
        point = (world["x"] + 0.3, world["y"] + 0.3)  # in the gripper
        if room:
            together = [other for other in places if places[other] == room]
            point = flat.ROOMS[room].spot(together.index(name), len(together))
        (x, y), colour = _at(point), "rgb({},{},{})".format(*flat.OBJECTS[name].rgb)
        yield tag("circle.thing", tag("title", name), cx=x, cy=y, r=7, fill=colour)


def _task_ends(path: Sequence[Sequence[float]], tasks: Sequence[TaskRecord]) -> Iterator[Element]:
    taken: list[flat.Point] = []
    for number, task in enumerate(tasks, 1):
        _, x, y = next((entry for entry in reversed(path) if entry[0] <= task.end), path[0])
        x, y = _at((x, y))
        taken.append((x, y))
        x += _BADGE_PITCH * (taken.count((x, y)) - 1)
        yield tag("circle.stop", cx=x, cy=y, r=10)
        yield tag("text.count", str(number), x=x, y=y + 5)


def _at(point: flat.Point) -> flat.Point:
    """In the drawing, y points down."""
    return round(point[0] * _SCALE, 1), round((flat.DEPTH - point[1]) * _SCALE, 1)
