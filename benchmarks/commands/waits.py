"""How long a task waits for its first call after a start, a new place or a reload.

`python -m benchmarks.commands.waits CAPABILITIES_FILE` runs `model serve` and the pilot as
processes. The file must have `go_to_place`. Each of its entries only publishes an empty message
here, so no robot is needed, and the model still gets the file's own prompt.
"""

import contextlib
import shlex
import signal
import sys
import tempfile
import time
from pathlib import Path

import yaml

from robonix_pilot.client import Client
from robonix_pilot.core.events import Planned

sys.path.append(str(Path(__file__).parents[2] / "test"))

from support import process

process.PATIENCE_S = 600  # a first start
EMPTY = {"name": "stand_in", "type": "std_msgs/msg/Empty"}
KEPT = ("name", "description", "arguments", "examples", "background", "places")
PLACES = ["home", "kitchen", "office", "garage", "lab", "lobby", "storeroom", "workshop"]
HONK = {"name": "honk", "description": "Sound the horn.", "examples": [{"instruction": "toot"}]}
SPARE_TIME_S = 25  # by then the server is reading the new prompt


def stand_in(entry):
    made = {key: entry[key] for key in KEPT if key in entry}
    made |= {"resources": ["base"]} if "moves" in entry else {}
    made |= {"arguments": {"name": {"type": "string"}}} if "remember" in entry else {}
    if "places" in entry:
        return made
    return made | (
        {"read": EMPTY} if {"read", "tf"} & entry.keys() else {"publish": EMPTY | {"message": {}}}
    )


def write_files(folder, entries):
    places = {name: {"x": x, "y": 0} for x, name in enumerate(PLACES)}
    (folder / "places.yaml").write_text(yaml.safe_dump({"frame": "map", "places": places}))
    robot = {"places_file": "places.yaml", "capabilities": list(map(stand_in, entries))}
    (folder / "robot.yaml").write_text(yaml.safe_dump(robot, sort_keys=False))


@contextlib.contextmanager
def started(folder):
    """At the end the server is killed, as when a robot is switched off."""
    began = time.monotonic()
    server = process.Process("model", "serve")
    try:
        flags = shlex.split(server.wait_for_log("Start the pilot with: (.*)")[1])
        flags += ["--atlas", "embedded", "--capabilities-file", folder / "robot.yaml"]
        flags += ["--state-dir", folder / "state", "--turn-input-timeout-s", "0.1"]
        with (
            contextlib.closing(process.Process(*flags)) as pilot,
            Client(pilot.wait_for_log(r"Ready: .*gRPC at (\S+),")[1]) as client,
        ):
            print(f"{time.monotonic() - began:5.1f} s  until both processes are ready")
            yield pilot, client
    finally:
        server.signal_group(signal.SIGKILL)
        print(server.log, file=sys.stderr)


def time_task(client, case, text):
    began = time.monotonic()
    events = client.submit(text, session_id=case.replace(" ", "-"))
    planned = next(event.body for event in events if isinstance(event.body, Planned))
    print(f"{time.monotonic() - began:5.1f} s  {case}: {planned.calls[0].call}", flush=True)
    list(events)


def measure(folder, entries):
    write_files(folder, entries)
    with started(folder) as (_, client):
        time_task(client, "first start", "go to the kitchen")
        time.sleep(3)
    with started(folder) as (pilot, client):
        time_task(client, "after a restart", "go to the office")
        time_task(client, "with no change", "go to the garage")
        client.edit_scene(save={"name": "bike shed", "frame": "map", "x": 9})
        time_task(client, "after a new place", "go to the bike shed")
        client.reload()
        time_task(client, "after a reload of the same capabilities", "go to the lab")
        write_files(folder, [*entries, HONK])
        since = len(pilot.lines)
        client.reload()
        time_task(client, "after a reload with a new capability", "sound the horn")
        time.sleep(SPARE_TIME_S)
        time_task(client, "while the new prompt is read", "go to the lobby")
        pilot.wait_for_log("The model has read its prompt", since)
        time_task(client, "when it has been read", "go to the workshop")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        measure(Path(name), yaml.safe_load(Path(sys.argv[1]).read_text())["capabilities"])
