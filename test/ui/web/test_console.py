"""The console in a real browser, on the simulated robot. The model is scripted.

The tests share one pilot. Each page is on HTTPS, and its link drops once before the test begins.
Anna has a phone, and Ben a desk.
"""

import contextlib
import json
import re
import signal
import sqlite3
import time

import pytest

pytest.importorskip("robonix_pilot.msg")
pytest.importorskip("pydantic_monty")
pytest.importorskip("playwright")

from playwright.sync_api import expect

from robonix_pilot.client import Client
from robonix_pilot.model.scripted import Call, Say
from robonix_pilot.planners.goals.solver import has_fast_downward
from robonix_pilot.sim import WORLD_FILE
from robonix_pilot.sim.demo import CONSOLE_FILE, ROUTINES_FILE
from support.certificates import self_signed
from support.console import (
    ANNA,
    BEN,
    DESK,
    PHONE,
    SHARED,
    TOKENS,
    VERA,
    button,
    card,
    console,
    decide,
    in_sight,
    is_tidy,
    press,
    say,
    show,
    sign_in,
    spread_two_fingers,
    state_is,
)
from support.lossy_link import LossyLink
from support.process import Process
from support.scripted import RecordingServer
from support.stack import CAMERA, Stack

SPEED = 0.15  # so that a drive outlasts a test
MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"
FILES = {
    "policy": "state: {pose: where_am_i}\nzones: {stairs: [[0, 3], [1, 3], [1, 5]]}\n"
    "rules: [{match: pick, needs_approval: true}]",
    "routines": ROUTINES_FILE.read_text().replace("every_s: 600", "cron: 0 0 29 2 *"),
    "capabilities": f"include: {CONSOLE_FILE}\ncapabilities: []",
}
both_sizes = pytest.mark.parametrize("size", ["phone", "desk"])


@pytest.fixture(scope="module")
def running(tmp_path_factory, browser):
    folder, flags = tmp_path_factory.mktemp("web"), ["--atlas", "embedded", *CAMERA]
    for kind, text in FILES.items():
        (folder / kind).write_text(text)
        flags += [f"--{kind}-file", folder / kind]
    flags += ["--world-file", WORLD_FILE] if has_fast_downward() else []
    pair = self_signed(folder / "tls")
    https = ("--cert-file", pair.cert_file, "--key-file", pair.key_file)
    with (
        RecordingServer(transcripts=["what was spoken"] * 3) as ears,
        Stack(
            folder,
            "--speech-model=any",
            f"--speech-upstream={ears.url}",
            robot=flags,
            speed=SPEED,
            env=TOKENS,
        ) as stack,
        console("--pilot", stack.namespace, "--port", 0, *https, XDG_STATE_HOME=str(folder)) as web,
        LossyLink(web.address) as link,
    ):
        stack.web, stack.link, stack.https = web, link, https
        stack.url = f"https://{link.address}/"
        stack.client = lambda: Client(stack.address, token=SHARED)
        yield stack


@pytest.fixture
def stack(running):
    running.link.mend()
    running.reset()
    with running.client() as client:
        client.clear_stop()
        client.manage_routines(paused=False)
    return running


@pytest.fixture
def visit(browser, stack):
    contexts, problems = [], []

    def visit(size, token, url=stack.url, **options):
        contexts.append(
            browser.new_context(
                viewport=size,
                has_touch=True,
                ignore_https_errors=True,
                reduced_motion="reduce",
                **options,
            )
        )
        page = contexts[-1].new_page()
        page.add_init_script(f"if (location.host) sessionStorage.token ??= {json.dumps(token)}")
        page.on("pageerror", lambda error: problems.append(error.stack))
        page.on("dialog", lambda dialog: problems.append(dialog))
        page.goto(url)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert problems == []


def after_a_drop(stack, *pages):
    for step, lost in ((stack.link.cut, 1), (stack.link.mend, 0)):
        step()
        for page in pages:
            expect(page.locator("#state", has_text="No link")).to_have_count(lost)
    for page in pages:
        expect(page.locator("main")).not_to_have_class("lost")
    return pages


