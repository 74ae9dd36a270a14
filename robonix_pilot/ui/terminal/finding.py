"""Which pilot a command is meant for."""

from __future__ import annotations

import argparse
import fcntl
from dataclasses import dataclass
from pathlib import Path

from robonix_pilot.client import AsyncClient
from robonix_pilot.journal.schema import FILE_NAME, LOCK_NAME
from robonix_pilot.rpc.access import Access, Address
from robonix_pilot.settings.errors import ConfigError
from robonix_pilot.settings.load import Loaded, load
from robonix_pilot.settings.namespace import PILOT_ADDRESS_FILE, defaults_for
from robonix_pilot.settings.ros_args import NODE
from robonix_pilot.settings.schema import Settings


class NotRunningError(Exception):
    """The pilot that was named is not running. The message is one line."""


@dataclass(frozen=True)
class PilotAddress:
    name: str  # for people
    address: str
    access: Access
    flag: str = ""  # what another command needs in order to find it too

    def client(self) -> AsyncClient:
        return AsyncClient(self.address, access=self.access)


def state_home() -> Path:
    """Where each pilot has a folder, unless it was given another."""
    return Path(str(defaults_for()["state_dir"])).expanduser().parent


def find_pilot(options: argparse.Namespace) -> PilotAddress:
    """Raises ConfigError if there are several, or NotRunningError."""
    first, *others = found = find_pilots(options)
    if others:
        names = ", ".join(target.name for target in found)
        raise ConfigError(f"several pilots are running ({names}): name one with --pilot")
    return first


def find_pilots(options: argparse.Namespace) -> list[PilotAddress]:
    """The one that the options name; else all that run here; else the one at Robonix's port."""
    loaded, named = _load(options)
    settings, access = loaded.settings, Access.load(loaded.settings.grpc)
    if ":" in options.pilot:
        return [_at(options.pilot, access)]
    folder = Path(settings.state_dir)
    noted = _address_in(folder)
    if named and noted:
        return [_at(noted, access)]
    # The folder of a pilot that runs as another user cannot be read, but its port can be dialled.
    if loaded.is_set("listen") and Address.parse(settings.listen).port and not options.pilot:
        return [_at(settings.listen, access)]
    if not named:
        return running_pilots(access) or [_at(Settings().listen, access)]
    running = ", ".join(target.name for target in running_pilots(access))
    others = f"; running here: {running}" if running else ""
    raise NotRunningError(f"no pilot is running with its state in {folder}{others}")


def running_pilots(access: Access) -> list[PilotAddress]:
    return [
        PilotAddress(_name(folder), address, access)
        for folder in _folders_with(PILOT_ADDRESS_FILE)
        if (address := _address_in(folder))
    ]


def find_journal(options: argparse.Namespace) -> Path:
    """The state folder of a pilot, running or not. Raises ConfigError."""
    if ":" in options.pilot:
        raise ConfigError("a journal is read on the pilot's machine: give a name or --state-dir")
    loaded, named = _load(options)
    folders = [] if named else _folders_with(FILE_NAME)
    if len(folders) > 1:
        names = ", ".join(map(_name, folders))
        raise ConfigError(f"several pilots have a journal ({names}): name one with --pilot")
    return folders[0] if folders else Path(loaded.settings.state_dir)


def _load(options: argparse.Namespace) -> tuple[Loaded, bool]:
    """The settings, and whether they single out one state folder."""
    ros_args = [*_as_ros_args(options.pilot), *options.ros_args]
    defaults = defaults_for(ros_args)
    loaded = load(options, ros_args, defaults=defaults, strict=False)
    return loaded, bool(options.pilot) or loaded.is_set("state_dir") or defaults != defaults_for()


def _as_ros_args(name: str) -> list[str]:
    if not name or ":" in name:
        return []
    parts = [part for part in name.replace(".", "/").split("/") if part]
    is_node = parts and (parts[-1] == NODE or (state_home() / ".".join(parts)).exists())
    *namespace, node = parts if is_node else [*parts, NODE]
    return ["--ros-args", "-r", f"__ns:=/{'/'.join(namespace)}", "-r", f"__node:={node}"]


def _at(address: str, access: Access) -> PilotAddress:
    address = str(Address.parse(address))
    return PilotAddress(address, address, access, f" --pilot {address}")


def _folders_with(file_name: str) -> list[Path]:
    return sorted(path.parent for path in state_home().glob(f"*/{file_name}"))


def _name(folder: Path) -> str:
    return "/" + folder.name.replace(".", "/")


def _address_in(folder: Path) -> str:
    """A killed pilot leaves its address behind, and by now another robot's may have that port."""
    try:
        address = (folder / PILOT_ADDRESS_FILE).read_text(errors="replace").strip()
        with (folder / LOCK_NAME).open() as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return address
    except OSError:
        pass
    return ""
