import ast
import asyncio
import re
import sys
import wave
from pathlib import Path

import psutil
import pytest

from robonix_pilot.client import AsyncClient
from robonix_pilot.core import events, language
from robonix_pilot.ui import speaker
from support.terminal import Command, command, pilot_in

# It keeps what it is given, and then plays for ever.
PLAYER = """
import os, signal, sys
open(sys.argv[1], "wb").write(sys.stdin.buffer.read())
print("playing", os.getpid(), flush=True)
signal.pause()
"""


async def test_piper_says_a_sentence_and_a_stop_silences_it(tmp_path):
    pytest.importorskip("piper", reason="the extra voice is not installed")
    (tmp_path / "player.py").write_text(PLAYER)
    player = f"{sys.executable} {tmp_path}/player.py {tmp_path}/said.wav"
    async with pilot_in(tmp_path) as b, Command(tmp_path, "voice", "--player", player) as it:
        await it.shows("ready")
        for round_ in range(2):
            for text in ("I am in the kitchen.", "This is never said, because of the stop."):
                await b.submit("", call={"name": "say", "arguments": {"text": text}})
            playing = psutil.Process(int((await it.shows(r"playing (\d+)\n"))[1]))
            with wave.open(str(tmp_path / "said.wav")) as sound:
                assert 0.5 < sound.getnframes() / sound.getframerate() < 2, round_
            await b.pilot.abort()
            await asyncio.to_thread(psutil.wait_procs, [playing])


async def test_a_sentence_right_behind_a_stop_is_said(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(speaker, "STOP_POLL_S", 600)  # so that the sentence comes before the poll
    said = []

    def synthesise(text):
        said.append(text)
        return b""

    async def until(condition):
        while not condition():  # noqa: ASYNC110 - the speaker has no events
            await asyncio.sleep(0.01)

    async with pilot_in(tmp_path) as b:
        client = AsyncClient(b.address)
        speaking = asyncio.create_task(speaker.Speaker(client, synthesise, ["sleep", "600"]).run())
        await until(lambda: "ready" in capsys.readouterr().out)
        await b.submit("", call={"name": "say", "arguments": {"text": "I am going."}})
        await until(lambda: said)
        await b.pilot.abort()
        await b.submit("", call={"name": "say", "arguments": {"text": "I have stopped."}})
        await until(lambda: len(said) == 2)
        assert said == ["I am going.", "I have stopped."]
        speaking.cancel()


async def test_a_missing_player_is_named(tmp_path):
    refused = await command(tmp_path, "voice", "--pilot", "127.0.0.1:1", "--player", "no-such")
    assert refused.status == 2 and "no-such" in refused.errors


@pytest.mark.parametrize("code", ["de", "zh"])
async def test_every_sentence_is_translated(tmp_path, code):
    calls = (
        node
        for path in Path(language.__file__).parents[1].glob("[cm]o*/**/*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "_"
    )
    language.use_language(code)
    for english in {call.args[0].value for call in calls}:
        translated = language._(english)
        assert translated != english
        assert re.findall("{.*?}", translated) == re.findall("{.*?}", english)
    async with pilot_in(tmp_path) as b:
        b.model.intents["go"] = "Act"
        await b.submit("go", modality="voice")
        assert b.bodies(events.Sentence)[-1].text == language._("Nothing was done.")
