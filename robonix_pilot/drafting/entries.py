"""What the parts of a draft share."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

import yaml

Entry = dict[str, Any]
Commented = tuple[str, Entry]


def name_from(text: str) -> str:
    """One that a capability or an argument may have."""
    name = re.sub(r"[^a-z0-9]+", "_", text.lower()).strip("_")[-46:]
    return name if name[:1].isalpha() else f"x_{name}"


def shipped_entries(path: Path) -> dict[str, Entry]:
    """By name."""
    return {entry["name"]: entry for entry in yaml.safe_load(path.read_text())["capabilities"]}
