"""What a pilot is called: in URLs, and for people."""

from __future__ import annotations

import ipaddress

from robonix_pilot.rpc.access import Address
from robonix_pilot.rpc.schema import Message
from robonix_pilot.settings.ros_args import NODE
from robonix_pilot.ui.terminal.finding import PilotAddress


def is_node_name(target: PilotAddress) -> bool:
    """Such a pilot runs on this machine, and has another port after each start."""
    return target.name.startswith("/")


def key_of(target: PilotAddress) -> str:
    """It means the same robot after the console has restarted, which a position would not."""
    return target.name.strip("/").replace("/", ".")


def name_of(target: PilotAddress, status: Message | None) -> str:
    """The name that the user gave, else the one that the pilot tells, else its address."""
    if target.name != target.address:
        return key_of(target).removesuffix(f".{NODE}")
    host = Address.parse(target.address).host
    if host != "localhost" and not _is_number(host):
        return host
    if status is None:
        return target.address
    own = "" if status.pilot_id == NODE else status.pilot_id.removesuffix(f".{NODE}")
    return own or status.host_name or target.address


def _is_number(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True
