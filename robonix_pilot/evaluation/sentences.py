"""`eval` with the user's own robot and sentences: each is scored by the calls that it leads to."""

from __future__ import annotations

import json
import statistics
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from robonix_pilot.core.builtin_tools import ACHIEVE
from robonix_pilot.core.calls import Call
from robonix_pilot.core.capability import JsonObject
from robonix_pilot.core.planner import GoalError
from robonix_pilot.core.tasks import ErrorCode
from robonix_pilot.core.text import words_of
from robonix_pilot.evaluation.dry_run import DryRun, dry_run, read_robot
from robonix_pilot.settings import yaml_file
from robonix_pilot.settings.errors import ConfigError, suggestion
from robonix_pilot.settings.schema import Settings
from robonix_pilot.settings.yaml_keys import Keys, optional, required
from robonix_pilot.settings.yaml_kinds import ANYTHING, TEXT, Kind, listed, named
from robonix_pilot.ui.declared_values import Declared
from robonix_pilot.ui.wording import signature

Listed = Sequence[tuple[str, JsonObject]]

RIGHT, NOTHING, WRONG = "right", "nothing", "wrong motion"


@dataclass(frozen=True)
class SampleSentence:
    instruction: str
    # Empty if the robot must not move. Arguments can be read only once their types are known.
    calls: tuple[tuple[str, yaml_file.Node | None], ...]
    where: str
    state: Mapping[str, yaml_file.Node]


def load_sentences(path: str) -> list[SampleSentence]:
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


def _sentence(entry: yaml_file.Node) -> SampleSentence:
    given = SentenceKeys(entry)
    return SampleSentence(given.instruction, tuple(given.calls), entry.where, given.state or {})


def _call(node: yaml_file.Node) -> tuple[str, yaml_file.Node | None]:
    match node.sequence() if node.is_sequence else [node]:
        case [name, arguments] if arguments.is_mapping:
            return name.text(), arguments
        case [name] if not name.is_mapping:
            return name.text(), None
    raise node.error("write a call as [name, {argument: value}]")


_CALL = Kind(_call, {"type": ["string", "array"]})


class SentenceKeys(Keys):
    id = optional(ANYTHING, "For your own use.")
    instruction = required(TEXT, "What a person says.")
    calls = required(listed(_CALL), "The right calls, each as [name, {argument: value}].")
    state = optional(
        named(ANYTHING), "With a world: what its readings give, from this sentence on."
    )


def _wanted(
    sentence: SampleSentence, schemas: Mapping[str, JsonObject]
) -> list[tuple[str, JsonObject]]:
    """Its calls, with their arguments read by the robot's own types. Raises ConfigError."""
    for name in {name for name, _ in sentence.calls} - schemas.keys():
        raise ConfigError(f"{sentence.where}: the robot has no '{name}'{suggestion(name, schemas)}")
    return [
        (name, Declared.by(schemas[name]).read(arguments) if arguments else {})
        for name, arguments in sentence.calls
    ]


def _check_against_world(sentence: SampleSentence, right: Listed, run: DryRun) -> None:
    """Raises ConfigError."""
    known = run.pilot.state.sources
    for name, node in sentence.state.items():
        if name not in known:
            advice = suggestion(name, known) if run.goals else ": give --world-file"
            raise node.error(f"is no reading of the world{advice}")
    for name, arguments in right:
        if run.goals and name == ACHIEVE.contract_id:
            try:
                run.goals.real.read(str(arguments.get("goal", "")))
            except GoalError as error:
                raise ConfigError(f"{sentence.where}: {error}") from None


def score(listed: Listed, made: Sequence[Call], run: DryRun) -> str:
    """The listed calls must be made in order, with no other side effect."""
    wanted, moved = list(listed), False
    for call in made:
        moved |= not run.is_read_only(call)
        if wanted and call.name == wanted[0][0] and _fits(call, wanted[0][1], run):
            del wanted[0]
        elif not run.is_read_only(call):
            return WRONG
    return RIGHT if not wanted else WRONG if moved else NOTHING


def _fits(call: Call, wanted: JsonObject, run: DryRun) -> bool:
    if run.goals and call.contract_id == ACHIEVE.contract_id:
        return run.goals.are_alike(call.arguments["goal"], wanted["goal"])
    return _holds(call.arguments, wanted)


def _holds(given: Any, wanted: Any) -> bool:
    """Text is right if it has the listed words."""
    if isinstance(wanted, dict):
        return isinstance(given, dict) and all(_holds(given.get(k), v) for k, v in wanted.items())
    if isinstance(wanted, str):
        return isinstance(given, str) and set(words_of(wanted)) <= set(words_of(given))
    return bool(given == wanted)


def _values(sentence: SampleSentence) -> dict[str, object]:
    return {name: node.data() for name, node in sentence.state.items()}


async def measure(
    settings: Settings, sentences: Sequence[SampleSentence], progress: Callable[[str], None]
) -> dict[str, Any]:
    """The report. Raises ConfigError."""
    robot = await read_robot(settings)
    schemas = {capability.short_name: capability.schema for capability in robot}
    if settings.world_file:
        schemas[ACHIEVE.contract_id] = ACHIEVE.schema
    wanted = [_wanted(sentence, schemas) for sentence in sentences]
    rows = []
    state = _values(sentences[0])
    async with dry_run(settings, robot, state=state) as run:
        for sentence, right in zip(sentences, wanted, strict=True):
            _check_against_world(sentence, right, run)
        for sentence, right in zip(sentences, wanted, strict=True):
            state.update(_values(sentence))
            run.pilot.state.note_side_effect()  # so that no older reading is used
            ran = await run.run(sentence.instruction)
            if ran.result.error is ErrorCode.MODEL_FAILED:  # it must not pass for a refusal
                raise ConfigError(f"the model gave no usable reply: {ran.result.message}")
            row = {
                "instruction": sentence.instruction,
                "score": score(right, ran.calls, run),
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
