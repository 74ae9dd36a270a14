"""`python -m benchmarks.commands NAME DATA --part PART --results FILE`."""

import argparse
import asyncio
import importlib
import json
from pathlib import Path

from benchmarks.commands.parts import PARTS
from benchmarks.goals.runs import Results, add_run_options

parser = argparse.ArgumentParser("python -m benchmarks.commands")
parser.add_argument("name", choices=["spoken", "robocup", "conditions"])
parser.add_argument("data", type=Path, nargs="?", help="the data set's folder")
parser.add_argument("--part", choices=PARTS, required=True)
parser.add_argument("--each", type=int, default=5, help="commands of each RoboCup template")
add_run_options(parser)
options = parser.parse_args()
if options.data is None and options.name != "conditions":
    parser.error(f"{options.name} needs the data set's folder")

results = Results(options.results, options.seconds)
asyncio.run(
    importlib.import_module(f"benchmarks.commands.{options.name}").measure(options, results)
)
print(json.dumps(results.summary(), indent=1))
