"""Results over 32 KiB, which Robonix's executor saves in a file and replaces by a reference."""

from __future__ import annotations

import asyncio
import json
import re
from pathlib import Path

from robonix_pilot.core.calls import Call, CallResult, CallState
from robonix_pilot.robonix.results import json_object, read_output
from robonix_pilot.rpc.schema import MAX_MESSAGE_BYTES

MAX_REFERENCE_CHARS = 8000
# Any provider can write such a reference, so no other file is ever opened.
_SAVED = re.compile(r"/robonix-output-\d+-\d+/output-\d+\.txt\Z")


async def whole_result(call: Call, result: CallResult, *, read_only: bool) -> CallResult:
    """The result that a reference stands for. Any other result stays as it is."""
    if result.outcome is not CallState.SUCCEEDED or len(result.text) > MAX_REFERENCE_CHARS:
        return result
    reference = json_object(result.text)
    saved = reference.get("output")
    if reference.get("call_id") != call.call_id or not isinstance(saved, dict):
        return result
    size = saved.get("bytes")
    if text := await asyncio.to_thread(_read, str(saved.get("file", "")), size):
        return read_output(text)
    cause = f"the result has {size} bytes, and the executor saved it where the pilot cannot read it"
    if read_only:  # a guard must not take the start of a reading for all of it
        remedy = "ask for less, or raise ROBONIX_OUTPUT_INLINE_BYTES for the executor"
        return CallResult(CallState.FAILED, f"{cause}; {remedy}")
    shown = {"incomplete": cause, "start": saved.get("preview", "")}
    return CallResult(CallState.SUCCEEDED, json.dumps(shown, ensure_ascii=False))


def _read(name: str, size: object) -> str:
    try:
        path = Path(name).resolve()
        is_saved = _SAVED.search(str(path)) and path.is_file() and path.stat().st_size == size
        if is_saved and path.stat().st_size <= MAX_MESSAGE_BYTES:
            return path.read_text(encoding="utf-8")
    except (OSError, ValueError, RuntimeError):  # the last is for a loop of links
        pass
    return ""
