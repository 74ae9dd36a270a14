"""Text and JSON that come from outside."""

from __future__ import annotations

import json
import math
import re
import unicodedata
from typing import Any

PILOT = "[pilot] "
"""Opens each message that the pilot itself writes in the user's role."""

_LIST_LENGTHS = (200, 100, 50, 25, 12, 6, 3, 1)
_MAX_DEPTH = 50


class TooDeepError(ValueError):
    pass


def sanitize(text: str) -> str:
    """Without lone surrogates and NUL, which SQLite, protobuf or DDS refuse or cut at."""
    whole = text if text.isascii() else text.encode(errors="replace").decode()
    return whole.replace("\0", "")


def shorten(text: str, limit: int) -> str:
    """Keep both ends, since a cause is as often last as first."""
    if len(text) <= limit:
        return text
    tail = limit // 4
    head = limit - tail
    return f"{text[:head]} [… {len(text) - limit} characters left out …] {text[-tail:]}"


def excerpt(text: str, limit: int) -> str:
    """A result for a model. JSON stays JSON if shortening its lists is enough. A cut is marked."""
    if len(text) <= limit:
        return text
    value = parse_value(text)
    for items in _LIST_LENGTHS if isinstance(value, dict | list) else ():
        if len(short := json.dumps(_with_short_lists(value, items), ensure_ascii=False)) <= limit:
            return short
    return shorten(text, limit)


def _with_short_lists(value: Any, items: int, depth: int = 0) -> Any:
    if depth > _MAX_DEPTH or not isinstance(value, dict | list):
        return value
    if isinstance(value, dict):
        return {key: _with_short_lists(item, items, depth + 1) for key, item in value.items()}
    first = [_with_short_lists(item, items, depth + 1) for item in value[:items]]
    if len(value) <= items:
        return first
    note = f"… {len(value) - items} more left out"
    if numbers := [item for item in value if type(item) in (int, float)]:
        note += f"; all are from {min(numbers)} to {max(numbers)}"
    return [*first, note]


def rounded(value: Any) -> Any:
    """JSON data without noise in its last digits."""
    return json.loads(
        json.dumps(value, default=str), parse_float=lambda text: round(float(text), 2)
    )


def parse_value(text: str) -> Any:
    """What a result says: its JSON data, or else the text itself."""
    try:
        return json.loads(text, parse_constant=lambda _: None)
    except (ValueError, RecursionError):
        return text


def words_of(text: str) -> list[str]:
    """Lower-case words. Each Chinese character is one, since recognisers space them freely."""
    plain = unicodedata.normalize("NFKC", text).casefold()
    return re.findall(r"[\u3400-\u9fff]|[^\W_\u3400-\u9fff]+", plain)


def parse_object(text: str, max_depth: int) -> dict[str, Any]:
    """Parse a JSON object, refusing what two readers could read differently. Raises ValueError."""
    try:
        value = json.loads(
            text, parse_float=_finite, parse_constant=_finite, object_pairs_hook=_without_repeats
        )
    except RecursionError:
        raise TooDeepError(f"it is nested more than {max_depth} deep") from None
    if not isinstance(value, dict):
        raise ValueError("it is not a JSON object")
    level: list[Any] = [value]
    for _ in range(max_depth):
        items = (item for box in level for item in (box.values() if type(box) is dict else box))
        level = [item for item in items if isinstance(item, dict | list)]
        if not level:
            return value
    raise TooDeepError(f"it is nested more than {max_depth} deep")


def _finite(text: str) -> float:
    number = float(text)
    if not math.isfinite(number):
        raise ValueError(f"{text:.20} is not a finite number")
    return number


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    value = dict(pairs)
    if len(value) < len(pairs):
        raise ValueError("a key is given twice")
    return value
