"""Read text as the type that is expected of it. Each reader raises ValueError with the cause."""

from __future__ import annotations

import math
import re
from collections.abc import Collection

from robonix_pilot.settings.errors import suggestion

INTEGER = re.compile(r"[-+]?[0-9]{1,30}")
NUMBER = re.compile(r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")
DECIMAL_COMMA = re.compile(r"[-+]?[0-9]+,[0-9]+")

_TRUE = ("true", "yes", "on", "1")
_FALSE = ("false", "no", "off", "0")


def number(text: str, minimum: float | None = None, maximum: float | None = None) -> float:
    text = text.strip().replace("\N{MINUS SIGN}", "-")
    if DECIMAL_COMMA.fullmatch(text):
        raise ValueError(comma_advice(text))
    if not NUMBER.fullmatch(text) or not math.isfinite(value := float(text)):
        raise ValueError(f"must be a finite number, not {text!r:.60}")
    if minimum is not None and value < minimum:
        raise ValueError(f"must be at least {minimum:.15g}, not {text:.60}")
    if maximum is not None and value > maximum:
        raise ValueError(f"must be at most {maximum:.15g}, not {text:.60}")
    return value


def integer(text: str, minimum: float | None = None, maximum: float | None = None) -> int:
    value = number(text, minimum, maximum)
    if not value.is_integer():
        raise ValueError(f"must be a whole number, not {text.strip():.60}")
    return int(text) if INTEGER.fullmatch(text) else int(value)


def flag(text: str) -> bool:
    word = text.strip().lower()
    if word not in _TRUE + _FALSE:
        raise ValueError(f"must be true or false, not {text!r:.60}")
    return word in _TRUE


def choice(text: str, choices: Collection[str]) -> str:
    for known in choices:
        if known.lower() == text.strip().lower():
            return known
    listed = ", ".join(known for known in choices if known)
    raise ValueError(f"must be one of {listed}, not {text!r:.60}{suggestion(text, choices)}")


def comma_advice(text: str) -> str:
    with_point, without = text.replace(",", "."), text.replace(",", "")
    # Three digits after the comma may as well be thousands.
    meant = f"{with_point} or {without}" if len(text.split(",")[1]) == 3 else with_point
    return f"has a comma in the number {text:.60}; write {meant:.60}"
