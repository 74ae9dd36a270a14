"""The reply of an action or a service as a call's result."""

from __future__ import annotations

from typing import Any

from robonix_pilot.core.calls import CallResult
from robonix_pilot.core.capability import JsonObject
from robonix_pilot.executor.driver import DriverConfig
from robonix_pilot.executor.messages.failures import explanation, reports_failure, says_more
from robonix_pilot.executor.messages.fields import DURATION, Field
from robonix_pilot.executor.messages.view import NO_DATA, MessageSelection
from robonix_pilot.executor.outcomes import failed, succeeded
from robonix_pilot.executor.success import SuccessCondition
from robonix_pilot.settings.errors import suggestion
from robonix_pilot.settings.yaml_file import Node

_CEL_METHODS = {
    *("size", "all", "exists", "exists_one", "map", "filter"),
    *("contains", "startsWith", "endsWith", "matches"),
}


class ReplyReader:
    def __init__(
        self, kind: Any, node: Node | None, entry: DriverConfig, schema: JsonObject
    ) -> None:
        """`node` is the entry's `result`, and `schema` that of the request."""
        self._view = MessageSelection(kind, node)
        self._reads = entry.read_only
        self._condition = None
        if entry.succeeded_if is not None:
            if entry.arguments is not None:
                schema = {"properties": entry.arguments.declared}
            self._condition = SuccessCondition(entry.succeeded_if, schema)
            _check_fields(self._condition, Field.of_message(kind))

    def read(self, reply: Any, arguments: JsonObject, doubt: str = "") -> CallResult:
        """Of a server that reports no failure. `doubt` is one that the driver has found."""
        if self._condition is not None:
            if cause := self._condition.why_false(self._view.whole(reply), arguments):
                return self.failure(reply, cause, doubt)
        elif doubt or reports_failure(reply, reads=self._reads):
            return self.failure(reply, "", doubt)
        return succeeded(self._view(reply))

    def failure(self, reply: Any, cause: str, doubt: str = "") -> CallResult:
        """The cause, the server's own words, and whatever else the reply holds."""
        words = failed(cause, doubt or explanation(reply, reads=self._reads)).text
        if not words:  # nothing but a flag
            return failed("the reply says that it failed", self._details(reply))
        if self._view.parts is None and not says_more(reply):
            return failed(words)
        details = self._details(reply)
        return failed(f"{words}; its result is {details}" if details else words)

    def _details(self, reply: Any) -> str:
        text = self._view.brief(reply)
        return "" if text == NO_DATA else text


def _check_fields(condition: SuccessCondition, root: Field) -> None:
    """To CEL a reply has no type, and `status != 'FAILED'` would hold for every number."""
    for path in condition.paths("result"):
        _field_at(path[:-1] if path[-1] in _CEL_METHODS else path, root, condition.node)
    for path, wanted in condition.comparisons():
        field = _field_at(path, root, condition.node)
        is_number = field.kind == "integer" or field.name == DURATION
        if wanted != ("number" if is_number else field.kind):
            cause = f"result.{'.'.join(path)} is of type {field.name or 'array'}"
            raise condition.node.error(f"succeeded_if: {cause}, and never equals a {wanted}")


def _field_at(path: tuple[str, ...], field: Field, node: Node) -> Field:
    for step in path:
        if field.kind != "object" or field.name == DURATION:
            raise node.error(f"succeeded_if: {field.name or 'an array'} has no field '{step}'")
        if step in field.fields:
            field = field.fields[step]
        elif step.removesuffix("_note") in field.fields:
            field = Field("string", "string")
        else:
            advice = suggestion(step, field.fields) or f"; there are {', '.join(field.fields)}"
            raise node.error(f"succeeded_if: {field.name} has no field '{step}'{advice}")
    return field
