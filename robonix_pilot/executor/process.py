"""Assembles the atlas and the executor on one port, and takes them apart in a safe order."""

from __future__ import annotations

import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from robonix_pilot.executor.atlas import Atlas
from robonix_pilot.executor.atlas.registry import Registry
from robonix_pilot.executor.catalogue import Catalogue
from robonix_pilot.executor.file_texts import FileTexts
from robonix_pilot.executor.host import Host
from robonix_pilot.executor.places import Places
from robonix_pilot.executor.plans import Plans
from robonix_pilot.executor.providers import Providers
from robonix_pilot.executor.readings import ReadingService
from robonix_pilot.executor.reloading import Loader, ReloadService, put_in_force
from robonix_pilot.executor.scene import SceneService
from robonix_pilot.executor.service import ExecutorService
from robonix_pilot.executor.store import Store
from robonix_pilot.rpc.access import Access
from robonix_pilot.rpc.server import Server

log = logging.getLogger(__name__)

STOP_TIMEOUT_S = 4.5  # `ros2 launch` follows its SIGINT with a SIGTERM after 5 s


@asynccontextmanager
async def running_executor(
    listen: str,
    access: Access,
    state_dir: Path,
    capabilities_file: Path | None = None,
    places_file: Path | None = None,
    ros_arguments: Sequence[str] = (),
    *,
    restarted: bool = False,
) -> AsyncIterator[str]:
    """Gives the address. Raises ConfigError or StoreError. On exit the robot is stopped first.

    If it is `restarted`, it takes the files as its predecessor had accepted them.
    """
    folder = state_dir / "executor"
    async with AsyncExitStack() as stack:
        store = Store(folder)  # first: it waits for a predecessor, which holds the port too
        stack.callback(store.close)
        host = Host(Places(folder / "places.yaml"), ros_arguments)
        stack.push_async_callback(host.close)
        loader = Loader(capabilities_file, places_file, host)
        loaded = await loader.load(FileTexts.stored_in(folder) if restarted else FileTexts())
        put_in_force(loaded, host)
        registry = Registry()
        catalogue = Catalogue(loaded.entries, host, registry, Providers(registry, host))
        plans = Plans(catalogue, store)

        server = Server(listen, access, watchful=True)
        atlas = Atlas(server, registry)
        stack.callback(atlas.close)
        readings = ReadingService(server, catalogue, store)
        ExecutorService(server, registry, plans, readings, atlas.digest, catalogue.other_motion)
        SceneService(server, host)
        ReloadService(loader, loaded, catalogue, plans).add_to(server)
        plans.recover()
        await catalogue.discover(loaded.entries)
        await server.start()
        stack.push_async_callback(server.close)
        try:
            yield server.address
        finally:
            if not await plans.close(STOP_TIMEOUT_S):
                log.error("Not every call was seen to end: check the robot")
