import asyncio

import pytest

from robonix_pilot.core import events
from robonix_pilot.core.calls import CallState
from robonix_pilot.core.language import LANGUAGES
from robonix_pilot.core.spoken.filter import SpeechFilter
from robonix_pilot.core.spoken.stop_finder import Stopping
from robonix_pilot.core.spoken.vocabulary import VOCABULARIES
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
        *("careful, the cat, stop!", "There is a child. Stop now, please!", "Don't move!"),
        *("careful the cat stop", "there's a cat please stop", "the cat stop stop", "don't, stop"),
        "Careful. The cat stop.",
        *("not that one - stop", "if you can hear me, stop", "Go to the kitchen. No, stop. Okay?"),
        *("Stopp.", "Bitte anhalten.", "Halt bitte sofort an!", "Bleiben Sie stehen", "Hör auf!"),
        *("Vorsicht, die Katze, halt!", "Kannst du bitte anhalten?", "NOT-AUS", "Nicht weiter!"),
        *("别走了，停！", "别走了 停", "小心，有猫，快停下！", "小心有猫快停", "站住", "不要動"),
        *("language English<asr_text>Stop.", "language Chinese<asr_text>停。"),
        *("<|de|><|NEUTRAL|><|Speech|>Stopp", "[00:00.000 --> 00:01.500] Stop.", "说话人1：停"),
        *("Stop. Thanks for watching!", "Stop. Subtitles by the Amara.org community"),
        *("Stopp. Untertitel im Auftrag des ZDF für funk, 2017", "Halt! (Musik) Vielen Dank."),
        *("停 字幕由Amara.org社区提供", "停下。谢谢观看", "Stop [inaudible]", "Stop. Bye."),
        pytest.param("Go on. " * 900 + "No, stop!", id="at the end of a long text"),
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
        *("drive to the door and stop", "go to the door, and stop", "go to the door, then stop"),
        *("go to the door, stop there", "if you see a person, stop", "no need to stop"),
        *("whatever happens, don't stop", "careful don't stop", "please go to the bus stop"),
        *("go to the bus stop, please", "take a photo, don't move", 'say "ready, steady, stop"'),
        *("go to the door, stop, and turn round", "when you are there please stop", "why stop?"),
        *("careful, go to the bus stop", "Vorsicht, an der Tür anhalten", "小心开到门口停下"),
        *("Nicht anhalten!", "Halt nicht an", "Hör nicht auf", "Fahr zur Haltestelle"),
        *("Halte die Tasse", "An der Tür bitte anhalten", "Wenn du jemanden siehst, halt an"),
        *("Fahr zur Tür, dann stopp", "Fahr ohne Halt", "Vorsicht nicht anhalten"),
        *("到门口停下", "如果看到人，停下", "到厨房以后，停下", "去厨房，然后停下", "小心，别停"),
        *("不用停", "不停", "停在门口", "language English<asr_text>Don't stop."),
        pytest.param("x" * 9000, id="long"),
    ],
)
def test_what_is_no_stop_phrase(text):
    assert SpeechFilter(VoiceSettings()).stopping(text) is Stopping.NO


def test_each_shipped_language_has_stop_words():
    assert set(VOCABULARIES) == set(LANGUAGES)


@pytest.mark.parametrize(
    ("heard", "said"),
    [
        ("language English<asr_text>Go home. (door creaks) Thanks for watching!", "Go home."),
        ("Sprecher 1: Fahr los. Untertitel der Amara.org-Community", "Fahr los."),
        ("<|zh|>去厨房。请不吝点赞 订阅 转发 打赏支持明镜与点点栏目", "去厨房。"),
        ("take the [inaudible] to (1.5, 2)", "take the [inaudible] to (1.5, 2)"),
        ("Lies die Untertitel der Sendung vor", "Lies die Untertitel der Sendung vor"),
    ],
)
async def test_the_model_gets_a_transcript_without_what_the_recogniser_added(tmp_path, heard, said):
    async with bench(tmp_path, transcriber=Transcriber()) as b:
        await hear(b, heard)
        await b.submit("", audio=heard.encode(), session="other")
        assert [accepted.text for accepted in b.bodies(events.Accepted)] == [said, said]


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
            "language None<asr_text>",
            "Untertitelung des ZDF, 2020",
            "Copyright WDR 2021",
            "Vielen Dank.",
            "字幕由Amara.org社区提供",
            "謝謝觀看",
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


def test_stop_phrases_can_be_added_and_no_setting_takes_stop_away():
    added = SpeechFilter(VoiceSettings(stop_phrases=("basta",), extra_stop_phrases=("arrête",)))
    assert all(map(added.is_stop, ["Basta!", "Le chat, arrête !", "stop", "Stopp", "停"]))
    assert not added.is_stop("freeze it")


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


@pytest.mark.parametrize("said", ["Stop! There is a child!", "Halt, die Katze!", "停！有人！"])
@pytest.mark.parametrize("as_audio", [False, True])
async def test_a_stop_with_more_behind_it_stops_first_and_is_then_a_task(tmp_path, said, as_audio):
    async with bench(tmp_path, call("move"), "I stand.", transcriber=Transcriber()) as b:
        driven = await moving(b)
        result = await (b.submit("", audio=said.encode()) if as_audio else b.submit(said))
        assert (driven.result().state, result.final_text) == (State.STOPPED, "I stand.")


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
