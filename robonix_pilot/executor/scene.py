"""The robot, its places, its sightings and its map, for operators: over gRPC, and for RViz."""

from __future__ import annotations

import asyncio
import json
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

from grpc import StatusCode

from robonix_pilot.core.text import sanitize
from robonix_pilot.core.waits import first_of
from robonix_pilot.executor.errors import LookupFailedError
from robonix_pilot.executor.host import Host
from robonix_pilot.executor.places import Place
from robonix_pilot.executor.pose import Frames, Pose
from robonix_pilot.rpc.schema import Message, load
from robonix_pilot.rpc.server import Server

if TYPE_CHECKING:
    from robonix_pilot.executor.ros.route import RouteListener
    from robonix_pilot.ros.support.subscription import Received, Subscription

SHOWN = 200  # sightings
POSE_WAIT_S, SAVE_WAIT_S = 0.3, 2.0
FRAME_NAME = re.compile(r"\w[\w/.-]{0,200}", re.ASCII)
MAP_TOPIC = "map"
PUBLISH_EVERY_S = 0.5  # at most


@contextmanager
def _noting(scene: Message, part: str) -> Iterator[None]:
    """What cannot be had is named, so that nobody takes it for empty."""
    try:
        yield
    except (LookupFailedError, ValueError) as error:
        scene.problems.add(name=part, level="LEVEL_ERROR", message=sanitize(str(error)))


