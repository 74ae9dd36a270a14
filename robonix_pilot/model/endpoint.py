"""Where a model is served."""

from __future__ import annotations

import ipaddress
import re
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlsplit

from robonix_pilot.settings.errors import ConfigError

_ROUTE = re.compile(r"(/chat/completions|/responses|/messages|/audio/transcriptions)?/*$")


@dataclass(frozen=True)
class Endpoint:
    """Construction checks the values, and raises ConfigError."""

    url: str = field(repr=False)
    model: str
    api_key: str = field(default="", repr=False)
    prefix: str = "vlm."  # of the settings that it came from, so that messages can name them
    protocol: str = "chat"

    def __post_init__(self) -> None:
        upstream, model, api_key = map(self.setting, ("upstream", "model", "api_key"))
        example = "a base URL such as http://127.0.0.1:8000/v1"
        if not self.url:
            raise ConfigError(f"{upstream} is not set: give {_flag(upstream)} {example}")
        if not _is_http_url(self.url):
            raise ConfigError(f"{upstream} must be {example}")
        if "@" in self.origin:
            raise ConfigError(f"{upstream} must not hold a user or password: use {api_key}")
        if not self.model:
            raise ConfigError(f"{model} is not set: give {_flag(model)} the model's name")
        if not re.fullmatch(r"[!-~]*", self.api_key):
            raise ConfigError(f"{api_key} holds a space or a character that HTTP cannot send")

    def setting(self, name: str) -> str:
        return self.prefix + name

    @property
    def origin(self) -> str:
        parts = urlsplit(self.url)
        return f"{parts.scheme}://{parts.netloc}".lower()

    @property
    def base_url(self) -> str:
        """Safe to show: it leaves out the query, where some servers take a key."""
        return self.origin + _ROUTE.sub("", urlsplit(self.url).path, count=1)

    @property
    def query(self) -> dict[str, str]:
        return dict(parse_qsl(urlsplit(self.url).query))

    @property
    def loopback(self) -> bool:
        host = urlsplit(self.url).hostname or ""
        try:
            return ipaddress.ip_address(host).is_loopback
        except ValueError:
            return host == "localhost"

    def quote(self, text: str) -> str:
        """A server's text as one short line, without the secrets that it may echo."""
        for secret in (self.api_key, *self.query.values()):
            if len(secret) >= 4:
                text = text.replace(secret, "***")
        line = " ".join("".join(c if c.isprintable() else " " for c in text[:2000]).split())
        return line if len(line) <= 300 else line[:300] + "..."


def _flag(name: str) -> str:
    return "--" + re.sub("[._]", "-", name)


def _is_http_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return usable and url.isprintable() and " " not in url
