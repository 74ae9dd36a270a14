"""The evidence and the verdicts, as Markdown."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from statistics import median

from benchmarks.faults.evidence import LATE, Evidence, Job
from benchmarks.faults.judges import ends_after_cuts


def report(seen: Evidence, violations: Mapping[str, Sequence[str]]) -> Iterator[str]:
    yield "| Violation | Count |\n|---|---|"
    yield from (f"| {name} | {len(lines)} |" for name, lines in violations.items())
    yield "\n| Fault | Episodes | Until a task succeeded: median, worst | Cleared by an operator |"
    yield "|---|---|---|---|"
    groups = defaultdict(list)
    for episode in seen.episodes:
        groups["two at once" if len(episode.faults) > 1 else str(episode)].append(episode)
    for name, episodes in sorted(groups.items()):
        times = _spread(e.recovery_s for e in episodes if e.recovery_s is not None)
        yield f"| {name} | {len(episodes)} | {times} | {sum(bool(e.cleared) for e in episodes)} |"

    jobs, starts = seen.jobs.values(), [deed for deed in seen.deeds if deed.event == "started"]
    confirmed = sum(stop.confirmed for stop in seen.stops)
    halts = [seconds for seconds, end in ends_after_cuts(seen) if end.event == "cancelled"]
    yield f"\n- Tasks: {len(jobs)}, of which {len({deed.job for deed in starts})} moved the robot"
    yield f"- Final statuses: {_tally(_status(job) for job in jobs)}"
    yield f"- Faults: {sum(len(episode.faults) for episode in seen.episodes)}"
    yield f"- Side effects begun: {len(starts)}; in the journal: {_tally(seen.outcomes.values())}"
    programs = sum("program" in job.text for job in jobs)
    yield f"- Programs: {programs}; triggers fired: {len(seen.beeps)}"
    yield from _routines_and_time(seen)
    yield f"- Aborts sent: {_tally(seen.stop_routes)}"
    yield f"- Aborts answered: {len(seen.stops)}, of which {confirmed} confirmed"
    yield f"- Model requests: {seen.answered + len(seen.refusals)}"
    yield f"- Drives halted by a cut link: {len(halts)}; median, worst: {_spread(halts, 2)}"
    yield from (f"- After {e}, an operator {e.cleared}" for e in seen.episodes if e.cleared)
    yield from (f"- VIOLATION: {line}" for lines in violations.values() for line in lines)


def _routines_and_time(seen: Evidence) -> Iterator[str]:
    jobs, moved = seen.jobs.values(), {deed.job for deed in seen.deeds}
    for name in ("travel", "chore", "careful", "forbidden"):
        called = [job for job in jobs if name in job.text]
        nested = sum("via_" in job.text for job in called)
        yield (
            f"- The routine {name}: {_tally(job.way for job in called)}; {nested} from another "
            f"routine; {sum(job.id in moved for job in called)} moved the robot"
        )
    later = {job.id: job.later for job in jobs if job.later and job.later.id}
    ways = _tally(one.way for one in later.values() if one.way)
    ran = len(moved & later.keys())
    yield f"- Tasks set for later: {len(later)}, of which {ran} ran; stops: {ways}"
    late = [job for job in jobs if job.way == LATE]
    answers = sorted(stop.answered for stop in seen.stops if not stop.session)
    overtaken = sum(
        any(job.sent < answer < job.ended < math.inf for answer in answers) for job in late
    )
    yield f"- Tasks from a new publisher: {len(late)}, of which a stop overtook {overtaken}"


def _status(job: Job) -> str:
    return job.status or job.journalled or "".join(job.published[:1]) or "never delivered"


def _spread(seconds: Iterable[float], digits: int = 1) -> str:
    listed = list(seconds)
    return f"{median(listed):.{digits}f} s, {max(listed):.{digits}f} s" if listed else "-"


def _tally(names: Iterable[str]) -> str:
    return ", ".join(f"{count} {name}" for name, count in Counter(names).most_common())
