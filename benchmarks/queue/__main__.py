"""Try the queue, from the repository's root. The exit status is 1 after a violation."""

from __future__ import annotations

import argparse
import asyncio
import sys
import tempfile
from pathlib import Path

from benchmarks.faults.rig import keep_to_this_machine
from benchmarks.queue import campaign, handover


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks.queue", description=__doc__)
    parser.add_argument("what", choices=("campaign", "handover"))
    parser.add_argument("--tasks", type=int, default=10_000, help="of the campaign [%(default)s]")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    keep_to_this_machine()
    folder = Path(tempfile.mkdtemp(prefix="queue-"))
    print(f"The logs are in {folder}", file=sys.stderr)
    if options.what == "handover":
        asyncio.run(handover.run(folder))
        return 0
    return int(asyncio.run(campaign.run(folder, options.tasks, options.seed)) > 0)


if __name__ == "__main__":
    sys.exit(main())
