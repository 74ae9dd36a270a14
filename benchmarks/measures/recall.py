"""The time of a recall among 100,000 sightings, each of a thing with a name of its own."""

from __future__ import annotations

import asyncio
import random
import time
from contextlib import closing
from statistics import median

from benchmarks.rig.bench import Bench
from benchmarks.rig.table import Table, ms
from robonix_pilot.executor.sightings import MAX_SIGHTINGS, Area, Sighting, Sightings

QUERIES = {
    "by words, the oldest": {"what": "thing 0"},
    "by words, never seen": {"what": "unicorn"},
    "by place": {"area": Area(50, 50, "map", 3)},
    "by time": {"since": 100, "until": 200},
}


def run(bench: Bench) -> list[Table]:
    count, chance = bench.size(MAX_SIGHTINGS, 100), random.Random(0)

    async def measure() -> list[list[str]]:
        with closing(Sightings(bench.new_folder() / "sightings")) as store:
            for number in range(count):
                x, y = chance.uniform(0, 100), chance.uniform(0, 100)
                await store.add(
                    Sighting(f"thing {number}", x, y, 0, "map", 0, 0, number, 1), bytes(2500)
                )
            rows = []
            for name, query in QUERIES.items():
                seconds = []
                for _ in range(9):
                    began = time.monotonic()
                    await store.find(**query)
                    seconds.append(time.monotonic() - began)
                rows.append([name, ms(median(seconds))])
            return rows

    return [Table(f"Recall among {count:,} sightings", ["Query", "Median"], asyncio.run(measure()))]
