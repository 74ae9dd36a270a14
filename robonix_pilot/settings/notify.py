"""Settings of the calls for help: the group `notify`."""

from __future__ import annotations

from dataclasses import dataclass

from robonix_pilot.settings.declaration import setting


@dataclass(frozen=True)
class NotifySettings:
    urls: tuple[str, ...] = setting(
        (), "Apprise URLs that are told when the robot needs a person.", secret=True
    )
    name: str = setting("", "The robot's name in a message. Empty is its id and its computer.")
    wait_s: float = setting(
        60.0,
        "Time after which an approval or a question that nobody answers is sent. "
        "Half of `turn.input_timeout_s` is used if that is less.",
        minimum=0,
    )
