"""How much of each prompt a real llama-server takes from its cache.

The replies are scripted, so that there are ten rounds whatever the model can do. Each of the
pilot's requests goes to llama-server too, which renders it, reads it and writes one token.
"""

from __future__ import annotations

import itertools
import json
import sys
import urllib.request
from functools import partial

from benchmarks.rig.bench import Bench
from benchmarks.rig.child import PATIENCE_S
from benchmarks.rig.table import Table, Target
from benchmarks.rig.tools import INSTANT_READ, INSTANT_WRITE
from robonix_pilot.model.local import serve
from robonix_pilot.model.scripted import Call, Received, Say

TOOLS = 8  # few, since a longer unchanging start would make the share look better


def run(bench: Bench) -> list[Table]:
    local = bench.enter_context(serve(progress=partial(print, file=sys.stderr)))
    pilot = bench.pilot(tools=TOOLS)
    bench.warm_up(pilot)
    rounds = bench.size(10, 2)
    counts: list[tuple[int, int]] = []

    def reply(request: Received) -> Say:
        counts.append(_read_by_server(local.url, request))
        if len(counts) == rounds:
            return Say("Done.")
        tool = (INSTANT_READ, INSTANT_WRITE)[len(counts) % 2]
        return Say(Call(tool, {"target": f"part {len(counts)}"}))

    bench.model.follow(reply)
    pilot.run("Go through the parts.")
    rows, shares = [], []
    for number, ((before, _), (tokens, cached)) in enumerate(itertools.pairwise(counts), 2):
        shares.append(cached / before)
        rows.append([str(number), str(tokens), str(cached), f"{shares[-1]:.1%}"])
    header = ["Round", "Prompt tokens", "From the cache", "Of the previous prompt"]
    least = min(shares)
    target = Target(f"the least share is {least:.1%}, for a target of 90%", least >= 0.9)
    return [Table(f"llama-server's prompt cache, {local.name}", header, rows, [target])]


def _read_by_server(url: str, request: Received) -> tuple[int, int]:
    """The prompt's tokens, and how many of them came from the cache."""
    body = {**request.body, "stream": False, "max_tokens": 1}
    body.pop("stream_options", None)
    post = urllib.request.Request(
        f"{url}/chat/completions", json.dumps(body).encode(), {"Content-Type": "application/json"}
    )
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(post, timeout=PATIENCE_S) as response:
        answer = json.load(response)
    return answer["usage"]["prompt_tokens"], answer["timings"]["cache_n"]
