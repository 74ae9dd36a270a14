"""Decide what a server's error means. The body is read first, because statuses mislead."""

from __future__ import annotations

import json
import math
import re
import time
from collections.abc import Mapping
from typing import Any

from robonix_pilot.core.chat import Fault, ModelError
from robonix_pilot.model.endpoint import Endpoint

FILTERED = "the server's content filter stopped the reply"

_OVERFLOW = re.compile(
    r"context_length_exceeded|exceed_context_size|maximum (context|model|prompt) length"
    r"|exceed\w* (the )?(available |model's |maximum )*context|context (\w+ )?(has been )?exceeded"
    r"|(prompt|input) (.{0,30} )?too long|input token count .{0,40}exceeds|context overflow"
    r"|(greater|longer|larger) than the (model's )?context|context length of only"
    r"|context length is only"
)
_WINDOW = re.compile(r'(?:"n_ctx": |(?:context|model) length (?:is only|is|of only|of) )(\d{3,8})')

# The server could not read what its own model wrote, and another attempt may differ.
_BAD_REPLY = r"tool_use_failed|output_parse_failed|malformed_function_call|error parsing tool call"
_STALE_REASONING = (
    r"invalid_encrypted_content|invalid `?signature`? in `?thinking|item with id 'rs_"
)
# Codes of a content filter, from OpenAI, Azure, Anthropic and Alibaba.
_REFUSAL_CODE = re.compile(
    r"invalid_prompt|refusal|content_filter|data_inspection_failed|\w*policy(_?violation)?"
)
# An error inside a stream has no status. These codes and types blame the request.
_BAD_REQUEST_CODE = re.compile(
    r"(?!rate_limit).*(invalid|unsupported|image|too_large|not_found|mismatch)"
    r"|authentication|permission|billing"
)
# Gemini's field, and then the words of Gemini, OpenAI and Groq, such as "try again in 1m2.5s".
_DELAY = re.compile(
    r'(?:retrydelay[\\": ]+|(?:retry|try again) in )((?:\d+(?:\.\d+)?(?:ms|[hms]))+)'
)
_UNITS_S = {"h": 3600.0, "m": 60.0, "s": 1.0, "ms": 0.001}
# Faults that a retry cannot fix, whatever their status, each with its fix.
_PERMANENT = (
    (
        r"(use|only supported (in|by|on)) (the )?(/?v1/responses|responses api)",
        "set {protocol} to responses",
    ),
    (
        r"insufficient_quota|insufficient (balance|credits)|credit balance is too low",
        "add credit to the account",
    ),
    (
        r"image input is not supported|not a multimodal model|not support (image|vision|multimodal)"
        r"|image_url is only supported|missing data required for image|support image input",
        "use a vision model, or set vlm.images to off (or to ask, with vlm.look_model)",
    ),
    (
        r"at most \d+ image|too many images",
        "lower turn.max_images, or raise the server's limit",
    ),
    (
        r"enable-auto-tool-choice|--jinja|not support tools|support tool use",
        "turn on tool calling at the server, or set vlm.mode to plan",
    ),
    (
        r"after role 'tool'|roles must alternate|with a length of 9",
        "set vlm.strict_roles to true",
    ),
    (
        r"model_not_found|(unknown|invalid|no such) model"
        r"|model\b.{0,120}(not found|does not exist)",
        "set {model} to a model that this server has",
    ),
    (r"unsupported[_ ](parameter|value)", "change {options}"),
)


class ServerError(ModelError):
    """An error that the server itself reported."""

    status = 0
    body = ""  # in lower case, to learn from; never shown

    @property
    def context_window(self) -> int:
        """The window that an overflow error states, or 0."""
        stated = _WINDOW.search(self.body) if self.fault is Fault.OVERFLOW else None
        return int(stated[1]) if stated else 0

    def refuses_field(self, name: str) -> bool:
        unknown = "unknown|unrecognized|unsupported|not (permitted|allowed|supported)|extra_forbid"
        named = re.search(rf"\b{name}\b", self.body)
        return self.status in (400, 422) and bool(named and re.search(unknown, self.body))


