"""The workshop's problems on PyRoboSim, over ROS, each from one sentence."""

import contextlib
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import yaml
from pyrobosim_msgs.srv import ResetWorld

from benchmarks.goals.stored_replies import storing
from robonix_pilot.client import Client
from robonix_pilot.core.events import Finished

ROOT = Path(__file__).parents[2]
sys.path.append(str(ROOT / "test"))

from support.executor import until  # noqa: E402
from support.process import Process  # noqa: E402
from support.pyrobosim_world import World  # noqa: E402

EXAMPLE = ROOT / "config" / "pyrobosim"
SEEDS = 20
SAMPLE_S = 0.2
# The sentence, where things must be, and what must be closed.
PROBLEMS = {
    1: ("Put the snacks on the dining room table.", {"snacks0": "table"}, []),
    2: (
        "Put all the waste in the dumpster, and close the dumpster.",
        {"waste0": "dumpster", "waste1": "dumpster"},
        ["dumpster"],
    ),
    3: (
        "Bring bread and butter to the dining table, and leave the fridge and the pantry closed.",
        {"bread0": "table", "butter0": "table"},
        ["fridge", "pantry"],
    ),
    4: (
        "Bring bread and butter to the dining table and the waste to the dumpster, and close the"
        " fridge, the pantry and the dumpster.",
        {"bread0": "table", "butter0": "table", "waste0": "dumpster", "waste1": "dumpster"},
        ["fridge", "pantry", "dumpster"],
    ),
}
ON_A_BATTERY = 4


def write_world(source, path, seed):
    """The seed decides which actions fail. The reset also gives it to the poses and the paths."""
    world = yaml.safe_load(source.read_text().replace("$PWD", str(source.parent)))
    chances = world["robots"][0].get("action_execution_options", {})
    for number, action in enumerate(chances.values()):
        action["rng_seed"] = 100 * seed + number
    path.write_text(yaml.safe_dump(world))


@contextlib.contextmanager
def pilot_of(world, folder, url, model, *more):
    """As the manual starts it, but the simulator drives as fast as it can."""
    for name in ("draft.yaml", "capabilities.yaml", "goals.yaml"):
        text = (EXAMPLE / name).read_text()
        (folder / name).write_text(text.replace("realtime_factor: 5}", "realtime_factor: 1000}"))
    flags = [
        *("--atlas", "embedded", "--capabilities-file", folder / "goals.yaml"),
        *("--policy-file", EXAMPLE / "policy.yaml", "--world-file", EXAMPLE / "world.yaml"),
        *("--vlm-upstream", url, "--vlm-model", model, "--vlm-mode", "plan"),
        *("--turn-input-timeout-s", "0.1", "--state-dir", folder / "state"),
        *more,
        *("--ros-args", "-r", f"__ns:={world.namespace}"),
    ]
    with (
        contextlib.closing(Process(*flags)) as pilot,
        Client(pilot.wait_for_log(r"Ready: .*gRPC at (\S+),")[1]) as client,
    ):
        until(lambda: "read_robot_state" in [one.name for one in client.capabilities()])
        while not any("The model has read its prompt" in line for line in pilot.lines):
            assert pilot.popen.poll() is None, pilot.log
            time.sleep(0.5)  # it can take a CPU minutes
        yield client


async def measure(options, results):
    problems = [ON_A_BATTERY] if options.battery else range(1, ON_A_BATTERY)
    tasks = [{"id": [problem, seed]} for seed in range(SEEDS) for problem in problems]
    has_trigger = options.battery == "trigger"
    more = ["--routines-file", EXAMPLE / "battery.yaml"] if has_trigger else []
    between = storing(options.url, options.replies)
    with tempfile.TemporaryDirectory() as name, between as (url, asked):
        file = Path(name, "world.yaml")
        write_world(options.data / "world1.yaml", file, 0)
        with World(file) as world, pilot_of(world, Path(name), url, options.model, *more) as pilot:
            resetter = world.node.create_client(ResetWorld, "reset_world")
            until(resetter.service_is_ready)
            for task in results.to_do(tasks[: options.first]):
                problem, seed = task["id"]
                write_world(options.data / f"world{problem}.yaml", file, seed)
                request = ResetWorld.Request(seed=seed)
                until(world.on_spin_thread(lambda r=request: resetter.call_async(r)).done)
                asked.clear()
                with ThreadPoolExecutor(1) as thread:
                    running = thread.submit(run, pilot, world, *PROBLEMS[problem])
                    lowest = lowest_battery(world, pilot, running)
                row = running.result()
                row |= {"requests": len(asked), "lowest_battery": round(lowest, 1)}
                results.add(task | row | ({} if lowest > 0 else {"score": "not right"}))


def lowest_battery(world, pilot, running):
    """Until the queue is empty. A battery that is empty stays so, and no sample can miss that."""
    levels = []
    while not running.done() or pilot.queue():
        levels.append(world.state().battery)
        time.sleep(SAMPLE_S)
    return min([*levels, world.state().battery])


def run(pilot, world, sentence, places, closed):
    wanted = world.state().things | places
    bodies = [one.body for one in pilot.submit(sentence, session_id=str(time.monotonic()))]
    (result,) = [body.result for body in bodies if isinstance(body, Finished)]
    state = world.state()
    is_right = state.things == wanted and not any(state.is_open[name] for name in closed)
    return {
        "instruction": sentence,
        "score": "right" if is_right else "not right",
        "verdict": result.verdict,
        "said": result.message or result.final_text,
        "calls": sum(record.call.name != "achieve" for record in result.calls),
    }
