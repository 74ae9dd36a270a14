"""What the drivers of one executor share."""

from __future__ import annotations

import asyncio
import copy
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
    """Each driver gets a view of its own, so that a reload can end the work of one driver."""

    def __init__(self, places: Places, ros_arguments: Sequence[str] = ()) -> None:
        self.places = places
        self._shared = _Shared(places, ros_arguments)
        self._begin()

    def for_driver(self) -> Host:
        view = copy.copy(self)
        view._begin()
        self._shared.views.add(view)
        return view

    @property
    def last_side_effect(self) -> float:
        """The time.monotonic() when the latest call with one ended."""
        return self._shared.last_side_effect

    @last_side_effect.setter
    def last_side_effect(self, moment: float) -> None:
        self._shared.last_side_effect = moment

    @property
    def ros(self) -> RosLink:
        """The executor's ROS node, started on first use. Raises ConfigError."""
        return self._shared.ros

    @property
    def sightings(self) -> Sightings:
        return self._shared.sightings

    @property
    def mcp(self) -> McpSessions:
        return self._shared.mcp

    def has(self, part: Literal["ros", "sightings"]) -> bool:
        """Whether a driver has needed it."""
        return part in vars(self._shared)

    def spawn(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        """Run work in the background, until a reload drops the driver or the executor closes."""
        return self._background.spawn(work)

    def on_release(self, close: Callable[[], object]) -> None:
        """It is called when the background work is cancelled."""
        self._exits.callback(close)

    def schemas_changed(self) -> None:
        """Have the capabilities declared again, because a driver's `schema` has changed."""
        self._shared.schemas_changed()

    def on_schemas_changed(self, listener: Callable[[], None]) -> None:
        self._shared.listeners.append(listener)

    def release(self) -> list[asyncio.Task[Any]]:
        """End what was begun through this view. Returns the tasks that are now ending."""
        self._shared.views.discard(self)
        ending = self._background.cancel_all()
        self._exits.close()
        return ending

    async def close(self) -> None:
        """End the work of all drivers, and close what they share."""
        shared = self._shared
        ending = [task for view in [self, *shared.views] for task in view.release()]
        if ending := ending + shared.background.cancel_all():
            await asyncio.wait(ending, timeout=CLOSE_TIMEOUT_S)
        shared.resources.close()

    def _begin(self) -> None:
        self.robot_frames: Frames | None = None  # of the first `tf` entry for a base
        self._background = Background()
        self._exits = ExitStack()


class _Shared:
    def __init__(self, places: Places, ros_arguments: Sequence[str]) -> None:
        self.last_side_effect = -math.inf
        self.views: set[Host] = set()
        self.resources = ExitStack()
        self.background = Background()
        self.listeners: list[Callable[[], None]] = []
        self._places = places
        self._ros_arguments = ros_arguments
        places.on_change(self.schemas_changed)

    @cached_property
    def ros(self) -> RosLink:
        try:
            from robonix_pilot.executor.ros.link import open_link
        except ImportError as error:
            cause = f"the capabilities need ROS 2, which is not sourced ({error})"
            raise ConfigError(cause) from None
        link = self.resources.enter_context(open_link(self._ros_arguments))
        link.share(self._places)
        return link

    @cached_property
    def sightings(self) -> Sightings:
        from robonix_pilot.executor.sightings import FILE_NAME, Sightings

        sightings = Sightings(self._places.folder / FILE_NAME)
        self.resources.callback(sightings.close)
        return sightings

    @cached_property
    def mcp(self) -> McpSessions:
        from robonix_pilot.executor.mcp.session import McpSessions

        return McpSessions(self.background.spawn)

    def schemas_changed(self) -> None:
        for listener in self.listeners:
            listener()
