"""How much of each prompt a real llama-server takes from its cache, with two cameras.

The replies are scripted, so that there are 100 rounds whatever the model can do. Each of the
pilot's requests goes to llama-server too, which renders it, reads it and writes one token.
`BENCHMARK_SERVER` is the URL of a server with a vision model, in place of the thin local one.
"""

from __future__ import annotations

import json
import os
import sys
import urllib.request
from functools import partial

from benchmarks.rig.bench import Bench
from benchmarks.rig.child import PATIENCE_S
from benchmarks.rig.table import Table, Target
from benchmarks.rig.tools import INSTANT_READ, INSTANT_WRITE
from robonix_pilot.client import Client
from robonix_pilot.model.condition import ASSUMED_WINDOW
from robonix_pilot.model.local import serve
from robonix_pilot.model.scripted import Call, Received, Say

TOOLS = 8  # few, since a longer unchanging start would make the share look better
SMALL_WINDOW = 8192  # the history is summarised several times


def run(bench: Bench) -> list[Table]:
    url = os.environ.get("BENCHMARK_SERVER") or _local_server(bench)
    flag, topic = bench.camera("320", "240")
    rows, targets = [], []
    for window in (ASSUMED_WINDOW, SMALL_WINDOW):
        counts = _long_task(bench, url, window, flag, f"front={topic},back={topic}")
        tokens, cached = map(sum, zip(*counts, strict=True))
        share = f"{cached / tokens:.1%}"
        rows.append([f"{window:,}", str(len(counts)), f"{tokens:,}", f"{cached:,}", share])
        claim = f"with a window of {window:,}, the share is {share}, for a target of 90%"
        targets.append(Target(claim, cached >= 0.9 * tokens))
    header = ["Window", "Requests", "Prompt tokens", "From the cache", "Share"]
    return [Table("llama-server's prompt cache", header, rows, targets)]


def _local_server(bench: Bench) -> str:
    from benchmarks.rig.thin_model import write_thin_model

    write_thin_model(folder := bench.new_folder(), ASSUMED_WINDOW)
    server = serve(partial(print, file=sys.stderr), str(folder), window_tokens=ASSUMED_WINDOW)
    return bench.enter_context(server).url


def _long_task(bench: Bench, url: str, window: int, *cameras: str) -> list[tuple[int, int]]:
    """What `_read_by_server` counted for each request."""
    pilot = bench.pilot(
        *cameras,
        f"--vlm-context-window-tokens={window}",
        "--turn-max-rounds=200",
        "--turn-task-timeout-s=7200",
        "--vlm-first-token-timeout-s=600",
        "--vlm-total-timeout-s=600",
        tools=TOOLS,
    )
    bench.warm_up(pilot)
    rounds = bench.size(100, 2)
    counts: list[tuple[int, int]] = []

    def reply(request: Received) -> Say:
        counts.append(count := _read_by_server(url, request))
        print(f"request {len(counts)}: {count[1]} of {count[0]} tokens cached", file=sys.stderr)
        if not request.tools:
            return Say("I have gone through some of the parts.")  # a summary
        if len(counts) >= rounds:
            return Say("Done.")
        tool = (INSTANT_READ, INSTANT_WRITE)[len(counts) % 2]
        return Say(Call(tool, {"target": f"part {len(counts)}"}))

    bench.model.follow(reply)
    with Client(pilot.address) as client:
        if not (result := client.run("Go through the parts.")).succeeded:
            raise pilot.child.failure(result.message)
    return [(counts[0][0], 0), *counts[1:]]  # what an earlier task left in the cache is no gain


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
