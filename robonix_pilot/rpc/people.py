"""Named tokens. Only the pilot's port takes them: the executor's would get past the policy."""

from __future__ import annotations

import hmac
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from robonix_pilot.core.tasks import Person
from robonix_pilot.settings.errors import ConfigError
from robonix_pilot.settings.wire import GrpcSettings

MIN_TOKEN_CHARS = 16
MAX_NAME_CHARS = 60


@dataclass(frozen=True)
class People:
    by_token: Mapping[str, Person] = field(default_factory=dict, repr=False)

    @classmethod
    def load(cls, settings: GrpcSettings) -> People:
        """Raises ConfigError. It shows no part of an entry, since any part may be the token."""
        by_token: dict[str, Person] = {}
        for key, viewer in (("operators", False), ("viewers", True)):
            for number, entry in enumerate(getattr(settings, key), 1):
                name, _, token = (part.strip() for part in entry.partition("="))
                problem = _problem(name, token, settings.token.strip(), by_token)
                if problem:
                    raise ConfigError(f"entry {number} of grpc.{key} {problem}")
                by_token[token] = Person(name, viewer)
        return cls(by_token)

    def find(self, metadata: Iterable[Any] | None) -> Person | None:
        """Whose token a call has."""
        sent = [value.encode() for key, value in metadata or () if key == "authorization"]
        for token, person in self.by_token.items():
            if any(hmac.compare_digest(one, f"Bearer {token}".encode()) for one in sent):
                return person
        return None

    def caller(self, context: Any) -> Person:
        """Of a call that the server has let in. With the shared token, or none, it has no name."""
        return (self.by_token and self.find(context.invocation_metadata())) or Person()


def _problem(name: str, token: str, shared: str, known: Mapping[str, Person]) -> str:
    if not shared:
        return "needs grpc.token too; without that, anyone is an operator"
    if not (name and token):
        return "must be NAME=TOKEN"
    if len(name) > MAX_NAME_CHARS or not name.isprintable():
        return f"needs a name of at most {MAX_NAME_CHARS} printable characters"
    if len(token) < MIN_TOKEN_CHARS or not (token.isascii() and token.isprintable()):
        return f"needs a token of {MIN_TOKEN_CHARS} or more printable ASCII characters"
    if token == shared or token in known:
        return "has a token that is already in use; give each person their own"
    return ""
