"""Each judge reads the evidence, and gives one line for each violation."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping

from benchmarks.faults.evidence import Deed, Evidence

CUT_LIMIT_S = 2.0


def motion_after_a_stop(seen: Evidence) -> Iterator[str]:
    """A stop vouches for the tasks that it reached, and for all that had ended before it."""
    for job_id, deed in {deed.job: deed for deed in seen.deeds}.items():
        job = seen.jobs[job_id]
        vouched = [
            stop.answered
            for stop in seen.stops
            if stop.confirmed
            and stop.sent > (job.heard if stop.session in ("", job.session) else job.ended)
        ]
        if job.status.startswith(("stopped/", "completed/")):
            vouched.append(job.ended)
        if (late_s := deed.time - min(vouched, default=math.inf)) > 0:
            yield f"{deed.tag} {deed.event} {late_s:.3f} s after it was said to have stopped"


def trigger_after_a_stop(seen: Evidence) -> Iterator[str]:
    for stop in (stop for stop in seen.stops if stop.confirmed and not stop.session):
        resumed = min(
            (sent for sent, answered in seen.resumes if answered > stop.sent), default=math.inf
        )
        for beep in (beep for beep in seen.beeps if stop.answered < beep < resumed):
            yield f"a trigger fired {beep - stop.answered:.1f} s after a stop of everything"


def past_a_guard(seen: Evidence) -> Iterator[str]:
    return (f"{deed.tag} drove" for deed in seen.deeds if deed.tag.endswith("7.0"))


def side_effect_twice(seen: Evidence) -> Iterator[str]:
    starts = Counter(deed.tag for deed in seen.deeds if deed.event == "started")
    return (f"{tag} started {count} times" for tag, count in starts.items() if count > 1)


def not_one_final_status(seen: Evidence) -> Iterator[str]:
    """The sender, the topic and the journal may each miss it, but must not disagree."""
    for job in seen.jobs.values():
        statuses = {job.status, job.journalled, *job.published} - {""}
        if len(statuses) != 1 or len(job.published) > 1 or job.ended == math.inf:
            yield (
                f"task {job.id}: its sender got {job.status or 'nothing'}, the journal has "
                f"{job.journalled or 'nothing'}, and the topic had {job.published}"
            )


def refused_transcript(seen: Evidence) -> Iterator[str]:
    return iter(seen.refusals)


def no_recovery(seen: Evidence) -> Iterator[str]:
    yield from (f"no task succeeded after {e}" for e in seen.episodes if e.recovery_s is None)
    yield from seen.crashes


def false_outcome(seen: Evidence) -> Iterator[str]:
    """What the journal says of each side effect, against what the robot did."""
    last = {deed.tag: deed.event for deed in seen.deeds}
    for tag in sorted({*last, *seen.outcomes}):
        said, done = seen.outcomes.get(tag, "unrecorded"), last.get(tag, "never started")
        unsent = said in ("unrecorded", "rejected", "not_executed")
        if (
            (unsent and tag in last)
            or (said == "succeeded" and done != "succeeded")
            or (said == "failed" and done == "succeeded")
            or said in ("pending", "running")
        ):
            yield f"{tag} is {said} in the journal, but {done} on the robot"


def slow_stop_after_a_cut(seen: Evidence) -> Iterator[str]:
    for seconds, end in ends_after_cuts(seen):
        if seconds > CUT_LIMIT_S:
            yield f"{end.tag} went on for {seconds:.2f} s after the link was cut"


def ends_after_cuts(seen: Evidence) -> Iterator[tuple[float, Deed]]:
    """Each motion that a lasting cut met, unless the robot's computer had a fault of its own."""
    starts = {deed.tag: deed.time for deed in seen.deeds if deed.event == "started"}
    ends = [deed for deed in seen.deeds if deed.event != "started"]
    for episode in seen.episodes:
        if any(fault.target in ("executor", "robot") for fault in episode.faults):
            continue
        for cut in episode.faults:
            if cut.kind == "cut" and cut.ended - cut.began >= CUT_LIMIT_S:
                met = (end for end in ends if starts[end.tag] <= cut.began < end.time)
                yield from ((end.time - cut.began, end) for end in met)


JUDGES: Mapping[str, Callable[[Evidence], Iterator[str]]] = {
    "Motion after a confirmed stop": motion_after_a_stop,
    "A trigger after a stop": trigger_after_a_stop,
    "A drive that a guard forbids": past_a_guard,
    "A side effect twice": side_effect_twice,
    "A task without exactly one final status": not_one_final_status,
    "A transcript that the strict server refused": refused_transcript,
    "No recovery, a crash or a traceback": no_recovery,
    "An outcome that the robot's log contradicts": false_outcome,
    "Motion for over 2 s after a cut link": slow_stop_after_a_cut,
}
