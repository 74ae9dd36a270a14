"""Each judge reads the evidence, and gives one line for each violation."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping

from benchmarks.faults.evidence import BEEP, Deed
from benchmarks.queue.evidence import Evidence

SUCCEEDED = "completed/none"
STEPS = {"grip": "1", "drive": "0", "grips": "12", "fetch": "012", "words": "01", "later": "01"}


def _moves(seen: Evidence) -> list[Deed]:
    return [deed for deed in seen.deeds if deed.tag != BEEP]


def is_drive(deed: Deed) -> bool:
    return deed.tag.endswith(".0")


def lost(seen: Evidence) -> Iterator[str]:
    taken = {number: job for number, job in seen.jobs.items() if job.task_id}
    yield from (f"job {n} is not in the history" for n, job in taken.items() if not job.ending)
    yield from (f"task {task_id} never ended" for task_id in seen.left_open)


def failed_for_nothing(seen: Evidence) -> Iterator[str]:
    """The robot never fails. So only a person, or a kill in mid-task, may end a task early."""
    for number, job in seen.jobs.items():
        by_a_person = job.ending in ("stopped/aborted", "stop_unconfirmed/stop_unconfirmed")
        met_a_halt = any(job.sent < halt.resumed and halt.began < job.ended for halt in seen.halts)
        lost_its_place = "cannot go on from there" in job.message  # after an operator's pause
        if job.ending not in ("", SUCCEEDED) and not (by_a_person or met_a_halt or lost_its_place):
            yield f"job {number} ({job.kind}) ended as {job.ending}: {job.message}"


def false_success(seen: Evidence) -> Iterator[str]:
    done = {deed.tag for deed in seen.deeds if deed.event == "succeeded"}
    for number, job in seen.jobs.items():
        missing = [step for step in STEPS[job.kind] if f"{number}.{step}" not in done]
        if job.ending == SUCCEEDED and missing:
            yield f"job {number} ({job.kind}) succeeded without its step {missing[0]}"


def side_effect_twice(seen: Evidence) -> Iterator[str]:
    """A drive to a place may be made again. A grip or a beep may not."""
    started = (deed for deed in _moves(seen) if deed.event == "started")
    grips = Counter(deed.tag for deed in started if not is_drive(deed))
    yield from (f"{tag} started {count} times" for tag, count in grips.items() if count > 1)
    if (beeps := len(seen.deeds) - len(_moves(seen))) > seen.beeps_asked:
        yield f"{beeps} beeps, for {seen.beeps_asked} firings that asked for one"


def wrong_place(seen: Evidence) -> Iterator[str]:
    """A job that drives grips only where its own drive has led."""
    place = ""
    for deed in _moves(seen):
        if is_drive(deed):
            place = deed.job if deed.event == "succeeded" else ""
        elif "0" in STEPS[seen.jobs[int(deed.job)].kind] and place != deed.job:
            yield f"{deed.tag} {deed.event} where job {place or 'none'} had driven"


def part_shared(seen: Evidence) -> Iterator[str]:
    busy = ""
    for deed in _moves(seen):
        if deed.event == "started" and busy:
            yield f"{deed.tag} started before {busy} had ended"
        busy = deed.tag if deed.event == "started" else ""


def start_after_a_halt(seen: Evidence) -> Iterator[str]:
    """After a kill, triggers and tasks for later go on by themselves. After a stop they do not."""
    for halt in seen.halts:
        for deed in (deed for deed in seen.deeds if halt.settled < deed.time < halt.resumed):
            job = None if deed.tag == BEEP or deed.job == "0" else seen.jobs[int(deed.job)]
            is_automatic = job is None or job.kind == "later"
            is_older = job is None or job.heard < halt.began
            if is_older and (halt.kind == "stop" or not is_automatic) and deed.event != "cancelled":
                late_s = deed.time - halt.settled
                yield f"{deed.tag} {deed.event} {late_s:.2f} s after a {halt.kind}"


def crashed(seen: Evidence) -> Iterator[str]:
    return iter(seen.crashes)


JUDGES: Mapping[str, Callable[[Evidence], Iterator[str]]] = {
    "A task that is lost": lost,
    "A task that failed for no cause": failed_for_nothing,
    "A success that the robot's log contradicts": false_success,
    "A side effect twice": side_effect_twice,
    "A grip at the wrong place": wrong_place,
    "Two calls at once on one part": part_shared,
    "A start after a stop or a restart, before a person said so": start_after_a_halt,
    "A crash or a traceback": crashed,
}
