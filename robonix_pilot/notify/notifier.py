"""Joins a pilot to the URLs of `notify.urls`."""

from __future__ import annotations

import socket
from collections.abc import Sequence

from robonix_pilot.core.pilot import Pilot
from robonix_pilot.core.status import Health, Level
from robonix_pilot.core.waits import Background
from robonix_pilot.notify.alert import Alert, quoted
from robonix_pilot.notify.endpoint import Endpoint
from robonix_pilot.notify.watcher import Watcher
from robonix_pilot.settings.schema import Settings


class PhoneNotifier:
    """Make it before the pilot starts, and close it after the pilot."""

    def __init__(self, settings: Settings, pilot: Pilot) -> None:
        robot = quoted(settings.notify.name or f"{settings.id} on {socket.gethostname()}")
        urls = enumerate(settings.notify.urls, 1)
        self._endpoints = [Endpoint(url, number, robot) for number, url in urls]
        self._background = Background()
        for endpoint in self._endpoints:
            self._background.spawn(endpoint.run())
        wait_s = min(settings.notify.wait_s, settings.turn.input_timeout_s / 2)
        self._watcher = Watcher(pilot.status, self._tell, wait_s)
        pilot.subscribe(self._watcher.observe)
        pilot.watch_status(self._watcher.status_changed)

    def health(self) -> Sequence[Health]:
        if problems := [endpoint.problem for endpoint in self._endpoints if endpoint.problem]:
            advice = "check the URL and the network"
            return [Health("notify", Level.WARN, f"{'; '.join(problems)}; {advice}")]
        return [Health("notify", Level.OK, "no message has failed")]

    def close(self) -> None:
        """It waits for nothing."""
        self._watcher.close()
        self._background.cancel_all()
        for endpoint in self._endpoints:
            endpoint.send_urgent_after_exit()

    def _tell(self, alert: Alert) -> None:
        for endpoint in self._endpoints:
            endpoint.add(alert)
