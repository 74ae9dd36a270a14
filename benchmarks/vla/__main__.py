"""Try the `vla` driver, from the repository's root. The exit status is 1 if a target is missed.

It needs `pip install metaworld dm-tree`, and a checkout of openpi. Arguments that it does not know
go to the pilot: for `sentence`, give those that `robonix-pilot model serve` prints.
"""

from __future__ import annotations

import argparse
import json
import sys
import tempfile
from pathlib import Path

from benchmarks.faults.rig import keep_to_this_machine
from benchmarks.vla import faults, sentence, success
from benchmarks.vla.rig import Rig
from benchmarks.vla.scenes import TASKS, use_openpi

CAMPAIGNS = {
    "success": (success, list(TASKS), 20),
    "faults": (faults, faults.NAMES, 1000),
    "sentence": (sentence, sentence.NAMES, len(sentence.SENTENCES)),
}


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks.vla", description=__doc__)
    parser.add_argument("what", choices=CAMPAIGNS)
    parser.add_argument("--openpi", type=Path, required=True, help="the checkout")
    parser.add_argument("--seeds", type=int, help="how many [20 a task, 1000 faults, 4 sentences]")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--kind", choices=faults.KINDS, action="append", help="only these faults")
    parser.add_argument("--rows", type=Path, help="add to this file, and report on all of it")
    options, pilot_flags = parser.parse_known_args()
    if pilot_flags and options.what != "sentence":
        parser.error(f"unknown arguments: {' '.join(pilot_flags)}")
    campaign, names, count = CAMPAIGNS[options.what]
    count = count if options.seeds is None else options.seeds
    seeds = range(options.first_seed, options.first_seed + count)
    more = {"faults": [options.kind], "sentence": [pilot_flags]}.get(options.what, [])
    keep_to_this_machine()
    use_openpi(options.openpi)
    folder = Path(tempfile.mkdtemp(prefix="vla-"))
    print(f"The logs are in {folder}", file=sys.stderr)
    path = options.rows or folder / "rows.jsonl"
    if seeds:
        with Rig(folder, options.openpi, names) as rig, path.open("a") as rows:
            for row in campaign.run(rig, seeds, *more):
                print(json.dumps(row), file=rows, flush=True)
    table = campaign.report(list(map(json.loads, path.read_text().splitlines())))
    print(table)
    return int(not all(target.met for target in table.targets))


if __name__ == "__main__":
    sys.exit(main())
