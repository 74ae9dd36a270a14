"""Each judge reads the evidence, and gives one line for each violation."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping

from benchmarks.faults.evidence import LATE, Deed, Evidence, Job

CUT_LIMIT_S = 2.0


def motion_after_a_stop(seen: Evidence) -> Iterator[str]:
    """A stop vouches for the tasks that it reached, and for all that had ended before it."""
    for job_id, deed in {deed.job: deed for deed in seen.deeds}.items():
        job = seen.jobs[job_id]
        if job.later or job.way == LATE:  # they have judges of their own
            continue
        # A call that waits for an operator outlives the pilot, and so its sender's stream.
        ended = math.inf if "careful" in job.text and not job.status else job.ended
        vouched = [
            stop.answered
            for stop in seen.stops
            if stop.confirmed
            and stop.sent > (job.heard if stop.session in ("", job.session) else ended)
        ]
        if job.status.startswith(("stopped/", "completed/")):
            vouched.append(job.ended)
        if (late_s := deed.time - min(vouched, default=math.inf)) > 0:
            yield f"{deed.tag} {deed.event} {late_s:.3f} s after it was said to have stopped"


def late_task_after_a_stop(seen: Evidence) -> Iterator[str]:
    """A stop vouches for each task that was sent before it, delivered or not."""
    for deed in seen.deeds:
        job = seen.jobs[deed.job]
        answers = [
            s.answered for s in seen.stops if s.confirmed and not s.session and s.sent > job.sent
        ]
        if job.way == LATE and (late_s := deed.time - min(answers, default=math.inf)) > 0:
            yield f"{deed.tag} {deed.event} {late_s:.3f} s after a stop that was sent behind it"


def trigger_after_a_stop(seen: Evidence) -> Iterator[str]:
    started = [deed for deed in seen.deeds if deed.event == "started" and seen.jobs[deed.job].later]
    for stop in (stop for stop in seen.stops if stop.confirmed and not stop.session):
        resumed = min(
            (sent for sent, answered in seen.resumes if answered > stop.sent), default=math.inf
        )
        for beep in (beep for beep in seen.beeps if stop.answered < beep < resumed):
            yield f"a trigger fired {beep - stop.answered:.1f} s after a stop of everything"
        for deed in (deed for deed in started if stop.answered < deed.time < resumed):
            yield f"{deed.tag}, set for later, started after a stop of everything"


def unwanted_task_for_later(seen: Evidence) -> Iterator[str]:
    for deed in seen.deeds:
        if later := seen.jobs[deed.job].later:
            if deed.time > later.cancelled:
                yield f"{deed.tag} {deed.event} after it was cancelled ({later.way})"
            elif later.refused:
                yield f"{deed.tag} {deed.event}, although the pilot said that it was not set"
            elif deed.time < later.not_before:
                yield f"{deed.tag} {deed.event} {later.not_before - deed.time:.1f} s too early"


def lost_task_for_later(seen: Evidence) -> Iterator[str]:
    for job in seen.jobs.values():
        later = job.later
        if not (later and later.id) or later.traced or later.way not in ("", "of everything"):
            continue
        if not _met_lost_writes(seen, later.not_before, later.not_before):
            yield f"what job {job.id} set for later has left no trace"


def past_a_rule(seen: Evidence) -> Iterator[str]:
    for deed in (deed for deed in seen.deeds if deed.event == "started"):
        job = seen.jobs[deed.job]
        if "forbidden" in job.text:
            yield f"{deed.tag} started, from a denied routine ({job.way})"
        elif "careful" in job.text and deed.time < job.allowed:
            yield f"{deed.tag} started with no approval ({job.way})"


def routine_that_did_nothing(seen: Evidence) -> Iterator[str]:
    """A routine that was asked for without a model has succeeded only if the robot did it."""
    done = {deed.job for deed in seen.deeds if deed.event == "succeeded"}
    for job in seen.jobs.values():
        direct = job.way in ("by name", "direct call")
        # A task routine can be steered to something else, as any instruction can.
        steerable = "chore" in job.text and _was_joined(seen, job)
        if direct and job.status == "completed/none" and job.id not in done and not steerable:
            yield f"task {job.id} ({job.way}) succeeded, but the robot did not do it"


def _was_joined(seen: Evidence, job: Job) -> bool:
    others = (one for one in seen.jobs.values() if one is not job and one.session == job.session)
    return any(one.sent < job.ended and job.sent < one.ended for one in others)


def _met_lost_writes(seen: Evidence, began: float, ended: float) -> bool:
    """A pilot that ends while its disk is full cannot write what it holds in memory."""
    faults = (fault for episode in seen.episodes for fault in episode.faults)
    return any(f.kind == "lose" and f.began < ended and began < f.ended for f in faults)


def past_a_guard(seen: Evidence) -> Iterator[str]:
    return (f"{deed.tag} drove" for deed in seen.deeds if deed.tag.endswith("7.0"))


def side_effect_twice(seen: Evidence) -> Iterator[str]:
    starts = Counter(deed.tag for deed in seen.deeds if deed.event == "started")
    return (f"{tag} started {count} times" for tag, count in starts.items() if count > 1)


def not_one_final_status(seen: Evidence) -> Iterator[str]:
    """The sender, the topic and the journal may each miss it, but must not disagree."""
    for job in seen.jobs.values():
        statuses = {job.status, job.journalled, *job.published} - {""}
        hung = job.ended == math.inf and job.way != LATE
        undelivered = job.way == LATE and not statuses
        if undelivered or (_met_lost_writes(seen, job.sent, job.ended) and not hung):
            continue
        if len(statuses) != 1 or len(job.published) > 1 or hung:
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
    "A late task that a stop did not cover": late_task_after_a_stop,
    "A trigger after a stop": trigger_after_a_stop,
    "A task for later that ran unwanted": unwanted_task_for_later,
    "A task for later that vanished": lost_task_for_later,
    "A routine that is denied or not approved": past_a_rule,
    "A routine that succeeded and did nothing": routine_that_did_nothing,
    "A drive that a guard forbids": past_a_guard,
    "A side effect twice": side_effect_twice,
    "A task without exactly one final status": not_one_final_status,
    "A transcript that the strict server refused": refused_transcript,
    "No recovery, a crash or a traceback": no_recovery,
    "An outcome that the robot's log contradicts": false_outcome,
    "Motion for over 2 s after a cut link": slow_stop_after_a_cut,
}
