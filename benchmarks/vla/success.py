"""The same episodes through the pilot in real time, and with openpi's plain client."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from benchmarks.rig.table import Table, Target, ms, percentile
from benchmarks.vla.bridge import Log
from benchmarks.vla.rig import BOX, LOOPBACK, Rig, skill
from benchmarks.vla.scenes import CHUNK, MAX_STEPS, Scene


def run(rig: Rig, seeds: range) -> Iterator[dict]:
    rig.write_files([skill(name, rig.url, BOX) for name in rig.names], until_success=True)
    rig.start_pilot()
    for name in rig.names:
        scene = Scene(name)
        for seed in seeds:
            log = rig.begin_episode(name, seed)
            result = rig.client.call(name)
            yield {
                "name": name,
                "seed": seed,
                "succeeded": result.succeeded,
                **_scored(log),
                "detail": result.calls[0].detail,
                "plain_steps": _plain_client(rig.port, scene, name, seed),
            }


def _plain_client(port: int, scene: Scene, name: str, seed: int) -> int | None:
    """The steps to its success. Its scene waits for each action, so no delay can harm it."""
    from openpi_client.action_chunk_broker import ActionChunkBroker
    from openpi_client.websocket_client_policy import WebsocketClientPolicy

    client = WebsocketClientPolicy(LOOPBACK, port)
    broker = ActionChunkBroker(client, action_horizon=CHUNK)
    scene.reset(seed)
    with client._ws:
        for step in range(1, MAX_STEPS + 1):
            scene.step(broker.infer({"prompt": name, "state": scene.state()})["actions"])
            if scene.success:
                return step
    return None


def _scored(log: Log) -> dict:
    """From the robot's side."""
    moves = [index for index, (_, speeds) in enumerate(log.twists) if any(speeds)]
    twists = log.twists[: moves[-1] + 1] if moves else []
    flags = [flag for when, _, flag in log.steps if twists and when > twists[0][0]]
    return {
        "steps": flags.index(True) + 1 if True in flags[:MAX_STEPS] else None,
        "holds_at_rest": flags[-1:] == [True],
        "pauses": len(twists) - len(moves),
        "gaps": np.diff([when for when, _ in twists]).round(4).tolist(),
        "own_gaps": np.diff([when for when, *_ in log.steps]).round(4).tolist(),
    }


def report(rows: Sequence[dict]) -> Table:
    def line(name: str, own: Sequence[dict]) -> list[str]:
        plain = [one["plain_steps"] for one in own if one["plain_steps"]]
        ours = [one["steps"] for one in own if one["steps"] and one["succeeded"]]
        means = (f"{np.mean(steps):.0f}" if steps else "" for steps in (plain, ours))
        return [name, *map(str, [len(own), len(plain), len(ours)]), *means]

    names = dict.fromkeys(one["name"] for one in rows)
    lines = [line(name, [one for one in rows if one["name"] == name]) for name in names]
    lines.append(total := line("All", rows))
    points = 100 * (int(total[3]) - int(total[2])) / len(rows)
    false = sum(one["succeeded"] and not one["steps"] for one in rows)
    gaps, own = ([gap for one in rows for gap in one[key]] for key in ("gaps", "own_gaps"))
    return Table(
        f"Success. {len(gaps)} commands came {ms(np.mean(gaps))} apart on average, and "
        f"{ms(percentile(gaps, 0.99))} at p99; {sum(one['pauses'] for one in rows)} were a pause. "
        f"The bridge's own timer took {ms(np.mean(own))} and {ms(percentile(own, 0.99))}. "
        f"The flag still held at rest in {sum(one['holds_at_rest'] for one in rows)} episodes",
        ["Task", "Episodes", "Plain client", "Pilot", "Steps, plain", "Steps, pilot"],
        lines,
        [
            Target(f"the pilot is {points:+.1f} points from the plain client", abs(points) <= 2),
            Target(f"{false} calls succeeded without the scene's flag", not false),
        ],
    )
