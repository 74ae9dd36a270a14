"""The console in a real browser, on the simulated robot. The model is scripted."""

import contextlib
import re
import signal
import time

import pytest

pytest.importorskip("robonix_pilot.msg")
pytest.importorskip("pydantic_monty")
pytest.importorskip("playwright")

from playwright.sync_api import expect

from robonix_pilot.model.scripted import Call, Say
from robonix_pilot.sim import SEEING_FILE
from support.lossy_link import LossyLink
from support.process import Process
from support.stack import CAMERA, Stack

PHONE, DESK = {"width": 375, "height": 700}, {"width": 1280, "height": 800}
MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"
FILES = {
    "policy": "zones: {stairs: [[0, 3], [1, 3], [1, 5]]}\n"
    "rules: [{match: pick, needs_approval: true}]",
    "routines": "routines: [{name: check, cron: 0 0 29 2 *, program: get_battery()}]",
    "capabilities": f"include: {SEEING_FILE}\ncapabilities:\n"
    "  - {name: remember, description: x, remember: {tf: {frame: map, child: base_link}}}",
}


@contextlib.contextmanager
def console(*flags, **env):
    with contextlib.closing(Process("web", *flags, env=env)) as web:
        web.url = web.wait_for_log(r"ready (\S+)")[1]
        yield web
    assert "Traceback" not in web.log, web.log


@pytest.fixture(scope="module")
def running(tmp_path_factory, browser):
    folder, flags = tmp_path_factory.mktemp("web"), ["--atlas", "embedded", *CAMERA]
    for kind, text in FILES.items():
        (folder / kind).write_text(text)
        flags += [f"--{kind}-file", folder / kind]
    with (
        Stack(folder, robot=flags, speed=0.15) as stack,  # so that a drive outlasts a test
        console("--pilot", stack.address, "--port", 0) as web,
    ):
        stack.web = web
        yield stack


@pytest.fixture
def stack(running):
    running.reset()
    return running


@pytest.fixture
def page(browser, stack):
    page, problems = browser.new_page(viewport=DESK, has_touch=True), []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("dialog", lambda dialog: problems.append(dialog))
    page.goto(stack.web.url)
    expect(page.locator("#state")).not_to_have_text("Connecting")
    yield page
    page.close()
    assert problems == []


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def state_is(page, words):
    expect(page.locator("#state")).to_have_text(words)


def drive_is_cancelled(stack):
    stack.wait_for_world(moving=False)
    assert stack.motions()[-1] == ("navigate", "cancelled")


def say(page, text):
    page.get_by_label("Task", exact=True).fill(text)
    press(page, "Send")


@pytest.mark.parametrize("size", [PHONE, DESK])
def test_a_task_is_given_and_stopped(page, stack, size):
    page.set_viewport_size(size)
    stack.drive(lambda text: say(page, text))
    expect(page.locator(".task").last).to_contain_text(re.compile("navigate.*Running"))
    expect(page.locator("#stop")).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    page.keyboard.press("Escape") if size is DESK else page.locator("#stop").click()
    expect(page.locator("#state")).to_have_text("Stopped")
    assert not stack.world.read()["moving"]
    press(page, "Resume")
    expect(page.locator("#paused")).to_be_empty()


def test_an_unconfirmed_stop_says_so_until_it_is_cleared_from_anywhere(page, stack):
    stack.world.reset({"fault": "no_brakes"})
    stack.drive(lambda text: say(page, text))
    page.locator("#stop").click()
    expect(page.locator("#state")).to_have_text("Stopping")
    expect(page.locator("#state")).to_have_text("Stop unconfirmed")
    other = page.context.browser.new_page(viewport=PHONE)
    other.goto(stack.web.url)
    other.get_by_role("button", name="I see that it stands still").dblclick()
    expect(other.get_by_role("button", name="Sure?")).to_be_enabled()
    with stack.client() as client:
        assert client.status().unconfirmed
    press(other, "Sure?")
    state_is(page, "Stopped")
    other.close()
    expect(page.locator("#warnings")).to_be_empty()
    stack.world.reset()
    stack.drive()
    state_is(page, "Working")


def test_questions_and_approvals_and_text_that_stays_text(page, stack):
    stack.play(
        Call("ask_user", {"question": MARKUP}), Call("pick", {"object": "red cup"}), Say(MARKUP)
    )
    say(page, f"fetch {MARKUP}")
    expect(page.get_by_placeholder("Your answer")).to_be_visible()
    say(page, "the red one")
    decisions = []
    page.on("request", lambda sent: sent.url.endswith("/Approve") and decisions.append(sent))
    page.get_by_role("button", name="Allow").dblclick()
    expect(page.locator("#tasks")).to_contain_text("Not achieved")
    assert len(decisions) == 1
    press(page, "History")
    page.get_by_label("Search the history").fill("onerror")
    page.locator("#past summary", has_text=f"fetch {MARKUP}").click()
    expect(page.locator("#past")).to_contain_text("red cup")
    assert page.locator("main b, img[src=x]").count() == 0


