"""Three slow reads in one streamed reply, against the soonest that they could be done."""

from __future__ import annotations

import itertools
import json
import math
from statistics import median

from benchmarks.rig.bench import Agent, Bench
from benchmarks.rig.table import Table, at_most, ms, times
from benchmarks.rig.tools import READ_S, SLOW_READS, began_at
from robonix_pilot.model.scripted import Call, Say

TOKENS_PER_S = 40
ARGUMENTS = {"target": "here"}
WORDS_AFTER = {"the calls alone": 0, "20 words after the calls": 20}


def run(bench: Bench) -> list[Table]:
    pilot = bench.pilot()
    agents: list[Agent] = [pilot, *bench.peers()]
    bench.warm_up(*agents)
    rows = {name: [name] for name in ("the soonest possible", *(agent.name for agent in agents))}
    header, targets = ["Agent"], []
    for case, words in WORDS_AFTER.items():
        soonest = _soonest(words)
        seconds = {"the soonest possible": [soonest]}
        for _, agent in itertools.product(range(bench.size(3, 1)), agents):
            seconds.setdefault(agent.name, []).append(_time(bench, agent, words))
        for name, samples in seconds.items():
            rows[name] += [ms(median(samples)), times(median(samples) / soonest)]
        header += [case.capitalize(), "Ratio"]
        targets.append(at_most(f"with {case}, ours", median(seconds[pilot.name]) / soonest, 1.1))
    title = f"Three reads of {ms(READ_S)} in one reply, at {TOKENS_PER_S} tokens/s"
    return [Table(title, header, list(rows.values()), targets)]


def _soonest(words: int) -> float:
    """The later of the stream's end, and the end of a last call that starts as it closes."""
    tokens_a_call = 1 + math.ceil(len(json.dumps(ARGUMENTS)) / 4)  # as the scripted server sends it
    calls_closed = len(SLOW_READS) * tokens_a_call / TOKENS_PER_S
    return calls_closed + max(READ_S, words / TOKENS_PER_S)


def _time(bench: Bench, agent: Agent, words: int) -> float:
    """From the start of the reply, to the request that has all three results."""
    calls = [Call(name, ARGUMENTS) for name in SLOW_READS]
    bench.model.play(Say(*calls, " word" * words, tokens_per_s=TOKENS_PER_S))
    agent.run("Look, read the battery, and find the pose.")
    first, second = bench.model.exchanges
    if len(list(map(began_at, second.results))) != len(calls):
        raise agent.child.failure("a read is missing")
    return second.asked - first.answered
