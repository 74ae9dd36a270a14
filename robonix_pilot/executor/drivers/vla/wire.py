"""openpi's messages: msgpack, in which an array is a map of its bytes, dtype and shape.

Only numbers are ever made from a reply. Its dtype is matched against a list, and never evaluated.
"""

from __future__ import annotations

import re
from typing import Any

import msgpack
import numpy as np

from robonix_pilot.executor.drivers.vla.values import FaultError, Numbers

MAX_REPLY_BYTES = 1_000_000
MAX_ACTIONS = 1000
_MAX_ITEMS = 10_000  # of one list or map
_NUMERIC = re.compile(r"[<>|=]?(f[248]|[iu][1248])")


def pack(observation: dict[str, Any]) -> bytes:
    return bytes(msgpack.packb(observation, default=_pack_array))


def read_chunk(reply: bytes | str, width: int) -> Numbers:
    """One row of `width` finite numbers for each action. Raises FaultError."""
    if isinstance(reply, str):  # a traceback, whose last line says the most
        cause = reply.strip().rpartition("\n")[2]
        raise FaultError(f"the policy server reported an error: {cause:.300}")
    try:
        answer = msgpack.unpackb(reply, max_array_len=_MAX_ITEMS, max_map_len=_MAX_ITEMS)
    except (ValueError, TypeError, msgpack.UnpackException) as error:
        raise FaultError(f"the policy server's reply is not msgpack: {error!r:.100}") from None
    if not isinstance(answer, dict) or "actions" not in answer:
        raise FaultError("the policy server's reply has no `actions`")
    actions = _numbers(answer["actions"])
    chunk = actions[np.newaxis] if actions.ndim == 1 else actions
    if chunk.ndim != 2 or chunk.shape[1] != width or not 0 < len(chunk) <= MAX_ACTIONS:
        raise FaultError(
            f"the actions have the shape {actions.shape}, and the command needs "
            f"(N, {width}), with N from 1 to {MAX_ACTIONS}"
        )
    if len(bad := np.argwhere(~np.isfinite(chunk))):
        row, column = bad[0]
        what = "NaN" if np.isnan(chunk[row, column]) else "infinite"
        raise FaultError(f"number {column + 1} of action {row + 1} in the chunk is {what}")
    return chunk


def _pack_array(array: Numbers) -> dict[bytes, object]:
    return {
        b"__ndarray__": True,
        b"data": array.tobytes(),
        b"dtype": array.dtype.str,
        b"shape": array.shape,
    }


def _numbers(actions: Any) -> Numbers:
    """From an array, or from the plain lists that other servers send."""
    try:
        if isinstance(actions, dict):
            dtype, shape = actions[b"dtype"], actions[b"shape"]
            if not (_NUMERIC.fullmatch(dtype) and all(size >= 0 for size in shape)):
                raise ValueError(f"the dtype is {dtype:.20}, and the shape {shape}")
            with np.errstate(all="ignore"):  # a signalling NaN
                return np.frombuffer(actions[b"data"], dtype).reshape(shape).astype(float)
        rows = [row if isinstance(row, list) else [row] for row in actions]
        if not (isinstance(actions, list) and len(set(map(len, rows))) <= 1):
            raise ValueError("they are no list of equal rows")
        if any(type(one) not in (int, float) for row in rows for one in row):
            raise ValueError("an item is no number")
        return np.array(actions, float)
    except (KeyError, TypeError, ValueError, OverflowError) as error:
        raise FaultError(f"the actions are not an array of numbers: {error!s:.100}") from None
