"""Providers' manuals, which the model reads on demand. The pilot serves this capability itself."""

from __future__ import annotations

import asyncio
import re
from collections.abc import Iterable
from pathlib import Path

from robonix_pilot.core.calls import Call, CallResult, CallState
from robonix_pilot.core.capability import Capability, Traits
from robonix_pilot.rpc.schema import Message

READ_MANUAL = "robonix/system/pilot/read_manual"
MAX_FILE_CHARS = 64_000
_SUMMARY = re.compile(r"\A---\s*\n(?:(?!---).*\n)*?description:[ \t]*(.+)")


class Manuals:
    def __init__(self, providers: Iterable[Message]) -> None:
        self._manuals: dict[str, str | Path] = {}
        for provider in providers:
            path = Path(provider.capability_md_path)
            if provider.capability_md:
                self._manuals[provider.id] = provider.capability_md
            elif path.suffix == ".md":  # generation A gives only a path, of use on this machine
                self._manuals[provider.id] = path

    def capabilities(self) -> list[Capability]:
        if not self._manuals:
            return []
        lines = ["Read a provider's manual, before using its capabilities for the first time."]
        for name, manual in self._manuals.items():
            if isinstance(manual, str) and (summary := _SUMMARY.match(manual)):
                lines.append(f"{name}: {summary[1].strip():.200}")
        schema = {
            "type": "object",
            "properties": {"provider": {"type": "string", "enum": list(self._manuals)}},
            "required": ["provider"],
        }
        return [Capability("pilot", READ_MANUAL, "\n".join(lines), schema, Traits(read_only=True))]

    async def read(self, call: Call) -> CallResult:
        manual = self._manuals.get(call.arguments.get("provider", ""), "")
        if isinstance(manual, Path):
            try:
                manual = await asyncio.to_thread(read_text, manual)
            except (OSError, ValueError) as error:
                return CallResult(CallState.FAILED, f"that manual cannot be read: {error}")
        if not manual:
            return CallResult(CallState.FAILED, "that manual is empty, or not on this machine")
        return CallResult(CallState.SUCCEEDED, manual)


def read_text(path: Path) -> str:
    """The start of a UTF-8 file, or nothing if there is none. Raises OSError or ValueError."""
    if not path.is_file():  # opening a pipe would block
        return ""
    with path.open(encoding="utf-8-sig") as file:
        return file.read(MAX_FILE_CHARS).strip()
