"""The console's page in Chromium, with 50 real pilots at work.

The one that is shown has 10,000 tasks in its history, and almost as many in its queue.
"""

from __future__ import annotations

import asyncio
import shutil
import sqlite3
import time
from collections.abc import Awaitable, Callable
from contextlib import aclosing, closing

from playwright.async_api import Page, async_playwright, expect

from benchmarks.measures.history import copy_rows
from benchmarks.rig.bench import Bench
from benchmarks.rig.table import Table, Target, ms, percentile
from robonix_pilot.client import AsyncClient
from robonix_pilot.journal.schema import FILE_NAME

SESSIONS, AT_ONCE = 5, 100
FRAMES = """seconds => new Promise((done) => {
  const gaps = [], began = performance.now();
  let last = began;
  const frame = () => {
    gaps.push(performance.now() - last);
    last = performance.now();
    last - began < seconds * 1000 ? requestAnimationFrame(frame) : done(gaps);
  };
  requestAnimationFrame(frame);
})"""


def run(bench: Bench) -> list[Table]:
    pilots = []
    for _ in range(bench.size(50, 2)):
        (pilot := bench.plain_pilot()).wait_until_ready()
        pilots.append(pilot)
    addresses, count = [pilot.address for pilot in pilots], bench.size(10_000, 100)
    asyncio.run(_start_waits(addresses[0], 1, seconds=0))
    with closing(sqlite3.connect(pilots[0].state_dir / FILE_NAME)) as db:
        while not db.execute("SELECT finished FROM tasks").fetchone()[0]:
            time.sleep(0.05)
        with db:
            for table in ("tasks", "calls"):
                copy_rows(db, table, range(1, count))
    for address in addresses:
        asyncio.run(_start_waits(address, count - SESSIONS if address == addresses[0] else 1))
    _, url = bench.console(*addresses)
    rows, gaps = asyncio.run(_measure(url, len(addresses), bench.size(5, 1)))
    slow = percentile(gaps, 0.99) / 1000
    rows += [
        ["Between two frames, 99th percentile", ms(slow)],
        ["The longest", ms(max(gaps) / 1000)],
    ]
    title = f"The page, with {len(addresses)} pilots and {count:,} tasks"
    return [
        Table(
            title, ["What", "Time"], rows, [Target("99% of frames take under 50 ms", slow < 0.05)]
        )
    ]


async def _start_waits(address: str, count: int, seconds: int = 3000) -> None:
    async with AsyncClient(address) as client:

        async def start(number: int) -> None:
            session = f"bench-{number % SESSIONS}-"
            events = client.submit(call="wait", arguments={"seconds": seconds}, session_id=session)
            async with aclosing(events):
                await anext(events)

        for first in range(0, count, AT_ONCE):
            await asyncio.gather(*map(start, range(first, min(count, first + AT_ONCE))))


async def _measure(url: str, pilots: int, watch_s: int) -> tuple[list[list[str]], list[float]]:
    rows: list[list[str]] = []
    gaps: list[float] = []

    async def timed(what: str, act: Callable[[], Awaitable[object]], shown: str) -> None:
        began = time.monotonic()
        await act()
        await page.wait_for_function("one => document.querySelector(one)", arg=shown)
        rows.append([what, ms(time.monotonic() - began)])

    async with async_playwright() as driver:
        browser = await driver.chromium.launch(executable_path=shutil.which("chromium"))
        page: Page = await browser.new_page(
            viewport={"width": 1280, "height": 800}, bypass_csp=True
        )
        await timed("Opening the page", lambda: page.goto(url), "#tasks .task")
        views = {"Fleet": "#pilots li", "Queue": "#entries li", "History": "#past li"}
        for view, shown in views.items():
            tab = page.get_by_role("navigation").get_by_label(view)
            await timed(f"Showing *{view}*", tab.click, shown)
            gaps += await page.evaluate(FRAMES, watch_s)
        older, search = page.locator(".older"), page.locator("#history input")
        await timed("Older tasks", older.click, "#past li:nth-child(60)")
        await timed("A search of every task", lambda: search.fill("no such"), "#history .empty")
        await page.get_by_role("navigation").get_by_label("Fleet").click()
        await expect(page.locator("#pilots .state")).to_have_text(["Working"] * pilots)
        began = time.monotonic()
        await page.locator("#stop-all").click()
        stopped = page.locator("#pilots .state", has_text="Stopped")
        for count in (pilots - 1, pilots):  # the one with the queue has to end each task in it
            await stopped.nth(count - 1).wait_for(timeout=120_000)
            rows.append([f"*Stop all*, until {count} show Stopped", ms(time.monotonic() - began)])
    return rows, gaps