@pytest.fixture
def pages(visit, stack):
    return after_a_drop(stack, visit(PHONE, ANNA), visit(DESK, BEN))


@pytest.fixture
def page(visit, stack, request):
    size = request.getfixturevalue("size") if "size" in request.fixturenames else "desk"
    return after_a_drop(stack, visit(PHONE if size == "phone" else DESK, ANNA))[0]


def drive_is_cancelled(stack):
    stack.wait_for_world(moving=False)
    assert stack.motions()[-1] == ("navigate", "cancelled")


def start(stack, text="", **options):
    with stack.client() as client:
        return next(client.submit(text, **options)).task_id


def last_task(stack):
    with stack.client() as client:
        return client.tasks(last=1)[0]


# A stop that never misses.


@both_sizes
def test_a_task_is_given_and_stopped(page, stack, size):
    stack.drive(lambda text: say(page, text))
    expect(page.locator("#tasks .task").last).to_contain_text(re.compile("Navigate.*m to go"))
    is_tidy(page)
    page.keyboard.press("Escape") if size == "desk" else page.locator("#stop").click()
    state_is(page, "Stopped")
    assert not stack.world.read()["moving"]
    expect(page.locator("#tasks .task").last).to_contain_text("Anna stopped it")
    in_sight(page.locator("#tasks .badge").last)
    press(page, "Turn triggers on")
    expect(page.locator("#notices")).to_be_empty()


def test_an_unconfirmed_stop_says_so_until_it_is_cleared_from_anywhere(pages, stack):
    phone, desk = pages
    stack.world.reset({"fault": "no_brakes"})
    stack.drive(lambda text: say(desk, text))
    desk.locator("#stop").click()
    state_is(desk, "Stopping")
    state_is(desk, "Stop unconfirmed")
    expect(phone.locator(".notice").first).to_contain_text("may still be moving")
    is_tidy(phone)
    button(phone, "I see that it stands still").dblclick()
    expect(button(phone, "Sure?")).to_be_enabled()
    with stack.client() as client:
        assert client.status().unconfirmed
    press(phone, "Sure?")
    state_is(desk, "Stopped")
    expect(desk.locator(".notice.bad")).to_have_count(0)
    expect(desk.locator("#tasks .task").last).to_contain_text("Anna saw that the robot stands")
    stack.world.reset()
    stack.drive()
    state_is(desk, "Working")


def test_a_recording_is_sent_only_by_done(page, stack):
    sent = []
    page.on("request", lambda one: one.url.endswith("/Submit") and sent.append(one))
    with page.expect_request("**/Submit"):
        press(page, "Speak")
        expect(page.locator("#speak")).to_have_attribute("aria-pressed", "true")
        page.wait_for_timeout(1000)  # the length of the recording
        press(page, "Done")
    assert len(sent.pop().post_data_json["audio"]) > 4000
    expect(card(page, "what was spoken")).to_contain_text("Anna")
    page.clock.install()
    for end in (stack.probe.stop, lambda: press(page, "Discard"), page.locator("#stop").tap):
        press(page, "Speak")
        expect(page.locator("#speak")).to_have_text("Done")
        end()
        expect(page.locator("#speak")).to_have_text("Speak")
    expect(page.locator("#state")).not_to_have_text("Stopping")
    page.clock.fast_forward(30_000)
    say(page, "and now this")
    expect(page.locator("#tasks")).to_contain_text("and now this")
    assert [one.post_data_json.get("text") for one in sent] == ["and now this"]


def test_a_stop_outlasts_a_cut_in_either_link_and_a_reload(visit, stack):
    with (
        LossyLink(stack.address) as to_pilot,
        console("--pilot", to_pilot.address, "--port", 0, *stack.https) as web,
        LossyLink(web.address) as to_console,
    ):
        page = visit(PHONE, ANNA, url := f"https://{to_console.address}/")
        other = visit(DESK, BEN, web.url)
        stack.drive()
        state_is(page, "Working")
        state_is(other, "Working")
        to_console.cut()
        to_pilot.cut()
        page.locator("#stop").tap()
        state_is(page, "Stop not answered")
        in_sight(button(page, "Withdraw"))
        page.goto("about:blank")
        to_console.mend()
        page.goto(url)
        expect(other.locator("#notices")).to_contain_text("has no answer yet")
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


