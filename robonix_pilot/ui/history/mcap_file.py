"""Past tasks as an MCAP file, which Foxglove opens beside a rosbag of the same time."""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from robonix_pilot.core.task_record import TaskRecord
from robonix_pilot.journal.reader import JournalReader
from robonix_pilot.settings.errors import ConfigError
from robonix_pilot.ui.history.timeline import span, timeline
from robonix_pilot.ui.records import json_line, task_json
from robonix_pilot.ui.wording import Tone, signature, task_label

if TYPE_CHECKING:
    from mcap.writer import Writer

TOPICS = "/pilot/history"

_INFO, _WARNING, _ERROR = 2, 3, 4  # Foxglove's log levels
_LEVELS = {Tone.WARN: _WARNING, Tone.BAD: _ERROR}
_TEXT, _COUNT = {"type": "string"}, {"type": "integer"}
_TIME = {"type": "object", "title": "time", "properties": {"sec": _COUNT, "nsec": _COUNT}}
_LOG, _IMAGE, _VERDICT = "foxglove.Log", "foxglove.CompressedImage", "robonix_pilot.Verdict"
_VERDICT_TEXTS = ("task_id", "session_id", "text", "verdict", "state", "error", "message")
# Foxglove chooses a panel by the name of the schema. Each also has a `timestamp`.
_FIELDS: dict[str, dict[str, Any]] = {
    _LOG: {"level": _COUNT, "message": _TEXT, "name": _TEXT, "file": _TEXT, "line": _COUNT},
    _IMAGE: {"frame_id": _TEXT, "data": _TEXT | {"contentEncoding": "base64"}, "format": _TEXT},
    _VERDICT: dict.fromkeys(_VERDICT_TEXTS, _TEXT) | {"succeeded": {"type": "boolean"}},
}


@dataclass(frozen=True)
class _Message:
    time: float
    topic: str
    schema: str
    fields: dict[str, Any]


def write_mcap(path: Path, journal: JournalReader, tasks: Iterable[TaskRecord]) -> int:
    """Returns the number of tasks. Raises ConfigError, and then leaves no file of its own."""
    try:
        from mcap.writer import Writer
    except ImportError:
        raise ConfigError("--mcap needs the extra `mcap`: pip install mcap") from None
    try:
        file = path.open("xb")  # a file of that name may well be the rosbag
        try:
            with file:
                return _write(Writer(file), journal, tasks)
        except BaseException:
            path.unlink()
            raise
    except FileExistsError:
        raise ConfigError(f"{path} exists, and is left as it is; give a new name") from None
    except OSError as error:
        raise ConfigError(f"cannot write {path}: {error.strerror}") from error


def _write(writer: Writer, journal: JournalReader, tasks: Iterable[TaskRecord]) -> int:
    writer.start()
    schemas = {}
    for name, fields in _FIELDS.items():
        schema = {"title": name, "type": "object", "properties": {"timestamp": _TIME, **fields}}
        schemas[name] = writer.register_schema(name, "jsonschema", json.dumps(schema).encode())
    channels: dict[str, int] = {}
    count = 0
    for count, task in enumerate(tasks, 1):
        messages = [*_events(task), *_pictures(task, journal), *_ending(task)]
        for message in sorted(messages, key=lambda message: message.time):
            topic, at = f"{TOPICS}/{message.topic}", _nanoseconds(message.time)
            if topic not in channels:
                channels[topic] = writer.register_channel(topic, "json", schemas[message.schema])
            sec, nsec = divmod(at, 10**9)
            data = json_line({"timestamp": {"sec": sec, "nsec": nsec}, **message.fields})
            writer.add_message(channels[topic], at, data.encode(), at)
        at, whole = _nanoseconds(task.end), json_line(task_json(task)).encode()
        writer.add_attachment(at, at, f"task-{count}.json", "application/json", whole)
    if not count:
        raise ConfigError("there are no tasks to write")
    writer.finish()  # type: ignore[no-untyped-call]
    return count


def _events(task: TaskRecord) -> Iterator[_Message]:
    """A call has a line at each end, so that no outcome shows before its time."""
    for record in task.calls:
        if record.started:
            yield _log(record.started, Tone.BUSY, "started", signature(record.call))
    for entry in timeline(task):
        is_wait = entry.label in ("approval", "question")  # its words are true from its start
        took = f"({span(entry.duration_s)})" if entry.duration_s and not is_wait else ""
        text = " ".join(filter(None, [entry.text, took])) + (entry.detail and f": {entry.detail}")
        yield _log(
            entry.start + (0 if is_wait else entry.duration_s), entry.tone, entry.label, text
        )


def _pictures(task: TaskRecord, journal: JournalReader) -> Iterator[_Message]:
    for shown in task.events_of("image"):
        label = shown.facts["label"]
        if image := journal.image(shown):
            # A camera's label goes on with what changes, such as where it looks.
            source = "_".join(re.findall(r"\w+", re.split("[,(:]", label)[0])) or "picture"
            data = base64.b64encode(image.data).decode()
            fields = {"frame_id": "", "data": data, "format": "jpeg"}
            yield _Message(shown.time, f"images/{source}", _IMAGE, fields)
        else:
            yield _log(shown.time, Tone.WARN, "picture", f"{label} is no longer in the journal")


def _ending(task: TaskRecord) -> Iterator[_Message]:
    label, result = task_label(task), task_json(task)
    cause = f": {task.message}" if task.message else ""
    yield _log(task.end, label.tone, "verdict", label.words + cause)
    fields = {name: result[name] or "" for name in _VERDICT_TEXTS}
    yield _Message(task.end, "verdict", _VERDICT, fields | {"succeeded": result["succeeded"]})


def _log(time: float, tone: Tone, name: str, text: str) -> _Message:
    line = {"level": _LEVELS.get(tone, _INFO), "name": name, "message": text}
    return _Message(time, "log", _LOG, line | {"file": "", "line": 0})


def _nanoseconds(time: float) -> int:
    return max(0, round(time * 1e6)) * 1000  # a float of this size has no finer digits
