"""Each feature through each interface that has it, on a new robot and on a busy one."""

from __future__ import annotations

import json
import sqlite3
import statistics
import subprocess
import sys
import time
import urllib.request
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass

import yaml
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import String
from std_srvs.srv import Trigger

from benchmarks.goals import house
from benchmarks.measures.history import copy_rows
from benchmarks.rig.bench import Bench
from benchmarks.rig.pilot import Pilot
from benchmarks.rig.table import Table, ms
from benchmarks.rig.tools import INSTANT_WRITE
from robonix_pilot.client import Client
from robonix_pilot.journal.schema import FILE_NAME
from robonix_pilot.msg import Verdict

INTERFACES = ("Terminal", "Client", "ROS", "Console's server")
GOAL = "(and (thing_at thing_0 fridge) (thing_at thing_1 fridge) (thing_at thing_2 shelf))"
Ways = tuple[Callable[[], object] | None, ...]  # in the order of INTERFACES


@dataclass(frozen=True)
class Size:
    things: int
    routines: int
    past: int
    waiting: int

    def __str__(self) -> str:
        return (
            f"{self.things} things, {self.routines:,} routines, "
            f"{self.past:,} past tasks and {self.waiting:,} that wait"
        )


def run(bench: Bench) -> list[Table]:
    tables = []
    for size in (Size(12, 10, 10, 10), Size(200, 1000, 10_000, 2000))[: bench.size(2, 1)]:
        pilot = _start(bench, size)
        with Client(pilot.address) as client:
            _fill(pilot, client, size)
            rows = [
                [feature, *(_median(way, bench.size(7, 1)) for way in ways)]
                for feature, ways in _features(bench, pilot, client).items()
            ]
        pilot.close()
        tables.append(Table(f"Features, with {size}", ["What", *INTERFACES], rows))
    return tables


def _start(bench: Bench, size: Size) -> Pilot:
    name = f"of{size.things}"
    state = house.House({"id": name, "at": {}}).get_house()
    state["things"] = [
        {"name": f"thing {number}", "at": house.PLACES[number % 3]} for number in range(size.things)
    ]
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    publisher = bench.operator.node.create_publisher(
        String, f"{bench.namespace}/{name}/house", latched
    )
    publisher.publish(String(data=json.dumps(state)))
    world = yaml.safe_load(
        house.WORLD_FILE.read_text().replace("state.house", "json(state.house.data)")
    )
    world["domain"] = str(house.WORLD_FILE.with_name(world["domain"]))
    reading = {"read": {"name": "house", "type": "std_msgs/msg/String"}}
    capabilities = [
        {"name": one.description, "description": one.description}
        | (reading if one.traits.read_only else {"arguments": one.schema["properties"], "wait": 0})
        for one in house.capabilities(things=None)
    ]
    routines = [
        {"name": f"rest_{n}", "program": f"wait(seconds={n})"} for n in range(size.routines)
    ]
    pilot = bench.pilot(
        name=name, capabilities=capabilities, world=world, routines={"routines": routines}
    )
    pilot.wait_until_ready()
    return pilot


def _fill(pilot: Pilot, client: Client, size: Size) -> None:
    client.call(INSTANT_WRITE, target="shelf")
    with closing(sqlite3.connect(pilot.state_dir / FILE_NAME)) as db:
        while not db.execute("SELECT finished FROM tasks").fetchone()[0]:
            time.sleep(0.05)
        with db:
            for table in ("tasks", "calls"):
                copy_rows(db, table, range(1, size.past))
    for number in range(size.waiting):
        rest = {"call": "wait", "arguments": {"seconds": 3000}}
        next(client.submit(**rest, session_id="line", task_id=f"rest-{number:04}"))


def _features(bench: Bench, pilot: Pilot, client: Client) -> dict[str, Ways]:
    _, url = bench.console(pilot.address)
    reloading = bench.operator.node.create_client(Trigger, f"{pilot.namespace}/pilot/reload")
    reloading.wait_for_service()
    verdicts: dict[str, Verdict] = {}
    bench.operator.node.create_subscription(
        Verdict,
        f"{pilot.namespace}/pilot/verdicts",
        lambda one: verdicts.update({one.task_id: one}),
        10,
    )

    def terminal(*arguments: str) -> Callable[[], object]:
        command = [sys.executable, "-m", "robonix_pilot", *arguments]
        command += [f"--state-dir={pilot.state_dir}"] * (arguments != ("--version",))
        return lambda: subprocess.run(command, capture_output=True, check=True)

    def over_ros(**context: object) -> Callable[[], object]:
        def carry_out() -> None:
            task_id = pilot.send("", context=context)
            bench.operator.wait(lambda: task_id in verdicts, "a verdict")
            if verdicts[task_id].error_code:
                raise RuntimeError(verdicts[task_id].message)

        return carry_out

    def console(method: str, **request: object) -> Callable[[], object]:
        address, body = f"{url}api/{pilot.address}/{method}", json.dumps(request).encode()
        post = urllib.request.Request(address, body, {"Content-Type": "application/json"})
        return lambda: urllib.request.urlopen(post).read()

    def task(**options: object) -> Callable[[], object]:
        def carry_out() -> None:
            if not (result := client.run(**options)).succeeded:
                raise RuntimeError(result.message)

        return carry_out

    call = {"call": INSTANT_WRITE, "arguments": {"target": "shelf"}}
    return {
        "Nothing (the baseline)": (terminal("--version"), client.check, None, console("GetStatus")),
        "A direct call": (
            terminal("call", INSTANT_WRITE, "target=shelf"),
            task(**call),
            over_ros(call={"name": INSTANT_WRITE, "arguments": call["arguments"]}),
            None,
        ),
        "The plan for a goal": (
            terminal("ask", "--goal", GOAL, "--dry-run"),
            task(goal=GOAL, dry_run=True),
            over_ros(goal=GOAL, dry_run=True),
            None,
        ),
        "Listing the queue": (terminal("queue"), client.queue, None, console("ListQueue")),
        "Moving a task": (
            terminal("queue", "move", "rest-0005", "--priority=-1"),
            lambda: client.manage_queue(move="rest-0006", priority=-1),
            None,
            console("ManageQueue", move="rest-0007", priority=-1),
        ),
        "A reload": (
            terminal("reload"),
            client.reload,
            lambda: reloading.call(Trigger.Request()),
            None,
        ),
        "The last tasks": (terminal("history"), client.tasks, None, console("ReadHistory")),
        "A search of the history": (
            None,
            lambda: client.search("no such words"),
            None,
            console("ReadHistory", search="no such words"),
        ),
    }


def _median(way: Callable[[], object] | None, runs: int) -> str:
    if way is None:
        return ""
    times = []
    for _ in range(runs + 1):
        began = time.monotonic()
        way()
        times.append(time.monotonic() - began)
    return ms(statistics.median(times[1:]))  # the first one loads what it needs
