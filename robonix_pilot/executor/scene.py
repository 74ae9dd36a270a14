"""The robot, its places, its sightings and its map, for operators: over gRPC, and for RViz."""

from __future__ import annotations

import asyncio
import json
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

from grpc import StatusCode

from robonix_pilot.core.waits import first_of
from robonix_pilot.executor.errors import LookupFailedError
from robonix_pilot.executor.host import Host
from robonix_pilot.rpc.schema import Message, load
from robonix_pilot.rpc.server import Server

if TYPE_CHECKING:
    from robonix_pilot.ros.support.subscription import Received, Subscription

SHOWN = 200  # sightings
POSE_WAIT_S = 0.3
MAP_TOPIC = "map"
PUBLISH_EVERY_S = 0.5  # at most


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
        for name, place in host.places.all().items():
            scene.places.add(**vars(place), remembered=host.places.is_remembered(name))
        if host.has("sightings"):
            with suppress(LookupFailedError):  # `recall` names the cause
                found = await host.sightings.find(request.search, limit=SHOWN)
                pictures = await host.sightings.pictures(found) if request.with_pictures else {}
                for one in found:
                    shown = {
                        key: getattr(one, key)
                        for key in ("id", "what", "x", "y", "z", "frame", "seen", "score", "gone")
                    }
                    scene.sightings.add(**shown, picture=pictures.get(one.id, b""))
        if host.robot_frames:
            from robonix_pilot.ros.support.tf_buffer import TransformError

            with suppress(TransformError):
                pose = await host.ros.transforms.lookup(host.robot_frames, POSE_WAIT_S)
                scene.robot.MergeFrom(self._pb.Place(**vars(pose)))
        if request.with_map and host.has("ros") and host.ros.writers(MAP_TOPIC):
            await self._add_map(scene)
        return scene

    async def _edit(self, request: Message, context: Any) -> Message:
        places = self._host.places
        try:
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
                png=grid.png(), x=at.x, y=at.y, yaw=at.yaw, width=width, height=height
            )

        with suppress(LookupFailedError, ValueError):
            scene.map.MergeFrom(await asyncio.to_thread(draw, await latest_of(self._map)))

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