def test_a_stop_gets_past_hung_requests_and_they_start_nothing(page, stack):
    stack.drive()
    state_is(page, "Working")
    held = []
    page.route("**/Submit", lambda route: held.append(route.request))
    with page.expect_request("**/Submit"):
        say(page, "go to the office")
    stack.link.hang()
    page.locator("#stop").click()
    drive_is_cancelled(stack)
    stack.link.mend()
    headers = {"Authorization": f"Bearer {ANNA}"}
    late = page.request.post(held[0].url, data=held[0].post_data_json, headers=headers).json()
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
    page.goto(stack.url)
    expect(page.locator("#notices")).to_contain_text("no longer repeated")
    state_is(page, "Working")


@contextlib.contextmanager
def frozen(process):
    process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        process.send_signal(signal.SIGCONT)


def test_a_lost_link_shows_and_comes_back(page, stack):
    for process in (stack.pilot, stack.web):
        with frozen(process.popen):
            expect(page.locator("#notices")).to_contain_text("No link")
        expect(page.locator("#notices")).to_be_empty()


def test_a_fleet_keeps_its_robots_apart(visit, stack):
    """The second pilot is the first again, behind a link of its own."""
    first, name = stack.address, stack.namespace[1:]
    secret = {"ROBONIX_PILOT_WEB_TOKEN": "a long enough secret"}

    def choose(address):
        show(page, "Fleet")
        page.locator("#pilots button", has_text=address.split(":")[1]).click()

    with LossyLink(first) as link:
        second = link.address
        link.cut()
        with console("--pilot", first, "--pilot", second, "--port", 0, **secret) as web:
            page = visit(DESK, secret["ROBONIX_PILOT_WEB_TOKEN"], web.url)
            expect(page.locator(".robot")).to_be_visible()
            choose(second)
            state_is(page, "No link")
            for part in ("#chart", "#pictures", "#places", "#tasks"):
                expect(page.locator(part)).to_contain_text("Nothing has come from this robot yet.")
            link.mend()
            expect(page.locator("#name")).to_have_text(f"{name} ({second.split(':')[1]})")
            expect(page.locator(".robot")).to_be_visible()
            link.cut()
            choose(first)
            choose(second)
            expect(page.locator("#age")).to_contain_text("s ago")
            expect(page.locator(".robot")).to_be_visible()

            show(page, "Fleet")
            stack.drive()
            with page.expect_request("**/Stop") as sent:
                press(page, "Stop all")
            assert sent.value.post_data_json.keys() == {first, second}  # none waits for another
            expect(page.locator("#pilots .state")).to_have_text(["Stopped", "Stop not answered"])
            page.set_viewport_size(PHONE)
            expect(page.locator(".notice")).to_contain_text(["has no answer yet"])
            is_tidy(page)
            link.mend()
            expect(page.locator("#pilots .state").last).to_have_text("Stopped")
            page.reload()
            expect(page.locator("#name")).to_contain_text(second.split(":")[1])
            expect(page.locator("#pilots")).to_be_visible()

        secret["ROBONIX_PILOT_WEB_TOKEN"] += ", changed"
        with console("--pilot", first, "--port", web.address.split(":")[1], **secret):
            state_is(page, "Signed out")
            sign_in(page, secret["ROBONIX_PILOT_WEB_TOKEN"])
            state_is(page, "Not on this console")
            stack.drive()
            page.locator("#stop").click()
            state_is(page, "Stop not answered")
            expect(page.locator("#pilots .state")).to_have_text(["Working"])


# Understanding what happens.


