"""The console in a real browser: over HTTPS, and over a link that a test can drop."""

import contextlib
import re

from playwright.sync_api import expect

from support.process import Process

PHONE, DESK = {"width": 375, "height": 700}, {"width": 1280, "height": 800}
SHARED, ANNA, BEN, VERA = (f"the long token of {name}" for name in ("all", "anna", "ben", "vera"))
TOKENS = {
    "ROBONIX_PILOT_GRPC_TOKEN": SHARED,
    "ROBONIX_PILOT_GRPC_OPERATORS": f"Anna={ANNA},Ben={BEN}",
    "ROBONIX_PILOT_GRPC_VIEWERS": f"Vera={VERA}",
}
# What only a programmer or a terminal can use.
JARGON = re.compile(r"\[call\]|[{}`]|\w_\w|RuntimeError|UNAVAILABLE|robonix-pilot|\b1 calls")


@contextlib.contextmanager
def console(*flags, **env):
    env = {"ROBONIX_PILOT_GRPC_TOKEN": SHARED, **env}
    with contextlib.closing(Process("web", *flags, env=env)) as web:
        web.url = web.wait_for_log(r"ready (\S+)")[1]
        web.address = web.url.split("/")[2]
        yield web
    assert "Traceback" not in web.log, web.log


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def press(within, name):
    button(within, name).click()


def decide(within, name):
    """For the queue. Its rows may move at any moment, and a press just after that is ignored."""
    button(within, name).click(trial=True)
    button(within, name).evaluate("""async one => {
        while (one.ariaDisabled === "true") await new Promise(requestAnimationFrame);
        one.click();
    }""")


def show(page, view):
    """On a desk the tasks are always in view."""
    if view != "Tasks" or page.viewport_size == PHONE:
        press(page.get_by_role("navigation"), view)


def say(page, text):
    show(page, "Tasks")
    page.get_by_label("Task", exact=True).fill(text)
    press(page, "Send")


def spread_two_fingers(page, locator):
    locator.scroll_into_view_if_needed()
    box, screen = locator.bounding_box(), page.context.new_cdp_session(page)
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    for kind, apart in (("touchStart", 20), ("touchMove", 50), ("touchMove", 100), ("touchEnd", 0)):
        fingers = [{"x": x + way, "y": y} for way in (-apart, apart) if apart]
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})


def sign_in(page, token):
    page.get_by_label("Token").fill(token)
    press(page, "Sign in")


def state_is(page, words):
    expect(page.locator("#state")).to_have_text(words)


def card(page, text):
    return page.locator("#tasks .task", has=page.locator("h3", has_text=text))


def in_sight(locator):
    expect(locator).to_be_in_viewport(ratio=0.99)


def is_tidy(page):
    """It is no wider than its screen, has STOP in sight, and speaks an operator's words."""
    assert page.evaluate(
        "[...document.querySelectorAll('html, #tasks, .view')]"
        ".every(one => one.scrollWidth <= one.clientWidth)"
    )
    in_sight(page.locator("#stop"))
    assert not JARGON.search(text := page.locator("body").inner_text()), text
