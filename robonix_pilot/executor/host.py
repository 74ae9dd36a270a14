"""What the drivers of one executor share."""

from __future__ import annotations

import asyncio
import math
from collections.abc import Callable, Coroutine, Sequence
from contextlib import ExitStack
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from robonix_pilot.core.waits import Background
from robonix_pilot.executor.places import Places
from robonix_pilot.executor.pose import Frames
from robonix_pilot.settings.errors import ConfigError

if TYPE_CHECKING:
    from robonix_pilot.executor.mcp.session import McpSessions
    from robonix_pilot.executor.ros.link import RosLink
    from robonix_pilot.executor.sightings import Sightings

CLOSE_TIMEOUT_S = 5.0


class Host:
    def __init__(self, places: Places, ros_arguments: Sequence[str] = ()) -> None:
        self.robot_frames: Frames | None = None  # of the first `tf` entry for a base
        self.last_side_effect = -math.inf  # time.monotonic() when the latest call with one ended
        self.places = places
        self._ros_arguments = ros_arguments
        self._resources = ExitStack()
        self._background = Background()
        self._listeners: list[Callable[[], None]] = []
        places.on_change(self.schemas_changed)

    @cached_property
    def ros(self) -> RosLink:
        """The executor's ROS node, started on first use. Raises ConfigError."""
        try:
            from robonix_pilot.executor.ros.link import open_link
        except ImportError as error:
            cause = f"the capabilities need ROS 2, which is not sourced ({error})"
            raise ConfigError(cause) from None
        link = self._resources.enter_context(open_link(self._ros_arguments))
        link.share(self.places)
        return link

    @cached_property
    def sightings(self) -> Sightings:
        from robonix_pilot.executor.sightings import FILE_NAME, Sightings

        sightings = Sightings(self.places.folder / FILE_NAME)
        self._resources.callback(sightings.close)
        return sightings

    def has(self, part: Literal["ros", "sightings"]) -> bool:
        """Whether a driver has needed it."""
        return part in vars(self)

    @cached_property
    def mcp(self) -> McpSessions:
        from robonix_pilot.executor.mcp.session import McpSessions

        return McpSessions(self.spawn)

    def spawn(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        """Run work in the background. It is cancelled when the executor closes."""
        return self._background.spawn(work)

    def schemas_changed(self) -> None:
        """Have the capabilities declared again, because a driver's `schema` has changed."""
        for listener in self._listeners:
            listener()

    def on_schemas_changed(self, listener: Callable[[], None]) -> None:
        self._listeners.append(listener)

    async def close(self) -> None:
        if ending := self._background.cancel_all():
            await asyncio.wait(ending, timeout=CLOSE_TIMEOUT_S)
        self._resources.close()
