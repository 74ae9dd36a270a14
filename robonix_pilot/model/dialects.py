"""What a server's refusal teaches about its dialect."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import replace

from robonix_pilot.model.faults import ServerError
from robonix_pilot.model.protocols.protocol import ServerDialect

_UNSIGNED = re.compile(r"missing (a )?`?thought_signature")


def adapt(
    dialect: ServerDialect, error: ServerError, optional: Collection[str]
) -> tuple[ServerDialect, str] | None:
    """The dialect in which the request is worth sending again, and why. None if there is none."""
    if _UNSIGNED.search(error.body) and not dialect.signs_calls:
        message = "the server wants a signature on calls that another model wrote"
        return replace(dialect, signs_calls=True), f"{message}, which get one from now on"
    if refused := set(filter(error.refuses_field, optional)) - dialect.refused:
        message = f"the server refuses `{min(refused)}`, which is left out from now on"
        return replace(dialect, refused=dialect.refused | refused), message
    return None
