"""Text from a model or a robot, made fit to show. It imports little, since `stop` uses it."""

from __future__ import annotations

import json
import re

from robonix_pilot.core.calls import Call
from robonix_pilot.core.chat import Usage

_BRIEF_CHARS = 300
# Control codes, halves of surrogate pairs, and the marks that reorder or break a line.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u2028-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Text that is unable to move the cursor or change the terminal."""
    return _UNPRINTABLE.sub("", text)


def brief(text: str, limit: int = _BRIEF_CHARS) -> str:
    """One printable line."""
    text = " ".join(printable(text).split())
    return text if len(text) <= limit else text[: limit - 3] + "..."


def signature(call: Call) -> str:
    """The whole call. What could not be seen is escaped, since an approval covers it too."""
    try:
        arguments = json.loads(call.arguments_json or "{}").items()
        listed = ", ".join(f"{k}={json.dumps(v, ensure_ascii=False)}" for k, v in arguments)
    except (ValueError, AttributeError, RecursionError):
        listed = call.arguments_json
    return "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in f"{call.name}({listed})")


def result_words(detail: str) -> str:
    """A result without JSON's punctuation, and without a `success` that the outcome tells."""
    try:
        fields = json.loads(detail, parse_float=lambda text: round(float(text), 3)).items()
    except (ValueError, AttributeError, RecursionError):
        return detail
    parts = (f"{v}" if k == "message" else f"{k} {v}" for k, v in fields if k != "success")
    return ", ".join(parts) or detail


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def tokens(usage: Usage) -> str:
    if not usage.prompt_tokens:
        return "tokens not reported"
    cached = f" ({usage.cached_tokens:,} cached)" if usage.cached_tokens else ""
    cost = "" if usage.cost_usd is None else f", ${usage.cost_usd:.4f}"
    used = f"{counted(usage.prompt_tokens, 'token')} in{cached}, {usage.completion_tokens:,} out"
    return used + cost