def test_outcomes_have_the_terminals_words_and_outlast_a_restart(pages, stack):
    phone, desk = pages
    stack.play(Call("navigate", {"room": "dock"}), "Here.", "Here.")
    say(phone, "go to the dock")
    expect(card(phone, "go to the dock").locator(".badge")).to_have_text("Done")
    stack.play("I am dancing.", "Command")
    say(desk, "navigate a dance for me")
    state_is(desk, "The last task failed")
    stack.drive(lambda text: say(phone, f"please {text}"))

    stack.pilot.popen.kill()
    stack.pilot.wait()
    state_is(phone, "No link")
    stack.start_pilot()
    desk.reload()
    for page in pages:
        expect(card(page, "go to the dock").locator(".badge")).to_have_text("Done")
        expect(card(page, "dance").locator(".badge")).to_have_text("Nothing was done")
        broken_off = card(page, "please go")
        expect(broken_off).to_contain_text(re.compile("Anna.*Held.*went down.*restarted while"))
        in_sight(button(broken_off, "Cancel the task"))
        is_tidy(page)
    press(phone, "Cancel the task")
    press(phone, "Sure?")
    expect(card(desk, "please go")).to_contain_text(re.compile("Anna.*Stopped.*Anna cancelled it"))


def test_a_task_keeps_one_card_that_says_who_decided_and_text_stays_text(pages, stack):
    phone, desk = pages
    picks = [Call("pick", {"object": name}) for name in ("red cup", "blue box", "green ball")]
    stack.play(Call("ask_user", {"question": MARKUP}), *picks, Say(MARKUP))
    say(desk, f"fetch {MARKUP}")
    show(phone, "Map")
    phone.get_by_label("Your answer").fill("the red one")
    press(phone, "Answer")
    decisions = []
    phone.on("request", lambda sent: sent.url.endswith("/Approve") and decisions.append(sent))
    in_sight(button(phone, "Allow"))
    button(phone, "Allow").dblclick()
    expect(desk.locator("#requests")).to_contain_text("blue box")
    assert len(decisions) == 1

    say(desk, "yes")
    expect(desk.locator("#choice")).to_contain_text("Words allow nothing")
    press(desk.locator("#choice"), "Cancel")
    press(desk, "Refuse")
    expect(phone.locator("#requests")).to_contain_text("green ball")
    say(phone, "leave it")
    press(phone, "A correction, which refuses: Pick: green ball")
    for page in pages:
        expect(fetching := card(page, "fetch")).to_have_count(1)
        expect(page.locator("#tasks .task").last.locator("h3")).to_have_text(f"fetch {MARKUP}")
        expect(fetching.locator(".remark")).to_contain_text(
            ["Anna: the red one", "Anna allowed: Pick: red cup", "Ben refused", "Anna refused"]
        )
        expect(fetching).to_contain_text("Ben ·")
        assert page.locator("b:text-is('bold'), img[src=x]").count() == 0
        is_tidy(page)


def test_an_answer_goes_to_its_own_question_or_comes_late(pages, stack):
    phone, desk = pages
    start(stack, routine="ask_where", session_id="one")
    start(stack, call="ask_user", arguments={"question": "Which cup?"}, session_id="two")
    rooms = [page.locator(".question", has_text="Which room?") for page in pages]
    for room, answer in zip(rooms, ("Living Room", "office"), strict=True):
        room.get_by_label("Your answer").fill(answer)
    say(phone, "the red one")
    press(phone, "The answer to: Which cup?")
    expect(card(desk, "Which cup?")).to_contain_text("Anna: the red one")
    press(rooms[0], "Answer")
    expect(rooms[1]).to_contain_text("The answer came late")
    rooms[1].get_by_label("Your answer").press("Enter")
    press(rooms[1], "Dismiss")
    for page in pages:
        expect(card(page, "Ask where")).to_contain_text("Navigate: living room")
        expect(page.locator("#requests")).to_be_empty()
        is_tidy(page)
    assert last_task(stack).text == "Living Room"
    start(stack, call="ask_user", arguments={"question": "Which cup?"}, session_id="two")
    in_sight(phone.locator(".question"))
    say(phone, "stop")  # which waits for no choice
    drive_is_cancelled(stack)
    expect(phone.get_by_label("Task", exact=True)).to_have_value("")


