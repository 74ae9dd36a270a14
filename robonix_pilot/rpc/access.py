"""Who may talk to whom: addresses, TLS and the token."""

from __future__ import annotations

import hmac
import ipaddress
import socket
import ssl
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from robonix_pilot.settings.errors import ConfigError
from robonix_pilot.settings.wire import GrpcSettings


@dataclass(frozen=True)
class Address:
    host: str
    port: int

    @classmethod
    def parse(cls, text: str) -> Address:
        """Read `host:port`, with or without `http://`. Raises ConfigError."""
        bare = text.strip().removeprefix("http://").removeprefix("https://").rstrip("/")
        if "@" in bare:
            raise ConfigError("a gRPC address takes no user or password; set grpc.token")
        host, _, port = bare.rpartition(":")
        if not host or "/" in host or not port.isdecimal() or int(port) > 65535:
            raise ConfigError(f"'{text}' is not an address: write host:port")
        return cls(host.strip("[]"), int(port))

    @property
    def loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"

    @property
    def wildcard(self) -> bool:
        return self.host in ("0.0.0.0", "::")

    @property
    def dialable(self) -> Address:
        """A wildcard can be listened on, but is reached through loopback."""
        return Address("127.0.0.1", self.port) if self.wildcard else self

    def is_local(self) -> bool:
        """Whether the host is this machine. It may block, to look the name up."""
        try:
            with socket.socket(self.family) as probe:
                probe.bind((self.host, 0))
        except OSError:
            return False
        return True

    @property
    def family(self) -> socket.AddressFamily:
        return socket.AF_INET6 if ":" in self.host else socket.AF_INET

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


@dataclass(frozen=True)
class Access:
    """The credentials of every link. The default is Robonix's: plain text, no token."""

    certificate: bytes = field(default=b"", repr=False)
    key: bytes = field(default=b"", repr=False)
    trusted: bytes = field(default=b"", repr=False)
    token: str = field(default="", repr=False)
    session_token: str = field(default="", repr=False)  # of a Robonix login
    insecure: bool = False

    @classmethod
    def load(cls, settings: GrpcSettings) -> Access:
        """Read and check the files. Raises ConfigError."""
        if bool(settings.cert_file) != bool(settings.key_file):
            raise ConfigError("grpc.cert_file and grpc.key_file must be set together")
        token = settings.token.strip()
        if not (token.isascii() and token.isprintable()):
            raise ConfigError("grpc.token must be printable ASCII")
        access = cls(
            _read("grpc.cert_file", settings.cert_file),
            _read("grpc.key_file", settings.key_file),
            _read("grpc.ca_file", settings.ca_file),
            token,
            settings.session_token,
            settings.insecure,
        )
        _check_pem(settings)
        return access

    def among_ourselves(self) -> Access:
        """For a link to one of our own servers, which shows the certificate that we have."""
        return replace(self, trusted=self.trusted or self.certificate)

    def exposes(self, listen: str) -> bool:
        """Whether a server at this address would be open to other machines."""
        return not Address.parse(listen).loopback and not (self.certificate and self.token)

    def check_listen(self, listen: str) -> None:
        """Raises ConfigError for a server that would be open to strangers without being told to."""
        if self.exposes(listen) and not self.insecure:
            raise ConfigError(
                f"anyone who reaches {listen} could drive the robot; listen on 127.0.0.1, or set "
                "grpc.cert_file, grpc.key_file and grpc.token, or pass --grpc-insecure"
            )

    def metadata(self, address: Address) -> tuple[tuple[str, str], ...]:
        """What a client sends. The token never crosses a network in plain text."""
        if self.token and (self.trusted or address.loopback):
            return (("authorization", f"Bearer {self.token}"),)
        return ()

    def admits(self, metadata: Iterable[Any] | None) -> bool:
        if not self.token:
            return True
        expected = f"Bearer {self.token}".encode()
        return any(
            key == "authorization" and hmac.compare_digest(value.encode(), expected)
            for key, value in metadata or ()
        )


def _read(name: str, path: str) -> bytes:
    try:
        return Path(path).read_bytes() if path else b""
    except OSError as error:
        raise ConfigError(f"{name}: cannot read {path}: {error.strerror}") from error


def _check_pem(settings: GrpcSettings) -> None:
    """gRPC would report a bad file only as a port that cannot be bound, or a failed handshake."""
    if settings.cert_file:
        certificate, key = settings.cert_file, settings.key_file
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="")
        except ssl.SSLError as error:
            raise ConfigError(
                "grpc.cert_file and grpc.key_file must be a PEM certificate and its unencrypted key"
            ) from error
    if settings.ca_file:
        try:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            context.load_verify_locations(settings.ca_file)
        except ssl.SSLError as error:
            raise ConfigError("grpc.ca_file holds no PEM certificate") from error
