"""Stops, frozen servers and bad chunks, each while the arm moves. The robot's log judges them."""

from __future__ import annotations

import random
import re
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from benchmarks.rig.table import Table, Target, ms, percentile
from benchmarks.vla.bridge import MAX_SPEED, Log
from benchmarks.vla.rig import BOX, Rig, skill
from benchmarks.vla.scenes import RATE_HZ
from robonix_pilot.client import Result

NAMES = ("reach", "push_puck", "pick_and_place")
LOW_BOX = {**BOX, "z": (-0.1, 0.4)}  # one that the hand could leave
MAX_LATENCY_S = 0.3
AFTER_S = 0.15  # for so long after the end, the robot listens for a late command
KILL_S = 2.0  # by then, the executor of a dead pilot has ended
REST_SPEED = 0.025  # m/s on each axis, which is what the default `max_speed` allows
# Each kind's weight, and what its call must report.
KINDS = {
    "stop": (8, "cancelled"),
    "stop_while_frozen": (2, "cancelled"),
    "frozen": (3, "failed: .* is late"),
    "nan": (1, "failed: .* is NaN"),
    "infinity": (1, "failed: .* is infinite"),
    "wrong_shape": (1, r"failed: .* shape \(10, 3\)"),
    "too_fast": (1, "failed: .* move x at the speed 0.505"),
    "gripper": (1, "failed: .* take gripper to -1.5"),
    "leaves_box": (1, "failed: .* take z to"),
    "exception": (1, "failed: .* CUDA out of memory"),
    "server_killed": (0, "failed: .* has closed the connection"),  # a restart takes seconds
    "pilot_killed": (0, "lost"),
}
BAD_CHUNKS = [kind for kind, (weight, _) in KINDS.items() if weight == 1]


def run(rig: Rig, seeds: range, kinds: Sequence[str]) -> Iterator[dict]:
    skills = [skill(name, rig.url, LOW_BOX) for name in rig.names]
    for one in skills:
        one["arguments"] = {"fault": {"type": "string"}}
        one["vla"]["observation"]["fault"] = "$fault"
        one["vla"]["max_latency_s"] = MAX_LATENCY_S
    rig.write_files(skills, until_success=False)
    rig.start_pilot()
    deck = kinds or [kind for kind, (weight, _) in KINDS.items() for _ in range(weight)]
    with ThreadPoolExecutor() as threads:
        for seed in seeds:
            kind, chance = deck[seed % len(deck)], random.Random(seed)
            name, fault = chance.choice(rig.names), f"{seed} {kind} {chance.randint(1, 2)}"
            log = rig.begin_episode(name, seed)
            call = threads.submit(rig.client.call, name, fault=fault)
            while not (log.twists or call.done()):
                time.sleep(0.005)
            if kind not in BAD_CHUNKS:
                time.sleep(chance.uniform(0, 0.3))
            yield {"seed": seed, "kind": kind, **_trial(rig, kind, call, log)}


def _trial(rig: Rig, kind: str, call: Future[Result], log: Log) -> dict:
    server, confirmed = rig.server.processes()[0], True
    if "frozen" in kind:
        server.suspend()
        time.sleep(0.15 * (kind != "frozen"))  # until it has been asked
    began = time.monotonic()
    if kind.startswith("stop"):
        confirmed = rig.client.stop().confirmed
    elif kind == "pilot_killed":
        rig.pilot.processes()[0].kill()
        time.sleep(KILL_S)
    elif kind == "server_killed":
        server.kill()
    if not kind.startswith("stop"):
        call.exception()
    ended = time.monotonic()
    if "frozen" in kind:
        server.resume()  # its answer must move nothing now
    time.sleep(AFTER_S)
    record = None if call.exception() else call.result().calls[0]
    outcome = f"{record.state.value}: {record.detail}" if record else "lost"
    row = {"outcome": outcome, "confirmed": confirmed, **judged(log, began, ended)}
    if kind == "server_killed":
        rig.start_server()
    elif kind == "pilot_killed":
        rig.start_pilot()
        rig.client.stop()
    return row


def judged(log: Log, began: float, ended: float) -> dict:
    """`began` is when the stop was asked for, and `ended` when the pilot said "stopped"."""
    steps = list(log.steps)
    times, hands = np.array([one[0] for one in steps]), np.array([one[1] for one in steps])
    speeds = np.abs(np.diff(hands, axis=0)).max(axis=1) * RATE_HZ
    rested = max(times[1:][speeds > REST_SPEED], default=began)
    moves = [when for when, twist in log.twists if any(twist)]
    zeros = [when for when, _ in log.twists if when > max([began, *moves])]
    lows, highs = zip(*LOW_BOX.values(), strict=True)
    allowed = np.array([MAX_SPEED] * 3 + [0] * 3)
    return {
        "commands": len(log.twists) + len(log.grips),
        "late": sum(when > ended for when, _ in (*log.twists, *log.grips)),
        "outside": sum(not (np.abs(twist) <= allowed).all() for _, twist in log.twists)
        + sum(not abs(grip) <= 1 for _, grip in log.grips),
        "left_box": not ((hands >= lows) & (hands <= highs)).all(),
        "moved": bool(moves),
        "ends_with_zero": bool(log.twists) and not any(log.twists[-1][1]),
        "moving_at_end": bool(rested > ended),
        "stall_s": float(np.diff(times[times <= ended][-11:]).max()),  # the bridge's, near the end
        "creep_m": float(np.abs(hands[-1] - hands[times <= ended][-1]).max()),
        "zero_s": zeros[0] - began if zeros else None,
        "rest_s": float(max(0, rested - began)),
        "stopped_s": ended - began,
    }


def report(rows: Sequence[dict]) -> Table:
    def spread(seconds: list[float]) -> str:
        return ", ".join(ms(percentile(seconds, share)) for share in (0.5, 0.99, 1))

    lines = []
    for kind, (_, expected) in KINDS.items():
        if own := [one for one in rows if one["kind"] == kind]:
            right = sum(bool(re.match(expected, one["outcome"])) for one in own)
            timed = [one for one in own if kind in ("stop", "pilot_killed") and one["zero_s"]]
            keys = ("zero_s", "rest_s", "stopped_s")[: 2 + (kind == "stop")] if timed else ()
            times = [spread([one[key] for one in timed]) for key in keys]
            lines.append([kind, str(len(own)), str(right), *times, *[""] * (3 - len(times))])
    violations = {
        'commands followed "stopped"': sum(one["late"] for one in rows),
        "commands were outside the limits": sum(one["outside"] for one in rows),
        "hands left the box": sum(one["left_box"] for one in rows),
        "trials did not end with a zero twist": sum(not one["ends_with_zero"] for one in rows),
        "stops were not confirmed": sum(not one["confirmed"] for one in rows),
        'hands moved after "stopped"': sum(one["moving_at_end"] for one in rows),
        "calls did not give the right cause": len(rows) - sum(int(line[2]) for line in lines),
        "trials never moved the arm": sum(not one["moved"] for one in rows),
    }
    return Table(
        f"Faults: {len(rows)} trials, {sum(one['commands'] for one in rows)} commands. The hand "
        f"crept at most {1000 * max(one['creep_m'] for one in rows):.1f} mm after the end. "
        "Times are the median, p99 and longest",
        ["Kind", "Trials", "Right cause", "To a zero twist", "To rest", 'To "stopped"'],
        lines,
        [Target(f"{count} {what}", not count) for what, count in violations.items()],
    )