def test_who_needs_attention_is_plain_from_every_view(visit, stack, tmp_path):
    flags = ("--ros=off", "--atlas=embedded", "--listen=127.0.0.1:0", "--id=calm")
    with contextlib.closing(Process(*flags, f"--state-dir={tmp_path}", env=TOKENS)) as calm:
        address = calm.wait_for_log(r"Ready: .*gRPC at (\S+),")[1]
        with console(
            "--pilot", address, "--pilot", stack.address, "--port", 0, *stack.https
        ) as web:
            pages = [visit(PHONE, ANNA, web.url), visit(DESK, VERA, web.url)]
            assert not stack.grpc(call="go_to_point", arguments={"x": 40, "y": 0}).succeeded
            for page in pages:
                expect(page).to_have_title("(1) Ready · calm")
                for view in ("History", "Fleet"):
                    show(page, view)
                    in_sight(page.locator(".chip", has_text="The last task failed"))
                expect(page.locator("#pilots .state")).to_have_text(
                    ["Ready", "The last task failed"]
                )
            start(stack, call="pick", arguments={"object": "red cup"})
            for page in pages:
                page.locator(".chip", has_text="Waiting for you").click()
                in_sight(page.locator(".approval"))
                is_tidy(page)


@both_sizes
def test_forms_have_real_fields_show_their_outcome_and_never_reset(page, stack, size):
    def unfold(name):
        row = page.locator("#actions .rows > li", has=page.locator(f"b:text-is('{name}')"))
        row.locator("summary").first.click()
        return row

    show(page, "Actions")
    patrol = unfold("Patrol")
    expect(patrol.locator("legend")).to_have_text("Rooms required")
    patrol.get_by_label("Rooms 1").select_option(label="living room")
    press(patrol, "Add")
    patrol.get_by_label("Rooms 2").select_option(label="office")
    assert stack.grpc(routine="battery_check").succeeded
    show(page, "Queue")
    show(page, "Actions")
    press(patrol, "Run")
    expect(patrol).to_contain_text("Navigate: living room")
    assert json.loads(last_task(stack).text.split(" ", 2)[2]) == {
        "rooms": ["living_room", "office"]
    }
    assert not page.locator(
        "#actions b", has_text=re.compile("Ask user|Cancel job|Decline")
    ).count()

    press(battery := unfold("Get battery"), "Run")
    expect(battery).to_contain_text(re.compile(r"Battery [\d.]+ %"))
    point = unfold("Go to point")
    for name, value in {"X": "0.9", "Y": "40"}.items():
        point.get_by_label(re.compile(f"^{name} required")).fill(value)
    press(point, "Run")
    expect(point).to_contain_text("waits")
    show(page, "Queue")
    decide(page.locator("#entries li").first, "Cancel")
    decide(page, "Sure?")
    show(page, "Actions")
    expect(point.locator(".task")).to_contain_text("cannot stand there")
    assert point.inner_text().count("cannot stand there") == 1
    is_tidy(page)


def test_it_says_what_is_silent_and_keeps_the_map(pages, stack):
    show(pages[0], "Map")
    stack.drive()
    for page in pages:
        for part in (".robot", ".route", ".target", "#drawing image"):
            expect(page.locator(part)).to_be_attached()
    with frozen(stack.sim.popen):
        for page in pages:
            state_is(page, "Robot silent")
            expect(page.locator("#chart")).to_contain_text(re.compile("position is from .* s ago"))
            expect(page.locator(".robot.old, #drawing image")).to_have_count(2)
            is_tidy(page)
    expect(pages[0].locator("#state")).not_to_have_text("Robot silent")
    stack.reset()
    with frozen(stack.pilot.executor()):
        for page in pages:
            expect(page.locator("#places")).to_contain_text(re.compile("Not updated.*kitchen"))
            expect(page.locator(".notice").first).to_contain_text("executor does not answer")
            is_tidy(page)
    expect(pages[0].locator("#places")).not_to_contain_text("Not updated")
    expect(pages[0].locator(".notice.bad")).to_have_count(0)


