"""What the body of a result or response says about its own failure."""

from __future__ import annotations

import sys
from typing import Any

from robonix_pilot.executor.messages.fields import Field
from robonix_pilot.wire.results import SUCCESS_FLAGS

MAX_CHARS = 4000

_WORDS = ("error_msg", "error_string", "message", "status_message", "reason")
_CODES = ("error_code", "return_code", "result_code", "result")
_SUCCESS_NAMES = ("SUCCESS", "SUCCESSFUL", "SUCCEEDED", "OK", "NONE", "NO_ERROR")
_PARTS = ("result", "results", "error_code")  # as in SetParameters, and in MoveIt's actions
# A navigator that has recovered and arrived can still carry the code of what it recovered from.
_STALE_CODES = ("nav2_msgs/NavigateToPose_Result", "nav2_msgs/NavigateThroughPoses_Result")


def reports_failure(message: Any) -> bool:
    """Whether a reply that the server calls a success says otherwise in its fields."""
    if any(getattr(message, name, None) is False for name in SUCCESS_FLAGS):
        return True
    kind = Field.of_message(type(message)).name
    if kind.startswith("nav2_msgs/") and getattr(message, "result", None) is False:
        return True
    if _failure_code(message) is not None and kind not in _STALE_CODES:
        return True
    return any(map(reports_failure, _parts(message)))


def explanation(message: Any) -> str:
    """The error code by name, and the server's own words. Empty if it gives neither."""
    words = [getattr(message, name, "") for name in _WORDS]
    words = [text[:MAX_CHARS] for text in words if text and isinstance(text, str)]
    if (code := _failure_code(message)) is not None:
        words.insert(0, code_in_words(type(message), code))
    words += [explanation(part) for part in _parts(message) if reports_failure(part)]
    return ": ".join(filter(None, words))


def code_in_words(result: Any, code: int) -> str:
    # Nav2's navigator passes on the codes of the actions under it, which sit in its package.
    siblings = []
    if result.__module__.startswith("nav2_msgs.action."):
        package = vars(sys.modules["nav2_msgs.action"])
        siblings = [kind.Result for kind in package.values() if hasattr(kind, "Result")]
    for kind in (result, *siblings):
        for name, value in _constants(kind).items():
            if value == code:
                return f"{name.lower().replace('_', ' ')} (error code {code})"
    return f"error code {code}"


def _failure_code(message: Any) -> int | None:
    """The code in the message, unless it is the one that the type's constants call a success."""
    successes = [
        value
        for name, value in _constants(type(message)).items()
        if name in _SUCCESS_NAMES or name.partition("_")[2] in _SUCCESS_NAMES
    ]
    is_wrapper = type(message).__name__.endswith("ErrorCodes")  # MoveIt's
    for name in ("val",) if is_wrapper else _CODES:
        code = getattr(message, name, None)
        good = successes or ([0] if name == "error_code" else [])
        if good and type(code) is int and code not in good:
            return code
    return None


def _parts(message: Any) -> list[Any]:
    held = [getattr(message, name, None) for name in _PARTS]
    items = [item for value in held for item in (value if isinstance(value, list) else [value])]
    return [item for item in items if hasattr(item, "SLOT_TYPES")]


def _constants(kind: Any) -> dict[str, int]:
    names = [name for name in dir(kind) if name.isupper() and not name.endswith("__DEFAULT")]
    return {name: getattr(kind, name) for name in names if type(getattr(kind, name)) is int}
