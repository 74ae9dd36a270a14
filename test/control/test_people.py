"""Named operators and viewers, over real sockets."""

import contextlib
import json

import grpc
import pytest

from robonix_pilot.client import AsyncClient, PilotError, PilotUnreachableError
from robonix_pilot.control.messages import CONTROL, enum_numbers
from robonix_pilot.core.calls import CallState
from robonix_pilot.core.task_record import RemarkKind
from robonix_pilot.core.tasks import ErrorCode, Person, State, Wait
from robonix_pilot.journal.reader import read_journal
from robonix_pilot.rpc.access import Access
from robonix_pilot.rpc.channel import Channel
from robonix_pilot.rpc.people import People
from robonix_pilot.rpc.schema import schema
from robonix_pilot.settings.errors import ConfigError
from robonix_pilot.settings.wire import GrpcSettings
from robonix_pilot.ui.history.timeline import timeline
from support.engine import call
from support.terminal import pilot_in

SHARED, ANNA, BEN, VERA = (f"the long token of {name}=" for name in ("all", "anna", "ben", "vera"))
SETTINGS = GrpcSettings(
    token=SHARED, operators=(f"Anna={ANNA}", f"Ben = {BEN}"), viewers=(f"Vera={VERA}",)
)


class Transcriber:
    async def transcribe(self, audio):
        return audio.decode()


@contextlib.asynccontextmanager
async def team(home, *replies, **parts):
    given = {"access": Access.load(SETTINGS), "people": People.load(SETTINGS)}
    async with (
        pilot_in(home, *replies, transcriber=Transcriber(), **given, **parts) as b,
        AsyncClient(b.address, token=ANNA) as b.anna,
        AsyncClient(b.address, token=BEN) as b.ben,
        AsyncClient(b.address, token=VERA) as b.vera,
    ):
        yield b


async def started(client, text="", **options):
    return (await anext(client.submit(text, **options))).task_id


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"operators": (f"Anna={ANNA}",)}, "needs grpc.token"),
        ({"token": SHARED, "viewers": ("a secret with no name",)}, "NAME=TOKEN"),
        ({"token": SHARED, "viewers": ("Vera=secret",)}, "16 or more"),
        ({"token": SHARED, "viewers": (f"Vera={SHARED}",)}, "already in use"),
        ({"token": SHARED, "operators": (f"A={ANNA}",), "viewers": (f"V={ANNA}",)}, "in use"),
    ],
)
def test_a_bad_entry_is_named_by_its_number_only(settings, cause):
    with pytest.raises(ConfigError, match=f"entry 1 of grpc.* {cause}") as raised:
        People.load(GrpcSettings(**settings))
    assert "secret" not in str(raised.value) and "long token" not in str(raised.value)


async def test_the_history_says_who_gave_approved_refused_stopped_and_cleared(tmp_path):
    replies = [call("discard"), call("discard", to="bin"), call("drive")]
    async with team(tmp_path, *replies, turn={"stop_timeout_s": 0.05}) as b:
        b.robot.slow, b.robot.obeys = {"drive"}, False
        task_id, decided = await started(b.anna, "tidy up"), None
        for client, allow in ((b.ben, True), (b.anna, False)):
            await b.until(lambda d=decided: b.pilot.status().front.waiting_call not in (None, d))
            decided = b.pilot.status().front.waiting_call
            assert (await client.approve(decided.call.call_id, allow=allow)).taken
        await b.until(lambda: b.robot.running)
        assert not (await b.vera.stop()).confirmed
        await b.ben.clear_stop()
        task = await b.vera.task(task_id)
        assert task.given_by == "Anna" and "Vera stopped it" in task.message
        assert [(one.kind, one.by) for one in task.remarks if one.by] == [
            (RemarkKind.ALLOWED, "Ben"),
            (RemarkKind.REFUSED, "Anna"),
            (RemarkKind.CLEARED, "Ben"),
        ]
        assert [one.task_id for one in await b.vera.search("BEN tidy")] == [task_id]
    with read_journal(tmp_path / "robonix_pilot" / "pilot") as journal:
        told = [(one.label, one.text) for one in timeline(journal.whole(journal.find(task_id)))]
    assert {("Anna", "tidy up"), ("Ben", "allowed discard")} <= set(told)


async def test_robonixs_own_method_takes_a_named_token_too(tmp_path):
    async with team(tmp_path) as b:
        channel = Channel(b.address, Access(token=BEN))
        submit = schema().services["RobonixSystemPilot"].methods["SubmitTask"]
        assert [event async for event in channel.call(submit, submit.request(text="hello"), 30)]
        await channel.close()
        assert [task.given_by for task in await b.vera.tasks()] == ["Ben"]


