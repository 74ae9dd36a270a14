"""Settings of the gRPC side: the pilot's place in a Robonix, and the group `grpc`."""

from __future__ import annotations

from dataclasses import dataclass

from robonix_pilot.settings.declaration import setting


@dataclass(frozen=True)
class WireSettings:
    """These stand at the top level, under Robonix's own names."""

    atlas: str = setting(
        "127.0.0.1:50051",
        "Address of Robonix's atlas, or `embedded` to start the package's own atlas and executor.",
        variables=("ROBONIX_ATLAS_ENDPOINT", "ROBONIX_ATLAS"),
        keys=("atlas_endpoint",),
    )
    listen: str = setting(
        "127.0.0.1:50071",
        "Address at which SubmitTask is served. Port 0 takes a free one.",
        variables=("ROBONIX_PILOT_LISTEN",),
    )
    id: str = setting(
        "pilot",
        "The pilot's provider id in atlas.",
        flags=("--id", "--capability-id"),
        variables=("ROBONIX_PILOT_PROVIDER_ID", "ROBONIX_PILOT_CAPABILITY_ID"),
    )
    generation: str = setting(
        "auto",
        "The generation of Robonix's protocol to speak.",
        choices=("auto", "a", "a2", "b", "c"),
    )
    soul: str = setting(
        "~/.robonix/SOUL.md",
        "A personality file for the system prompt, used if it exists.",
        variables=("ROBONIX_PILOT_SOUL",),
    )
    require_keystone: bool = setting(
        False, "Robonix's login check. This pilot has none, so it does not start with `true`."
    )

    def __post_init__(self) -> None:
        if self.atlas.lower() == "embedded":  # in any case, like every other setting's words
            object.__setattr__(self, "atlas", "embedded")


@dataclass(frozen=True)
class GrpcSettings:
    cert_file: str = setting("", "PEM certificate chain. With it, our servers speak only TLS.")
    key_file: str = setting("", "PEM private key of `grpc.cert_file`.")
    ca_file: str = setting("", "PEM certificates to trust. With it, our clients speak only TLS.")
    token: str = setting("", "A token that our servers require and our clients send.", secret=True)
    operators: tuple[str, ...] = setting(
        (), "People who may command the pilot, each as `NAME=TOKEN`.", secret=True
    )
    viewers: tuple[str, ...] = setting(
        (), "People who may only watch and stop, each as `NAME=TOKEN`.", secret=True
    )
    session_token: str = setting(
        "", "A Robonix login session, for stops and readings that have no valid one.", secret=True
    )
    insecure: bool = setting(
        False, "Let the pilot or the executor listen beyond loopback without TLS and a token."
    )
