"""`eval` with the user's own robot and sentences: each is scored by the calls that it leads to."""

from __future__ import annotations

import json
import statistics
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from robonix_pilot.core.calls import Call
from robonix_pilot.core.capability import JsonObject
from robonix_pilot.core.tasks import ErrorCode
from robonix_pilot.core.text import words_of
from robonix_pilot.ops.evaluation.dry_run import dry_run, read_robot
from robonix_pilot.ops.words import signature
from robonix_pilot.settings import yaml_file
from robonix_pilot.settings.errors import ConfigError, suggestion
from robonix_pilot.settings.schema import Settings

RIGHT, NOTHING, WRONG = "right", "nothing", "wrong motion"


@dataclass(frozen=True)
class Sentence:
    instruction: str
    calls: tuple[tuple[str, JsonObject], ...]  # none if the robot must not move
    where: str


def load_sentences(path: str) -> list[Sentence]:
    """A YAML list, or JSON Lines. Raises ConfigError."""
    if path.endswith(".jsonl"):
        try:
            lines = Path(path).read_bytes().splitlines()
        except OSError as error:
            raise ConfigError(f"cannot read {path}: {error.strerror}") from None
        numbered = enumerate(lines, 1)
        entries = [
            yaml_file.parse(line, f"{path}, entry {n}") for n, line in numbered if line.strip()
        ]
    else:
        entries = yaml_file.load(path).sequence()
    if not entries:
        raise ConfigError(f"{path} holds no sentences")
    return list(map(_sentence, entries))


def _sentence(entry: yaml_file.Node) -> Sentence:
    given, calls = entry.mapping(["id"], required=["instruction", "calls"]), []
    for call in given["calls"].sequence():
        match call.data():
            case [str(name), dict(arguments)]:
                calls.append((name, arguments))
            case [str(name)] | str(name):
                calls.append((name, {}))
            case _:
                raise call.error("write a call as [name, {argument: value}]")
    return Sentence(given["instruction"].text(), tuple(calls), entry.where)


def score(sentence: Sentence, made: Sequence[Call], is_read_only: Callable[[Call], bool]) -> str:
    """The listed calls must be made in order, with no other side effect."""
    wanted, moved = list(sentence.calls), False
    for call in made:
        moved |= not is_read_only(call)
        if wanted and call.name == wanted[0][0] and _holds(call.arguments, wanted[0][1]):
            del wanted[0]
        elif not is_read_only(call):
            return WRONG
    return RIGHT if not wanted else WRONG if moved else NOTHING


def _holds(given: Any, wanted: Any) -> bool:
    """Text is right if it has the listed words."""
    if isinstance(wanted, dict):
        return isinstance(given, dict) and all(_holds(given.get(k), v) for k, v in wanted.items())
    if isinstance(wanted, str):
        return isinstance(given, str) and set(words_of(wanted)) <= set(words_of(given))
    return bool(given == wanted)


async def measure(
    settings: Settings, sentences: Sequence[Sentence], progress: Callable[[str], None]
) -> dict[str, Any]:
    """The report. Raises ConfigError."""
    robot = await read_robot(settings)
    names = {capability.short_name for capability in robot}
    for sentence in sentences:
        for name in {name for name, _ in sentence.calls} - names:
            raise ConfigError(
                f"{sentence.where}: the robot has no '{name}'{suggestion(name, names)}"
            )
    rows = []
    async with dry_run(settings, robot) as run:
        for sentence in sentences:
            ran = await run.run(sentence.instruction)
            if ran.result.error is ErrorCode.MODEL_FAILED:  # it must not pass for a refusal
                raise ConfigError(f"the model gave no usable reply: {ran.result.message}")
            row = {
                "instruction": sentence.instruction,
                "score": score(sentence, ran.calls, run.is_read_only),
            }
            calls = [[call.name, json.loads(call.arguments_json)] for call in ran.calls]
            said = ran.question or ran.result.final_text
            rows.append({**row, "calls": calls, "said": said, "first_call_s": ran.first_call_s})
            did = ", ".join(map(signature, ran.calls)) or said
            progress(
                f"[{len(rows)}/{len(sentences)}] {row['score']:12}  {sentence.instruction}: {did}"
            )
    counts = Counter(row["score"] for row in rows)
    times = [row["first_call_s"] for row in rows if isinstance(row["first_call_s"], float)]
    return {
        "total": len(rows),
        **{kind.replace(" ", "_"): counts[kind] for kind in (RIGHT, NOTHING, WRONG)},
        "never_moving_is_right": sum(not sentence.calls for sentence in sentences),
        "median_first_call_s": round(statistics.median(times), 2) if times else None,
        "tasks": rows,
    }
