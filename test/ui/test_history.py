"""`history` on a journal that the engine wrote, with a scripted model."""

import asyncio
import base64
import json
import sqlite3
from contextlib import closing
from html.parser import HTMLParser

import cv2
import jsonschema
import numpy as np
import pytest

from robonix_pilot.cli.main import main
from robonix_pilot.core.calls import CallResult, CallState
from robonix_pilot.core.chat import Usage
from robonix_pilot.core.images import Image
from robonix_pilot.core.tasks import Wait
from support import browser
from support.engine import bench, call

MARKUP = '</style></h2><script>document.title="x"</script><img src=x onerror="alert(1)"><u>&amp;'
HOSTILE = f"{MARKUP}\x1b[2J\x9b"
FRAME_BGR = (255, 0, 255)


class CameraSource:
    async def capture(self, _newer_than):
        jpeg = cv2.imencode(".jpg", np.full((48, 64, 3), FRAME_BGR, np.uint8))[1].tobytes()
        return [Image(jpeg, f"camera {MARKUP}", 64, 48)]


async def write_journal(folder):
    replies = ([HOSTILE, call("pick", to=HOSTILE)], "I have it.", call("move"), "Nearly.", "There.")
    async with bench(folder, *replies, call("discard"), cameras=CameraSource()) as b:
        b.model.usage = Usage(1000, 20, 600)
        b.robot.results["pick"] = CallResult(CallState.FAILED, HOSTILE)
        b.robot.slow.add("move")
        await b.submit(HOSTILE, task_id="task-pick", session="arm")
        drive = b.submit("go home", task_id="task-drive")
        await b.reaches("move", CallState.RUNNING)
        b.submit("how far?", task_id="steer")
        await b.waits_for(Wait.BACKGROUND)
        b.robot.finish("move")
        await drive
        b.submit("bin it", task_id="waits")
        await b.waits_for(Wait.APPROVAL)


@pytest.fixture
def history(tmp_path, capsys):
    asyncio.run(write_journal(tmp_path))

    def run(*arguments, status=0):
        assert main(["history", "--state-dir", str(tmp_path), *map(str, arguments)]) == status
        printed = capsys.readouterr()
        text = printed.err if status else printed.out
        assert text.replace("\n", "").isprintable()
        return text

    return run


def test_the_list_has_a_row_for_each_turn_with_its_real_outcome(history):
    rows = [line.replace("Not ach", "Not_ach").split() for line in history().splitlines()[1:]]
    assert [(row[0], row[3], row[6], row[7]) for row in rows] == [
        ("task-pic", "Not_achieved", "1", "2040"),
        ("task-dri", "Done", "1", "3060"),
        ("waits", "Unfinished", "1", "1020"),
    ]
    assert "go home / how far?" in history()
    assert len(history("--last", 1).splitlines()) == len(history("--session=arm").splitlines()) == 2


def test_one_task_is_shown_in_order_with_timings_and_tokens(history):
    shown = history("task-d")
    labels = [label for line in shown.splitlines()[2:-1] if (label := line[19:36].strip())]
    steps = [label for label in labels if label != "picture"]
    assert steps == ["you", "model", "done", "you", "model", "model", "Done"]
    assert "3,000 tokens in (1,800 cached), 60 out" in shown and " ms " in shown
    assert history("steer") == shown
    assert "approval" in history("last")
    assert "call_failed" in history("task-pick")


def test_json_lines_hold_everything_unchanged(history):
    pick, drive, waits = map(json.loads, history("--json").splitlines())
    assert (pick["text"], pick["calls"][0]["arguments"]) == (HOSTILE, {"to": HOSTILE})
    assert [task["succeeded"] for task in (pick, drive, waits)] == [False, True, False]
    assert (drive["prompt_tokens"], drive["joined"][0]["text"]) == (3000, "how far?")
    assert {event["kind"] for event in drive["events"]} == {"model", "image"}


def test_what_cannot_be_done_gets_one_line(history, tmp_path):
    for arguments, cause in (
        (["task-"], "2 tasks match"),
        (["nothing"], "no task 'nothing'"),
        (["--last", 0], "at least 1"),
        (["--html", tmp_path / "no" / "r.html"], "cannot write"),
        (["--state-dir", tmp_path / "no"], "no journal"),
    ):
        (line,) = history(*arguments, status=2).splitlines()
        assert cause in line


def test_a_report_outlives_the_pictures_that_the_size_cap_took(history, tmp_path):
    with closing(sqlite3.connect(tmp_path / "journal.sqlite3")) as db, db:
        db.execute("DELETE FROM frames")
    history("--html", tmp_path / "r.html")
    assert "no longer in the journal" in (tmp_path / "r.html").read_text()