def test_forms_places_sightings_and_routines(page):
    press(page, "Call")
    for name, values in {
        "remember": {"name": "spot"},
        "locate": {"what": "table", "u": "0.5", "v": "0.9"},
    }.items():
        page.get_by_label("Capability").select_option(name)
        for box, value in zip(page.locator("#call-form input").all(), values.values(), strict=True):
            box.fill(value)
        page.locator("#call-form button").click()
        expect(page.locator(".task").last).to_contain_text(re.compile(f"{name}.*Done"))
    press(page, "Map")
    expect(page.locator("#drawing image, .robot, .zone, .sighting")).to_have_count(4)
    press(page, "Rename spot")
    page.get_by_label("New name for spot").fill(MARKUP)
    press(page, "Save")
    expect(page.locator("#drawing")).to_contain_text(MARKUP)
    for label in ("Forget", "Erase"):
        first = page.get_by_role("button", name=label, exact=True)
        expect(first).to_be_enabled()
        first.evaluate("button => { button.click(); button.click(); }")  # as a quick double tap
        press(page, "Sure?")
    expect(page.locator("#sightings")).to_contain_text("Nothing has been located")
    expect(page.locator("#places")).not_to_contain_text("bold")
    press(page, "Live")
    expect(page.locator("#pictures")).to_contain_text("field of view 71")
    press(page, "Routines")
    page.locator("#routine-list summary").click()
    press(page, "Run")
    expect(page.locator(".task").last).to_contain_text(re.compile("get_battery.*Done"))


def test_speech_goes_to_the_pilot(page):
    with page.expect_request("**/Submit") as sent:
        press(page, "Speak")
        page.wait_for_timeout(1500)  # the length of the recording
        press(page, "Done")
    assert len(sent.value.post_data_json["audio"]) > 4000
    expect(page.locator("#toast")).to_contain_text("speech")  # this pilot has no recogniser


def test_a_recording_is_dropped_by_a_stop_or_discarded(page, stack):
    sent = []
    page.on("request", lambda one: one.url.endswith("/Submit") and sent.append(one))
    page.clock.install()
    for end in (page.locator("#stop").tap, stack.probe.stop, lambda: press(page, "Discard")):
        press(page, "Speak")
        expect(page.locator("#speak")).to_have_text("Done")
        end()
        expect(page.locator("#speak")).to_have_text("Speak")
        expect(page.locator("#state")).not_to_have_text("Stopping")
    page.clock.fast_forward(30_000)
    say(page, "and now this")
    expect(page.locator("#tasks")).to_contain_text("and now this")
    assert [one.post_data_json.get("text") for one in sent] == ["and now this"]


def test_a_stop_outlasts_a_cut_in_either_link_and_a_reload(page, stack):
    with (
        LossyLink(stack.address) as to_pilot,
        console("--pilot", to_pilot.address, "--port", 0) as web,
        LossyLink(web.url.split("/")[2]) as to_console,
    ):
        page.set_viewport_size(PHONE)
        page.goto(url := f"http://{to_console.address}/")
        stack.drive()
        state_is(page, "Working")
        to_console.cut()
        to_pilot.cut()
        page.locator("#stop").tap()
        state_is(page, "Stop not answered")
        expect(page.get_by_role("button", name="Withdraw")).to_be_in_viewport(ratio=1)
        page.goto("about:blank")
        to_console.mend()
        page.goto(url)
        other = page.context.browser.new_page()
        other.goto(web.url)
        expect(other.locator("#warnings")).to_contain_text("has no answer yet")
        page.goto("about:blank")  # the console's server has it now
        to_pilot.mend()
        state_is(other, "Stopped")
        drive_is_cancelled(stack)

        # The page has not heard the answer, and so repeats the stop, which must not end this drive.
        stack.drive()
        with page.expect_response("**/Stop"):
            page.goto(url)
        state_is(page, "Working")

        to_pilot.hang()
        page.keyboard.press("Escape")
        drive_is_cancelled(stack)
        to_pilot.cut()
        page.locator("#stop").tap()
        press(other, "Withdraw")
        press(other, "Sure?")
        state_is(page, "No link")
        other.close()


