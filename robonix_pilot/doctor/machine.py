"""Check what a pilot takes on its own machine: the state folder and the gRPC port."""

from __future__ import annotations

import os
import socket
from pathlib import Path

from robonix_pilot.doctor.report import CheckReport
from robonix_pilot.doctor.robonix import accepts
from robonix_pilot.journal.rescue import find_damage
from robonix_pilot.journal.schema import FILE_NAME, HOW_TO_RESCUE
from robonix_pilot.rpc.access import Access, Address
from robonix_pilot.settings.namespace import PILOT_ADDRESS_FILE, pilot_address
from robonix_pilot.settings.schema import Settings


def check_state_dir(report: CheckReport, settings: Settings) -> None:
    folder = Path(settings.state_dir).absolute()
    existing = next(path for path in (folder, *folder.parents) if os.access(path, os.F_OK))
    if existing.is_dir() and os.access(existing, os.W_OK | os.X_OK):
        report.ok("state", str(folder))
        if (folder / FILE_NAME).exists() and (damage := find_damage(folder)):
            report.fail("journal", f"it is damaged ({'; '.join(damage)}). {HOW_TO_RESCUE}")
    else:
        report.fail("state", f"cannot write in {existing}: set state_dir to a folder of your own")


async def check_port(report: CheckReport, settings: Settings) -> None:
    access = Access.load(settings.grpc)
    access.check_listen(settings.listen)
    if access.exposes(settings.listen):
        fix = "set grpc.cert_file, grpc.key_file and grpc.token"
        report.warn("listen", f"anyone who reaches {settings.listen} can drive the robot: {fix}")
    running = Address.parse(pilot_address(settings)).dialable
    if os.access(Path(settings.state_dir, PILOT_ADDRESS_FILE), os.F_OK) and await accepts(running):
        report.ok("listen", f"a pilot is running at {running}")
        return
    address = Address.parse(settings.listen)
    try:
        socket.create_server((address.host, address.port), family=address.family).close()
    except OSError as error:
        cause = os.strerror(error.errno).lower() if error.errno and error.errno > 0 else error
        report.fail("listen", f"cannot listen at {address} ({cause}): free it, or change listen")
    else:
        report.ok("listen", f"{address} is free")
