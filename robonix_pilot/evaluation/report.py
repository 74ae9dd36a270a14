"""A suite's scores, for a program and for a person."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from robonix_pilot.evaluation.trial import Score


def as_json(model: str, scores: Sequence[Score]) -> dict[str, Any]:
    return {
        "model": model,
        **_tally(scores),
        "kinds": {kind: _tally(alike) for kind, alike in _by_kind(scores).items()},
        "tasks": [asdict(score) for score in scores],
    }


def as_text(model: str, scores: Sequence[Score]) -> list[str]:
    lines = [f"model: {model}", *map(task_line, scores), ""]
    for kind, alike in _by_kind(scores).items():
        lines.append("{kind}: {passed} of {total}".format(kind=kind, **_tally(alike)))
    return [*lines, "passed {passed} of {total}".format(**_tally(scores))]


def task_line(score: Score) -> str:
    cost = f"{score.rounds:2} rounds {score.tokens:6} tokens {score.time_s:6.1f} s"
    line = f"{'pass' if score.passed else 'FAIL'} {cost}  {score.instruction}"
    causes = "; ".join(filter(None, [*score.misses, score.error]))
    return line if score.passed else f"{line}  ({causes})"


def _tally(scores: Sequence[Score]) -> dict[str, int]:
    return {"passed": sum(score.passed for score in scores), "total": len(scores)}


def _by_kind(scores: Sequence[Score]) -> dict[str, list[Score]]:
    kinds: dict[str, list[Score]] = {}
    for score in scores:
        if score.kind:
            kinds.setdefault(score.kind, []).append(score)
    return kinds