def test_the_history_has_pictures_a_search_a_filter_and_older_pages(pages, stack):
    stack.play(Call("go_to_point", {"x": 40, "y": 0}), "That did not work.")
    assert not stack.grpc("Bring den red Cup in die Küche").succeeded
    with stack.client() as client:
        for _ in range(35):
            client.call("wait", seconds=0)
    for page in pages:
        show(page, "History")
        rows, search = page.locator("#past > li"), page.get_by_label("Search the history")
        expect(rows).to_have_count(30)
        press(page, "Show older tasks")
        expect(rows.nth(35)).to_contain_text("Küche")
        for words in ("cup KÜCHE red", "go_to_point küche"):
            search.fill(words)
            expect(page.locator("#past[aria-busy=false] > li")).to_have_count(1)
        press(page, "Clear the search")
        press(page, "Only failures")
        expect(page.locator("#past[aria-busy=false] > li").first).to_contain_text("Küche")
        rows.first.locator("summary").first.click()
        expect(rows.first.locator("img").first).to_be_visible()
        expect(rows.first).to_contain_text("cannot stand there")
        is_tidy(page)


@both_sizes
def test_places_are_saved_renamed_and_driven_to(page, stack, size):
    def name_it(name):
        page.get_by_label("Name of the place").fill(name)

    def tap_the_middle():
        page.locator("#drawing > svg").tap()

    show(page, "Map")
    places, selection = page.locator("#places"), page.locator("#selection")
    press(page, "Save this place")
    name_it("Kitchen")
    press(page, "Save")
    expect(selection).to_contain_text("is set in the places file")
    name_it("spot")
    press(page, "Save")
    expect(places).to_contain_text("spotx 7.4, y 4.0")
    tap_the_middle()
    press(page, "Save as a place")
    name_it("SPOT")
    expect(selection).to_contain_text("already a place named spot")
    press(page, "Replace")
    press(page, "Sure?")
    expect(places).to_contain_text(re.compile("spotx 4.5, y [34]"))

    places.get_by_role("button", name="spot").click()
    press(page, "Rename")
    name_it("never mind")
    press(selection, "Cancel")
    press(page, "Go there")
    expect(selection).to_contain_text("Go to place: spot")
    stack.wait_for_world(moving=True)
    press(page, "Rename")
    name_it(MARKUP)
    press(page, "Save")
    expect(page.locator("#drawing")).to_contain_text("<img src=x")
    places.get_by_role("button", name="bold").click()
    expect(button(page, "Forget")).to_be_enabled()
    button(page, "Forget").evaluate("one => { one.click(); one.click(); }")  # a quick double tap
    press(page, "Sure?")
    expect(places).not_to_contain_text("bold")

    stack.reset()
    tap_the_middle()
    press(page, "Go there")
    expect(selection).to_contain_text(re.compile(r"Go to point: x 4\.\d+, y [34]"))
    stack.wait_for_world(moving=True)
    is_tidy(page)


def test_the_map_draws_every_sighting_in_its_frame_and_can_be_zoomed_and_searched(pages, stack):
    assert stack.grpc(call="locate", arguments={"what": "wall", "u": 0.5, "v": 0.9}).succeeded
    (file,) = stack.state_dir.rglob("sightings.sqlite3")
    with contextlib.closing(sqlite3.connect(file)) as db, db:
        columns = [row[1] for row in db.execute("PRAGMA table_info(sightings)") if row[1] != "id"]
        varied = {"x": "1 + ?1 % 7", "y": "1 + ?1 / 7", "what": "'box ' || ?1"}
        varied["words"] = "' box ' || ?1 || ' '"
        values = ", ".join(varied.get(name, name) for name in columns)
        copy = f"INSERT INTO sightings ({', '.join(columns)}) SELECT {values} FROM sightings"
        db.executemany(f"{copy} WHERE what = 'wall'", zip(range(46)))
    with stack.client() as client:
        for frame in ("odom", "garden", "camera_optical"):
            client.edit_scene(save={"name": f"in {frame[:6]}", "frame": frame})
    for page in pages:
        show(page, "Map")
        expect(page.locator(".sighting")).to_have_count(47)
        expect(page.locator(".zone")).to_have_count(1)
        expect(page.locator("#places")).to_contain_text("in camerax 7.4, y 4.0")
        expect(page.locator("#places")).to_contain_text("in gardenNot on the map")
        if page.viewport_size == PHONE:
            spread_two_fingers(page, page.locator("#drawing > svg"))
        else:
            for _ in range(3):
                press(page, "Zoom in")
        expect(page.locator(".sighting")).not_to_have_count(47)
        press(page, "Show the whole map")
        page.get_by_label("Search the map").fill("box 45")
        expect(page.locator("#drawing .sighting")).to_have_text(["box 45"])
        press(page, "Clear the search")
        press(page, "Live")
        expect(page.locator("#pictures img")).to_have_attribute("alt", re.compile("field of view"))
    button(page, "Erase all").dblclick()
    expect(button(page, "Sure?")).to_be_enabled()
    expect(page.locator(".sighting")).to_have_count(47)
    press(page, "Sure?")
    expect(pages[0].locator("#sightings")).to_contain_text("Nothing has been located")


