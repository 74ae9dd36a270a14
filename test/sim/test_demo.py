"""The demo as a user runs it, with its scripted model."""

import os
import re
import signal
import subprocess
import sys

import pytest

pytest.importorskip("rclpy")

import psutil

from robonix_pilot.model.local import NoServerError
from robonix_pilot.model.scripted import Call, Received
from robonix_pilot.settings.errors import ConfigError
from robonix_pilot.sim.stage import models, script
from support.process import alive
from support.scripted import RecordingServer
from support.sim import eventually

DEMO = [sys.executable, "-m", "robonix_pilot", "demo"]


@pytest.fixture(autouse=True)
def _state_home(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))


def demo(*arguments, **variables):
    return subprocess.run(
        [*DEMO, *arguments],
        capture_output=True,
        text=True,
        stdin=subprocess.DEVNULL,
        env=os.environ | variables,
        timeout=110,
        check=False,
    )


def test_the_tour_shows_talking_while_driving_an_approval_and_a_steer(tmp_path):
    ended = demo("--model", "scripted", "--speed", "3")
    assert (ended.returncode, ended.stderr) == (0, ""), ended.stdout
    expected = [
        "SCRIPTED",
        "you  How is your battery?",
        "done  get_battery",
        "done  navigate: Arrived in the kitchen",
        "It is 1.0 m away",
        "approval  pick",
        "done  pick",
        "you  No, the bedroom instead.",
        "cancelled  navigate",
        "done  place",
        "Near the kitchen",
        "robot: dock",
        "red cup: bedroom",
    ]
    assert re.search(".*".join(map(re.escape, expected)), ended.stdout, re.DOTALL), ended.stdout
    assert "\x1b" not in ended.stdout
    report = tmp_path / "robonix_pilot" / "demo.html"
    assert ended.stdout.split()[-2:] == ["report", report.as_uri()]
    page = report.read_text()
    assert all(part in page for part in ("SCRIPTED", "6 of 6", "data:image/jpeg"))
    path = re.search(r'class="path" points="([^"]*)"', page)[1].split()
    assert {"80.0,72.0", "240.0,248.0"} <= set(path)  # the kitchen and the bedroom


def test_its_world_lets_it_carry_two_things():
    pytest.importorskip("cel_expr_python")
    sentence = "bring the green ball and the blue box to the kitchen"
    ended = demo("--model", "scripted", "--speed", "20", sentence)
    assert ended.returncode == 0, ended.stdout
    shown = " ".join(ended.stdout.split())
    assert "Goal: The green ball and blue box are in the kitchen." in shown
    assert "blue box: kitchen, green ball: kitchen, yellow book: office" in shown


def test_a_stop_phrase_is_confirmed_although_it_starts_no_task(tmp_path):
    ended = demo("--model", "scripted", "--report", tmp_path / "r.html", "stop")
    assert (ended.returncode, ended.stderr) == (0, ""), ended.stdout
    assert "stop  confirmed" in ended.stdout
    assert "No tasks" in (tmp_path / "r.html").read_text()


def test_it_takes_the_configured_model_and_nothing_else_of_a_real_robot():
    replies = [Call("pick", {"object": "red cup"}), "I have it.\x1b[2J"]
    with RecordingServer(replies, api_key="a-secret-key") as server:
        ended = demo(
            "fetch the cup",
            ROBONIX_VLM_UPSTREAM=server.url,
            ROBONIX_VLM_MODEL=server.model,
            ROBONIX_VLM_API_KEY="a-secret-key",
            ROBONIX_PILOT_POLICY_FILE="the-real-robots-policy.yaml",
        )
    assert ended.returncode == 1, ended.stdout + ended.stderr
    assert "The red cup is not here" in ended.stdout
    assert "task  Not achieved" in ended.stdout
    assert server.requests[0].images
    assert not re.search("a-secret-key|\x1b", ended.stdout + ended.stderr)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_in_mid_drive_leaves_no_process(number):
    arguments = [*DEMO, "--model", "scripted", "--speed", "0.05", "go to the kitchen"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as process:
        assert any("start  navigate" in line for line in process.stdout)
        children = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(number)
        rest = process.stdout.read()
    assert len(children) >= 3
    if number == signal.SIGINT:
        assert process.returncode == 130
        assert "stopped" in rest
    eventually(lambda: not any(map(alive, children)), 60)


def test_the_script_says_what_it_cannot_serve():
    ended = demo("--model", "scripted", "juggle", "the", "plates")
    assert ended.returncode == 2
    (line,) = ended.stderr.splitlines()
    assert "cannot serve 'juggle the plates'" in line


def test_with_no_server_to_be_had_only_auto_falls_back_to_the_script(monkeypatch):
    def serve(*_):
        raise NoServerError("no llama-server")

    monkeypatch.setattr(models, "serve", serve)
    lines = []
    with models.chosen_model("auto", None, lines.append) as model:
        assert model.scripted
    assert "no llama-server" in lines[0]
    for choice, words in (("local", "no llama-server"), ("some-name", "needs --vlm-upstream")):
        with pytest.raises(ConfigError, match=words), models.chosen_model(choice, None, print):
            pass


def test_the_script_admits_that_it_does_not_know_a_later_instruction():
    messages = [
        {"role": "user", "content": "put it down"},
        {"role": "assistant", "tool_calls": [{"id": "1"}]},
        {"role": "tool", "content": "succeeded: Put the cup down."},
        {"role": "assistant", "content": "Put the cup down."},
        {"role": "user", "content": "where are you\n\n[pilot] Now seen: camera front."},
    ]
    (said,) = script.reply(Received({"messages": messages}, b"", {}, 0, 0)).parts
    assert said.name == "decline" and said.arguments["reason"].startswith("I am a script")
