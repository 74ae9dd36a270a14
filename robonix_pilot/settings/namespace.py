"""What keeps two pilots on one machine apart, and how a command finds a running one."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from robonix_pilot.settings.errors import ConfigError
from robonix_pilot.settings.ros_args import NODE, node_name
from robonix_pilot.settings.schema import Settings

# Files in state_dir, there while the pilot runs.
PILOT_ADDRESS_FILE = "address"
ATLAS_ADDRESS_FILE = "atlas"


def defaults_for(
    ros_args: Sequence[str] = (), environ: Mapping[str, str] = os.environ
) -> dict[str, object]:
    """Defaults that follow the node's full name. Only `/pilot` has Robonix's port and id."""
    full_name = node_name(ros_args)
    if not re.fullmatch(r"(/[A-Za-z_][A-Za-z0-9_]*)+", full_name):
        raise ConfigError(
            f"{full_name!r:.80} is not a ROS name: a namespace starts with /, as in "
            "__ns:=/robot1, and each part has only letters, digits and _"
        )
    name = full_name[1:].replace("/", ".")
    home = Path(environ.get("XDG_STATE_HOME", ""))
    if not home.is_absolute():
        home = Path("~/.local/state")
    defaults: dict[str, object] = {"state_dir": str(home / "robonix_pilot" / name)}
    if name != NODE:
        defaults |= {"listen": "127.0.0.1:0", "id": name}
    return defaults


def pilot_address(settings: Settings) -> str:
    """Where the pilot with these settings serves gRPC."""
    return _noted(settings, PILOT_ADDRESS_FILE) or settings.listen


def atlas_address(settings: Settings) -> str:
    """Its atlas. This is `embedded` if it has its own, and is not running."""
    noted = _noted(settings, ATLAS_ADDRESS_FILE) if settings.atlas == "embedded" else ""
    return noted or settings.atlas


def _noted(settings: Settings, name: str) -> str:
    try:
        return Path(settings.state_dir, name).read_text(errors="replace").strip()
    except OSError:
        return ""
