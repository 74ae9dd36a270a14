"""The Control API's handlers for what the robot sees, and for the map."""

from __future__ import annotations

import math
from collections import deque
from typing import Any

import grpc

from robonix_pilot.control.messages import encode, pb
from robonix_pilot.core.events import Event, ImageShown
from robonix_pilot.core.geometry import points_in
from robonix_pilot.core.images import Image
from robonix_pilot.core.pilot import Pilot
from robonix_pilot.core.policy.rules import POSE
from robonix_pilot.core.text import sanitize
from robonix_pilot.rpc.channel import Channel, cause
from robonix_pilot.rpc.schema import Message

SCENE_STORE = pb.services["SceneStore"]
DEADLINE_S = 4.0
SHOWN_KEPT = 4


class SceneHandlers:
    def __init__(self, pilot: Pilot, executor: Channel) -> None:
        """`executor` leads to atlas, whose port is also that of the embedded executor."""
        self._pilot = pilot
        self._executor = executor
        self._shown: deque[Image] = deque(maxlen=SHOWN_KEPT)
        pilot.subscribe(self._observe)

    async def get_pictures(self, request: Message, _context: Any) -> Message:
        images, missing = (self._shown, []) if request.shown else await self._pilot.pictures()
        pictures = [encode(pb.Picture, image) for image in images]
        return pb.Pictures(pictures=pictures, missing=map(sanitize, missing))

    async def get_scene(self, request: Message, _context: Any) -> Message:
        try:
            scene = await self._executor.call(SCENE_STORE.methods["GetScene"], request, DEADLINE_S)
        except grpc.aio.AioRpcError as error:
            scene = pb.Scene()
            if error.code() is not grpc.StatusCode.UNIMPLEMENTED:  # as Robonix's own answers
                scene.problems.add(name="executor", level="LEVEL_ERROR", message=cause(error))
        world = self._pilot.world
        scene.frame = scene.frame or world.frame
        for name, corners in world.zones.items():
            points = [{"x": x, "y": y, "frame": world.frame} for x, y in corners]
            scene.zones.add(name=name, corners=points)
        if not (scene.HasField("robot") or scene.problems) and POSE in world.state:
            value = (await self._pilot.state.read([POSE]))[POSE].value
            if point := next(points_in(value, {}), None):
                scene.robot.x, scene.robot.y, scene.robot.yaw = point.x, point.y, _yaw(value)
                scene.robot.frame = point.frame or world.frame
            else:
                scene.problems.add(name="pose", level="LEVEL_ERROR", message="no reading has come")
        return scene

    async def edit_scene(self, request: Message, context: Any) -> Message:
        try:
            return await self._executor.call(SCENE_STORE.methods["EditScene"], request, DEADLINE_S)
        except grpc.aio.AioRpcError as error:
            why = {
                grpc.StatusCode.UNIMPLEMENTED: "this needs the embedded executor",
                grpc.StatusCode.FAILED_PRECONDITION: error.details(),
            }.get(error.code()) or f"the executor: {cause(error)}"
            await context.abort(grpc.StatusCode.FAILED_PRECONDITION, why)

    def _observe(self, event: Event) -> None:
        if isinstance(event.body, ImageShown):
            self._shown.append(event.body.image)


def _yaw(pose: Any) -> float:
    match pose:
        case {"yaw_deg": int(degrees) | float(degrees)}:
            return math.radians(degrees)
        case {"yaw": int(radians) | float(radians)}:
            return radians
    return 0.0
