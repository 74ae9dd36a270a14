"""Headless Chromium, on a local file."""

import os
import shutil
import subprocess
import tempfile

CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
_QUIET = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update", "--hide-scrollbars"),
)


def render(page, screenshot, width, height):
    """Save a screenshot, and return the document as the browser has built it."""
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        command = [CHROMIUM, *_QUIET, *as_root, f"--user-data-dir={profile}", "--dump-dom"]
        command += [f"--screenshot={screenshot}", f"--window-size={width},{height}", page.as_uri()]
        return subprocess.run(
            command, capture_output=True, text=True, timeout=100, check=True
        ).stdout
