import asyncio

import pytest

from robonix_pilot.core import events
from robonix_pilot.core.calls import CallState
from robonix_pilot.core.speech_filter import SpeechFilter
from robonix_pilot.core.tasks import ErrorCode, Source, State, Task
from robonix_pilot.core.turn.speech import sentences
from robonix_pilot.settings.load import load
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
    "text",
    [
        *("Stop!", " stop right now. ", "Stop, please STOP", "停下来！", "请 停 止", "快停下"),
        *("stop the robot", "no, stop", "wait, stop!", "okay stop", "stop everything", "(stop)"),
        *("whoa, stop right there", "Can you stop, please?", "stop what you're doing"),
        *(
            "(motor whirring) Stop!",
            "Stop! [BLANK_AUDIO]",
            "*beep* halt ♪ la la ♪",
            "Speaker 1: stop",
        ),
        pytest.param("Stop! " * 34, id="34 times"),
        pytest.param("Stop it! " * 900, id="900 times"),
    ],
)
def test_stop_phrases(text):
    assert SpeechFilter(VoiceSettings()).is_stop(text)


@pytest.mark.parametrize(
    "text",
    [
        *("go to the bus stop", "stop at the door", "don't stop", "please", "", "去停车场"),
        *(
            "do not stop",
            "never stop",
            "别停",
            "不要停",
            "stop the music",
            "okay",
            "stop, then go home",
        ),
        pytest.param("x" * 9000, id="long"),
    ],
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
        for noise in [
            "",
            "...",
            "[BLANK_AUDIO]",
            "Thank you.",
            "* BEEP *",
            "(door creaks) (footsteps)",
            "right I am going to the kitchen",
        ]:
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


def test_stop_phrases_can_be_added_and_a_list_without_stop_is_warned_of():
    added = SpeechFilter(VoiceSettings(extra_stop_phrases=("anhalten",)))
    assert added.is_stop("Anhalten!") and added.is_stop("stop")
    variable = "ROBONIX_PILOT_VOICE_STOP_PHRASES"
    (warning,) = load(environ={variable: "anhalten"}).warnings
    assert "voice.extra_stop_phrases" in warning
    assert not load(environ={variable: "anhalten,Stop"}).warnings


class SlowTranscriber:
    def __init__(self):
        self.go = asyncio.Event()

    async def transcribe(self, audio):
        await self.go.wait()
        return audio.decode()


async def moving(b):
    b.robot.slow.add("move")
    result = b.submit("go")
    await b.reaches("move", CallState.RUNNING)
    return result


async def test_a_stop_behind_a_full_queue_of_clips_is_heard(tmp_path):
    ears = SlowTranscriber()
    async with bench(tmp_path, call("move"), transcriber=ears) as b:
        result = await moving(b)
        for number in range(20):
            b.submit("", audio=b"(noise)", session=f"mic{number}")
        stop = b.submit("", audio=b"Stop.", session="mic")
        await b.submit("", task_id="refused as empty, once the queue has got this far")
        ears.go.set()
        assert (await stop).message == "stopped"
        assert result.result().state is State.STOPPED


async def test_more_clips_than_can_be_heard_stop_the_robot(tmp_path):
    async with bench(tmp_path, call("move"), transcriber=SlowTranscriber()) as b:
        result = await moving(b)
        for _ in range(65):
            b.submit("", audio=b"(noise)", session="mic")
        assert "more audio came than could be heard" in (await result).message


async def test_a_clip_of_an_aborted_session_can_still_stop_the_others(tmp_path):
    ears = SlowTranscriber()
    async with bench(tmp_path, call("move"), transcriber=ears) as b:
        result = await moving(b)
        clip = b.submit("", audio=b"Stop.", session="mic")
        await b.submit("", abort_turn=True, session="mic")
        assert (clip.result().error, result.done()) == (ErrorCode.ABORTED, False)
        ears.go.set()
        assert (await result).state is State.STOPPED


async def test_no_side_effect_is_sent_while_a_clip_is_unheard(tmp_path):
    ears = SlowTranscriber()
    async with bench(tmp_path, call("move"), transcriber=ears) as b:
        b.submit("", audio=b"Stop.", session="mic")
        result = b.submit("go")
        await b.until(lambda: b.bodies(events.Planned))
        await b.journal.sync()
        ears.go.set()
        assert ((await result).state, b.robot.sent) == (State.STOPPED, [])
