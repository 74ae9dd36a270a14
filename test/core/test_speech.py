import asyncio

import pytest

from robonix_pilot.core import events
from robonix_pilot.core.calls import CallState
from robonix_pilot.core.speech_filter import SpeechFilter
from robonix_pilot.core.tasks import ErrorCode, Source, State, Task
from robonix_pilot.core.turn.speech import sentences
from robonix_pilot.settings.turn import VoiceSettings
from support.engine import bench, call


class Transcriber:
    async def transcribe(self, audio):
        if audio == b"endless":
            await asyncio.Event().wait()
        return audio.decode()


def hear(b, text):
    return b.pilot.submit(Task(text, source=Source.AUDIO))


@pytest.mark.parametrize(
    "text", ["Stop!", " stop right now. ", "Stop, please STOP", "停下来！", "请 停 止"]
)
def test_stop_phrases(text):
    assert SpeechFilter(VoiceSettings()).is_stop(text)


@pytest.mark.parametrize(
    "text", ["go to the bus stop", "stop at the door", "don't stop", "please", "", "去停车场"]
)
def test_what_is_no_stop_phrase(text):
    assert not SpeechFilter(VoiceSettings()).is_stop(text)


def test_sentences_are_speakable():
    text = "<think>hm</think>## Done\n- I took **the cup** 1.5 m, e.g. there! 🙂 [Map](x). 好。再见"
    assert sentences(text) == ["Done", "I took the cup 1.5 m, e.g. there!", "Map.", "好。", "再见"]


async def test_only_a_voice_task_is_answered_aloud(tmp_path):
    async with bench(tmp_path, "Typed.", "Yes. It is red.") as b:
        await b.submit()
        await hear(b, "is it red?")
        assert [sentence.text for sentence in b.bodies(events.Sentence)] == ["Yes.", "It is red."]
        assert "short sentences" in b.model.requests[1].messages[-1].text


async def test_blanks_and_echoes_are_dropped_but_a_like_instruction_is_not(tmp_path):
    async with bench(tmp_path, "Right. I am going to the kitchen.") as b:
        await hear(b, "hello")
        for noise in ["", "...", "[BLANK_AUDIO]", "Thank you.", "right I am going to the kitchen"]:
            assert (await hear(b, noise)).error is ErrorCode.INVALID_TASK
        assert len(b.bodies(events.Finished)) == 1
        assert (await hear(b, "go to the kitchen")).succeeded


async def test_a_spoken_stop_is_never_a_repeat_or_an_echo(tmp_path):
    async with bench(tmp_path, *[["Stop.", call("move")]] * 2, transcriber=Transcriber()) as b:
        b.robot.slow.add("move")
        for stop in (lambda: hear(b, "stop"), lambda: b.submit("", audio=b"stop", session="other")):
            result = b.submit("", audio=b"go")
            await b.reaches("move", CallState.RUNNING)
            await stop()
            assert result.result().state is State.STOPPED
        assert len(b.model.requests) == 2


async def test_an_abort_reaches_audio_that_is_being_transcribed(tmp_path):
    async with bench(tmp_path, transcriber=Transcriber()) as b:
        result = b.submit("", audio=b"endless")
        await b.pilot.abort()
        assert result.result().state is State.STOPPED


async def test_audio_without_a_transcriber_is_refused(tmp_path):
    async with bench(tmp_path) as b:
        assert (await b.submit("", audio=b"go")).error is ErrorCode.TRANSCRIPTION_FAILED


async def test_audio_under_a_used_id_is_heard_only_as_a_stop(tmp_path):
    async with bench(tmp_path, call("move"), transcriber=Transcriber()) as b:
        b.robot.slow.add("move")
        result = b.submit("", audio=b"go", task_id="mic")
        await b.reaches("move", CallState.RUNNING)
        assert (await b.submit("", audio=b"go on", task_id="mic")).error is ErrorCode.DUPLICATE
        await b.submit("", audio=b"stop", task_id="mic")
        assert (result.result().state, len(b.bodies(events.Finished))) == (State.STOPPED, 1)
