"""What the benchmarks share: a real engine over a world in Python, and a file of results."""

import asyncio
import hashlib
import json
import math
import statistics
import tempfile
import time
from collections import Counter
from contextlib import asynccontextmanager
from pathlib import Path

from robonix_pilot.core.chat import Usage
from robonix_pilot.core.pilot import Config, Pilot, Ports
from robonix_pilot.core.policy.rules import Policy
from robonix_pilot.evaluation.dry_run import DryRobot, DryRun
from robonix_pilot.journal.sqlite import SqliteJournal
from robonix_pilot.model.factory import Models
from robonix_pilot.planners.by_settings import goals_for, read_prompt_ahead
from robonix_pilot.planners.choice import PlannerChoice
from robonix_pilot.planners.plan.plan_model import PlanModel
from robonix_pilot.planners.plan.planner import PlanMode
from robonix_pilot.settings.schema import Settings
from robonix_pilot.vision.scaler import Scaler


def add_run_options(parser):
    parser.add_argument("--results", required=True, help="runs that this file has are not repeated")
    parser.add_argument("--url", default="http://127.0.0.1:8080/v1", help="of `model serve`")
    parser.add_argument("--model", default="SmolLM3-3B")
    parser.add_argument("--seconds", type=float, default=math.inf, help="then start no further run")
    parser.add_argument(
        "--replies", help="a folder of the model's replies, to store and to use again"
    )
    parser.add_argument("--no-warm-up", action="store_true", help="where all replies are stored")


class Results:
    """One line of JSON for each run, so that a benchmark can go on where it was ended."""

    def __init__(self, path, seconds):
        self._path, self._end = Path(path), time.monotonic() + seconds
        lines = self._path.read_text().splitlines() if self._path.exists() else []
        self.rows = [json.loads(line) for line in lines]

    def to_do(self, tasks):
        for task in tasks:
            if time.monotonic() < self._end and all(row["id"] != task["id"] for row in self.rows):
                yield task

    def add(self, row):
        self.rows.append(row)
        with self._path.open("a") as file:
            print(json.dumps(row), file=file)
        print(f"{row['score']:10} {row['instruction']!r:.110}\n{'':10} {row['said']!r:.150}")

    def summary(self):
        times = [row["first_call_s"] for row in self.rows if row.get("first_call_s")]
        return {
            "runs": len(self.rows),
            "scores": Counter(row["score"] for row in self.rows),
            "asked": sum(row.get("asked", False) for row in self.rows),
            "verdicts": Counter(f"{row['score']}, {row['verdict']}" for row in self.rows),
            "model_requests": Counter(row.get("requests", "not counted") for row in self.rows),
            "median_calls": statistics.median([row["calls"] for row in self.rows] or [0]),
            "first_call_s": times
            and {
                "median": round(statistics.median(times), 1),
                "longest": round(max(times), 1),
                "within 5 s": f"{sum(one <= 5 for one in times)} of {len(times)}",
            },
        }


class CountedModel:
    """Counts requests. With a folder, it gives the stored reply to a request that it has had."""

    def __init__(self, server, folder):
        self.requests = 0
        self._server, self._folder = server, folder

    async def complete(self, body):
        self.requests += 1
        name = hashlib.sha256(json.dumps(body, sort_keys=True).encode()).hexdigest()
        stored = Path(self._folder, f"{name}.json") if self._folder else None
        if stored and stored.exists() and body["messages"][-1]["content"] != ".":
            return json.loads(stored.read_text()), Usage()
        choice, usage = await self._server.complete(body)
        if stored:
            stored.write_text(json.dumps(choice))
        return choice, usage


class Engine:
    """Plan mode with the default settings. Nobody answers its questions."""

    def __init__(self, offered, world):
        self.world = world  # which answers the calls; each task has its own
        self.robot = DryRobot(offered, lambda call: self.world.answer(call))
        self.model = self.pilot = None

    async def run(self, task, world):
        self.world, self.model.requests = world, 0
        ran = await DryRun(self.pilot, self.robot).run(task["instruction"])
        world.reply = ran.result.final_text
        world.declined = bool(ran.question) or ran.result.verdict == "declined"
        return {
            "id": task["id"],
            "instruction": task["instruction"],
            "score": world.score(),
            "verdict": ran.result.verdict,
            "said": ran.question or ran.result.message or ran.result.final_text,
            "asked": bool(ran.question),
            "requests": self.model.requests,
            "calls": len(ran.calls),
            "made": [[call.name, call.arguments] for call in ran.calls],
            "first_call_s": ran.first_call_s,
        }


@asynccontextmanager
async def engine(options, world_file, offered, first_world, images="ask"):
    vlm = {"vlm.upstream": options.url, "vlm.model": options.model, "vlm.mode": "plan"}
    settings = Settings(world_file=str(world_file)).updated({**vlm, "vlm.images": images})
    (goals, policy), models = goals_for(settings, Policy()), Models(settings.vlm)
    made = Engine(offered, first_world)
    made.model = CountedModel(models.planner, options.replies)
    model = PlanModel(made.model, sees=images != "off", world=goals and goals.world)
    mode = PlanMode([model], settings.turn)
    with tempfile.TemporaryDirectory() as folder:
        journal, planners = SqliteJournal(Path(folder), 10**9), PlannerChoice(mode, goals)
        config = Config(settings.turn, settings.limits, settings.voice, images, policy)
        made.pilot = Pilot(Ports(planners, made.robot, journal, Scaler(settings.camera)), config)
        try:
            await made.pilot.start()
            if not options.no_warm_up:
                await read_prompt_ahead(planners, made.pilot)
            yield made
        finally:
            await asyncio.gather(made.pilot.close(), models.close())
            journal.close()
