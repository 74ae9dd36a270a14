"""Make docs/images/console.png from the demo. It needs Chromium. The model is scripted."""

from __future__ import annotations

import re
import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

PICTURE = Path(__file__).resolve().parents[1] / "docs" / "images" / "console.png"
TASKS = {
    "Go to the kitchen.": "Arrived",
    "Locate the red cup.": "away",
    "Go to the office.": "hall",
}

if __name__ == "__main__":
    command = [sys.executable, "-m", "robonix_pilot", "demo", "--web", "--model", "scripted"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as demo:
        try:
            url = next(filter(None, (re.search(r"http\S+", line) for line in demo.stdout)))[0]
            with sync_playwright() as driver:
                browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
                page = browser.new_page(viewport={"width": 1200, "height": 680})
                page.goto(url)
                for task, awaited in TASKS.items():
                    expect(page.locator("#state")).to_have_text("Ready", timeout=30_000)
                    page.get_by_label("Task", exact=True).fill(task)
                    page.keyboard.press("Enter")
                    expect(page.locator(".task").last).to_contain_text(awaited, timeout=30_000)
                page.wait_for_timeout(1200)  # so that it is well into the hall
                page.screenshot(path=PICTURE)
        finally:
            demo.terminate()
