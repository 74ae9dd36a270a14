"""Make docs/images/console.webp, the README's moving picture, from the demo. It needs Chromium.

The arguments go to `robonix-pilot demo --web`. With none, the local model reads the sentences.
"""

from __future__ import annotations

import shutil
import sys
import time

import cv2
import numpy as np
from console_picture import PICTURE, demo_url, press
from playwright.sync_api import Locator, Page, expect, sync_playwright

FILM = PICTURE.with_suffix(".webp")
SIZE = {"width": 1200, "height": 720}
FRAME_S, PACE = 0.5, 3  # a frame in so many seconds, played so many times as fast
PATIENCE_S = 300


class Film:
    def __init__(self, page: Page) -> None:
        self.page = page
        self._frames: list[np.ndarray] = []
        self._durations_ms: list[int] = []

    def hold(self, seconds: float) -> None:
        png = np.frombuffer(self.page.screenshot(), np.uint8)
        self._frames.append(cv2.imdecode(png, cv2.IMREAD_COLOR))
        self._durations_ms.append(round(seconds * 1000))

    def until(self, awaited: Locator) -> None:
        began = last = time.monotonic()
        while not awaited.count():
            if last - began > PATIENCE_S:
                raise TimeoutError(self.page.locator("#tasks").inner_text())
            self.page.wait_for_timeout(FRAME_S * 1000)
            last, before = time.monotonic(), last
            self.hold((last - before) / PACE)

    def say(self, text: str) -> None:
        self.page.get_by_label("Task", exact=True).fill(text)
        self.hold(1.5)
        self.page.keyboard.press("Enter")

    def save(self) -> None:
        animation = cv2.Animation()
        animation.frames, animation.durations = self._frames, self._durations_ms
        cv2.imwriteanimation(str(FILM), animation, [cv2.IMWRITE_WEBP_QUALITY, 70])


def play(film: Film) -> None:
    page = film.page
    film.say("Bring the red cup to the office.")
    film.until(page.get_by_role("button", name="Allow", exact=True))
    film.hold(1.5)
    press(page, "Allow")
    film.until(page.locator("#tasks .badge", has_text="Achieved"))
    film.hold(2)
    film.say("Go to the living room.")
    film.until(page.locator("#tasks .step.busy", has_text="In hall"))
    film.say("Stop!")
    film.until(page.locator("#state", has_text="Stopped"))
    page.wait_for_timeout(1000)
    film.hold(3)


if __name__ == "__main__":
    with demo_url(*sys.argv[1:]) as url, sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        opened = browser.new_page(viewport=SIZE)
        opened.goto(url)
        expect(opened.locator("#drawing image")).to_be_visible(timeout=60_000)
        play(made := Film(opened))
        made.save()