class SceneService:
    def __init__(self, server: Server, host: Host) -> None:
        self._host = host
        self._pb = load("control")
        server.add(self._pb.services["SceneStore"], GetScene=self._get, EditScene=self._edit)
        self._publishing = False
        self._publish_if_needed()
        host.on_schemas_changed(self._publish_if_needed)  # a reload may bring the first camera

    def _publish_if_needed(self) -> None:
        if not self._publishing and self._host.has("ros") and self._host.has("sightings"):
            self._publishing = True
            self._host.spawn(self._publish_sightings())

    async def _get(self, request: Message, _context: Any) -> Message:
        host, scene = self._host, self._pb.Scene()
        if host.robot_frames:
            scene.frame = host.robot_frames.frame
            with _noting(scene, "pose"):
                scene.robot.MergeFrom(self._pb.Place(**vars(await self._pose(host.robot_frames))))
        if host.has("ros"):
            self._add_route(scene)
        if not request.only_robot:
            for name, place in host.places.all().items():
                scene.places.add(**vars(place), remembered=host.places.is_remembered(name))
            if host.has("sightings"):
                with _noting(scene, "sightings"):
                    await self._add_sightings(scene, request)
        if request.with_map and host.has("ros") and host.ros.writers(MAP_TOPIC):
            with _noting(scene, "map"):
                await self._add_map(scene)
        if scene.HasField("robot"):
            await self._add_frames(scene)
        return scene

    async def _pose(self, frames: Frames, wait_s: float = POSE_WAIT_S) -> Pose:
        """Raises LookupFailedError."""
        from robonix_pilot.ros.support.tf_buffer import TransformError

        try:
            return await self._host.ros.transforms.lookup(frames, wait_s)
        except TransformError as error:
            raise LookupFailedError(str(error)) from None

    async def _add_sightings(self, scene: Message, request: Message) -> None:
        sightings = self._host.sightings
        found = await sightings.find(request.search, limit=SHOWN + 1)
        scene.more_sightings, found = len(found) > SHOWN, found[:SHOWN]
        pictures = await sightings.pictures(found) if request.with_pictures else {}
        for one in found:
            shown = {
                key: getattr(one, key)
                for key in ("id", "what", "x", "y", "z", "frame", "seen", "score", "gone")
            }
            scene.sightings.add(**shown, picture=pictures.get(one.id, b""))

    async def _add_frames(self, scene: Message) -> None:
        used = {one.frame for one in (*scene.places, *scene.sightings, scene.map, scene.route)}
        for frame in sorted(used - {"", scene.frame}):
            with suppress(LookupFailedError):  # what is in that frame is then not drawn
                origin = await self._pose(Frames(scene.frame, frame), wait_s=0)
                scene.frames.add(name=frame, **vars(origin))

    @cached_property
    def _route(self) -> RouteListener:
        from robonix_pilot.executor.ros.route import RouteListener

        return RouteListener(self._host.ros)

    def _add_route(self, scene: Message) -> None:
        if route := self._route.latest():
            points = [{"x": x, "y": y} for x, y in route.points]
            scene.route.MergeFrom(
                self._pb.Route(points=points, frame=route.frame, received=route.received)
            )

    async def _save(self, request: Message) -> str:
        """Raises ValueError or LookupFailedError."""
        host, given = self._host, request.save
        pose = Pose(given.x, given.y, given.yaw, given.frame or "map")
        if request.at_robot:
            if not host.robot_frames:
                raise ValueError("no `tf` capability tells where the robot stands")
            pose = await self._pose(host.robot_frames, SAVE_WAIT_S)
        if not math.isfinite(pose.x + pose.y + pose.yaw):
            raise ValueError("a place needs numbers for x, y and yaw")
        if not FRAME_NAME.fullmatch(pose.frame):
            raise ValueError(f"{pose.frame!r:.60} is not the name of a frame")
        name = host.places.free_name(given.name)
        if name in host.places.all() and not request.replace:
            raise ValueError(f"there is already a place named '{name}'")
        try:
            host.places.remember(
                Place(name, round(pose.x, 3), round(pose.y, 3), pose.yaw, pose.frame)
            )
        except OSError as error:
            raise ValueError(f"the places cannot be saved: {error.strerror}") from None
        return f"saved '{name}'"

    async def _edit(self, request: Message, context: Any) -> Message:
        places = self._host.places
        try:
            if request.HasField("save"):
                return self._pb.Done(message=await self._save(request))
            if request.place and request.new_name:
                return self._pb.Done(message=places.rename(request.place, request.new_name))
            if request.place:
                return self._pb.Done(message=places.forget(request.place))
            ids = None if request.erase_all_sightings else list(request.erase_sightings)
            return self._pb.Done(
                message=f"sightings erased: {await self._host.sightings.erase(ids)}"
            )
        except (ValueError, LookupFailedError) as error:
            await context.abort(StatusCode.FAILED_PRECONDITION, str(error))

    @cached_property
    def _map(self) -> Subscription:
        from nav_msgs.msg import OccupancyGrid

        from robonix_pilot.ros.support.subscription import Subscription

        return Subscription(self._host.ros.sensor_inbox, MAP_TOPIC, (OccupancyGrid,), latched=True)

    async def _add_map(self, scene: Message) -> None:
        from robonix_pilot.executor.ros.link import latest_of

        def draw(latest: Received) -> Message:
            from robonix_pilot.executor.seeing.grid import Grid

            grid = Grid(latest.message)
            at, (height, width) = grid.origin, (side * grid.cell_m for side in grid.cells.shape)
            return self._pb.Map(
                png=grid.png(),
                x=at.x,
                y=at.y,
                yaw=at.yaw,
                width=width,
                height=height,
                frame=at.frame,
            )

        scene.map.MergeFrom(await asyncio.to_thread(draw, await latest_of(self._map)))
        scene.frame = scene.frame or scene.map.frame

    async def _publish_sightings(self) -> None:
        from std_msgs.msg import String

        from robonix_pilot.executor.ros.link import LATCHED

        publisher = self._host.ros.node.create_publisher(String, "~/sightings", LATCHED)
        sightings = self._host.sightings
        while True:
            changed = sightings.changed.future
            with suppress(LookupFailedError):
                found = [one for one in await sightings.find(limit=SHOWN) if not one.gone]
                shown = [
                    {key: getattr(one, key) for key in ("what", "frame", "x", "y")} for one in found
                ]
                publisher.publish(String(data=json.dumps(shown, ensure_ascii=False)))
            await asyncio.sleep(PUBLISH_EVERY_S)
            await first_of(changed)