def test_a_stop_gets_past_hung_requests_and_they_start_nothing(page, stack):
    with LossyLink(stack.web.url.split("/")[2]) as link:
        page.goto(f"http://{link.address}/?view=fleet")
        stack.drive()
        state_is(page, "Working")
        held = []
        page.route("**/Submit", lambda route: held.append(route.request))
        with page.expect_request("**/Submit"):
            say(page, "go to the office")
        link.hang()
        page.locator("#stop").click()
        drive_is_cancelled(stack)
        link.mend()
        late = page.request.post(held[0].url, data=held[0].post_data_json).json()
        assert late["finished"]["result"]["error_code"] == "ERROR_CODE_ABORTED"
        state_is(page, "Stopped")


def test_a_stop_from_long_ago_is_shown_but_not_sent(page, stack):
    page.route("**/Stop", lambda route: route.abort())
    page.locator("#stop").click()
    state_is(page, "Stop not answered")
    page.goto("about:blank")
    page.unroute("**/Stop")
    page.clock.set_system_time(time.time() + 3600)
    stack.drive()
    page.goto(stack.web.url)
    expect(page.locator("#warnings")).to_contain_text("no longer repeated")
    state_is(page, "Working")


@pytest.mark.parametrize("frozen", ["pilot", "web"])
def test_a_lost_link_shows_and_comes_back(page, stack, frozen):
    process = getattr(stack, frozen).popen
    process.send_signal(signal.SIGSTOP)
    try:
        expect(page.locator("#lost")).to_contain_text("No link")
    finally:
        process.send_signal(signal.SIGCONT)
    expect(page.locator("#lost")).to_be_hidden()


def test_a_fleet_keeps_its_robots_apart(page, stack):
    """The second pilot is the first again, behind a link of its own."""
    first, name = stack.address, stack.namespace[1:]
    secret = {"ROBONIX_PILOT_WEB_TOKEN": "a long enough secret"}

    def sign_in():
        state_is(page, "Signed out")
        page.get_by_label("Token").fill(secret["ROBONIX_PILOT_WEB_TOKEN"])
        press(page, "Open")

    def choose(address):
        press(page, "Fleet")
        page.locator("#pilots button", has_text=address.split(":")[1]).click()

    with LossyLink(first) as link:
        second = link.address
        link.cut()
        with console("--pilot", first, "--pilot", second, "--port", 0, **secret) as web:
            page.goto(web.url)
            sign_in()
            expect(page.locator(".robot")).to_be_visible()
            choose(second)
            state_is(page, "No link")
            for part in ("#drawing", "#pictures", "#places", "#tasks"):
                expect(page.locator(part)).to_have_text("Nothing has come from this robot yet.")
            link.mend()
            expect(page.locator("#name")).to_have_text(f"{name} ({second.split(':')[1]})")
            expect(page.locator(".robot")).to_be_visible()
            link.cut()
            choose(first)
            choose(second)
            expect(page.locator("#age")).to_contain_text("s ago")
            expect(page.locator(".robot")).to_be_visible()

            press(page, "Fleet")
            stack.drive()
            press(page, "Stop all")
            expect(page.locator("#pilots .state")).to_have_text(["Stopped", "Stop not answered"])
            link.mend()
            expect(page.locator("#pilots .state").last).to_have_text("Stopped")
            page.reload()
            expect(page.locator("#name")).to_contain_text(second.split(":")[1])
            expect(page.locator("#pilots")).to_be_visible()

        secret["ROBONIX_PILOT_WEB_TOKEN"] += ", changed"
        port = web.url.strip("/").rpartition(":")[2]
        with console("--pilot", first, "--port", port, **secret):
            sign_in()
            state_is(page, "Not on this console")
            stack.drive()
            page.locator("#stop").click()
            state_is(page, "Stop not answered")
            expect(page.locator("#pilots .state")).to_have_text(["Working"])


@pytest.mark.parametrize("size", [PHONE, DESK])
def test_the_queue_is_shown_and_changed(page, stack, size):
    page.set_viewport_size(size)
    press(page, "Queue")
    rows = page.locator("#entries li")
    with stack.client() as client:
        for room in ("bedroom", "kitchen", "office"):
            next(client.submit(call="navigate", arguments={"room": room}))
        expect(rows).to_have_text([re.compile(one) for one in ("Running", "kitchen", "office")])
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        press(page, "Earlier")
        expect(rows.nth(1)).to_contain_text("office")
        rows.first.get_by_role("button", name="Pause").click()
        expect(rows).to_have_text([re.compile(one) for one in ("office.*Running", "Paused", ".")])
        rows.get_by_role("button", name="Resume").click()
        expect(rows.nth(1)).not_to_contain_text("an operator paused it")
        rows.last.get_by_role("button", name="Cancel").click()
        press(page, "Sure?")
        expect(rows).to_have_count(2)
        assert client.stop().confirmed
        client.manage_routines(paused=False)
