"""The engine's values as the journal stores them."""

from __future__ import annotations

import hashlib
import json
import sqlite3
from dataclasses import asdict
from typing import Any

from robonix_pilot.core.calls import Call, CallRecord, CallState, GoalProgress
from robonix_pilot.core.images import Image
from robonix_pilot.core.messages import (
    AssistantMessage,
    Message,
    Origin,
    ToolCall,
    ToolMessage,
    UserMessage,
)

DAMAGE = (ValueError, KeyError, TypeError, AttributeError)
"""What reading a damaged row raises."""


def describe_image(image: Image) -> dict[str, Any]:
    digest = hashlib.sha256(image.data).hexdigest()[:32]
    return {"digest": digest, "label": image.label, "width": image.width, "height": image.height}


def read_image(db: sqlite3.Connection, described: dict[str, Any]) -> Image | None:
    """None if the size cap has deleted it."""
    row = db.execute("SELECT jpeg FROM frames WHERE digest = ?", [described["digest"]]).fetchone()
    return row and Image(row[0], described["label"], described["width"], described["height"])


def message_body(message: Message) -> dict[str, Any]:
    if isinstance(message, UserMessage):
        images = [describe_image(image) for image in message.images]
        outcome = message.outcome.value if message.outcome else None
        coded = {"origin": message.origin.value, "images": images, "outcome": outcome}
        return {"role": "user", **vars(message), **coded}
    if isinstance(message, ToolMessage):
        return {"role": "tool", **vars(message), "outcome": message.outcome.value}
    return {"role": "assistant", **asdict(message)}


def read_message(db: sqlite3.Connection, text: str) -> Message:
    body = json.loads(text)
    role = body.pop("role")
    if role == "user":
        images = tuple(filter(None, (read_image(db, image) for image in body["images"])))
        outcome = body["outcome"] and CallState(body["outcome"])
        decoded = {"origin": Origin(body["origin"]), "images": images, "outcome": outcome}
        return UserMessage(**{**body, **decoded})
    if role == "tool":
        return ToolMessage(**{**body, "outcome": CallState(body["outcome"])})
    calls = tuple(ToolCall(**call) for call in body["calls"])
    return AssistantMessage(body["text"], calls, body["extras"])


def read_call(row: sqlite3.Row) -> CallRecord:
    call = Call(
        row["call_id"], row["name"], row["provider_id"], row["contract_id"], row["arguments"]
    )
    early = bool(row["started_early"])
    words = dict(row).get("goal")  # the first two formats have none
    times, goal = (row["started"], row["finished"]), GoalProgress(words) if words else None
    return CallRecord(call, CallState(row["state"]), row["detail"], early, *times, goal=goal)


def calls_of(db: sqlite3.Connection, session_id: str, task_id: str) -> list[sqlite3.Row]:
    query = "SELECT * FROM calls WHERE session_id = ? AND task_id = ? ORDER BY id"
    return db.execute(query, [session_id, task_id]).fetchall()