async def test_a_held_task_keeps_who_gave_it(tmp_path):
    async with team(tmp_path) as b:
        b.robot.slow = {"drive"}
        await started(b.anna, call="drive")
        await b.until(lambda: b.robot.running)
    async with team(tmp_path) as b:
        assert [task.given_by for task in (await b.vera.status()).tasks] == ["Anna"]


async def test_the_shared_token_has_no_name_and_any_other_is_refused(tmp_path):
    async with team(tmp_path) as b:
        assert (await b.vera.status()).caller == Person("Vera", viewer=True)
        async with AsyncClient(b.address, token=SHARED) as client:
            assert (await client.run("hello")).succeeded
            assert (await client.status()).caller == Person()
        async with AsyncClient(b.address, token=ANNA[:-1]) as client:
            with pytest.raises(PilotUnreachableError, match="wrong"):
                await client.status()


async def test_a_viewer_is_denied_each_method_that_does_more_than_read_or_stop(tmp_path):
    reads = ("Get", "List", "Read", "Watch", "Stop", "Submit")
    methods = [one for name, one in CONTROL.methods.items() if not name.startswith(reads)]
    async with team(tmp_path) as b:
        channel = Channel(b.address, Access(token=VERA))
        for method in (*methods, schema().services["RobonixLifecycleDriver"].methods["Driver"]):
            with pytest.raises(grpc.aio.AioRpcError) as raised:
                await channel.call(method, b"", 30)
            assert raised.value.code() is grpc.StatusCode.PERMISSION_DENIED
        await channel.close()
        with pytest.raises(PilotError, match="Vera is a viewer"):
            await b.vera.clear_stop()


async def test_nothing_that_a_viewer_submits_starts_answers_or_changes_anything(tmp_path):
    async with team(tmp_path, call("ask_user", question="Which?")) as b:
        await started(b.anna, "fetch")
        asked = (await b.waits_for(Wait.ANSWER)).waiting_call.call.call_id
        before = len(b.events)
        for options in (
            {"text": "the red one"},
            {"text": "the red one", "answers": asked},
            {"text": "go", "when_busy": "replace"},
            {"audio": b"go to the door"},
            {"call": "move"},
            {"maintenance": enum_numbers("Maintenance")["FORGET"]},
        ):
            assert "Vera is a viewer" in (await b.vera.run(**options)).message
        channel = Channel(b.address, Access(token=VERA))
        submit = schema().services["RobonixSystemPilot"].methods["SubmitTask"]
        for context in ({}, {"clear_stop": True}, {"resume_triggers": True}, {"approve": asked}):
            request = submit.request(text="go", context_json=json.dumps(context))
            with pytest.raises(grpc.aio.AioRpcError, match="Vera is a viewer"):
                _ = [event async for event in channel.call(submit, request, 30)]
        await channel.close()
        assert len(b.events) == before and b.robot.sent == []


@pytest.mark.parametrize("words", ["stop", "Stop! Go to the office instead."])
@pytest.mark.parametrize("spoken", [False, True])
async def test_a_viewers_stop_phrase_stops_and_no_more(tmp_path, words, spoken):
    async with team(tmp_path, call("move")) as b:
        b.robot.slow = {"drive"}
        driving = b.submit(call={"name": "drive"})
        await b.until(lambda: b.robot.running)
        await (b.vera.run(audio=words.encode()) if spoken else b.vera.run(words))
        assert ((await driving).state, (await driving).message) == (
            State.STOPPED,
            "Vera stopped it",
        )
        assert b.robot.sent == [["drive"]] and not b.model.requests


async def test_an_answer_names_its_question_and_a_late_one_is_no_task(tmp_path):
    async with team(tmp_path) as b:
        for session in ("one", "two"):
            await started(b.anna, call="ask_user", arguments={"question": "?"}, session_id=session)
        await b.until(lambda: sum(bool(t.waiting_call) for t in b.pilot.status().tasks) == 2)
        first = b.pilot.status().tasks[0].waiting_call.call.call_id
        answered = await b.ben.run("this", answers=first)
        assert (answered.session_id, answered.calls[0].detail) == ("one", "this")
        before = len(b.events)
        assert (await b.anna.run("that", answers=first)).error is ErrorCode.WRONG_TURN
        assert len(b.events) == before


@pytest.mark.parametrize("waiting", [call("discard"), call("ask_user", question="Which?")])
async def test_a_task_that_leaves_requests_waits_behind_one(tmp_path, waiting):
    async with team(tmp_path, waiting) as b:
        await started(b.anna, "tidy up")
        await b.reaches(waiting.name, CallState.WAITING)
        await started(b.ben, "yes", leaves_requests=True)
        assert [entry.state for entry in await b.ben.queue()] == ["running", "waiting"]
        assert b.pilot.status().front.waiting_call.state is CallState.WAITING