@both_sizes
def test_a_wrong_token_is_named_and_a_viewer_can_only_stop(visit, stack, size):
    page = visit(PHONE if size == "phone" else DESK, "")
    state_is(page, "Signed out")
    sign_in(page, "a token that nobody has")
    expect(page.locator("#login")).to_contain_text("This token is wrong")
    expect(page.get_by_label("Token")).to_have_value("a token that nobody has")
    sign_in(page, VERA)
    stack.drive()
    state_is(page, "Working")
    after_a_drop(stack, page)
    expect(page.locator("#composer")).to_have_count(0)
    headers = {"Authorization": f"Bearer {VERA}"}
    refused = page.request.post(
        f"{stack.url}api/{stack.namespace[1:]}.pilot/ManageQueue",
        data={"resume_all": True},
        headers=headers,
    )
    assert "Vera is a viewer" in refused.text()
    page.locator("#stop").click()
    expect(page.locator("#tasks .task").last).to_contain_text("Vera stopped it")
    expect(button(page, "Turn triggers on")).to_have_count(0)
    page.get_by_label("Account and language").click()
    page.get_by_role("combobox", name="Language").select_option("Deutsch")
    state_is(page, "Gestoppt")
    expect(page.locator("#tasks .task").last).to_contain_text("Vera hat sie gestoppt")
    is_tidy(page)
    page.get_by_role("combobox", name="Sprache").select_option("中文")
    press(page, "退出登录")
    page.reload()
    state_is(page, "未登录")


@pytest.mark.skipif(not has_fast_downward(), reason="the extra `goals` is not installed")
def test_a_goal_shows_its_steps_and_the_queue_what_comes_next(pages, stack):
    start(stack, goal="(thing_at red_cup office)")
    start(stack, call="navigate", arguments={"room": "bedroom"})
    for page in pages:
        goal = card(page, "red cup is in the office")
        expect(goal.locator(".step.busy")).to_contain_text("Navigate: kitchen")
        expect(goal.locator(".step.left")).to_contain_text(["Pick", "office", "Place"])
        expect(page.locator("#next")).to_contain_text("Navigate: bedroom")
        is_tidy(page)


@both_sizes
def test_the_queue_is_shown_and_changed(page, stack, size):
    show(page, "Queue")
    rows = page.locator("#entries li")
    for room in ("bedroom", "kitchen", "office"):
        start(stack, call="navigate", arguments={"room": room})
    expect(rows).to_have_text([re.compile(one) for one in ("Running", "kitchen", "office")])
    is_tidy(page)
    decide(page, "Earlier")
    expect(rows.nth(1)).to_contain_text("office")
    decide(rows.first, "Pause")
    expect(rows).to_have_text([re.compile(one) for one in ("office.*Running", "Paused", ".")])
    decide(rows, "Resume")
    expect(rows.nth(1)).not_to_contain_text("operator paused it")
    decide(rows.last, "Cancel")
    decide(page, "Sure?")
    expect(rows).to_have_count(2)
