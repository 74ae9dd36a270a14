"""The console in a real browser, on the simulated robot. The model is scripted."""

import contextlib
import re
import signal

import pytest

pytest.importorskip("robonix_pilot.msg")
pytest.importorskip("pydantic_monty")
pytest.importorskip("playwright")

from playwright.sync_api import expect

from robonix_pilot.model.scripted import Call, Say
from robonix_pilot.sim import SEEING_FILE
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
    with Stack(folder, robot=flags) as stack, console("--pilot", stack.address, "--port", 0) as web:
        stack.web = web
        yield stack


@pytest.fixture
def stack(running):
    running.reset()
    return running


@pytest.fixture
def page(browser, stack):
    page, problems = browser.new_page(viewport=DESK), []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("dialog", lambda dialog: problems.append(dialog))
    page.goto(stack.web.url)
    expect(page.locator("#state")).not_to_have_text("Connecting")
    yield page
    page.close()
    assert problems == []


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def say(page, text):
    page.get_by_label("Task", exact=True).fill(text)
    press(page, "Send")


@pytest.mark.parametrize("size", [PHONE, DESK])
def test_a_task_is_given_and_stopped(page, stack, size):
    page.set_viewport_size(size)
    stack.drive(lambda text: say(page, text))
    expect(page.locator(".task").last).to_contain_text(re.compile("navigate.*running"))
    expect(page.locator("#stop")).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    page.keyboard.press("Escape") if size is DESK else page.locator("#stop").click()
    expect(page.locator("#state")).to_have_text("Stopped")
    assert not stack.world.read()["moving"]
    press(page, "Resume")
    expect(page.locator("#warnings")).to_be_empty()


def test_an_unconfirmed_stop_says_so_until_a_person_clears_it(page, stack):
    stack.world.reset({"fault": "no_brakes"})
    stack.drive(lambda text: say(page, text))
    page.locator("#stop").click()
    expect(page.locator("#state")).to_have_text("Stopping")
    expect(page.locator("#state")).to_have_text("Stop unconfirmed")
    stack.world.reset()
    press(page, "I see that it stands still")
    press(page, "Sure?")
    expect(page.locator("#warnings")).not_to_contain_text("unconfirmed")


def test_questions_and_approvals_and_text_that_stays_text(page, stack):
    stack.play(
        Call("ask_user", {"question": MARKUP}), Call("pick", {"object": "red cup"}), Say(MARKUP)
    )
    say(page, f"fetch {MARKUP}")
    expect(page.get_by_placeholder("Your answer")).to_be_visible()
    say(page, "the red one")
    press(page, "Allow")
    expect(page.locator("#tasks")).to_contain_text("Not achieved")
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
        expect(page.locator(".task").last).to_contain_text(re.compile(f"{name}.*done"))
    press(page, "Map")
    expect(page.locator("#drawing image, .robot, .zone, .sighting")).to_have_count(4)
    press(page, "Rename spot")
    page.get_by_label("New name for spot").fill(MARKUP)
    press(page, "Save")
    expect(page.locator("#drawing")).to_contain_text(MARKUP)
    for label in ("Forget", "Erase"):
        press(page, label)
        press(page, "Sure?")
    expect(page.locator("#sightings")).to_contain_text("Nothing has been located")
    expect(page.locator("#places")).not_to_contain_text("bold")
    press(page, "Live")
    expect(page.locator("#pictures")).to_contain_text("field of view 71")
    press(page, "Routines")
    page.locator("#routine-list summary").click()
    press(page, "Run")
    expect(page.locator(".task").last).to_contain_text(re.compile("get_battery.*done"))


def test_speech_goes_to_the_pilot(page):
    with page.expect_request("**/Submit") as sent:
        press(page, "Speak")
        page.wait_for_timeout(1500)  # the length of the recording
        press(page, "Done")
    assert len(sent.value.post_data_json["audio"]) > 4000
    expect(page.locator("#toast")).to_contain_text("speech")  # this pilot has no recogniser


@pytest.mark.parametrize("frozen", ["pilot", "web"])
def test_a_lost_link_shows_and_comes_back(page, stack, frozen):
    process = getattr(stack, frozen).popen
    process.send_signal(signal.SIGSTOP)
    try:
        expect(page.locator("#lost")).to_contain_text("No link")
    finally:
        process.send_signal(signal.SIGCONT)
    expect(page.locator("#lost")).to_be_hidden()


def test_a_fleet_behind_a_token(page, stack):
    secret, alias = "a long enough secret", stack.address.replace("127.0.0.1", "localhost")
    with console(
        "--pilot", stack.address, "--pilot", alias, "--port", 0, ROBONIX_PILOT_WEB_TOKEN=secret
    ) as web:
        page.goto(web.url)
        page.get_by_label("Token").fill(secret)
        press(page, "Open")
        press(page, "Fleet")
        stack.drive()
        press(page, "Stop all")
        expect(page.locator("#pilots .state")).to_have_text(["Stopped"] * 2)
