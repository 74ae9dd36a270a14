"""`eval` on the user's own robot, and `replay`. The model is scripted, and nothing moves."""

import asyncio
import json
import threading

from robonix_pilot.model.scripted import Call, Say
from support.engine import bench, call
from support.scripted import Gate, RecordingServer
from support.terminal import Command, command

SCHEMA = {"type": "object", "properties": {"to": {"type": "string"}, "fast": {"type": "boolean"}}}
SENTENCES = """
- {instruction: go home, calls: [[move, {to: home}]]}
- {instruction: go out, calls: [[move, {to: out}]]}
- {instruction: sing, calls: []}
- {instruction: stroll to 101, calls: [[move, {to: 101, fast: off}]]}
"""


async def with_model(home, replies, *arguments):
    with RecordingServer(replies) as server:
        flags = "--vlm-upstream", server.url, "--vlm-model", server.model, "--json"
        ran = await command(home, *arguments, *flags)
    assert ran.status == 0, ran.errors
    return json.loads(ran.output)


async def test_each_sentence_is_scored_by_its_calls(tmp_path):
    robot, sentences = tmp_path / "robot.json", tmp_path / "sentences.yaml"
    robot.write_text(json.dumps([{"name": "move", "description": "x", "input_schema": SCHEMA}]))
    sentences.write_text(SENTENCES)
    replies = [Call("move", {"to": "my home"}), "Done.", "No.", Call("move"), "Done."]
    replies += [Call("move", {"to": "101", "fast": False}), "Done."]
    report = await with_model(
        tmp_path, replies, "eval", "--capabilities-file", robot, "--suite", sentences
    )
    assert [task["score"] for task in report["tasks"]] == [
        "right",
        "nothing",
        "wrong motion",
        "right",
    ]


async def test_a_replay_shows_what_another_model_would_have_done(tmp_path):
    async with bench(tmp_path / "robonix_pilot" / "pilot", call("move", to="hall")) as b:
        await b.submit("go to the hall")
    report = await with_model(tmp_path, [Call("drive", {"to": "hall"}), "Done."], "replay", "last")
    assert (report["before"], report["after"]) == (['move(to="hall")'], ['drive(to="hall")'])


async def test_a_signal_ends_it_while_the_model_writes(tmp_path):
    async with bench(tmp_path / "robonix_pilot" / "pilot") as b:
        await b.submit()
    asked = threading.Event()
    with RecordingServer(lambda _: asked.set() or Say(Gate())) as server:
        async with Command(
            tmp_path, "replay", "last", "--vlm-upstream", server.url, "--vlm-model", "m"
        ) as replay:
            await asyncio.to_thread(asked.wait, 60)
            replay.process.terminate()
            assert await replay.ends() == 130
