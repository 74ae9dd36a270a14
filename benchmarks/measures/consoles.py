"""One console with 50 pilots. Each is the real process with no ROS, and waits in a direct call."""

from __future__ import annotations

import asyncio
import time

import aiohttp

from benchmarks.rig.bench import Bench
from benchmarks.rig.table import Table, Target, ms

WATCH_S = 10
STOP_WAIT_S = 60


def run(bench: Bench) -> list[Table]:
    addresses = []
    for _ in range(bench.size(50, 2)):
        (pilot := bench.plain_pilot()).wait_until_ready()
        addresses.append(pilot.address)
    web, url = bench.console(*addresses)

    async def measure() -> list[str]:
        async with (
            aiohttp.ClientSession(url, raise_for_status=True) as http,
            http.ws_connect("/live") as live,
        ):

            async def to_all(method: str, request: object) -> None:
                posts = (http.post(f"/api/{key}/{method}", json=request) for key in addresses)
                for response in await asyncio.gather(*posts):
                    await response.read()

            await live.send_str("")
            await to_all("Submit", {"call": {"name": "wait", "arguments_json": '{"seconds": 99}'}})
            began, cpu_s, states, losses = time.monotonic(), web.cpu_s(), {}, 0
            while time.monotonic() < began + bench.size(WATCH_S, 2):
                for news in (await live.receive_json())["pilots"]:
                    states[news["key"]] = (news["status"] or {}).get("state")
                    losses += bool(news["lost"])
            share = (web.cpu_s() - cpu_s) / (time.monotonic() - began)
            began = time.monotonic()
            await http.post("/api/Stop", json={key: {} for key in addresses})
            phases: dict[str, str] = {}
            while len(phases) < len(addresses) and time.monotonic() < began + STOP_WAIT_S:
                for news in (await live.receive_json())["pilots"]:
                    if news["stop"] and news["stop"]["phase"] != "open":
                        phases[news["key"]] = news["stop"]["phase"]
            confirmed = list(phases.values()).count("confirmed")
            shown = list(states.values()).count("STATE_ACTIVE")
            return [
                *map(str, (shown, losses, confirmed)),
                ms(time.monotonic() - began),
                f"{share:.0%}",
                f"{web.megabytes()[0]:.0f} MB",
            ]

    row, count = asyncio.run(measure()), str(len(addresses))
    header = ["Shown at work", "False losses", "Stopped", "Stop all took", "CPU", "Memory"]
    return [
        Table(
            f"One console, {count} pilots",
            header,
            [row],
            [Target("it holds them all", row[:3] == [count, "0", count])],
        )
    ]
