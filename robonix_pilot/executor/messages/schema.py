"""A ROS type as a JSON Schema."""

from __future__ import annotations

from typing import Any

from robonix_pilot.executor.messages.fields import Field

# Wider bounds only cost tokens and upset some servers. Conversion checks them all the same.
_WIDEST_SHOWN = 2**16


def schema_of(field: Field) -> dict[str, Any]:
    """No field is required: one that is left out keeps the default of its type."""
    schema: dict[str, Any] = {"type": field.kind}
    if field.kind == "object":
        schema["properties"] = {name: schema_of(inner) for name, inner in field.fields.items()}
        schema["additionalProperties"] = False
    elif field.item:
        schema["items"] = schema_of(field.item)
        if field.low:
            schema["minItems"] = field.low
        if field.high is not None:
            schema["maxItems"] = field.high
    elif field.kind == "string" and field.high is not None:
        schema["maxLength"] = field.high
    elif field.kind == "integer":
        for key, bound in (("minimum", field.low), ("maximum", field.high)):
            if bound is not None and abs(bound) <= _WIDEST_SHOWN:
                schema[key] = bound
    return schema
