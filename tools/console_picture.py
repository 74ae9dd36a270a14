"""Make docs/images/console.png from the demo. It needs Chromium. The model is scripted.

With a folder as its argument, it also saves each view there: on a desk and a phone, light and dark.
"""

from __future__ import annotations

import contextlib
import itertools
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright

PICTURE = Path(__file__).resolve().parents[1] / "docs" / "images" / "console.png"
SIZES = {"desk": {"width": 1280, "height": 800}, "phone": {"width": 375, "height": 740}}
VIEWS = ("Tasks", "Map", "Queue", "Actions", "History")


def say(page: Page, text: str) -> None:
    page.get_by_label("Task", exact=True).fill(text)
    page.keyboard.press("Enter")


def press(page: Page, name: str) -> None:
    page.get_by_role("button", name=name, exact=True).click()


def play(page: Page) -> None:
    for task, awaited in {"Go to the kitchen.": "Done", "Locate the red cup.": "Answered"}.items():
        say(page, task)
        expect(page.locator("#tasks .badge").last).to_have_text(awaited)
    say(page, "Bring the red cup and the blue box to the office.")
    press(page, "Allow")
    press(page, "Actions")
    page.locator("summary", has_text="Patrol").click()
    page.get_by_label("Rooms 1").select_option(label="bedroom")
    press(page, "Run")
    press(page, "Map")
    expect(page.locator(".route")).to_be_attached()
    expect(page.locator("#tasks .step.busy")).to_contain_text("hall")
    page.screenshot(path=PICTURE)


def save_views(page: Page, folder: Path) -> None:
    expect(page.get_by_role("button", name="Allow")).to_be_visible()
    for (size, viewport), view in itertools.product(SIZES.items(), VIEWS):
        page.set_viewport_size(viewport)  # type: ignore[arg-type]
        if (size, view) != ("desk", "Tasks"):
            press(page, view)
            page.wait_for_timeout(800)
            for scheme in ("light", "dark"):
                page.emulate_media(color_scheme=scheme)  # type: ignore[arg-type]
                page.screenshot(path=folder / f"{size}-{scheme}-{view.lower()}.png")


@contextlib.contextmanager
def demo_url(*flags: str) -> Iterator[str]:
    command = [sys.executable, "-m", "robonix_pilot", "demo", "--web", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as demo:
        try:
            found = (re.search(r"console +(http://127\S+)", line) for line in demo.stdout)
            yield next(filter(None, found))[1]
        finally:
            demo.terminate()


if __name__ == "__main__":
    with demo_url("--model", "scripted") as url, sync_playwright() as driver:
        expect.set_options(timeout=60_000)
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        opened = browser.new_page(viewport=SIZES["desk"])
        opened.on("pageerror", lambda error: print(error.stack, file=sys.stderr))
        opened.goto(url)
        play(opened)
        for given in sys.argv[1:]:
            save_views(opened, Path(given))
