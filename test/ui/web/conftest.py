import pytest

from support.browser import CHROMIUM


@pytest.fixture(scope="module")
def browser():
    pytest.importorskip("aiohttp")
    playwright = pytest.importorskip("playwright.sync_api")
    if not CHROMIUM:
        pytest.skip("Chromium is not installed")
    microphone = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]
    with playwright.sync_playwright() as driver:
        playwright.expect.set_options(timeout=40_000)
        yield driver.chromium.launch(executable_path=CHROMIUM, args=microphone)