def classify(
    endpoint: Endpoint, status: int, body: Any, headers: Mapping[str, str] | None = None
) -> ServerError:
    """`status` is 200 for an error that came inside a stream."""
    headers = headers or {}
    whole = (body if isinstance(body, str) else json.dumps(body)).lower()
    text = whole[:8000]
    stated = _find(body, "code")
    if status == 200 and str(stated).isdecimal() and len(str(stated)) == 3:
        status = int(stated)
    fault, fix = _fault_and_fix(endpoint, status, text, str(_find(body, "code", "type")).lower())
    # An answer to a bad key often quotes part of that key.
    words = "the key was refused" if _is_bad_key(status, text) else endpoint.quote(_words(body))
    if 300 <= status < 400:
        words = "moved to " + endpoint.quote(headers.get("location", "").partition("?")[0])
    what = "an error" if status == 200 else f"HTTP {status}"
    message = f"{endpoint.base_url} answered {what}" + (f" ({words})" if words else "")
    delay = _retry_after(headers, whole)
    error = ServerError(f"{message}: {fix}" if fix else message, fault, delay)
    error.status, error.body = status, text
    return error


def not_a_model_server(endpoint: Endpoint) -> ModelError:
    return ModelError(
        f"{endpoint.base_url} does not answer like a model server: " + _check_url(endpoint),
        Fault.PERMANENT,
    )


def _fault_and_fix(endpoint: Endpoint, status: int, text: str, code: str) -> tuple[Fault, str]:
    if _is_bad_key(status, text):
        return Fault.PERMANENT, f"set {endpoint.setting('api_key')} to a key for this server"
    if status == 413 or _OVERFLOW.search(text):
        return Fault.OVERFLOW, "the prompt is too long for this model"
    if re.search(_BAD_REPLY, text):
        return Fault.TRANSIENT, ""
    if re.search(_STALE_REASONING, text):
        return Fault.STALE_REASONING, ""
    if _REFUSAL_CODE.fullmatch(code):
        return Fault.REFUSED, FILTERED
    for pattern, fix in _PERMANENT:
        if re.search(pattern, text):
            return Fault.PERMANENT, fix.format_map(
                {name: endpoint.setting(name) for name in ("model", "protocol", "options")}
            )
    if status in (404, 405, 501) or 300 <= status < 400 or "unexpected endpoint" in text:
        return Fault.PERMANENT, _check_url(endpoint)
    if status == 403:
        return Fault.PERMANENT, f"check that {endpoint.setting('api_key')} may use this model"
    if status == 200 and _BAD_REQUEST_CODE.match(code):
        return Fault.PERMANENT, ""
    transient = status in (200, 408, 409, 425, 429) or status >= 500
    return (Fault.TRANSIENT if transient else Fault.PERMANENT), ""


def _is_bad_key(status: int, text: str) -> bool:
    return status == 401 or bool(re.search(r"(invalid|incorrect|valid)[_ ]api[_ ]key", text))


def _check_url(endpoint: Endpoint) -> str:
    hint = "" if endpoint.base_url.endswith("/v1") else ", which usually ends in /v1"
    return f"check {endpoint.setting('upstream')}{hint}, and {endpoint.setting('protocol')}"


def _find(body: Any, *names: str) -> Any:
    """A field of an error, which servers wrap in `error`, in a list, or in nothing."""
    if isinstance(body, list) and body:
        body = body[0]
    if not isinstance(body, dict):
        return None
    inner = body["error"] if isinstance(body.get("error"), dict) else body
    return next((inner[name] for name in names if inner.get(name)), None)


def _words(body: Any) -> str:
    words = _find(body, "message", "detail", "error") or body or ""
    if not isinstance(words, str):
        return json.dumps(words)
    return "a web page" if words.lstrip().startswith("<") else words


def _retry_after(headers: Mapping[str, str], text: str) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        if name in headers and math.isfinite(seconds := _seconds(headers[name]) * unit):
            return max(0.0, seconds)
    delays = (re.findall(r"([\d.]+)(ms|[hms])", stated) for stated in _DELAY.findall(text))
    return max((sum(float(n) * _UNITS_S[unit] for n, unit in one) for one in delays), default=None)


def _seconds(value: str) -> float:
    from email.utils import parsedate_to_datetime  # slow to import, and seldom needed

    try:
        return float(value)
    except ValueError:
        try:
            return parsedate_to_datetime(value).timestamp() - time.time()
        except (ValueError, OverflowError):
            return math.nan