def read_mcap(path):
    """The messages in the order of their time, and the attachments."""
    from mcap.reader import make_reader

    with path.open("rb") as file:
        reader = make_reader(file, validate_crcs=True)
        messages = []
        for schema, channel, message in reader.iter_messages():
            data = json.loads(message.data)
            jsonschema.validate(data, json.loads(schema.data))
            assert data["timestamp"]["sec"] * 10**9 + data["timestamp"]["nsec"] == message.log_time
            messages.append(
                {"schema": schema.name, "topic": channel.topic, "at": message.log_time / 1e9} | data
            )
        return messages, [json.loads(one.data) for one in reader.iter_attachments()]


def test_an_mcap_file_has_a_task_at_its_own_times(history, tmp_path):
    assert "wrote 1 task" in history("task-pick", "--mcap", tmp_path / "t.mcap")
    task = json.loads(history("task-pick", "--json"))
    messages, attached = read_mcap(tmp_path / "t.mcap")
    assert attached == [task]
    log = [one for one in messages if one["schema"] == "foxglove.Log"]
    lines = {one["name"]: one for one in log}
    assert (log[0]["message"], log[-1]["name"]) == (HOSTILE, "verdict")
    (pick,) = task["calls"]
    times = [lines[name]["at"] for name in ("you", "started", "failed", "verdict")]
    wanted = task["accepted"], pick["started"], pick["finished"], task["finished"]
    assert times == pytest.approx(wanted, abs=1e-5, rel=0)
    assert (lines["started"]["level"], lines["failed"]["level"]) == (2, 4)
    pictures = [one for one in messages if one["schema"] == "foxglove.CompressedImage"]
    assert len(pictures) == sum(event["kind"] == "image" for event in task["events"]) > 0
    for picture in pictures:
        pixels = cv2.imdecode(np.frombuffer(base64.b64decode(picture["data"]), np.uint8), 1)
        assert np.allclose(pixels, FRAME_BGR, atol=3)
    assert (messages[-1]["verdict"], messages[-1]["succeeded"]) == (task["verdict"], False)


def test_an_mcap_file_replaces_nothing_and_is_never_left_half_made(history, tmp_path):
    bag, new = tmp_path / "bag.mcap", tmp_path / "new.mcap"
    bag.write_text("a rosbag")
    for arguments, cause in (
        (["last", "--mcap", bag], "exists"),
        (["last", "--mcap", tmp_path], "exists"),
        (["last", "--mcap", tmp_path / "no" / "t.mcap"], "cannot write"),
        (["nothing", "--mcap", new], "no task 'nothing'"),
        (["--session", "nobody", "--mcap", new], "no tasks"),
    ):
        (line,) = history(*arguments, status=2).splitlines()
        assert cause in line
    assert bag.read_text() == "a rosbag" and not new.exists()


def test_an_mcap_file_tells_of_lost_pictures_and_of_a_task_without_an_end(history, tmp_path):
    with closing(sqlite3.connect(tmp_path / "journal.sqlite3")) as db, db:
        db.execute("DELETE FROM frames")
    assert "wrote 3 tasks" in history("--mcap", tmp_path / "t.mcap")
    messages, _ = read_mcap(tmp_path / "t.mcap")
    assert any("no longer in the journal" in one["message"] for one in messages)
    ends = [one for one in messages if one["topic"].endswith("/verdict")]
    assert [one["succeeded"] for one in ends] == [False, True, False] and not ends[2]["verdict"]


class Document(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.elements, self.text = [], ""
        self.feed(source)

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data


@pytest.mark.skipif(not browser.CHROMIUM, reason="no Chromium on PATH")
def test_in_a_browser_the_frames_show_and_markup_stays_text(history, tmp_path):
    page, screenshot = tmp_path / "r.html", tmp_path / "r.png"
    history("--html", page)
    document = Document(browser.render(page, screenshot, 1100, 900))
    assert document.text.count(MARKUP) >= 5  # the task, reply, result, cause and camera
    assert not {"script", "u", "link"} & {tag for tag, _ in document.elements}
    for _, attributes in document.elements:
        assert "onerror" not in attributes
        assert attributes.get("src", "data:").startswith("data:")
        assert attributes.get("href", "#").startswith("#")
    difference = np.abs(cv2.imread(str(screenshot)).astype(int) - FRAME_BGR).max(axis=2)
    assert (difference < 8).sum() > 64 * 48
