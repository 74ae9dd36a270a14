"""What the drivers of one executor share."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Callable, Coroutine, Sequence
from contextlib import ExitStack
from functools import cached_property
from typing import TYPE_CHECKING, Any

from robonix_pilot.executor.places import Places
from robonix_pilot.settings.errors import ConfigError

if TYPE_CHECKING:
    from robonix_pilot.executor.drivers.mcp.session import McpSessions
    from robonix_pilot.executor.ros.link import RosLink

log = logging.getLogger(__name__)

CLOSE_TIMEOUT_S = 5.0


class Host:
    def __init__(self, places: Places, ros_arguments: Sequence[str] = ()) -> None:
        self.places = places
        self._ros_arguments = ros_arguments
        self._resources = ExitStack()
        self._tasks: set[asyncio.Task[Any]] = set()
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
    def mcp(self) -> McpSessions:
        from robonix_pilot.executor.drivers.mcp.session import McpSessions

        return McpSessions(self.spawn)

    def spawn(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        """Run work in the background. It is cancelled when the executor closes."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._reap)
        return task

    def schemas_changed(self) -> None:
        """Have the capabilities declared again, because a driver's `schema` has changed."""
        for listener in self._listeners:
            listener()

    def on_schemas_changed(self, listener: Callable[[], None]) -> None:
        self._listeners.append(listener)

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=CLOSE_TIMEOUT_S)
        self._resources.close()

    def _reap(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and task.exception():
            log.error("Background work failed", exc_info=task.exception())
