"""An MCP tool's reply as a call's result."""

from __future__ import annotations

import base64
import contextlib
import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from robonix_pilot.core.calls import CallResult, CallState
from robonix_pilot.core.images import Image
from robonix_pilot.wire.results import json_object, read_output, says_it_failed

MAX_TEXT_CHARS = 64_000
MAX_IMAGES = 4


def read_reply(reply: Mapping[str, Any]) -> CallResult:
    """The error flag wins. Text, structured content and pictures are all kept."""
    content = reply.get("content") or []
    parts = list(map(_part, content if isinstance(content, list) else [content]))
    text = "\n".join(filter(None, map(_words, parts))).strip()
    structured = reply.get("structuredContent")
    # Servers commonly repeat the text as structured content, bare or under `result`.
    repeats = (json_object(text), {"result": text}, {"result": json_object(text)})
    if structured is not None and (not text or structured not in repeats):
        text = f"{text}\n{json.dumps(structured, ensure_ascii=False)}".strip()
    failed = reply.get("isError") or says_it_failed(structured)
    result = CallResult(CallState.FAILED, text) if failed else read_output(text)
    images = list(result.images)
    for part in parts:
        if _is_picture(part):
            with contextlib.suppress(ValueError, TypeError):
                images.append(Image(base64.b64decode(part.get("data") or part.get("blob", ""))))
    if len(text := result.text) > MAX_TEXT_CHARS:
        text = f"{text[:MAX_TEXT_CHARS]}... ({len(text) - MAX_TEXT_CHARS} more characters)"
    return replace(result, text=text, images=tuple(images[:MAX_IMAGES]))


def _part(part: Any) -> Mapping[str, Any]:
    if not isinstance(part, dict):
        return {"text": part}
    return part["resource"] if isinstance(part.get("resource"), dict) else part


def _is_picture(part: Mapping[str, Any]) -> bool:
    embedded = "blob" in part and str(part.get("mimeType")).startswith("image/")
    return embedded or part.get("type") == "image"


def _words(part: Mapping[str, Any]) -> str:
    text = part.get("text", part.get("uri"))
    if text is None:
        return "" if _is_picture(part) else f"(content of the type {part.get('type')!s:.40})"
    return text if isinstance(text, str) else json.dumps(text, ensure_ascii=False)
