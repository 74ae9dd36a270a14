"""An MCP tool's reply as a call's result."""

from __future__ import annotations

import base64
import contextlib
import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from robonix_pilot.core.calls import CallResult, CallState
from robonix_pilot.core.images import Image
from robonix_pilot.robonix.results import json_object, read_output, says_it_failed

MAX_IMAGES = 4

Judge = Callable[[Any], str]  # says why a reply, as data, is no success


def continuation(reply: Mapping[str, Any]) -> str | None:
    """The state with which a server that needs no input wants the call to be sent again."""
    goes_on = reply.get("resultType") == "input_required" and not reply.get("inputRequests")
    return reply.get("requestState") if goes_on else None


def read_reply(reply: Mapping[str, Any], judge: Judge | None = None) -> CallResult:
    """The error flag wins. Text, structured content and pictures are all kept."""
    if (kind := reply.get("resultType")) == "input_required":
        return CallResult(CallState.FAILED, "the tool asks for input that the pilot cannot give")
    if kind not in (None, "complete"):  # such as a task, which runs on
        return CallResult(CallState.UNKNOWN, f"the tool gave no result, but a {kind!r:.40}")
    content = reply.get("content") or []
    parts = list(map(_part, content if isinstance(content, list) else [content]))
    texts = list(filter(None, map(_words, parts)))
    structured = reply.get("structuredContent")
    text = _one_text(texts, structured)
    result = read_output(text)
    if reply.get("isError"):
        result = CallResult(CallState.FAILED, text)
    elif judge is not None:
        if cause := judge(_data(text)):
            result = CallResult(CallState.FAILED, f"{cause}; its result is {text}")
        else:
            result = replace(result, outcome=CallState.SUCCEEDED)
    elif says_it_failed([structured, json_object("\n".join(texts))]):
        result = CallResult(CallState.FAILED, text)
    images = list(result.images)
    for part in parts:
        if _is_picture(part):
            with contextlib.suppress(ValueError, TypeError):
                images.append(Image(base64.b64decode(part.get("data") or part.get("blob", ""))))
    return replace(result, images=tuple(images[:MAX_IMAGES]))


def _one_text(texts: list[str], structured: Any) -> str:
    """Where there is structured content, a guard or a program can read the result as JSON."""
    text = "\n".join(texts).strip()
    if structured is None or (text and structured == _data(text)):
        return text
    # The SDK puts what is no object under `result`, and repeats it as text, a part for each item.
    if isinstance(structured, dict) and structured.keys() == {"result"}:
        value = structured["result"]
        if isinstance(value, str) and value.strip() == text:
            return text
        items = value if isinstance(value, list) else [value]
        repeated = len(items) == len(texts) and all(
            item in (one, _data(one)) for item, one in zip(items, texts, strict=True)
        )
        if repeated or (text and value == _data(text)):
            return json.dumps(value, ensure_ascii=False)
    if text:
        fields = structured if isinstance(structured, dict) else {"result": structured}
        structured = {"content" if "text" in fields else "text": text} | fields
    return json.dumps(structured, ensure_ascii=False)


def _data(text: str) -> Any:
    """What the text holds in JSON, or else the text."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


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
