"""What a server's refusal teaches about its dialect."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection
from dataclasses import replace

from robonix_pilot.model.faults import ServerError
from robonix_pilot.model.protocols.protocol import ServerDialect

# What the error says, how requests change, and what the operator is told.
_LESSONS: tuple[tuple[str, Callable[[ServerDialect], ServerDialect], str], ...] = (
    (
        r"missing (a )?`?thought_signature",
        lambda dialect: replace(dialect, signs_calls=True),
        "the server wants a signature on calls that another model wrote, which get one from now on",
    ),
    (
        r"invalid_encrypted_content|invalid `?signature`? in `?thinking|item with id 'rs_",
        lambda dialect: replace(dialect, issuer=f"{dialect.issuer}'"),
        "the server no longer accepts its earlier reasoning, which is left out from now on",
    ),
)


def adapt(
    dialect: ServerDialect, error: ServerError, optional: Collection[str]
) -> tuple[ServerDialect, str] | None:
    """The dialect in which the request is worth sending again, and why. None if there is none."""
    for pattern, change, message in _LESSONS:
        if re.search(pattern, error.body) and change(dialect) != dialect:
            return change(dialect), message
    if refused := set(filter(error.refuses_field, optional)) - dialect.refused:
        message = f"the server refuses `{min(refused)}`, which is left out from now on"
        return replace(dialect, refused=dialect.refused | refused), message
    return None
