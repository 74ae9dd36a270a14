"""`python -m benchmarks.goals NAME DATA --results FILE`."""

import argparse
import asyncio
import importlib
import json
from pathlib import Path

from benchmarks.goals.runs import Results, add_run_options

parser = argparse.ArgumentParser("python -m benchmarks.goals")
parser.add_argument("name", choices=["long_tasks", "plansys2", "saycan", "workshop"])
parser.add_argument("data", type=Path, help="the data set's file, or its folder")
parser.add_argument("--skip", type=int, default=0, help="leave out so many tasks at the start")
parser.add_argument("--every", type=int, default=1, help="take each Nth of the rest")
parser.add_argument("--first", type=int, help="and at most so many")
parser.add_argument("--hard", action="store_true", help="hide the things, and fail 20%% of calls")
parser.add_argument("--unlisted", action="store_true", help="no capability lists the things")
parser.add_argument("--battery", choices=["trigger", "none"], help="the workshop's problem 4")
add_run_options(parser)
options = parser.parse_args()

results = Results(options.results, options.seconds)
asyncio.run(importlib.import_module(f"benchmarks.goals.{options.name}").measure(options, results))
print(json.dumps(results.summary(), indent=1))
